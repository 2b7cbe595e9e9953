# shellcheck shell=bash disable=SC2016 # the quoted text is for other shells
# Live runs on the three nodes of .ci/with-slurm, whose clocks are 1,000 s apart.
[[ -n ${EBB_TEST_SLURM:-} ]] || exit 77
# shellcheck source=tests/live/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Prints the UDP datagrams that each node has received. Only this test sends any on the nodes.
count_node_datagrams() {
    local namespace
    for namespace in "${SLURM_CONF%/*}"/network-*; do
        nsenter --net="$namespace" awk '$1 == "Udp:" && seen++ { print $2 }' /proc/net/snmp
    done
}

# A sweep as a job array, whose tasks have three nodes each. The observer gets exact values from all
# nodes, DIAS's aggregators learn about every supplier, and every datagram arrives at some node.
cat >dias.yaml <<'YAML'
extends: trouble.yaml
duration: 40s
platform: {hosts: 12}
live: {speed: 40, processes: 4}
sampling: {view: 6, swap: 2, period: 1s}
dias: {epoch: 2s, start: 1, functions: [count], demand: {profile: fixed}}
slurm: {options: [--nodes=3]}
YAML
mapfile -t before < <(count_node_datagrams)
ebbsim run dias.yaml --no-plots --out array --executor slurm --trace event=send,node=0
assert_output "between the machines of a Slurm job"
mapfile -t after < <(count_node_datagrams)
((after[0] > before[0] && after[1] > before[1] && after[2] > before[2]))
((after[0] + after[1] + after[2] - before[0] - before[1] - before[2] ==
    $(read_metric array live.datagrams_received)))
[[ $(read_metric array live.lost) == 0 && $(read_metric array dias.outcome.first) -gt 12 ]]
[[ $(read_metric array live.lag_max | cut -d. -f1) -lt 1000 ]]
ebbsim export array series
grep -q ',4788\(,\|$\)' out # 399 ticks on each of 12 hosts
grep -q 'send request' array/runs/*/log.txt
[[ $(ls -A array/runs/*) != *agents* ]]

# In an allocation. Before srun, a stranger connects to the coordinator and is rejected.
mkdir bin
cat >bin/srun <<SCRIPT
#!/bin/bash
port=\$(ss --no-header --listening --numeric --tcp --processes |
    awk "/pid=\$PPID,/ && !/salloc/ { print \\\$4 }")
head -c 100 /dev/zero >"/dev/tcp/127.0.0.1/\${port#*:}"
exec $(type -P srun) "\$@"
SCRIPT
chmod +x bin/srun
PATH=$PWD/bin:$PATH salloc --nodes=2 "$EBB_PROGRAM" run trouble.yaml --no-plots --out allocated \
    --set duration=1s --set live.speed=100 >out 2>err
[[ $(read_metric allocated live.rejected) == 1 ]]

# A worker that dies is named with its node, and the others end.
assert_exit_code 1 salloc --nodes=3 "$EBB_PROGRAM" run trouble.yaml --no-plots --out crashed \
    --set trouble.action=crash >out 2>err
grep -q 'worker 1 (host-1 and 1 other host; process [0-9]* on node2) has died' err
mapfile -t workers < <(list_workers crashed)
wait_until have_exited "${workers[@]}"

# They also end if the command is killed while its allocation lasts.
salloc --nodes=3 bash -c '"$@" & echo $! >command.pid; exec sleep 600' - \
    "$EBB_PROGRAM" run trouble.yaml --no-plots --out killed >out 2>err &
allocation=$!
wait_until has_three_workers killed
mapfile -t workers < <(list_workers killed)
mapfile -t agents < <(ps -o ppid= -p "${workers[*]}" | tr -d ' ')
kill -KILL "$(cat command.pid)"
wait_until have_exited "${workers[@]}" "${agents[@]}"
kill -HUP "$allocation"
wait "$allocation" || true
