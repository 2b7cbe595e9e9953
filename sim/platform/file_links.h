/* The links of a platform file, and the topology that its routes imply. */
#ifndef EBB_PLATFORM_FILE_LINKS_H
#define EBB_PLATFORM_FILE_LINKS_H

#include "platform/file_xml.h"

/* Also sets the hosts' access links and attachment points. */
void ebb_read_file_links(struct ebb_platform *platform, const struct ebb_platform_xml *xml,
                         double buffer_bytes);

#endif
