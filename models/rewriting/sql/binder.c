/* Error reporting and size limits of the binder. */
#include "sql/binder.h"

#include <ebbsim/text.h>

#include <string.h>

constexpr int MAX_DEPTH = 300;
constexpr int MAX_NODES = 100000;

static int get_location(const json_t *node, int fallback) {
    const json_t *location = json_object_get(node, "location");
    return json_is_integer(location) && json_integer_value(location) >= 0
               ? (int)json_integer_value(location)
               : fallback;
}

struct expr *ebb_bind_fail(struct binder *binder, const json_t *node, const char *format, ...) {
    if (!binder->failed) {
        va_list arguments;
        va_start(arguments, format);
        ebb_error_set(binder->error, EBB_BAD_INPUT, "%s",
                      ebb_vformat(binder->arena, format, arguments));
        va_end(arguments);
        const size_t offset = (size_t)get_location(node, binder->location);
        ebb_syntax_prefix_position(binder->error, binder->sql + binder->start,
                                   EBB_MAX(offset, binder->start) - binder->start);
        binder->failed = true;
    }
    return ebb_expr_literal(binder->arena, (struct value){});
}

bool ebb_is_listed(struct binder *binder, const char *list, const char *name) {
    return strstr(list, ebb_format(binder->arena, " %s ", name)) != NULL;
}

bool ebb_bind_enter(struct binder *binder, const json_t *node) {
    binder->location = get_location(node, binder->location);
    if (binder->depth >= MAX_DEPTH) {
        ebb_bind_fail(binder, node, "the query exceeds the maximum nesting depth of %d", MAX_DEPTH);
    } else if (++binder->nodes > MAX_NODES) {
        ebb_bind_fail(binder, node, "the query has more than %d nodes after expansion", MAX_NODES);
    }
    binder->depth += !binder->failed;
    return !binder->failed;
}
