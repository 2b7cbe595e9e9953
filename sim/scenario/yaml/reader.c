#include "scenario/yaml/reader.h"

#include <ebbsim/map.h>
#include <ebbsim/text.h>

#include <string.h>
#include <yaml.h>

constexpr int MAX_TAG_DIRECTIVES = 64;

struct reader {
    struct ebb_arena *arena;
    struct ebb_error *error;
    const char *text;
    size_t size;
    size_t offset; /* bytes of `text` passed to libyaml */
    yaml_parser_t parser;
    yaml_event_t event;
    struct ebb_yaml location; /* the source location of `event` */
    struct ebb_map anchor_index;
    EBB_VECTOR(const struct ebb_yaml *) anchors;
    size_t value_count;
    size_t byte_count;
};

#define reject_at_event(reader, ...)                                                               \
    ebb_yaml_reject(&(reader)->location, NULL, (reader)->error, __VA_ARGS__)

static bool line_contains(const struct reader *reader, size_t line, char character) {
    for (size_t i = 0; i < reader->size; i++) {
        if (line == 0 && reader->text[i] == character) {
            return true;
        }
        line -= reader->text[i] == '\n';
    }
    return false;
}

static const char *get_syntax_hint(const struct reader *reader, size_t line) {
    if (line_contains(reader, line, '\t')) {
        return "indent with spaces, not tabs";
    }
    if (line_contains(reader, line, '`')) {
        return "remove the ``` of Markdown, or put the text in quotes";
    }
    if (memmem(reader->text, reader->size, EBB_NO_BREAK_SPACE, 2) != NULL) {
        return "replace the no-break spaces (U+00A0) with ASCII spaces";
    }
    return "check the indentation and brackets, and put text with any of : , * & [ { in quotes";
}

/* libyaml takes time quadratic in the number of %TAG lines before it returns any event. */
static bool has_too_many_tags(const yaml_parser_t *parser) {
    return parser->tag_directives.top - parser->tag_directives.start > MAX_TAG_DIRECTIVES;
}

static int supply_input(void *context, unsigned char *buffer, size_t capacity, size_t *size) {
    struct reader *reader = context;
    *size = EBB_MIN(capacity, reader->size - reader->offset);
    memcpy(buffer, reader->text + reader->offset, *size);
    reader->offset += *size;
    return !has_too_many_tags(&reader->parser);
}

[[nodiscard]] static bool reject_syntax(struct reader *reader) {
    const yaml_parser_t *parser = &reader->parser;
    const char *reason = parser->problem != NULL ? parser->problem : "out of memory";
    if (has_too_many_tags(parser)) {
        return reject_at_event(reader, "exceeds the limit of %d %%TAG lines", MAX_TAG_DIRECTIVES);
    }
    if (parser->error == YAML_READER_ERROR) {
        reader->location.line = 1;
        for (size_t i = 0; i < EBB_MIN(parser->problem_offset, reader->size); i++) {
            reader->location.line += reader->text[i] == '\n';
        }
        return reject_at_event(reader, "%s; expected text in UTF-8", reason);
    }
    reader->location.line = (uint32_t)parser->problem_mark.line + 1;
    const char *hint = get_syntax_hint(reader, parser->problem_mark.line);
    if (parser->context != NULL && parser->context_mark.line != parser->problem_mark.line) {
        return reject_at_event(reader, "invalid YAML: %s %s from line %zu; %s", reason,
                               parser->context, parser->context_mark.line + 1, hint);
    }
    return reject_at_event(reader, "invalid YAML: %s; %s", reason, hint);
}

[[nodiscard]] static bool read_event(struct reader *reader) {
    yaml_event_delete(&reader->event);
    if (!yaml_parser_parse(&reader->parser, &reader->event)) {
        return reject_syntax(reader);
    }
    reader->location.line = (uint32_t)reader->event.start_mark.line + 1;
    return true;
}

[[nodiscard]] static bool check_limits(struct reader *reader, size_t size, unsigned depth) {
    reader->byte_count += size;
    if (depth > EBB_MAX_YAML_DEPTH) {
        return reject_at_event(reader, "nested deeper than the limit of %d levels",
                               EBB_MAX_YAML_DEPTH);
    }
    if (++reader->value_count > EBB_MAX_YAML_VALUES || reader->byte_count > EBB_MAX_YAML_BYTES) {
        return reject_at_event(reader,
                               "exceeds the limit of %d values or %d MiB, with aliases expanded",
                               EBB_MAX_YAML_VALUES, EBB_MAX_YAML_BYTES >> 20);
    }
    return true;
}

