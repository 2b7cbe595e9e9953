# shellcheck shell=bash disable=SC2016 # the quoted text is for other shells
# Runs against the private Slurm cluster of .ci/with-slurm, whose arrays hold four tasks at most.
[[ -n ${EBB_TEST_SLURM:-} ]] || exit 77
# shellcheck source=tests/experiment/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

slurm() { run "$@" --executor slurm; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }

run local

directory='it'\''s $(touch injected) `touch injected` 100%j'
slurm "$directory" --set 'name=$(touch injected)' --set 'slurm={throttle: 3,
    preamble: "echo $SLURM_JOB_NAME >>preamble.log", options: [--time=5, --comment=a b]}'
assert_output "6 runs as 6 tasks"
assert_same_results local "$directory"
[[ $(wc -l <preamble.log) == 6 && $(wc -l <"$directory/slurm/1/collected.txt") == 2 ]]
[[ $(find "$directory" -name 'task-*.log' | wc -l) == 6 && -z $(find . -name injected) ]]

# Tasks that each fill a node run on several.
slurm spread --set 'slurm={runs_per_task: 2, options: [--exclusive]}'
assert_same_results local spread
[[ $(grep -h '"host"' spread/runs/*/run.json | sort -u | wc -l) -ge 2 ]]

# A task is requeued half-way, and a second call meanwhile submits nothing.
DICE_BLOCK_LEVEL=2 slurm detached --detach --set slurm.runs_per_task=6
assert_output "6 runs as 1 task"
wait_until test -s blocked
job=$(cut -d' ' -f2 detached/slurm/1/jobs.txt)
slurm detached --detach --set slurm.runs_per_task=6
[[ ! -e detached/slurm/2 ]]
before=$(stat -c %i detached/runs/*)
scontrol requeue "$job"
wait_until eval '[[ $(squeue --noheader --format=%T) == PENDING ]]'
ebbsim status detached
assert_output "2 done, 0 running, 4 queued"
rm blocked
sleep 1.1 # Slurm refuses to restart a job within the second in which it stopped it
scontrol update JobId="$job" StartTime=now
wait_until eval 'rm -f blocked; queue_is_empty'
slurm detached --detach --set slurm.runs_per_task=6
assert_output "6 of 6 runs done; 0 executed now"
assert_same_results local detached
[[ $(stat -c %i detached/runs/* | grep -cxF "$before") == 2 ]]

# Failures are collected by one call, and tried again by the next.
crashing=(--set dice.level=1 --set dice.trouble=crash --set slurm.runs_per_task=2)
slurm crashed --detach "${crashing[@]}"
wait_until queue_is_empty
assert_exit_code 1 slurm crashed "${crashing[@]}"
assert_output "crashed (Segmentation fault)"
[[ ! -e crashed/slurm/2 ]]
slurm crashed --dry-run "${crashing[@]}"
assert_output "failed before"

assert_exit_code 1 slurm broken --set 'slurm={runs_per_task: 6, preamble: "seq 5000; echo no such module; exit 1"}'
assert_output "no such module"
assert_exit_code 1 slurm refused --set slurm.options=--partition=none
assert_output "nvalid partition"

# The user's #SBATCH lines and SBATCH_ variables override ebbsim's defaults.
print_resources='echo "cpus=$SLURM_CPUS_PER_TASK node=${SLURM_MEM_PER_NODE:+set} cpu=$SLURM_MEM_PER_CPU"'
set_preamble() { printf 'slurm:\n  runs_per_task: 6\n  preamble: |\n' && printf '    %s\n' "$@"; }
cp dice.yaml base.yaml
set_preamble '#SBATCH -c 3' "$print_resources" | cat base.yaml - >dice.yaml
SBATCH_MEM_PER_CPU=100 slurm overridden --jobs 2
grep -qx 'cpus=3 node= cpu=100' overridden/slurm/1/task-*.log
set_preamble '#SBATCH --mem-bind=none # not --mem' "$print_resources" | cat base.yaml - >dice.yaml
slurm defaults --jobs 2
grep -qx 'cpus=2 node=set cpu=' defaults/slurm/1/task-*.log

# Results that become visible after their task has ended, as on NFS, are waited for.
cp base.yaml dice.yaml
slurm delayed --detach --set slurm.runs_per_task=6
wait_until queue_is_empty
mkdir hidden
mv delayed/runs/* hidden
run_in_background delayed --executor slurm --set slurm.runs_per_task=6
wait_until grep -q "to become visible" started.log
mv hidden/* delayed/runs
wait $!
[[ ! -e delayed/slurm/2 ]]
assert_same_results local delayed
