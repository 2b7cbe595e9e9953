/* Converts local times to UTC. The order of the rows resolves the hour that repeats when the clocks
 * go back. */
#ifndef EBB_CSV_LOCAL_TIME_H
#define EBB_CSV_LOCAL_TIME_H

#include <ebbsim/csv.h>

/* Converts the local time `*seconds` of the current row in place. */
[[nodiscard]] bool ebb_csv_convert_local_time(struct ebb_csv *csv, size_t column, double *seconds,
                                              struct ebb_error *error);

/* Rejects a time of day if the rows of its series span several days. */
[[nodiscard]] bool ebb_csv_check_time_of_day(struct ebb_csv *csv, size_t column, double seconds,
                                             struct ebb_error *error);

#endif
