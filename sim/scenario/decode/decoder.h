/* The options and accumulated state of one decoding pass. */
#ifndef EBB_SCENARIO_DECODE_DECODER_H
#define EBB_SCENARIO_DECODE_DECODER_H

#include "scenario/decode/source_map.h"
#include "scenario/schema/registry.h"

#include <ebbsim/map.h>
#include <ebbsim/text.h>

struct ebb_decoder {
    struct ebb_arena *arena;
    const struct ebb_registry *registry;
    struct ebb_error *error;
    /* Unless NULL, scalars of the tree are annotated with typed values allocated here. */
    struct ebb_arena *tree_arena;
    /* For each registered strategy, whether any point so far selects it. May be NULL. */
    bool *selected_strategies;
    /* The keys whose `not_with` sibling is present at any point so far. May be NULL. */
    struct ebb_map *conflicting_keys;
    /* Decoding the base of a sweep: required keys and files may be missing. */
    bool is_partial;
    bool allows_missing_files;
    bool has_study_faults; /* `faults.expected: auto` is decoded as yes */
    struct ebb_source_map source_map;
    EBB_VECTOR(const char *) inputs;               /* absolute paths */
    EBB_VECTOR(const char *) plugins;              /* absolute paths */
    EBB_VECTOR(struct ebb_selection *) selections; /* whose parameters are not decoded yet */
};

/* Adds `plugin` to `plugins`, unless it is NULL or already there. */
void ebb_decoder_add_plugin(struct ebb_decoder *decoder, const char *plugin);

/* Stores a copy of `typed_value` in `scalar`, if the decoder has a `tree_arena`. */
void ebb_decoder_annotate_scalar(const struct ebb_decoder *decoder, struct ebb_yaml *scalar,
                                 const struct ebb_typed_value *typed_value);

#endif
