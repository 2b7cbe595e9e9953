#!/usr/bin/env bash
# .ci/layering accepts a valid source tree, and rejects a violation of each rule with that rule.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# append_line FILE LINE
append_line() {
    mkdir -p "$(dirname "$1")"
    echo "$2" >>"$1"
}

# expect_violation RULE FILE LINE [FILE LINE]... adds the lines to a copy of the valid tree.
expect_violation() {
    local rule=$1 arguments="$*"
    shift
    rm -rf invalid
    cp -r valid invalid
    while (($# > 0)); do
        append_line "invalid/$1" "$2"
        shift 2
    done
    if "$EBB_SOURCE/.ci/layering" invalid 2>log || ! grep -q "^\^ .*$rule" log; then
        cat log
        echo "expected a violation: $arguments" >&2
        exit 1
    fi
}

layers=(base csv platform kernel backends/express simulation scenario results report experiment cli)
append_line valid/sim/base/api.h '#include <ebbsim/model.h>'
for ((i = 1; i < ${#layers[@]}; i++)); do
    append_line "valid/sim/${layers[i]}/api.h" "#include \"${layers[i - 1]}/api.h\""
    append_line "valid/sim/${layers[i]}/api.c" "#include \"${layers[i]}/api.h\""
done
append_line valid/sim/include/ebbsim/model.h 'struct ebb_model {'
append_line valid/sim/demand/api.h '#include "csv/api.h"'
append_line valid/sim/kernel/api.h 'struct ebb_model; bool overflow, is_alive; // expression'
append_line valid/sim/kernel/api.c 'struct ebb_model get_model() { return (struct ebb_model){}; }'
append_line valid/sim/platform/bridge.cpp '#include <simgrid/s4u.hpp>'
append_line valid/sim/backends/flow/api.h '#include <simgrid/actor.h>'
append_line valid/models/toy/include/ebbsim/toy.h '#include <ebbsim/model.h>'
append_line valid/models/toy/parts/first.h '#include "second.h"'
append_line valid/models/toy/parts/second.h '#include <ebbsim/toy.h>'
append_line valid/templates/model/plugin.c '#include <ebbsim/model.h>'
"$EBB_SOURCE/.ci/layering" valid

for ((i = 1; i < ${#layers[@]}; i++)); do
    expect_violation "higher" "sim/${layers[i - 1]}/other.c" "#include \"${layers[i]}/api.h\""
done
expect_violation "higher" sim/demand/other.c '#include "../platform/api.h"'
expect_violation "higher" sim/platform/bridge.cpp '#include "kernel/api.h"'
expect_violation "is a layer" sim/unknown/other.c ''
expect_violation "each other" sim/backends/flow/api.c '#include "backends/express/api.h"'
expect_violation "cycle" sim/cli/api.c '#include "cli/other.h"' sim/cli/other.h '' \
    sim/cli/other.c '#include "api.h"'
expect_violation "cycle" models/toy/parts/second.c '#include "third.h"' models/toy/third.h '' \
    models/toy/third.c '#include "parts/first.h"'
for line in 'bool is_express;' '// Flow only.' 'case EBB_LIVE:'; do
    expect_violation "no back end" sim/kernel/api.c "$line"
done
expect_violation "SimGrid" sim/simulation/api.c '#include <simgrid/engine.h>'
expect_violation "SimGrid" models/toy/platform/other.c '#include <xbt/log.h>'
expect_violation "defined once" models/toy/other.c 'struct ebb_model {'
expect_violation "defined once" sim/cli/api.c 'enum ebb_model : uint8_t {'
expect_violation "and its own" models/toy/other.c '#include "../../sim/base/api.h"'
expect_violation "build does not" models/toy/CMakeLists.txt 'include_directories(../../sim)'
expect_violation "A public header" sim/include/ebbsim/other.h '#include "base/api.h"'
expect_violation "no model" sim/cli/api.c '#include <ebbsim/toy.h>'
expect_violation "no model" sim/cli/api.c 'strcmp(name, "toy")'