static struct ebb_yaml *copy_subtree(struct reader *reader, const struct ebb_yaml *value,
                                     unsigned depth) {
    const size_t size = (value->text != NULL ? strlen(value->text) : 0) +
                        (value->name != NULL ? strlen(value->name) : 0);
    if (!check_limits(reader, size, depth)) {
        return NULL;
    }
    struct ebb_yaml *copy = ebb_copy(reader->arena, value, sizeof *value);
    memset(&copy->children, 0, sizeof copy->children);
    for (size_t i = 0; i < value->children.count; i++) {
        struct ebb_yaml *child = copy_subtree(reader, value->children.items[i], depth + 1);
        if (child == NULL) {
            return NULL;
        }
        EBB_PUSH(reader->arena, copy->children, child);
    }
    return copy;
}

static struct ebb_yaml *read_alias(struct reader *reader, unsigned depth) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    const size_t index = ebb_map_get(&reader->anchor_index, name, strlen(name));
    if (index >= reader->anchors.count) {
        (void)reject_at_event(
            reader, "*%s has no anchor &%s before it; if it is text, put it in quotes", name, name);
        return NULL;
    }
    return copy_subtree(reader, reader->anchors.items[index], depth);
}

static struct ebb_yaml *read_value(struct reader *reader, unsigned depth);

[[nodiscard]] static bool read_scalar(struct reader *reader, struct ebb_yaml *value) {
    const char *text = (const char *)reader->event.data.scalar.value;
    const size_t length = reader->event.data.scalar.length;
    if (strlen(text) != length) {
        return reject_at_event(reader, "text cannot contain a NUL byte");
    }
    value->text = ebb_copy(reader->arena, text, length + 1);
    value->kind = EBB_YAML_SCALAR;
    if (reader->event.data.scalar.plain_implicit && length == 0) {
        value->kind = EBB_YAML_BLANK;
    } else if (reader->event.data.scalar.plain_implicit && ebb_yaml_is_null_literal(text)) {
        value->kind = EBB_YAML_NULL;
    }
    reader->byte_count += length;
    return true;
}

[[nodiscard]] static bool read_list(struct reader *reader, struct ebb_yaml *list, unsigned depth) {
    list->kind = EBB_YAML_LIST;
    while (read_event(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT) {
            return true;
        }
        struct ebb_yaml *item = read_value(reader, depth + 1);
        if (item == NULL) {
            return false;
        }
        item->name = NULL;
        EBB_PUSH(reader->arena, list->children, item);
    }
    return false;
}

/* Adds the keys of `<<: source` that `mapping` does not have. Earlier sources take precedence. */
[[nodiscard]] static bool apply_merge_key(struct reader *reader, struct ebb_yaml *mapping,
                                          struct ebb_map *lines, const struct ebb_yaml *source) {
    if (source->kind != EBB_YAML_MAPPING && source->kind != EBB_YAML_LIST) {
        return ebb_yaml_reject(source, "<<", reader->error, "expected a mapping to merge, not %s",
                               ebb_yaml_describe(reader->arena, source));
    }
    for (size_t i = 0; i < source->children.count; i++) {
        struct ebb_yaml *child = source->children.items[i];
        if (source->kind == EBB_YAML_LIST) {
            if (!apply_merge_key(reader, mapping, lines, child)) {
                return false;
            }
            continue;
        }
        size_t *line = ebb_map_at(lines, child->name, strlen(child->name));
        if (*line == EBB_ABSENT) {
            *line = child->line;
            EBB_PUSH(reader->arena, mapping->children, child);
        }
    }
    return true;
}

static struct ebb_yaml *read_pair(struct reader *reader, struct ebb_map *lines, unsigned depth) {
    const struct ebb_yaml *key = read_value(reader, depth + 1);
    if (key == NULL) {
        return NULL;
    }
    if (key->text == NULL) {
        (void)reject_at_event(reader, "expected a key, not %s",
                              ebb_yaml_describe(reader->arena, key));
        return NULL;
    }
    size_t *line = ebb_map_at(lines, key->text, strlen(key->text));
    if (*line != EBB_ABSENT) {
        (void)reject_at_event(reader, "%.200s: repeated key; the first is on line %zu", key->text,
                              *line);
        return NULL;
    }
    *line = key->line;
    struct ebb_yaml *value = read_event(reader) ? read_value(reader, depth + 1) : NULL;
    if (value != NULL) {
        value->name = key->text;
        value->line = key->line;
    }
    return value;
}

