/* Detects unknown keys and suggests corrections. */
#ifndef EBB_SCENARIO_DECODE_UNKNOWN_KEYS_H
#define EBB_SCENARIO_DECODE_UNKNOWN_KEYS_H

#include "scenario/decode/decoder.h"

/* Fails on the first key or override of `mapping` that is not in `names`. */
[[nodiscard]] bool ebb_check_unknown_keys(const struct ebb_decoder *decoder,
                                          const struct ebb_input *mapping, const ebb_names *names);

#endif
