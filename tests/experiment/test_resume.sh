# shellcheck shell=bash disable=SC2016 # the quoted text is for other shells
# After any interruption, repeating the command completes the study with identical files.
# shellcheck source=tests/experiment/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
set -m # so that background commands do not ignore SIGINT

has_ended() { [[ ! -e /proc/$1 || $(cut -d' ' -f3 "/proc/$1/stat") == Z ]]; }

run complete --jobs 1
run parallel --jobs 2
assert_same_results complete parallel
run complete
assert_output "6 of 6 runs done; 0 executed now"

for signal in KILL INT TERM; do
    DICE_BLOCK_LEVEL=2 run_in_background $signal --jobs 1
    wait_until test -s blocked
    ebbsim status $signal
    assert_output "2 done, 1 running, 0 failed, 3 missing"
    kill -$signal $!
    assert_exit_code $((128 + $(kill -l $signal))) wait $!
    wait_until has_ended "$(cat blocked)"
    rm blocked
    ebbsim status $signal
    assert_output "2 done, 0 running, 0 failed, 4 missing"
    run $signal
    assert_output "4 executed now"
    assert_same_results complete $signal
    [[ $(count_entries $signal/work) == 0 ]]
done

# A limit on file size simulates a full disk.
run_with_file_limit() { (ulimit -f 16 && run "$@"); }
run unlimited --sweep dice.rows=2,9000 --set dice.level=1
assert_exit_code 1 run_with_file_limit full --sweep dice.rows=2,9000 --set dice.level=1
assert_output "2 of 4 runs failed"
run full --sweep dice.rows=2,9000 --set dice.level=1
assert_output "2 executed now"
assert_same_results unlimited full

# Runs with truncated files are executed again.
run_directories=(parallel/runs/*)
truncate -s 3 "${run_directories[0]}/series.csv" "${run_directories[1]}/run.json"
run parallel --dry-run
assert_output "its series.csv is missing or has changed size"
assert_output "its run.json cannot be read"
run parallel
assert_output "2 executed now"
assert_same_results complete parallel

# Two commands share one study, and a different one is rejected while they run.
DICE_BLOCK_LEVEL=1 run_in_background shared --jobs 1
first=$!
wait_until test -s blocked
assert_exit_code 1 run shared --set seed=2
assert_output "another command is running a different study"
run_in_background shared --jobs 1
wait_until eval '[[ $(count_entries shared/runs) == 5 ]]'
rm blocked
wait $first
wait $!
assert_same_results complete shared

# On a terminal a progress bar shows the remaining time.
DICE_BLOCK_LEVEL=3 script --quiet --flush --command \
    "$(printf %q "$EBB_PROGRAM") run dice.yaml --no-plots --jobs 1 --set repetitions=1 --out bar" \
    screen </dev/null >out &
wait_until grep -qs '66%  2 of 3 runs, .* left' screen
wait_until test -s blocked
rm blocked
wait $!

run_in_background shards --shard 1/2
run shards --shard 2/2
wait $!
assert_same_results complete shards
run half --shard 0/2
assert_output "3 of 6 runs done"
assert_exit_code 2 run half --shard 3/2

run five --set repetitions=5 --set dice.level=1
run five --set repetitions=10 --set dice.level=1 --dry-run
[[ $(grep -c "new repetition" out) == 5 ]]
run five --set repetitions=10 --set dice.level=1
assert_output "10 of 10 runs done; 5 executed now"
