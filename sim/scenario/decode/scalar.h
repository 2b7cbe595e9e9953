/* Decodes and validates scalar values. */
#ifndef EBB_SCENARIO_DECODE_SCALAR_H
#define EBB_SCENARIO_DECODE_SCALAR_H

#include "scenario/decode/decoder.h"

/* Decodes `input` as `key` into `member`. Returns the resolved node, or NULL on error. */
[[nodiscard]] struct ebb_yaml *ebb_decode_scalar(struct ebb_decoder *decoder,
                                                 const struct ebb_key *key,
                                                 const struct ebb_input *input, void *member);

#endif
