#include "platform/file_profiles.h"

#include <libxml/xmlreader.h>
#include <string.h>

static bool names_profile(xmlTextReader *reader) {
    bool has_profile = strcmp((const char *)xmlTextReaderConstName(reader), "trace_connect") == 0;
    while (!has_profile && xmlTextReaderMoveToNextAttribute(reader) == 1) {
        const char *suffix = strrchr((const char *)xmlTextReaderConstName(reader), '_');
        has_profile = suffix != NULL && strcmp(suffix, "_file") == 0 &&
                      *xmlTextReaderConstValue(reader) != '\0';
    }
    return has_profile;
}

bool ebb_file_has_profiles(const char *path) {
    xmlTextReader *reader =
        xmlReaderForFile(path, NULL, XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    bool has_profiles = false;
    while (reader != NULL && !has_profiles && xmlTextReaderRead(reader) == 1) {
        has_profiles =
            xmlTextReaderNodeType(reader) == XML_READER_TYPE_ELEMENT && names_profile(reader);
    }
    xmlFreeTextReader(reader);
    return has_profiles;
}
