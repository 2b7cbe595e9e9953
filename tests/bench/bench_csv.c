/* The CSV reader against the sqlite3 shell's import, on six million meter readings. */
#include "support/program.h"

#include <ebbsim/csv.h>
#include <ebbsim/random.h>

#include <stdio.h>

constexpr int ROWS = 6000000;

static void write_readings(const char *path) {
    struct ebb_random random = ebb_random_stream(1, "readings", 0);
    FILE *file = fopen(path, "w");
    require_that(file != NULL, "cannot write %s", path);
    fputs("meter,tariff,time,kwh\n", file);
    for (int i = 0; i < ROWS; i++) {
        const int reading = (int)(ebb_random_uniform(&random) * 2500);
        fprintf(file, "MAC%06d,Std,2013-01-%02d %02d:%02d:00,%d.%03d\n", i / 1344, i / 48 % 28 + 1,
                i / 2 % 24, i % 2 * 30, reading / 1000, reading % 1000);
    }
    require_that(fclose(file) == 0, "cannot write %s", path);
}

/* CPU seconds to read every row, with its time and its number. */
static double read_readings(const char *path) {
    const double start = get_cpu_seconds();
    struct ebb_error error;
    struct ebb_csv *csv = ebb_csv_open(path, NULL, &error);
    size_t row_count = 0;
    double value = 0;
    while (csv != NULL && ebb_csv_next(csv, &error) && ebb_csv_time(csv, 2, &value, &error) &&
           ebb_csv_number(csv, 3, &value, &error)) {
        row_count++;
    }
    require_that(row_count == ROWS, "%s", error.message);
    ebb_csv_close(csv);
    return get_cpu_seconds() - start;
}

int main(void) {
    const char *path = get_test_path("readings.csv");
    write_readings(path);
    const double reader_seconds = read_readings(path);
    printf("csv: %d rows with their times and numbers in %.2f s of CPU\n", ROWS, reader_seconds);
    const struct execution shell =
        execute_program(ARGV("sqlite3", ":memory:", ".import --csv readings.csv readings"));
    if (shell.status != 0) {
        puts("csv: no comparison, since the sqlite3 shell is missing");
        return 0;
    }
    printf("csv: %.2f times the speed of the sqlite3 shell's import, %.2f s (target: 1)\n",
           shell.cpu / reader_seconds, shell.cpu);
    return 0;
}
