/* Parses arbitrary bytes as a table, and reads every cell as text, number and time. */
#include <ebbsim/csv.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_all(const char *path, const char *const *names) {
    struct ebb_error error;
    struct ebb_csv *csv = ebb_csv_open(path, names, &error);
    while (csv != NULL && ebb_csv_next(csv, &error)) {
        for (size_t i = 0; i < ebb_csv_width(csv); i++) {
            double value = 0;
            if (strlen(ebb_csv_text(csv, i)) != ebb_csv_length(csv, i) ||
                (ebb_csv_number(csv, i, &value, &error) &&
                 isfinite(value) == ebb_csv_missing(csv, i)) ||
                (ebb_csv_time(csv, i, &value, &error) &&
                 isfinite(value) == ebb_csv_missing(csv, i))) {
                abort();
            }
        }
    }
    ebb_csv_close(csv);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int file = memfd_create("table", 0);
    if (write(file, data, size) != (ssize_t)size) {
        abort();
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    read_all(path, NULL);
    read_all(path, (const char *const[]){"a", "b", "c", NULL});
    close(file);
    return 0;
}
