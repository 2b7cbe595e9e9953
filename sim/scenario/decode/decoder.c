#include "scenario/decode/decoder.h"

void ebb_decoder_add_plugin(struct ebb_decoder *decoder, const char *plugin) {
    for (size_t i = 0; i < decoder->plugins.count; i++) {
        plugin = decoder->plugins.items[i] == plugin ? NULL : plugin;
    }
    if (plugin != NULL) {
        EBB_PUSH(decoder->arena, decoder->plugins, plugin);
    }
}

void ebb_decoder_annotate_scalar(const struct ebb_decoder *decoder, struct ebb_yaml *scalar,
                                 const struct ebb_typed_value *typed_value) {
    struct ebb_arena *arena = decoder->tree_arena;
    /* Defaults and glob matches have no origin name. They belong to the point's arena, so they are
     * not annotated. */
    if (arena == NULL || scalar->typed_value != NULL || scalar->origin->name == NULL) {
        return;
    }
    struct ebb_typed_value *copy = ebb_copy(arena, typed_value, sizeof *typed_value);
    copy->canonical = ebb_format(arena, "%s", typed_value->canonical);
    copy->portable = ebb_format(arena, "%s", typed_value->portable);
    scalar->typed_value = copy;
}
