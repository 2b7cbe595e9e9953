#!/usr/bin/env bash
# libebbsim.so exports exactly the functions and variables that the public headers declare.
set -euo pipefail
shopt -s nullglob
export LC_ALL=C
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

include_directories=("$EBB_SOURCE/sim/include")
for model in $EBB_BUILT_MODELS; do
    include_directories+=("$EBB_SOURCE/models/$model/include")
done
for directory in "${include_directories[@]}"; do
    for header in "$directory"/ebbsim/*.h; do
        echo "#include <ebbsim/${header##*/}>"
    done
done >headers.c

# -aux-info lists each function declaration on one line, after its source location.
compile=("$CC" -std=c23 -D_GNU_SOURCE "${include_directories[@]/#/-I}" headers.c)
"${compile[@]}" -fsyntax-only -aux-info prototypes
{
    grep -oP '/include/ebbsim/\S+ \*/ extern .*?\K\w+(?= \((?!\*))' prototypes
    "${compile[@]}" -E -P | grep -oP '^extern [^(]*\b\Kebb_\w+(?=(\[.*\])?;)'
} | sort -u >declared

nm --dynamic --defined-only --format=just-symbols "$EBB_BUILD/libebbsim.so" | sort >exported
diff --unified=0 --label declared --label exported declared exported
echo "$(wc -l <exported) symbols are declared and exported"
