/* The specification of a figure, from a scenario's `plots` or a model's plots/NAME.yaml. */
#ifndef EBB_REPORT_FIGURE_FIGURE_H
#define EBB_REPORT_FIGURE_FIGURE_H

#include "base/files.h"

#include <ebbsim/keys.h>
#include <ebbsim/text.h>

/* Iterates over a vector; `item` points to each element in turn. */
#define EBB_FOR_EACH(item, vector)                                                                 \
    for (auto(item) = (vector).items; (item) != NULL && (item) < (vector).items + (vector).count;  \
         (item)++)

/* Removes the elements for which `condition`, an expression in `item`, is false. */
#define EBB_RETAIN_IF(item, vector, condition)                                                     \
    do {                                                                                           \
        size_t kept_count = 0;                                                                     \
        EBB_FOR_EACH (item, vector) {                                                              \
            const bool is_retained = (condition);                                                  \
            (vector).items[kept_count] = *(item);                                                  \
            kept_count += is_retained;                                                             \
        }                                                                                          \
        (vector).count = kept_count;                                                               \
    } while (0)

typedef EBB_VECTOR(struct ebb_entry) ebb_entries;

enum ebb_figure_kind {
    EBB_ANY_KIND = -1,
    EBB_LINES,
    EBB_STEPS,
    EBB_POINTS,
    EBB_SCATTER,
    EBB_BARS,
    EBB_STACKED,
    EBB_CDF,
    EBB_HISTOGRAM,
    EBB_TREE,
    EBB_HEATMAP,
    EBB_BOX,
    EBB_MAP,
};

enum ebb_combine {
    EBB_COMBINE_MEAN,
    EBB_COMBINE_SUM,
    EBB_COMBINE_MAX,
};

enum ebb_log_axes {
    EBB_LOG_AUTO = -1,
    EBB_LOG_NONE,
    EBB_LOG_X,
    EBB_LOG_Y,
    EBB_LOG_XY,
};

struct ebb_reference_curve {
    const char *label;
    ebb_names x;
    EBB_VECTOR(double) y;
    ebb_entries where; /* of ebb_names */
};

/* As written in the scenario. An absent key is NULL or -1, and is inherited. */
struct ebb_style_settings {
    const char *width, *height, *font, *font_size;
    int grayscale;
    ebb_entries labels; /* of const char * */
};

struct ebb_figure {
    const char *title;
    const char *caption;
    enum ebb_figure_kind kind;
    const char *from;
    const char *x;
    ebb_names y, series, panels, over, needs;
    ebb_entries where; /* of ebb_names */
    int64_t top;
    int64_t bins;
    enum ebb_combine combine;
    enum ebb_log_axes log;
    const char *x_label, *y_label;
    struct ebb_interval x_range, y_range;
    ebb_entries labels, units; /* of const char * */
    EBB_VECTOR(struct ebb_reference_curve) references;
    const struct ebb_style_settings *style; /* or NULL */
};

struct ebb_plot_settings {
    ebb_entries plots;                      /* of struct ebb_figure */
    const struct ebb_style_settings *style; /* or NULL */
};

/* The top-level keys `plots` and `style`. */
extern const struct ebb_keys ebb_plot_keys;

/* Returns the string for `name` in `labels` or `units`, or `fallback`. */
const char *ebb_get_entry_string(const ebb_entries *entries, const char *name,
                                 const char *fallback);

/* Splits a sum such as "dias.bytes + sampling.bytes" into its column names. */
ebb_names ebb_split_sum(struct ebb_arena *arena, const char *sum);

/* Whether `from` is a cross-run table (summary or differences) and not a per-run table. */
bool ebb_figure_is_summary(const struct ebb_figure *figure);

/* Whether x has one position for each distinct value, even if the values are numbers. */
static inline bool ebb_kind_is_categorical(enum ebb_figure_kind kind) {
    return kind == EBB_BARS || kind == EBB_STACKED || kind == EBB_HEATMAP || kind == EBB_BOX;
}

/* Whether the values of `y` lie along the horizontal axis. */
static inline bool ebb_kind_is_distribution(enum ebb_figure_kind kind) {
    return kind == EBB_CDF || kind == EBB_HISTOGRAM;
}

constexpr double EBB_POINTS_PER_INCH = 72;

struct ebb_style {
    double width, height; /* in points; 0 is automatic */
    const char *font;
    double font_size; /* in points */
    bool is_grayscale;
    ebb_entries labels; /* the first entry of a name takes precedence */
};

#define EBB_DEFAULT_STYLE ((struct ebb_style){.font = "sans-serif", .font_size = 8})

/* Overrides the members of `style` that `settings`, which may be NULL, specifies. */
[[nodiscard]] bool ebb_apply_style(struct ebb_arena *arena,
                                   const struct ebb_style_settings *settings,
                                   struct ebb_style *style, struct ebb_error *error);

ebb_entries ebb_concatenate_entries(struct ebb_arena *arena, ebb_entries first, ebb_entries second);

#endif