[[nodiscard]] static bool read_pairs(struct reader *reader, struct ebb_yaml *mapping,
                                     struct ebb_map *lines, unsigned depth) {
    const struct ebb_yaml *merged = NULL;
    while (read_event(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            return merged == NULL || apply_merge_key(reader, mapping, lines, merged);
        }
        const bool is_unquoted =
            reader->event.type == YAML_SCALAR_EVENT && reader->event.data.scalar.plain_implicit;
        struct ebb_yaml *value = read_pair(reader, lines, depth);
        if (value == NULL) {
            return false;
        }
        if (is_unquoted && strcmp(value->name, "<<") == 0) {
            merged = value;
        } else {
            EBB_PUSH(reader->arena, mapping->children, value);
        }
    }
    return false;
}

[[nodiscard]] static bool read_mapping(struct reader *reader, struct ebb_yaml *mapping,
                                       unsigned depth) {
    mapping->kind = EBB_YAML_MAPPING;
    struct ebb_map lines = {.arena = ebb_arena_create()};
    const bool succeeded = read_pairs(reader, mapping, &lines, depth);
    ebb_arena_destroy(lines.arena);
    return succeeded;
}

[[nodiscard]] static bool read_tag(struct reader *reader, struct ebb_yaml *value, const char *tag) {
    static const char standard_prefix[] = "tag:yaml.org,2002:";
    if (tag == NULL || strncmp(tag, standard_prefix, strlen(standard_prefix)) == 0) {
        return true;
    }
    value->replaces = strcmp(tag, "!replace") == 0;
    return value->replaces ||
           reject_at_event(reader, "unknown tag %.200s; expected !replace, or text in quotes", tag);
}

static struct ebb_yaml *read_value(struct reader *reader, unsigned depth) {
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT) {
        return read_alias(reader, depth);
    }
    /* The scalar, sequence and mapping events all begin with these two members. */
    const char *anchor = (const char *)event->data.scalar.anchor;
    const char *tag = (const char *)event->data.scalar.tag;
    anchor = anchor != NULL ? ebb_format(reader->arena, "%s", anchor) : NULL;

    struct ebb_yaml *value = ebb_yaml_create(reader->arena, EBB_YAML_BLANK, &reader->location);
    if (!check_limits(reader, 0, depth) || !read_tag(reader, value, tag)) {
        return NULL;
    }
    const bool succeeded = event->type == YAML_SCALAR_EVENT ? read_scalar(reader, value)
                           : event->type == YAML_SEQUENCE_START_EVENT
                               ? read_list(reader, value, depth)
                               : read_mapping(reader, value, depth);
    if (succeeded && anchor != NULL) {
        *ebb_map_at(&reader->anchor_index, anchor, strlen(anchor)) = reader->anchors.count;
        EBB_PUSH(reader->arena, reader->anchors, value);
    }
    return succeeded ? value : NULL;
}

/* Empty documents, such as one after a trailing `---`, are ignored. */
static struct ebb_yaml *read_stream(struct reader *reader) {
    struct ebb_yaml *root = ebb_yaml_create(reader->arena, EBB_YAML_BLANK, &reader->location);
    while (read_event(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT) {
            return root;
        }
        if (reader->event.type != YAML_DOCUMENT_START_EVENT) {
            continue;
        }
        struct ebb_yaml *value = read_event(reader) ? read_value(reader, 1) : NULL;
        if (value == NULL) {
            return NULL;
        }
        if (value->kind != EBB_YAML_BLANK && root->kind != EBB_YAML_BLANK) {
            (void)ebb_yaml_reject(value, NULL, reader->error,
                                  "a second document starts after ---; expected one");
            return NULL;
        }
        root = value->kind != EBB_YAML_BLANK ? value : root;
    }
    return NULL;
}

struct ebb_yaml *ebb_yaml_read(struct ebb_arena *arena, const struct ebb_yaml_origin *origin,
                               const char *text, size_t size, struct ebb_error *error) {
    struct reader reader = {
        .arena = arena,
        .error = error,
        .text = text,
        .size = size,
        .location = {.origin = origin, .line = 1},
        .anchor_index = {.arena = arena},
    };
    if (!yaml_parser_initialize(&reader.parser)) {
        (void)ebb_fail(error, "out of memory");
        return NULL;
    }
    yaml_parser_set_input(&reader.parser, supply_input, &reader);
    struct ebb_yaml *root = read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return root;
}
