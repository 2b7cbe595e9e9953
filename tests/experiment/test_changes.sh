# shellcheck shell=bash
# A changed scenario neither mixes with earlier results nor destroys them.
# shellcheck source=tests/experiment/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

run r --dry-run
assert_output "6 of 6 runs would be executed"
[[ ! -e r ]]
run r
cp -r r first
ebbsim export r throws
mv out throws.csv

run r --sweep dice.level=3,4
assert_output "2 executed now"
assert_output "r/earlier/1"
[[ $(count_entries r/runs) == 4 ]]
cmp first/summary.csv r/earlier/1/summary.csv
cmp first/scenario.yaml r/earlier/1/scenario.yaml
ebbsim export r/earlier/1 throws
cmp throws.csv out

run r --set description=other
assert_output "0 executed now"
assert_same_results first r
ebbsim status r/earlier/2
assert_output "4 done"
run r --set time_limit=1h
[[ ! -e r/earlier/3 ]]

ebbsim run r/scenario.yaml --no-plots --out again
assert_same_results first again

echo "plots: {mine: {x: dice.level, y: network.sent}}" >>r/scenario.yaml
cp r/scenario.yaml edited.yaml
run r
assert_output "kept as r/scenario.edited-1.yaml"
run r --set description=third
cmp edited.yaml r/scenario.edited-*.yaml

# Inputs and plug-ins are identified by content, not by path or modification time.
mkdir moved
echo 1 | tee input.txt >moved/input.txt
run i --set dice.file=input.txt
run i --set dice.file=moved/input.txt
assert_output "0 executed now"
echo 2 >input.txt
run i --set dice.file=input.txt --dry-run
assert_output "input.txt has changed"
echo >>plugin_dice.so
run i --set dice.file=moved/input.txt --dry-run
assert_output "plugin_dice.so has changed"

DICE_BLOCK_LEVEL=2 run_in_background during --set dice.file=input.txt --jobs 1
wait_until test -s blocked
echo 3 >input.txt
rm blocked
assert_exit_code 1 wait $!
grep -q "an input file changed" started.log
[[ $(count_entries during/runs) == 2 ]]

# --only finds a run although its plug-in has been rebuilt, and leaves the stored one alone.
name=$(sed -n '5s/,.*//p' r/runs.csv)
run r --only "$name"
cmp r/only/*/series.csv "r/runs/$name/series.csv"
assert_same_results first r
assert_exit_code 2 run r --only "$name" --set seed=2
assert_output "has no run"

# Files with the same name in two directories give runs with the same settings hash.
duplicates=(duplicates --sweep "dice.file=input.txt,moved/input.txt" --set dice.level=1)
run "${duplicates[@]}"
name=$(sed -n '4s/,.*//p' duplicates/runs.csv)
run "${duplicates[@]}" --only "$name"
assert_output "duplicates/runs/$name"
echo >>plugin_dice.so
run "${duplicates[@]}" --only "$name"
grep -q moved/input.txt duplicates/only/*/run.json
rm -r "duplicates/runs/$name"
assert_exit_code 2 run "${duplicates[@]}" --only "$name"
assert_output "several points"

# Tables are not overwritten while they list deleted runs.
rm -r again/runs
ebbsim plot again
cmp first/summary.csv again/summary.csv
ebbsim export again summary
assert_output "deleted or damaged"
run pruned
cp -r pruned complete
rm -r pruned/runs
run pruned --shard 1/2
cmp complete/summary.csv pruned/summary.csv
run pruned --shard 2/2
assert_same_results complete pruned

mkdir mine
echo user-data >mine/scenario.yaml
assert_exit_code 2 run mine
assert_output "would replace its scenario.yaml"
[[ $(cat mine/*) == user-data ]]

# A library's version is part of a run's identity.
run library
grep -q '"libdice": "1.0"' library/runs/*/run.json
DICE_LIBRARY_VERSION=1.1 run library --dry-run
assert_output "the version of libdice has changed"
assert_output "6 of 6 runs would be executed"

# Only ebbsim's own staging directories are removed from work/.
stale=library/work/$(sed -n '2s/,.*//p' library/runs.csv).0123456789abcdef
mkdir "$stale" library/work/notes library/work/backup.0123456789abcdef
echo user-data >library/work/analysis.py
run library
[[ ! -e $stale && $(count_entries library/work) == 3 ]]

# A stored scenario follows a moved project, and a copy uses its own inputs. An output directory
# that is moved alone still uses the original paths.
mkdir -p project/data
cp dice.yaml plugin_dice.so project
echo 1 >project/data/a.txt
ebbsim run project/dice.yaml --no-plots --out project/results/r --set dice.file=project/data/a.txt
mv project 're[n]amed'
ebbsim run 're[n]amed/results/r/scenario.yaml' --no-plots --out 're[n]amed/results/r' --set seed=2
mv 're[n]amed' moved/project
ebbsim run moved/project/results/r/earlier/1/scenario.yaml --no-plots --out moved/project/results/r
assert_output "0 executed now"
cp -r moved/project copy
ebbsim check copy/results/r/scenario.yaml
assert_output "file: $(pwd -P)/copy/data/a.txt"
mv moved/project/results/r alone
ebbsim check alone/scenario.yaml
assert_output "file: $(pwd -P)/moved/project/data/a.txt"

# OpenMP's binding variables do not confine the runs to one core.
allowed_cpus() { grep Cpus_allowed_list "/proc/$1/status"; }
for variable in OMP_PROC_BIND=true OMP_PLACES=threads GOMP_CPU_AFFINITY=0; do
    env "$variable" DICE_BLOCK_LEVEL=1 "$EBB_PROGRAM" run dice.yaml --no-plots --quiet \
        --out "$variable" --set dice.level=1 --set repetitions=1 &
    wait_until test -s blocked
    [[ $(allowed_cpus "$(cat blocked)") == $(allowed_cpus $$) ]]
    rm blocked
    wait $!
done
