/* Opens a file as a seekable stream of UTF-8 bytes. */
#ifndef EBB_CSV_SOURCE_H
#define EBB_CSV_SOURCE_H

#include <ebbsim/error.h>

/* Returns a file descriptor, or -1. A gzip file, or any file if `encoding` is not NULL, is decoded
 * into an unlinked temporary file. */
[[nodiscard]] int ebb_open_csv_source(const char *path, const char *encoding,
                                      struct ebb_error *error);

#endif
