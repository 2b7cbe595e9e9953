/* Decodes a YAML tree into the structs that key declarations describe. */
#ifndef EBB_SCENARIO_DECODE_DECODE_H
#define EBB_SCENARIO_DECODE_DECODE_H

#include "scenario/decode/decoder.h"
#include "scenario/schema/names.h"

/* Decodes `input` as `key` into the struct `owner`, and adds the resolved value, including
 * defaults, to the mapping `resolved`. */
[[nodiscard]] bool ebb_decode_member(struct ebb_decoder *decoder, const struct ebb_key *key,
                                     struct ebb_input *input, void *owner,
                                     struct ebb_yaml *resolved);

/* The same for each of `keys`. Other keys of `mapping` are ignored. */
[[nodiscard]] bool ebb_decode_members(struct ebb_decoder *decoder, const struct ebb_keys *keys,
                                      const struct ebb_input *mapping, void *owner,
                                      struct ebb_yaml *resolved);

#endif
