/* Plan output: text for `ebbsim explain`, and the table behind the plan figure. */
#include "system.h"

#include <ebbsim/text.h>

#include <string.h>

constexpr int LABEL_WIDTH = 44;
constexpr int MAX_LABEL_LINES = 9;

static void explain_fragment(const struct system *system, const struct fragment *fragment,
                             FILE *out) {
    const struct level *level = &system->levels.items[fragment->level];
    fprintf(out, "  %s (%u host%s) %s %s\n    %s\n", level->tier, level->hosts,
            ebb_plural(level->hosts), fragment->level > 0 ? "sends" : "returns the",
            fragment->output->name, fragment->statement.sql);
    for (int pushed = 1; pushed >= 0; pushed--) {
        for (size_t i = 0; i < fragment->uses.count; i++) {
            const struct rule_use *use = &fragment->uses.items[i];
            if (use->pushed == pushed) {
                fprintf(out, "      %s: %s%s\n", use->rules, use->detail,
                        pushed ? "" : " (superseded by another filter)");
            }
        }
    }
}

void ebb_system_explain(const struct system *system, FILE *out) {
    for (size_t i = 0; i < system->tasks.count; i++) {
        const struct task *task = &system->tasks.items[i];
        fprintf(out, "%squery %s, strategy %s\n", i > 0 ? "\n" : "", task->name,
                system->settings->strategy.name);
        for (size_t j = 0; j < task->plan.fragments.count; j++) {
            explain_fragment(system, &task->plan.fragments.items[j], out);
            if (task->postprocessors[j].roles != NULL &&
                system->is_anonymising[task->plan.fragments.items[j].level]) {
                fprintf(out, "    then the result is made %zu-anonymous\n",
                        task->postprocessors[j].k);
            }
        }
    }
}

/* Wraps `sql` at spaces to LABEL_WIDTH, and truncates it with "..." after MAX_LABEL_LINES. */
static const char *wrap_label(struct ebb_arena *arena, const char *sql) {
    char *text = ebb_format(arena, "%s    ", sql);
    char *line = text;
    text[strlen(sql)] = '\0';
    for (int lines = 1; strlen(line) > LABEL_WIDTH; lines++) {
        char *space = memrchr(line, ' ', LABEL_WIDTH);
        if ((space = space != NULL ? space : strchr(line, ' ')) == NULL) {
            break;
        }
        if (lines == MAX_LABEL_LINES) {
            memcpy(space, " ...", sizeof " ...");
            break;
        }
        *space = '\n';
        line = space + 1;
    }
    return text;
}

static const char *format_pushed_rules(struct ebb_arena *arena, const struct fragment *fragment) {
    struct ebb_text text = {.arena = arena};
    for (size_t i = 0; i < fragment->uses.count; i++) {
        if (fragment->uses.items[i].pushed) {
            ebb_text_add(&text, "%s%s", text.bytes.count > 0 ? "; " : "",
                         fragment->uses.items[i].rules);
        }
    }
    return ebb_text_string(&text);
}

static const char *find_consumer_name(const struct plan *plan, const struct relation *relation) {
    for (size_t i = 0; i < plan->fragments.count; i++) {
        const struct statement *statement = &plan->fragments.items[i].statement;
        for (size_t j = 0; j < statement->inputs.count; j++) {
            if (statement->inputs.items[j] == relation) {
                return plan->fragments.items[i].output->name;
            }
        }
    }
    return "";
}

void ebb_system_write_plans(const struct system *system, struct ebb_run *run) {
    struct ebb_table *table =
        ebb_table_open(run, "fragments",
                       (const char *const[]){"query", "planner", "node", "parent", "group", "label",
                                             "edge", NULL});
    for (size_t i = 0; i < system->tasks.count; i++) {
        const struct plan *plan = &system->tasks.items[i].plan;
        for (size_t j = plan->fragments.count; j-- > 0;) {
            const struct fragment *fragment = &plan->fragments.items[j];
            const char *cells[] = {system->tasks.items[i].name,
                                   system->settings->strategy.name,
                                   fragment->output->name,
                                   find_consumer_name(plan, fragment->output),
                                   system->levels.items[fragment->level].tier,
                                   wrap_label(system->arena, fragment->statement.sql),
                                   format_pushed_rules(system->arena, fragment)};
            for (size_t cell = 0; cell < EBB_COUNT(cells); cell++) {
                ebb_table_text(table, cells[cell]);
            }
        }
    }
}
