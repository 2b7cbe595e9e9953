#!/usr/bin/env bash
# docs/api.md is current, and declares every function that libebbsim.so exports.
set -euo pipefail
page=$EBB_SOURCE/docs/api.md
"$EBB_SOURCE/docs/generate-api" | diff "$page" - || {
    echo "run: docs/generate-api > docs/api.md"
    exit 1
}
declared=$(awk '/^```/ { inside = !inside } inside' "$page" | grep -oE '\bebb_\w+')
! nm --dynamic --defined-only --format=just-symbols "$EBB_BUILD/libebbsim.so" | grep -vxFf <(echo "$declared")
