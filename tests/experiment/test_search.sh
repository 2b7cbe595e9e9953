# shellcheck shell=bash disable=SC2016 # `eval` expands the quoted text
# A search visits the same points however it is executed, interrupted or resumed.
# shellcheck source=tests/experiment/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

cat >dice.yaml <<'YAML'
plugins: [plugin_dice.so]
repetitions: 2
dice: {}
sweep: {dice.level: {from: 0, to: 100}, dice.bonus: [nothing, flat]}
design: {method: search, points: 8}
analysis: {best: {minimize: dice.score, where: {dice.score: "> 40"}}}
YAML

run whole --dry-run
assert_output "8 of 8 runs would be executed"
assert_output "up to 8 in all"
run whole --jobs 1
assert_output "16 of 16 runs done; 16 executed now"
run whole
assert_output "16 of 16 runs done; 0 executed now"
[[ ! -e whole/earlier ]]
ebbsim run whole/scenario.yaml --no-plots --out parallel --jobs 2
assert_same_results whole parallel

# Killed in a later round.
DICE_BLOCK_LEVEL=$(sed -n '8s/,.*//p' whole/summary.csv) run_in_background killed --jobs 1
wait_until test -s blocked
kill -9 $!
wait $! || true
rm blocked
run killed
assert_output "16 of 16 runs done; 4 executed now"
assert_same_results whole killed
[[ ! -e killed/earlier/1 ]]

# A run of the first round is lost; the later rounds are reused.
rm -r "killed/runs/$(sed -n '2s/,.*//p' killed/runs.csv)"
run killed
assert_output "16 of 16 runs done; 1 executed now"
assert_same_results whole killed
[[ ! -e killed/earlier/1 ]]

name=$(tail -n 1 whole/runs.csv | cut -d, -f1)
run whole --only "$name"
assert_output "whole/runs/$name"

# Another goal is another study, which shares the first round.
run parallel --set 'analysis.best={maximize: dice.score}'
assert_output "parallel/earlier/1"
cmp whole/best.csv parallel/earlier/1/best.csv
[[ $(head -n 5 parallel/summary.csv) == $(head -n 5 whole/summary.csv) ]]

assert_exit_code 2 run sharded --shard 1/2
assert_output "cannot divide a search"

# The rest needs the private cluster of .ci/with-slurm.
[[ -n ${EBB_TEST_SLURM:-} ]] || exit 0
on_slurm=(cluster --executor slurm --set slurm.runs_per_task=8)
for _ in 1 2; do
    run "${on_slurm[@]}" --detach
    assert_output "Submitted"
    wait_until eval '[[ -z $(squeue --noheader) ]]'
done
run "${on_slurm[@]}"
assert_output "16 of 16 runs done; 6 executed now"
assert_same_results whole cluster
