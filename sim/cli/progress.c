#include "cli/progress.h"

#include "base/clock.h"

#include <ebbsim/text.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

constexpr char CLEAR_TO_END[] = "\033[K";

constexpr int BAR_WIDTH = 20;

struct ebb_progress_bar ebb_start_progress_bar(bool quiet) {
    const double now = ebb_get_wall_time();
    return (struct ebb_progress_bar){
        .visible = !quiet && isatty(STDERR_FILENO), .start_time = now, .last_draw_time = now};
}

void ebb_update_progress_bar(struct ebb_progress_bar *progress,
                             const struct ebb_batch_progress *batch) {
    const double now = ebb_get_wall_time();
    if (!progress->visible || now - progress->last_draw_time < 0.2) {
        return;
    }
    progress->last_draw_time = now;
    const double fraction = fmin(
        ((double)batch->finished_count + batch->running_progress) / (double)batch->run_count, 1);
    const double elapsed = now - progress->start_time;
    struct ebb_text line = {};
    const int filled = (int)(fraction * BAR_WIDTH);
    ebb_text_add(&line, "[%.*s%*s] %3.0f%%  %zu of %zu %s", filled, "####################",
                 BAR_WIDTH - filled, "", floor(100 * fraction), batch->finished_count,
                 batch->run_count, batch->is_validation ? "points validated" : "runs");
    if (batch->failed_count > 0) {
        ebb_text_add(&line, ", %zu failed", batch->failed_count);
    }
    if (fraction > 0) {
        ebb_text_add(&line, ", %s left",
                     ebb_format_elapsed_time(ceil(elapsed * (1 - fraction) / fraction)).text);
    } else {
        ebb_text_add(&line, ", %s so far", ebb_format_elapsed_time(ceil(elapsed)).text);
    }
    fprintf(stderr, "\r%.*s%s", (int)ebb_get_terminal_width(STDERR_FILENO) - 1,
            ebb_text_string(&line), CLEAR_TO_END);
    free(line.bytes.items);
}

void ebb_clear_progress_bar(const struct ebb_progress_bar *progress) {
    if (progress->last_draw_time > progress->start_time) {
        fprintf(stderr, "\r%s", CLEAR_TO_END);
    }
}

struct ebb_time_text ebb_format_elapsed_time(double seconds) {
    struct ebb_time_text time;
    const int total_seconds = (int)fmin(seconds, 1e9);
    if (total_seconds < 60) {
        snprintf(time.text, sizeof time.text, "%.2g s", fmax(seconds, 0.01));
    } else if (total_seconds < 3600) {
        snprintf(time.text, sizeof time.text, "%d min %02d s", total_seconds / 60,
                 total_seconds % 60);
    } else {
        snprintf(time.text, sizeof time.text, "%d h %02d min", total_seconds / 3600,
                 total_seconds / 60 % 60);
    }
    return time;
}

size_t ebb_get_terminal_width(int descriptor) {
    struct winsize size = {};
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 100;
}
