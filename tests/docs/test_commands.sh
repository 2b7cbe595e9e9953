#!/usr/bin/env bash
# Runs the ```sh blocks of the manual. Each page gets a fresh copy of the sources and one shell, so a
# block may use what earlier ones on its page made. Pages to run may be given as arguments.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin"
ln -s "$EBB_PROGRAM" "$scratch/bin/ebbsim"
export PATH=$scratch/bin:$PATH

# Lines outside the blocks become empty, so that the shell's line numbers are the page's.
# ./quickstart would build the project again and run this test.
extract_commands() {
    awk '
        !inside && /^ *```sh *$/ { inside = 1; indent = index($0, "`"); print ""; next }
        inside && /^ *``` *$/ { inside = 0 }
        { print (inside && !/^ *\.\/quickstart/ ? substr($0, indent) : "") }
    ' "$1"
}

# Ignores figures whose axis is missing because a command reduced the sweep.
find_figure_errors() {
    grep "the figure .* is not drawn" "$scratch/log" | grep -v "is not swept$"
}

copy_sources() {
    rm -rf "$1"
    mkdir -p "$1/build"
    tar -C "$EBB_SOURCE" --exclude=./.git --exclude='./build*' --exclude=./results \
        --exclude=./data -cf - . | tar -C "$1" -xf -
    ln -s "$EBB_PROGRAM" "$1/build/ebbsim"
}

cd "$EBB_SOURCE"
pages=("$@")
if ((${#pages[@]} == 0)); then
    mapfile -t pages < <(find README.md docs -name '*.md' | sort)
fi

page_count=0
failed=0
for page in "${pages[@]}"; do
    extract_commands "$page" > "$scratch/page.sh"
    grep -q '[^[:space:]]' "$scratch/page.sh" || continue
    copy_sources "$scratch/copy"
    start=$SECONDS
    page_count=$((page_count + 1))
    if (cd "$scratch/copy" && bash -ec "PS4='+ \$0:\$LINENO: '; set -x; $(< "$scratch/page.sh")" "$page") \
        > "$scratch/log" 2>&1 < /dev/null && [[ -z $(find_figure_errors) ]]; then
        echo "ok     $page ($((SECONDS - start)) s)"
    else
        echo "FAILED $page"
        find_figure_errors || tail -n 25 "$scratch/log"
        failed=1
    fi
done
((page_count > 0 && failed == 0))
