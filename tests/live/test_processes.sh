# shellcheck shell=bash
# However a live run ends, it leaves no process.
# shellcheck source=tests/live/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Starts a run of an hour in its own process group, and sets `command` and `workers`.
start_run() {
    set -m
    "$EBB_PROGRAM" run trouble.yaml --no-plots --out "$@" >out 2>err &
    set +m
    command=$!
    wait_until has_three_workers "$1"
    mapfile -t workers < <(list_workers "$1")
}

start_run interrupted
kill -INT -- "-$command"
assert_exit_code 130 wait "$command"
wait_until have_exited "${workers[@]}"

# Even a worker that cannot read its control connection ends.
start_run killed
kill -STOP "${workers[0]}"
kill -KILL "$command"
assert_exit_code 137 wait "$command"
wait_until have_exited "${workers[@]}"

start_run failed
kill -TERM "${workers[1]}"
assert_exit_code 1 wait "$command"
assert_output "process ${workers[1]} on $(uname -n)) died of a signal (Terminated)"
have_exited "${workers[@]}"

# --only has no process between the command and the workers.
start_run single --only "$(ls failed/runs)"
kill -KILL "$command"
assert_exit_code 137 wait "$command"
wait_until have_exited "${workers[@]}"

# The limit on open files is raised as far as it may be.
many_workers=(run trouble.yaml --no-plots --set duration=1ms --set platform.hosts=40 --set live.processes=40)
(ulimit -Sn 32 && ebbsim "${many_workers[@]}" --out raised)
(ulimit -n 32 && assert_exit_code 1 ebbsim "${many_workers[@]}" --out limited)
assert_output "40 workers need 296 open files"
