#include "cli/list.h"
#include "cli/catalog.h"
#include "cli/new.h"
#include "scenario/decode/decode.h"

#include <string.h>

static const struct topic {
    const char *name;
    void (*collect_items)(struct ebb_declaration_catalog *catalog, const struct ebb_model *model);
    const char *detail_prefix; /* printed before an item's `detail` in terminal output */
    const char *heading;       /* table header on the reference page; NULL for no table */
} topics[] = {
    {"models", ebb_collect_models, "", NULL},
    {"strategies", ebb_collect_strategies, "takes ", "Strategy | Kind | Parameters"},
    {"keys", ebb_collect_keys, "default ", "Key | Value | Default"},
    {"metrics", ebb_collect_metrics, "in ", "Metric | Unit | Files"},
};

/* Index 0 returns NULL, which selects the simulator's own declarations. */
static const struct ebb_model *get_model(const struct ebb_registry *registry, size_t index) {
    return index > 0 ? registry->models.items[index - 1].model : NULL;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void print_item(const struct topic *topic, const struct ebb_catalog_item *item, FILE *out) {
    fputs(item->name, out);
    if (item->form[0] != '\0') {
        fprintf(out, "  %s", item->form);
    }
    if (item->detail[0] != '\0') {
        fprintf(out, "  (%s%s)", strcmp(item->detail, "required") != 0 ? topic->detail_prefix : "",
                item->detail);
    }
    fprintf(out, "\n    %s\n", item->help);
}

/* `prefix` also matches a model name or a strategy kind. */
[[nodiscard]] static bool print_topic(const struct ebb_registry *registry,
                                      const struct topic *topic, const char *prefix, FILE *out,
                                      struct ebb_error *error) {
    struct ebb_nearest nearest = {.wanted = prefix};
    bool printed = prefix[0] == '\0';
    for (size_t m = 0; m <= registry->models.count; m++) {
        const struct ebb_model *model = get_model(registry, m);
        const bool is_model_name = model != NULL && strcmp(model->name, prefix) == 0;
        struct ebb_declaration_catalog catalog = {.registry = registry};
        topic->collect_items(&catalog, model);
        for (size_t i = 0; i < catalog.items.count; i++) {
            const struct ebb_catalog_item *item = &catalog.items.items[i];
            ebb_nearest_offer(&nearest, item->name);
            if (is_model_name || starts_with(item->name, prefix) ||
                (topic->collect_items == ebb_collect_strategies &&
                 strcmp(item->form, prefix) == 0)) {
                print_item(topic, item, out);
                printed = true;
            }
        }
        printed = printed || is_model_name;
    }
    return printed || ebb_bad_input(error, "no %s start with '%s'%s", topic->name, prefix,
                                    ebb_did_you_mean(&nearest).text);
}

/* Prints one Markdown table cell. Escapes `|` everywhere, and `*` and `<` outside code spans. */
static void print_cell(const char *text, bool code, FILE *out) {
    code = code && text[0] != '\0' && strcmp(text, "required") != 0;
    fputs(code ? "| `" : "| ", out);
    bool literal = code;
    for (; *text != '\0'; text++) {
        literal = literal != (*text == '`');
        if (*text == '|' || (!literal && strchr("*<", *text) != NULL)) {
            fputc('\\', out);
        }
        fputc(*text == '\n' ? ' ' : *text, out);
    }
    fputs(code ? "` " : " ", out);
}

static void print_table(const struct ebb_registry *registry, const struct topic *topic,
                        const struct ebb_model *model, FILE *out) {
    struct ebb_declaration_catalog catalog = {.registry = registry};
    topic->collect_items(&catalog, model);
    if (catalog.items.count > 0) {
        fprintf(out, "\n| %s | Meaning |\n|---|---|---|---|\n", topic->heading);
    }
    for (size_t i = 0; i < catalog.items.count; i++) {
        const struct ebb_catalog_item *item = &catalog.items.items[i];
        print_cell(item->name, true, out);
        print_cell(item->form, false, out);
        print_cell(item->detail, topic->collect_items == ebb_collect_keys, out);
        print_cell(item->help, false, out);
        fputs("|\n", out);
    }
}

static void print_reference(const struct ebb_registry *registry, FILE *out) {
    fputs("# Reference\n\n"
          "Every key, strategy and metric, as `ebbsim list` shows them. "
          "[Scenarios](scenarios.md) explains units and\n"
          "dotted keys. In a key, `N` stands for the number or name of an item, and `NAME` for a "
          "name of your own.\n"
          "In a metric, `*` stands for any text.\n\n"
          "This page is generated from the declarations: `ebbsim list reference > "
          "docs/reference.md`.\n",
          out);
    for (size_t m = 0; m <= registry->models.count; m++) {
        const struct ebb_model *model = get_model(registry, m);
        if (model != NULL) {
            fprintf(out, "\n## %s\n\n%s\n", model->name, model->help);
        } else {
            fputs("\n## Every scenario\n", out);
        }
        for (size_t t = 0; t < EBB_COUNT(topics); t++) {
            if (topics[t].heading != NULL) {
                print_table(registry, &topics[t], model, out);
            }
        }
    }
}

static void print_listings(const struct ebb_registry *registry, FILE *out) {
    for (size_t m = 0; m < registry->models.count; m++) {
        const struct ebb_model *model = registry->models.items[m].model;
        if (model->listing != NULL && model->list != NULL) {
            fprintf(out, "\nThe %s of %s\n\n", model->listing, model->name);
            model->list(out);
        }
    }
}

bool ebb_print_declarations(const struct ebb_registry *registry, const char *topic,
                            const char *prefix, FILE *out, struct ebb_error *error) {
    const char *topic_name = topic != NULL ? topic : "";
    ebb_names names = {};
    for (size_t t = 0; t < EBB_COUNT(topics); t++) {
        if (strcmp(topics[t].name, topic_name) == 0) {
            return print_topic(registry, &topics[t], prefix, out, error);
        }
        EBB_PUSH(registry->arena, names, topics[t].name);
    }
    for (size_t m = 0; m < registry->models.count; m++) {
        const struct ebb_model *model = registry->models.items[m].model;
        if (model->listing != NULL && model->list != NULL) {
            if (strcmp(model->listing, topic_name) == 0) {
                model->list(out);
                return true;
            }
            EBB_PUSH(registry->arena, names, model->listing);
        }
    }
    EBB_PUSH(registry->arena, names, "templates");
    EBB_PUSH(registry->arena, names, "reference");
    if (strcmp(topic_name, "templates") == 0) {
        ebb_print_templates("", out);
    } else if (strcmp(topic_name, "reference") == 0) {
        print_reference(registry, out);
    } else if (topic != NULL) {
        return ebb_reject_unknown_name(&names, "topic", topic, error);
    } else {
        (void)print_topic(registry, &topics[0], "", out, error);
        print_listings(registry, out);
        fputs("\n`ebbsim list TOPIC [PREFIX]` shows:", out);
        for (size_t i = 0; i < names.count; i++) {
            fprintf(out, " %s", names.items[i]);
        }
        fputc('\n', out);
    }
    return true;
}
