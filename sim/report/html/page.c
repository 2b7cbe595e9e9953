#include "report/html/page.h"

#include "results/run_summary.h"

#include <string.h>

static const unsigned char head[] = {
#embed "head.html" suffix(, 0)
};

constexpr size_t MAX_LISTED = 30; /* items per list */
constexpr size_t MAX_BEST_ROWS = 10;
constexpr size_t MAX_ROWS = 1000;
constexpr double PIXELS_PER_POINT = 1.6;
constexpr double MIN_PIXELS_PER_POINT = 1.1; /* below this, a figure scrolls instead of shrinking */

#define ADD(page, ...) ebb_text_add(&(page)->html, __VA_ARGS__)

static const char *escape_html(const struct ebb_page *page, const char *text) {
    return ebb_escape_html(page->html.arena, text);
}

/* Adds nothing if `set` is empty. */
static void add_list(struct ebb_page *page, const char *prefix, const struct ebb_string_set *set,
                     const char *separator) {
    const ebb_names *items = &set->strings;
    for (size_t i = 0; i < EBB_MIN(items->count, MAX_LISTED); i++) {
        ADD(page, "%s%s", i > 0 ? separator : prefix, escape_html(page, items->items[i]));
    }
    if (items->count > MAX_LISTED) {
        ADD(page, "%sand %zu more", separator, items->count - MAX_LISTED);
    }
    ADD(page, "\n");
}

/* The SVG is a data URL in <img>, where it cannot run scripts and its IDs cannot collide. */
static void add_image(struct ebb_page *page, const struct ebb_listed_figure *listed,
                      const char *svg) {
    ADD(page,
        "<div class=picture><img alt=\"%s\" style=\"min-width:%.0fpx\" src=\"data:image/svg+xml,",
        escape_html(page, listed->figure->title), listed->width * MIN_PIXELS_PER_POINT);
    while (*svg != '\0') {
        const size_t length = strcspn(svg, "\"#%&<>\t\r\n");
        const size_t space_count = strspn(svg + length, "\t\r\n");
        ADD(page, "%.*s%s", (int)length, svg, space_count > 0 ? " " : "");
        svg += length + space_count;
        if (space_count == 0 && *svg != '\0') {
            ADD(page, "%%%02X", *svg++);
        }
    }
    ADD(page, "\"></div>\n<small>%s:", listed->file);
    EBB_FOR_EACH (extension, ebb_figure_extensions) {
        ADD(page, " <a href=\"plots/%s.%s\">.%s</a>", listed->file, *extension, *extension);
    }
    ADD(page, "</small>\n");
}

static void add_figure(struct ebb_page *page, const struct ebb_listed_figure *listed) {
    struct ebb_arena *arena = page->html.arena;
    struct ebb_error error;
    const char *path = ebb_get_figure_path(arena, page->results->directory, listed->file, "svg");
    const char *svg = listed->failure_reason == NULL ? ebb_read_file(arena, path, &error) : NULL;
    const char *caption = listed->figure->caption;
    ADD(page, "<figure style=\"width:%.0fpx\"><figcaption><h3>%s</h3><p>%s</figcaption>\n",
        fmax(listed->width, 240) * PIXELS_PER_POINT, escape_html(page, listed->figure->title),
        escape_html(page, caption != NULL ? caption : ""));
    if (svg != NULL) {
        add_image(page, listed, svg);
    } else {
        const char *reason =
            listed->failure_reason != NULL ? listed->failure_reason : error.message;
        ADD(page, "<p class=alert>Not drawn: %s</p>\n", escape_html(page, reason));
    }
    ADD(page, "</figure>\n");
}

static void add_figures(struct ebb_page *page, const ebb_figure_list *figures, bool are_findings) {
    ADD(page, "<div class=figures>\n");
    EBB_FOR_EACH (listed, *figures) {
        if (listed->is_finding == are_findings) {
            add_figure(page, listed);
        }
    }
    ADD(page, "</div>\n");
}

[[nodiscard]] static bool add_best_points(struct ebb_page *page, struct ebb_error *error) {
    struct ebb_arena *arena = page->html.arena;
    struct ebb_analysis analysis;
    struct ebb_summary best;
    struct ebb_summary front;
    if (!ebb_load_analysis(arena, page->results->directory, &analysis, error) ||
        !ebb_load_summary(page->results, EBB_BEST_TABLE, &best, error) ||
        !ebb_load_summary(page->results, EBB_PARETO_TABLE, &front, error)) {
        return false;
    }
    if (analysis.best.metric != NULL) {
        const ebb_names metrics = ebb_list_selection_metrics(arena, &analysis, false);
        ADD(page, "<h3>The best points</h3>\n<p>Goal: <code>%s</code>.%s</p>\n",
            escape_html(page, ebb_format_best_goal(arena, &analysis)),
            best.rows.count == 0 ? " No point is feasible." : "");
        ebb_add_summary_tables(page, best, MAX_BEST_ROWS, &metrics);
    }
    if (analysis.pareto.count > 0) {
        const ebb_names metrics = ebb_list_selection_metrics(arena, &analysis, true);
        ADD(page, "<h3>The points of the Pareto front</h3>\n");
        ebb_add_summary_tables(page, front, MAX_ROWS, &metrics);
    }
    return true;
}

/* Adds the headline metrics of `file`, if it exists, and all metrics in a collapsed section. */
[[nodiscard]] static bool add_summary(struct ebb_page *page, const char *file, const char *heading,
                                      struct ebb_error *error) {
    struct ebb_summary summary;
    const bool ok = ebb_load_summary(page->results, file, &summary, error);
    if (ok && summary.rows.count > 0) {
        ADD(page, "%s</p>\n", heading);
        ebb_add_summary_tables(page, summary, MAX_ROWS, &(ebb_names){});
        ADD(page, "<details><summary>All metrics</summary>\n");
        ebb_add_summary_tables(page, summary, MAX_ROWS / 4, NULL);
        ADD(page, "</details>\n");
    }
    return ok;
}

