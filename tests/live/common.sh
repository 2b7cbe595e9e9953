# shellcheck shell=bash
# Extends tests/experiment/common.sh with trouble.yaml, a live scenario, and with process look-ups.
# shellcheck source=tests/experiment/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../experiment/common.sh"

cat >trouble.yaml <<YAML
plugins: ['$EBB_BUILD/tests/plugin_trouble.so']
platform: {hosts: 6}
network: {model: live}
live: {processes: 3}
duration: 1h
trouble: {}
YAML

# read_metric DIRECTORY NAME, of the first run.
read_metric() {
    awk -F, -v name="$2" 'NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
                          NR == 2 { print $column[name] + 0 }' "$1/runs.csv"
}

# The process IDs that the nodes of the runs in a directory have logged.
list_workers() {
    find "$1" -name log.txt -exec sed -n 's/.*runs in process //p' {} + 2>/dev/null | sort -u
}
has_three_workers() { [[ $(list_workers "$1" | wc -l) == 3 ]]; }

# An orphan stays a zombie where the init process does not reap it.
have_exited() {
    local pid
    for pid; do
        ! grep -qs '^State:.[^Z]' "/proc/$pid/status" || return 1
    done
}
