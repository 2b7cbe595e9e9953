#!/usr/bin/env bash
# Every relative link of the manual resolves to a file, and its fragment to a heading. Every page is
# linked from another, and every shipped scenario that a page names exists.
set -euo pipefail
cd "$EBB_SOURCE"

strip_code_blocks() {
    awk '/^ *```/ { fenced = !fenced; next } !fenced' "$1"
}

# Derives anchors from headings with GitHub's rules.
list_anchors() {
    strip_code_blocks "$1" | sed -nE 's/^#+ +//p' | tr '[:upper:]' '[:lower:]' |
        sed -E 's/[^[:alnum:] _-]//g; s/ /-/g'
}

failed=0
report_error() {
    echo "$1"
    failed=1
}

mapfile -t pages < <(find ./*.md docs -name '*.md' | sort)
declare -A linked
for page in "${pages[@]}"; do
    while read -r link; do
        file=${link%%#*}
        target=$page
        if [[ -n $file ]]; then
            target=$(realpath -m --relative-to=. "$(dirname "$page")/$file")
            linked[$target]=1
        fi
        if [[ ! -e $target ]]; then
            report_error "$page: $link has no target"
        elif [[ $link == *'#'* && $target == *.md ]] &&
            ! grep -qxF -- "${link#*#}" <(list_anchors "$target"); then
            report_error "$page: $target has no heading for $link"
        fi
    done < <(strip_code_blocks "$page" | sed -E "s/\`[^\`]*\`//g" | grep -oE '\]\([^) ]+' | cut -c3- |
        grep -vE '^[a-z]+:')
    while read -r scenario; do
        [[ -e $scenario ]] || report_error "$page: there is no $scenario"
    done < <(grep -oE 'scenarios/[a-z_-]+/[a-z0-9_-]+\.yaml' "$page" | sort -u)
done
for page in "${pages[@]}"; do
    [[ $page != docs/* || -v linked[$page] ]] || report_error "$page: no page links to it"
done
exit "$failed"