static void add_study(struct ebb_page *page, const struct ebb_run_summary *runs) {
    struct ebb_arena *arena = page->html.arena;
    const struct ebb_scenario *scenario = &page->results->scenario;
    ADD(page,
        "<h2 id=study>What was run</h2>\n<dl>\n<dt>Runs<dd>%zu of %zu finished, at %zu point%s; "
        "%.1f s of CPU time, at most %.0f MB a run\n",
        runs->finished_count, page->results->runs.count, scenario->points.count,
        ebb_plural(scenario->points.count), runs->cpu_time, runs->peak_memory / 1e6);
    EBB_FOR_EACH (model, scenario->models) {
        ADD(page, "%s%s", model > scenario->models.items ? ", " : "<dt>Models<dd>",
            escape_html(page, (*model)->name));
    }
    add_list(page, "<dt>Network model<dd>", &runs->networks, ", ");
    for (size_t axis = 0; axis < scenario->axes.count; axis++) {
        struct ebb_string_set values = {};
        EBB_FOR_EACH (point, scenario->points) {
            ebb_add_to_string_set(arena, &values, (*point)[axis].text);
        }
        add_list(page,
                 ebb_format(arena, "<dt>%s<dd>", escape_html(page, scenario->axes.items[axis].key)),
                 &values, " · ");
    }
    add_list(page, "<dt>Remarks<dd>", &runs->info_messages, "<br>");
    ADD(page, "</dl>\n");
}

static void add_failures(struct ebb_page *page, const struct ebb_run_summary *runs) {
    const struct ebb_result_set *results = page->results;
    size_t count = 0;
    EBB_FOR_EACH (run, results->runs) {
        if (run->ok || count++ >= MAX_LISTED) {
            continue;
        }
        const char *label =
            ebb_scenario_format_label(&results->scenario, run->point, results->arena);
        const char *reason = runs->error_messages[run - results->runs.items];
        ADD(page, "%s<p><strong>%s</strong>: %s%srepetition %zu",
            count == 1 ? "<h2 id=failed>Failed and missing runs</h2>\n" : "",
            escape_html(page, run->status), escape_html(page, label), label[0] != '\0' ? ", " : "",
            run->repetition);
        if (reason != NULL) {
            ADD(page, " (<a href=\"runs/%s/log.txt\">log</a>)<pre>%s</pre>\n",
                escape_html(page, run->name), escape_html(page, reason));
        }
    }
    ADD(page, "%s", count > MAX_LISTED ? "<p><code>runs.csv</code> lists the rest.</p>\n" : "");
}

static void add_provenance(struct ebb_page *page, const struct ebb_run_summary *runs) {
    ADD(page, "<h2 id=repeat>How to repeat it</h2>\n");
    if (page->results->command != NULL) {
        ADD(page, "<p>These results came from:<pre>%s</pre>\n",
            escape_html(page, page->results->command));
    }
    ADD(page,
        "<p>With the same build and inputs, the resolved scenario in this directory gives the "
        "same CSV files:</p>\n<pre>ebbsim run scenario.yaml --out again</pre>\n<dl>\n");
    add_list(page, "<dt>Versions<dd>", &runs->versions, ", ");
    add_list(page, "<dt>Inputs and hashes<dd>", &runs->inputs, "<br>");
    ADD(page, "</dl>\n<details><summary>scenario.yaml</summary><pre>%s</pre></details>\n",
        escape_html(page, page->results->scenario.resolved));
}

bool ebb_write_report_page(struct ebb_page *page, const ebb_figure_list *figures,
                           struct ebb_error *error) {
    const struct ebb_result_set *results = page->results;
    const struct ebb_run_summary runs = ebb_summarize_runs(results);
    const char *name = escape_html(page, results->scenario.name);
    ADD(page,
        "%s<title>%s · ebbsim</title>\n<h1>%s</h1>\n<p>%s</p>\n<nav><a href=#summary>Summary</a> "
        "<a href=#figures>Figures</a> <a href=#study>What was run</a> <a href=#repeat>How to "
        "repeat it</a></nav>\n",
        head, name, name, escape_html(page, results->scenario.description));
    if (runs.finished_count < results->runs.count) {
        ADD(page,
            "<p class=alert><a href=#failed>%zu of %zu runs</a> failed or are missing. The tables "
            "and figures leave them out.\n",
            results->runs.count - runs.finished_count, results->runs.count);
    }
    add_list(page, "<p class=alert>", &runs.warnings, "\n<p class=alert>");
    add_figures(page, figures, true);
    const char *heading =
        results->runs.count > results->scenario.points.count
            ? "<h2 id=summary>Summary</h2><p>Means over repetitions. Each ±, error bar and band is "
              "a 95% Student interval."
            : "<h2 id=summary>Summary</h2><p>Set <code>repetitions</code> to get intervals.";
    if (!add_best_points(page, error) || !add_summary(page, EBB_SUMMARY_TABLE, heading, error) ||
        !add_summary(page, EBB_DIFFERENCES_TABLE,
                     "<h2>Differences from the baseline</h2><p>Runs of the same seed are paired.",
                     error)) {
        return false;
    }
    ADD(page, "<h2 id=figures>Figures</h2>\n");
    add_figures(page, figures, false);
    add_study(page, &runs);
    add_failures(page, &runs);
    add_provenance(page, &runs);
    const char *path = ebb_join_path(results->arena, results->directory, EBB_REPORT_PAGE);
    return ebb_write_text_file(path, ebb_text_string(&page->html), error);
}
