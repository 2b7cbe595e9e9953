#include "ceso/graph.h"

#include <ebbsim/text.h>

#include <serd/serd.h>
#include <string.h>

static constexpr int MAX_BRACKET_DEPTH = 200; /* serd parses brackets recursively */

struct parser {
    struct ebb_rdf_graph *graph;
    struct ebb_arena *arena;
    struct ebb_error *error;
    bool failed;
    FILE *file;
    size_t line;
    int last_byte;
    SerdEnv *prefixes;
};

/* Supplies one byte per call, so that `line` is current for each statement. */
static size_t read_byte(void *buffer, size_t, size_t, void *stream) {
    struct parser *parser = stream;
    parser->line += parser->last_byte == '\n';
    parser->last_byte = parser->failed ? EOF : getc_unlocked(parser->file);
    *(char *)buffer = (char)parser->last_byte;
    return parser->last_byte != EOF;
}

static int get_stream_error(void *stream) {
    return ferror(((struct parser *)stream)->file);
}

static SerdStatus set_syntax_error(struct parser *parser, const char *message) {
    if (!parser->failed) {
        ebb_error_set(parser->error, EBB_BAD_INPUT, "%s:%zu: %.*s", parser->graph->name,
                      parser->line, (int)strcspn(message, "\n"), message);
    }
    parser->failed = true;
    return SERD_ERR_BAD_SYNTAX;
}

static SerdStatus on_error(void *handle, const SerdError *error) {
    struct parser *parser = handle;
    char *(*const format)(struct ebb_arena *, const char *, va_list) = ebb_vformat;
    return set_syntax_error(parser, ebb_format(parser->arena, "invalid Turtle: %s",
                                               format(parser->arena, error->fmt, *error->args)));
}

static SerdStatus on_base(void *handle, const SerdNode *iri) {
    return serd_env_set_base_uri(((struct parser *)handle)->prefixes, iri);
}

static SerdStatus on_prefix(void *handle, const SerdNode *name, const SerdNode *iri) {
    return serd_env_set_prefix(((struct parser *)handle)->prefixes, name, iri);
}

static struct ebb_rdf_term *create_term(const struct parser *parser, const char *text,
                                        SerdType type) {
    struct ebb_rdf_term *term = EBB_NEW(parser->arena, struct ebb_rdf_term, 1);
    term->text = term->local = ebb_copy(parser->arena, text, strlen(text) + 1);
    term->is_literal = type == SERD_LITERAL;
    term->is_iri = type == SERD_URI;
    term->file = parser->graph->name;
    term->line = parser->line;
    for (const char *cursor = term->text; term->is_iri && cursor[0] != '\0' && cursor[1] != '\0';
         cursor++) {
        term->local = *cursor == '#' || *cursor == '/' ? cursor + 1 : term->local;
    }
    return term;
}

/* Returns NULL if the node's prefix is undeclared. */
static struct ebb_rdf_term *intern_term(struct parser *parser, const SerdNode *node) {
    if (node->type == SERD_LITERAL) {
        return create_term(parser, (const char *)node->buf, node->type);
    }
    SerdNode expanded = serd_env_expand_node(parser->prefixes, node);
    if (expanded.buf == NULL && node->type == SERD_CURIE) {
        set_syntax_error(parser, ebb_format(parser->arena, "the prefix of '%.100s' is not declared",
                                            (const char *)node->buf));
        return NULL;
    }
    const SerdNode *full = expanded.buf != NULL ? &expanded : node;
    const char *text = (const char *)full->buf;
    /* A blank node's key includes the terminating NUL, so it cannot collide with an IRI. */
    size_t *index =
        ebb_map_at(&parser->graph->index_by_key, text, strlen(text) + (full->type == SERD_BLANK));
    if (*index == EBB_ABSENT) {
        *index = parser->graph->terms.count;
        EBB_PUSH(parser->arena, parser->graph->terms, create_term(parser, text, full->type));
    }
    serd_node_free(&expanded);
    return parser->graph->terms.items[*index];
}

