# shellcheck shell=bash
# Each Slurm command addresses the cluster that the user chose. The commands are mocks, because a
# second cluster needs an accounting database.
# shellcheck source=tests/experiment/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

mkdir bin
cat >bin/mock <<'SCRIPT'
#!/bin/bash
echo "${0##*/} $*" >>commands.log
case ${0##*/} in
scontrol) echo "MaxArraySize = 4" ;;
sbatch) echo "7;far" ;;
squeue) echo "7 0" ;;
esac
SCRIPT
chmod +x bin/mock
for name in scontrol sbatch squeue; do ln -s mock "bin/$name"; done
PATH=$PWD/bin:$PATH

index=0
for setting in 'options: [--clusters=far]' 'options: [-M, "far,near"]' 'preamble: "#SBATCH -Mfar"'; do
    rm -f commands.log
    run "r$((index++))" --executor slurm --detach --set "slurm={$setting}"
    grep -qx "scontrol --clusters=far show config" commands.log
    [[ $(grep ^sbatch commands.log | tail -n 1) == *"--clusters=far --array=0-1 "* ]]
    grep -q "^squeue .*--clusters=far" commands.log
done
