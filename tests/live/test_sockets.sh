# shellcheck shell=bash
# Compares a live run with what the kernel reports, in a network namespace that has nothing else.
PATH=$PATH:/usr/sbin
if [[ ${1:-} != inside ]]; then
    unshare --map-root-user --net ip link set lo up || exit 77
    exec unshare --map-root-user --net bash "$0" inside
fi
ip link set lo up
# shellcheck source=tests/live/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

read_udp_counter() {
    awk -v name="$1" '$1 == "Udp:" && !seen++ { for (i = 2; i <= NF; i++) column[$i] = i; next }
                      $1 == "Udp:" { print $column[name] }' /proc/net/snmp
}

# Gossip, and a flood that overflows the buffer of a socket.
ebbsim run trouble.yaml --no-plots --out flooded --set duration=1s --set live.speed=2 \
    --set trouble.action=flood --set 'sampling={view: 4, swap: 1, period: 10ms}'
lost_count=$(read_metric flooded live.lost)
((lost_count > 0))
assert_output "the real network lost messages"
[[ $(read_udp_counter OutDatagrams) == "$(read_metric flooded live.datagrams)" ]]
[[ $(read_udp_counter OutDatagrams) == "$(read_metric flooded network.sent)" ]]
[[ $(read_udp_counter InDatagrams) == "$(read_metric flooded live.datagrams_received)" ]]
[[ $(read_udp_counter RcvbufErrors) == "$lost_count" ]]
[[ $(read_metric flooded network.dropped.buffer) == "$lost_count" ]]

# Each socket is bound to loopback, and a datagram without the key is counted and ignored. The
# workers are suspended meanwhile, so that the run cannot end first.
"$EBB_PROGRAM" run trouble.yaml --no-plots --out disturbed --set duration=2s >out 2>err &
command=$!
wait_until has_three_workers disturbed
mapfile -t workers < <(list_workers disturbed)
kill -STOP "${workers[@]}"
mapfile -t addresses < <(ss --no-header --all --numeric --udp | awk '{ print $4 }')
other_addresses=$(ss --no-header --all --numeric --udp --tcp | awk '$5 !~ /^127\.0\.0\.1:/')
for address in "${addresses[@]}"; do
    head -c 200 /dev/zero >"/dev/udp/127.0.0.1/${address#*:}"
done
kill -CONT "${workers[@]}"
wait "$command"
[[ ${#addresses[@]} == 6 && -z $other_addresses ]]
[[ $(read_metric disturbed live.rejected) == 6 && $(read_metric disturbed network.delivered) == 0 ]]
assert_output "were rejected"