static SerdStatus on_statement(void *handle, SerdStatementFlags flags, const SerdNode *,
                               const SerdNode *subject_node, const SerdNode *predicate_node,
                               const SerdNode *object_node, const SerdNode *, const SerdNode *) {
    struct parser *parser = handle;
    struct ebb_rdf_term *subject = intern_term(parser, subject_node);
    const struct ebb_rdf_term *predicate = intern_term(parser, predicate_node);
    struct ebb_rdf_term *object = intern_term(parser, object_node);
    if (subject == NULL || predicate == NULL || object == NULL) {
        return SERD_ERR_BAD_CURIE;
    }
    if (object_node->type == SERD_BLANK) {
        const bool continues_list =
            strcmp(predicate->text, "http://www.w3.org/1999/02/22-rdf-syntax-ns#rest") == 0 &&
            (flags & (SERD_ANON_O_BEGIN | SERD_LIST_O_BEGIN)) == 0;
        object->depth = subject->depth + !continues_list;
    }
    if (object->depth > MAX_BRACKET_DEPTH) {
        return set_syntax_error(
            parser,
            ebb_format(parser->arena, "brackets are nested more than %d deep", MAX_BRACKET_DEPTH));
    }
    if (subject->statements.count == 0) {
        subject->line = parser->line;
        EBB_PUSH(parser->arena, parser->graph->subjects, subject);
    }
    EBB_PUSH(parser->arena, subject->statements,
             (struct ebb_rdf_statement){predicate->local, object});
    return SERD_SUCCESS;
}

bool ebb_rdf_graph_read(struct ebb_rdf_graph *graph, FILE *file, const char *name,
                        struct ebb_arena *arena, struct ebb_error *error) {
    *graph = (struct ebb_rdf_graph){.name = name, .index_by_key.arena = arena};
    struct parser parser = {.graph = graph,
                            .arena = arena,
                            .error = error,
                            .file = file,
                            .line = 1,
                            .prefixes = serd_env_new(NULL)};
    SerdReader *reader =
        serd_reader_new(SERD_TURTLE, &parser, NULL, on_base, on_prefix, on_statement, NULL);
    serd_reader_set_strict(reader, true);
    serd_reader_set_error_sink(reader, on_error, &parser);
    const SerdStatus status = serd_reader_read_source(reader, read_byte, get_stream_error, &parser,
                                                      (const uint8_t *)name, 1);
    if (status > SERD_FAILURE || parser.last_byte != EOF || ferror(file)) {
        set_syntax_error(&parser, "cannot parse the file as Turtle");
    }
    serd_reader_free(reader);
    serd_env_free(parser.prefixes);
    return !parser.failed;
}

void ebb_rdf_graph_import_terms(struct ebb_rdf_graph *graph, const struct ebb_rdf_graph *other) {
    for (size_t i = 0; i < graph->terms.count; i++) {
        struct ebb_rdf_term *term = graph->terms.items[i];
        const size_t index = term->is_iri && term->statements.count == 0
                                 ? ebb_map_get(&other->index_by_key, term->text, strlen(term->text))
                                 : EBB_ABSENT;
        if (index != EBB_ABSENT && other->terms.items[index]->statements.count > 0) {
            *term = *other->terms.items[index];
        }
    }
}

const struct ebb_rdf_term *ebb_rdf_next_object(const struct ebb_rdf_term *term,
                                               const char *predicate, size_t *next) {
    while (term != NULL && *next < term->statements.count) {
        const struct ebb_rdf_statement *statement = &term->statements.items[(*next)++];
        if (strcmp(statement->predicate, predicate) == 0) {
            return statement->object;
        }
    }
    return NULL;
}

const struct ebb_rdf_term *ebb_rdf_get_object(const struct ebb_rdf_term *term,
                                              const char *predicate) {
    size_t next = 0;
    return ebb_rdf_next_object(term, predicate, &next);
}

const struct ebb_rdf_term *ebb_rdf_next_property(const struct ebb_rdf_term *service,
                                                 struct ebb_rdf_property_cursor *cursor) {
    while (true) {
        const struct ebb_rdf_term *property = ebb_rdf_next_object(
            cursor->sensor != NULL ? cursor->sensor : service, "observes", &cursor->next_property);
        if (property != NULL) {
            return property;
        }
        cursor->sensor =
            ebb_rdf_next_object(service, "hasPhysicalEventSource", &cursor->next_sensor);
        if (cursor->sensor == NULL) {
            return NULL;
        }
        cursor->next_property = 0;
    }
}

bool ebb_rdf_has_type(const struct ebb_rdf_term *term, const char *class) {
    size_t next = 0;
    for (const struct ebb_rdf_term *type;
         (type = ebb_rdf_next_object(term, "type", &next)) != NULL;) {
        if (strcmp(type->local, class) == 0) {
            return true;
        }
    }
    return false;
}

const char *ebb_rdf_format_location(const struct ebb_rdf_term *term, struct ebb_arena *arena) {
    return ebb_format(arena, "%s:%zu", term->file, term->line);
}
