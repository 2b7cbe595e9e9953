/* A progress bar with the estimated remaining time. It is drawn on standard error if that is a
 * terminal. */
#ifndef EBB_CLI_PROGRESS_H
#define EBB_CLI_PROGRESS_H

#include "experiment/listener.h"

struct ebb_progress_bar {
    bool visible;

    double start_time;
    double last_draw_time;
};

struct ebb_progress_bar ebb_start_progress_bar(bool quiet);

void ebb_update_progress_bar(struct ebb_progress_bar *progress,
                             const struct ebb_batch_progress *batch);
void ebb_clear_progress_bar(const struct ebb_progress_bar *progress);

struct ebb_time_text {
    char text[32];
};

/* Such as "0.4 s", "3 min 20 s" or "2 h 05 min". */
struct ebb_time_text ebb_format_elapsed_time(double seconds);

/* Returns the terminal's width in columns, or 100 if `descriptor` is not a terminal. */
size_t ebb_get_terminal_width(int descriptor);

#endif
