#!/usr/bin/env bash
# Plug-ins generated from the templates of the released version still build and run, unmodified.
set -euo pipefail
release_commit=1b326fc
if ! git -C "$EBB_SOURCE" cat-file -e "$release_commit^{commit}" 2>/dev/null; then
    echo "skipped: commit $release_commit is not in the history"
    exit 77
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Prints the released templates/$1 as `ebbsim new` would have written it for the plug-in $2.
expand_template() {
    local content
    content=$(git -C "$EBB_SOURCE" show "$release_commit:templates/$1")
    content=${content//@NAME@/$2}
    printf '%s\n' "${content//@PACKAGE@/"$EBB_BUILD"}"
}

for kind in adaptation allocation composition discovery model protocol rewriting scheduler; do
    case $kind in
    adaptation | composition | scheduler) model=events ;;
    discovery | protocol) model=dias ;;
    model) model= ;;
    *) model=$kind ;;
    esac
    [[ -z $model || " $EBB_BUILT_MODELS " == *" $model "* ]] || continue

    name=released-$kind
    mkdir "$name"
    expand_template plugin.cmake "$name" >"$name/CMakeLists.txt"
    expand_template "$kind/plugin.c" "$name" >"$name/plugin.c"
    expand_template "$kind/scenario.yaml" "$name" >"$name/scenario.yaml"
    cmake -S "$name" -B "$name/build" --log-level=WARNING
    cmake --build "$name/build"
    "$EBB_PROGRAM" run "$name/scenario.yaml" --set repetitions=1 --out "$name/results"
    grep -qF "$name" "$name/results/summary.csv"
done
