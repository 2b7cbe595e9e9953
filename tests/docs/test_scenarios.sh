#!/usr/bin/env bash
# Every shipped scenario has a description and passes `ebbsim check` with no files other than those
# in the scenarios directory.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$EBB_SOURCE/scenarios" "$scratch"
cd "$scratch"

checked=0
failed=0
while read -r scenario; do
    checked=$((checked + 1))
    if ! grep -q '^description:' "$scenario"; then
        echo "$scenario has no description"
        failed=1
    fi
    "$EBB_PROGRAM" check "$scenario" > /dev/null < /dev/null || failed=1
done < <(find scenarios -maxdepth 2 -name '*.yaml' | sort)
echo "checked $checked scenarios"
((checked > 0 && failed == 0))
