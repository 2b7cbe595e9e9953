#include "bemn/xml.h"

#include <libxml/parser.h>
#include <libxml/xmlschemas.h>
#include <stdlib.h>
#include <string.h>

static constexpr char WHITE_SPACE[] = " \t\r\n";

struct input {
    FILE *file;
    const char *path;
    size_t byte_count;
    size_t max_bytes;
    struct ebb_error *error;
    bool has_failed;
};

/* Keeps the first error. */
static void set_error(struct input *input, int line, const char *message) {
    if (!input->has_failed) {
        ebb_error_set(input->error, EBB_BAD_INPUT, "%s:%d: %.*s", input->path, line,
                      (int)strcspn(message, "\n"), message);
    }
    input->has_failed = true;
}

static void handle_error(void *context, const xmlError *error) {
    if (error->level >= XML_ERR_ERROR) {
        set_error(context, error->line, error->message != NULL ? error->message : "invalid XML");
    }
}

/* Stops before the declarations, so that no entity is defined and no DTD is loaded. */
static void reject_doctype(void *context, const xmlChar *, const xmlChar *, const xmlChar *) {
    xmlParserCtxt *parser = context;
    set_error(parser->_private, parser->input->line, "a DOCTYPE is not allowed");
    xmlStopParser(parser);
}

static int read_bytes(void *context, char *buffer, int size) {
    struct input *input = context;
    const size_t count = fread(buffer, 1, (size_t)size, input->file);
    input->byte_count += count;
    if (input->byte_count > input->max_bytes && !input->has_failed) {
        ebb_error_set(input->error, EBB_BAD_INPUT, "%s has more than %zu bytes", input->path,
                      input->max_bytes);
        input->has_failed = true;
    }
    return input->has_failed || ferror(input->file) ? -1 : (int)count;
}

static bool is_valid(xmlDoc *document, const char *schema_text) {
    xmlSchemaParserCtxt *parser = xmlSchemaNewMemParserCtxt(schema_text, (int)strlen(schema_text));
    xmlSchema *schema = xmlSchemaParse(parser);
    xmlSchemaValidCtxt *validator = schema != NULL ? xmlSchemaNewValidCtxt(schema) : NULL;
    const bool result = validator != NULL && xmlSchemaValidateDoc(validator, document) == 0;
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
    xmlSchemaFreeParserCtxt(parser);
    return result;
}

xmlDoc *ebb_xml_parse(FILE *file, const char *path, size_t max_bytes, const char *schema,
                      struct ebb_error *error) {
    struct input input = {.file = file, .path = path, .max_bytes = max_bytes, .error = error};
    /* The cast adds nothing from libxml2 2.12, whose handlers take a const error. */
    xmlSetStructuredErrorFunc(&input, (xmlStructuredErrorFunc)handle_error);
    xmlParserCtxt *parser = xmlNewParserCtxt();
    parser->_private = &input;
    parser->sax->internalSubset = reject_doctype;
    xmlDoc *document = xmlCtxtReadIO(parser, read_bytes, NULL, &input, NULL, NULL,
                                     XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    xmlFreeParserCtxt(parser);
    if (document == NULL || input.has_failed || !is_valid(document, schema)) {
        set_error(&input, 1, "cannot read the file as XML");
        xmlFreeDoc(document);
        document = NULL;
    }
    xmlSetStructuredErrorFunc(NULL, NULL);
    return document;
}

bool ebb_xml_next_child(const xmlNode *parent, const char *name, const xmlNode **child) {
    const xmlNode *node = *child != NULL   ? (*child)->next
                          : parent != NULL ? parent->children
                                           : NULL;
    while (node != NULL &&
           (node->type != XML_ELEMENT_NODE || strcmp((const char *)node->name, name) != 0)) {
        node = node->next;
    }
    *child = node;
    return node != NULL;
}

const xmlNode *ebb_xml_get_child(const xmlNode *parent, const char *name) {
    const xmlNode *child = NULL;
    return ebb_xml_next_child(parent, name, &child) ? child : NULL;
}

/* Frees `content`. */
static const char *copy_trimmed(xmlChar *content, struct ebb_arena *arena) {
    if (content == NULL) {
        return NULL;
    }
    const char *start = (const char *)content + strspn((const char *)content, WHITE_SPACE);
    size_t length = strlen(start);
    while (length > 0 && strchr(WHITE_SPACE, start[length - 1]) != NULL) {
        length--;
    }
    const char *text = ebb_format(arena, "%.*s", (int)length, start);
    xmlFree(content);
    return text;
}

const char *ebb_xml_get_text(const xmlNode *element, struct ebb_arena *arena) {
    return copy_trimmed(xmlNodeGetContent(element), arena);
}

const char *ebb_xml_get_attribute(const xmlNode *element, const char *name,
                                  struct ebb_arena *arena) {
    return copy_trimmed(xmlGetNoNsProp(element, (const xmlChar *)name), arena);
}

xmlTextWriter *ebb_xml_open_writer(FILE *out) {
    xmlTextWriter *writer = xmlNewTextWriter(xmlOutputBufferCreateFile(out, NULL));
    xmlTextWriterSetIndent(writer, 1);
    xmlTextWriterSetIndentString(writer, (const xmlChar *)"  ");
    xmlTextWriterStartDocument(writer, NULL, "UTF-8", NULL);
    return writer;
}

void ebb_xml_close_writer(xmlTextWriter *writer) {
    xmlTextWriterEndDocument(writer);
    xmlFreeTextWriter(writer);
}

/* Returns a copy on the heap, with a space for each control character that XML cannot hold. */
static xmlChar *replace_control_characters(const char *text) {
    xmlChar *copy = ebb_copy(NULL, text, strlen(text) + 1);
    for (xmlChar *c = copy; *c != '\0'; c++) {
        *c = *c < ' ' && strchr(WHITE_SPACE, *c) == NULL ? ' ' : *c;
    }
    return copy;
}

void ebb_xml_start_element(xmlTextWriter *writer, const char *name, const char *const *attributes) {
    xmlTextWriterStartElement(writer, (const xmlChar *)name);
    for (; attributes[0] != NULL; attributes += 2) {
        if (attributes[1] != NULL) {
            xmlChar *value = replace_control_characters(attributes[1]);
            xmlTextWriterWriteAttribute(writer, (const xmlChar *)attributes[0], value);
            free(value);
        }
    }
}

void ebb_xml_end_element(xmlTextWriter *writer, const char *text) {
    if (text != NULL) {
        xmlChar *content = replace_control_characters(text);
        xmlTextWriterWriteString(writer, content);
        free(content);
    }
    xmlTextWriterEndElement(writer);
}
