# shellcheck shell=bash
# Shared by the scripts in this directory: a temporary directory with dice.yaml in it, and assertions.
set -euo pipefail
test_directory=$(mktemp -d)
clean_up() {
    # shellcheck disable=SC2046
    kill $(jobs -p) 2>/dev/null || true
    rm -rf "$test_directory"
}
trap clean_up EXIT
trap 'echo "${BASH_SOURCE[0]}:$LINENO failed: $BASH_COMMAND" >&2; cat out err >&2' ERR
set -E
cd "$test_directory"
touch out err
cp "$EBB_BUILD/tests/plugin_dice.so" .
cat >dice.yaml <<'YAML'
plugins: [plugin_dice.so]
repetitions: 2
dice: {}
sweep: {dice.level: [1, 2, 3]}
YAML

ebbsim() { "$EBB_PROGRAM" "$@" >out 2>err; }

# run DIRECTORY OPTION...; `run_in_background` is the same in the background.
run() { ebbsim run dice.yaml --no-plots --out "$@"; }
run_in_background() { "$EBB_PROGRAM" run dice.yaml --no-plots --out "$@" >started.log 2>&1 & }

assert_exit_code() {
    local status=0
    "${@:2}" || status=$?
    [[ $status == "$1" ]] || { echo "exit code $status, not $1: ${*:2}" >&2 && false; }
}

assert_output() { grep -qF -- "$1" out err || { echo "output lacks '$1'" >&2 && false; }; }

wait_until() {
    for _ in {1..1200}; do
        "$@" && return
        sleep 0.05
    done
    false
}

count_entries() { find "$1" -mindepth 1 -maxdepth 1 | wc -l; }
hash_csv_files() { (cd "$1" && md5sum ./*.csv runs/*/*.csv); }
assert_same_results() { diff <(hash_csv_files "$1") <(hash_csv_files "$2"); }
