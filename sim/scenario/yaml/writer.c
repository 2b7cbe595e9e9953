#include "scenario/yaml/writer.h"

#include <ebbsim/text.h>

#include <string.h>
#include <yaml.h>

struct writer {
    yaml_emitter_t emitter;
    yaml_event_t event;
    enum ebb_yaml_format format;
};

static int append_output(void *text, unsigned char *bytes, size_t size) {
    ebb_text_add(text, "%.*s", (int)size, (const char *)bytes);
    return 1;
}

static bool emit_event(struct writer *writer, int initialised) {
    return initialised && yaml_emitter_emit(&writer->emitter, &writer->event);
}

static bool write_text(struct writer *writer, const char *text, bool quoted) {
    const bool is_multiline = writer->format == EBB_YAML_FILE && strchr(text, '\n') != NULL;
    const yaml_scalar_style_t style = is_multiline ? YAML_LITERAL_SCALAR_STYLE
                                      : quoted || strchr(text, '\n') != NULL
                                          ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                          : YAML_ANY_SCALAR_STYLE;
    return emit_event(writer,
                      yaml_scalar_event_initialize(&writer->event, NULL, NULL,
                                                   (const yaml_char_t *)text, -1, 1, 1, style));
}

static bool write_string(struct writer *writer, const char *text) {
    return write_text(writer, text,
                      text[0] == '\0' || ebb_yaml_is_null_literal(text) || strcmp(text, "<<") == 0);
}

static const char *get_scalar_text(const struct ebb_yaml *value, enum ebb_yaml_format format) {
    if (value->typed_value == NULL) {
        return value->text;
    }
    return format == EBB_YAML_CANONICAL ? value->typed_value->canonical
                                        : value->typed_value->portable;
}

/* In a file, only short lists of scalars use flow style. */
static bool uses_flow_style(const struct writer *writer, const struct ebb_yaml *value) {
    size_t width = 0;
    for (size_t i = 0; i < value->children.count; i++) {
        const struct ebb_yaml *child = value->children.items[i];
        const char *text = get_scalar_text(child, writer->format);
        width += value->kind == EBB_YAML_LIST && text != NULL ? strlen(text) + 2 : 100;
    }
    return writer->format != EBB_YAML_FILE || width < 80;
}

static bool write_value(struct writer *writer, const struct ebb_yaml *value);

static bool write_children(struct writer *writer, const struct ebb_yaml *value) {
    for (size_t i = 0; i < value->children.count; i++) {
        const struct ebb_yaml *child = value->children.items[i];
        if ((value->kind == EBB_YAML_MAPPING && !write_string(writer, child->name)) ||
            !write_value(writer, child)) {
            return false;
        }
    }
    return true;
}

static bool write_value(struct writer *writer, const struct ebb_yaml *value) {
    yaml_event_t *event = &writer->event;
    const bool flow = uses_flow_style(writer, value);
    switch (value->kind) {
    case EBB_YAML_SCALAR:
        return write_string(writer, get_scalar_text(value, writer->format));
    case EBB_YAML_LIST:
        return emit_event(writer,
                          yaml_sequence_start_event_initialize(event, NULL, NULL, 1,
                                                               flow ? YAML_FLOW_SEQUENCE_STYLE
                                                                    : YAML_BLOCK_SEQUENCE_STYLE)) &&
               write_children(writer, value) &&
               emit_event(writer, yaml_sequence_end_event_initialize(event));
    case EBB_YAML_MAPPING:
        return emit_event(writer,
                          yaml_mapping_start_event_initialize(
                              event, NULL, (const yaml_char_t *)"!replace", !value->replaces,
                              flow ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE)) &&
               write_children(writer, value) &&
               emit_event(writer, yaml_mapping_end_event_initialize(event));
    default:
        return write_text(writer, value->kind == EBB_YAML_NULL ? "null" : "", false);
    }
}

const char *ebb_yaml_write(struct ebb_arena *arena, const struct ebb_yaml *value,
                           enum ebb_yaml_format format, struct ebb_error *error) {
    struct writer writer = {.format = format};
    struct ebb_text text = {.arena = arena};
    yaml_event_t *event = &writer.event;
    if (!yaml_emitter_initialize(&writer.emitter)) {
        (void)ebb_fail(error, "out of memory");
        return NULL;
    }
    yaml_emitter_set_output(&writer.emitter, append_output, &text);
    yaml_emitter_set_unicode(&writer.emitter, 1);
    yaml_emitter_set_width(&writer.emitter, -1);
    const bool written =
        emit_event(&writer, yaml_stream_start_event_initialize(event, YAML_UTF8_ENCODING)) &&
        emit_event(&writer, yaml_document_start_event_initialize(event, NULL, NULL, NULL, 1)) &&
        write_value(&writer, value) &&
        emit_event(&writer, yaml_document_end_event_initialize(event, 1)) &&
        emit_event(&writer, yaml_stream_end_event_initialize(event));
    yaml_emitter_delete(&writer.emitter);
    if (!written) {
        (void)ebb_bad_input(error, "a file or directory name in the scenario is not UTF-8");
        return NULL;
    }
    if (format != EBB_YAML_FILE && text.bytes.count > 0) {
        text.bytes.items[--text.bytes.count] = '\0';
    }
    return ebb_text_string(&text);
}
