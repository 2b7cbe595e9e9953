/* BEMN+, the graphical notation of section 5.2, as XML (appendix B, bemn.xsd) and as SVG. */
#ifndef EBB_EVENTS_BEMN_H
#define EBB_EVENTS_BEMN_H

#include "repository/catalog.h"

#include <stdio.h>

static constexpr int EBB_MAX_BEMN_BYTES = 64 << 20;

/* An event composition model. */
struct ebb_bemn_model {
    const char *name;
    const char *source_location; /* "FILE:LINE", if it was read */
    struct ebb_query_ast query;
};

typedef EBB_VECTOR(struct ebb_bemn_model) ebb_bemn_models;

/* Appends the models of `file` to `models`. Reads nothing else: a DOCTYPE is an error. Uses only
 * the arena and the error of `catalog`. */
[[nodiscard]] bool ebb_bemn_read(struct ebb_catalog *catalog, FILE *file, const char *path,
                                 ebb_bemn_models *models);

/* Both require each query's window and selection to be set. */
void ebb_bemn_write(ebb_bemn_models models, FILE *out);
void ebb_bemn_draw(const struct ebb_bemn_model *model, FILE *out);

/* The text of bemn.xsd. */
extern const char *const ebb_bemn_schema;

/* Internal to this directory */

/* Both are NULL-terminated, and indexed by `enum ebb_bemn_node_type` and `enum ebb_comparison`. */
extern const char *const ebb_bemn_node_types[];
extern const char *const ebb_bemn_comparisons[];

#endif
