/* Parsing, validating and writing XML with libxml2. */
#ifndef EBB_EVENTS_BEMN_XML_H
#define EBB_EVENTS_BEMN_XML_H

#include <ebbsim/error.h>
#include <ebbsim/text.h>

#include <libxml/tree.h>
#include <libxml/xmlwriter.h>
#include <stdio.h>

/* Returns the document if it is valid under `schema`, or NULL. The caller frees it with
 * `xmlFreeDoc`. */
[[nodiscard]] xmlDoc *ebb_xml_parse(FILE *file, const char *path, size_t max_bytes,
                                    const char *schema, struct ebb_error *error);

/* Iterates over the child elements called `name`; initialize `*child` to NULL. `parent` may be
 * NULL. */
bool ebb_xml_next_child(const xmlNode *parent, const char *name, const xmlNode **child);

/* Returns the first child element called `name`, or NULL. */
const xmlNode *ebb_xml_get_child(const xmlNode *parent, const char *name);

/* Both return text without surrounding white space, or NULL if there is no such element or
 * attribute. */
const char *ebb_xml_get_text(const xmlNode *element, struct ebb_arena *arena);
const char *ebb_xml_get_attribute(const xmlNode *element, const char *name,
                                  struct ebb_arena *arena);

/* Write errors are left in `out` for the caller to check. */
xmlTextWriter *ebb_xml_open_writer(FILE *out);
void ebb_xml_close_writer(xmlTextWriter *writer);

/* `attributes` holds pairs of a name and a value, and ends with NULL. A NULL value is omitted. */
void ebb_xml_start_element(xmlTextWriter *writer, const char *name, const char *const *attributes);

/* Writes `text`, unless it is NULL, and the end tag. */
void ebb_xml_end_element(xmlTextWriter *writer, const char *text);

#define EBB_XML_ATTRIBUTES(...) ((const char *const[]){__VA_ARGS__ __VA_OPT__(, ) NULL})
#define EBB_XML_START(writer, name, ...)                                                           \
    ebb_xml_start_element(writer, name, EBB_XML_ATTRIBUTES(__VA_ARGS__))
#define EBB_XML_ELEMENT(writer, name, text, ...)                                                   \
    (EBB_XML_START(writer, name, __VA_ARGS__), ebb_xml_end_element(writer, text))

#endif
