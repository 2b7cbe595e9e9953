#include "results.h"

#include "bemn/bemn.h"
#include "ceso/ceso.h"
#include "repository/hierarchy.h"

#include <math.h>

static constexpr int MAX_PLOTTED_PLANS = 6;
static constexpr int MAX_PLOTTED_LEAVES = 40;
static constexpr size_t MAX_DRAWN_REQUESTS = 100;

static const char *join_service_names(const struct ebb_repository *repository,
                                      const struct ebb_event_plan *plan, struct ebb_arena *arena) {
    struct ebb_text names = {.arena = arena};
    for (size_t i = 0; i < plan->services.count; i++) {
        ebb_text_add(&names, "%s%s", i > 0 ? " " : "",
                     repository->services.items[plan->services.items[i]].name);
    }
    return ebb_text_string(&names);
}

static void write_plans(struct ebb_run *run, const struct ebb_events *events) {
    static const char *const columns[] = {"request",   "feasible",     "utility",      "services",
                                          "plan",      "latency",      "price",        "energy",
                                          "bandwidth", "availability", "completeness", "accuracy",
                                          "security",  "gap",          "work",         "reason",
                                          NULL};
    const struct ebb_repository *repository = events->repository;
    struct ebb_table *table = ebb_table_open(run, "plans", columns);
    struct ebb_arena *scratch = ebb_arena_create();
    for (size_t i = 0; i < repository->requests.count; i++) {
        const struct ebb_event_plan *plan = &events->plans[i];
        ebb_table_text(table, repository->requests.items[i].name);
        ebb_table_integer(table, plan->feasible);
        ebb_table_number(table, plan->feasible ? plan->utility : 0);
        ebb_table_text(table, plan->feasible ? join_service_names(repository, plan, scratch) : "");
        ebb_table_text(table, plan->feasible
                                  ? ebb_pattern_text(repository, plan->query.pattern, scratch)
                                  : "");
        for (size_t d = 0; d < EBB_DIMENSIONS; d++) {
            ebb_table_number(table, plan->feasible ? plan->quality.value[d] : NAN);
        }
        ebb_table_number(table, plan->feasible ? plan->gap : NAN);
        ebb_table_integer(table, (int64_t)plan->work);
        ebb_table_text(table, plan->feasible ? "" : plan->reason);
    }
    ebb_arena_destroy(scratch);
}

struct tree_writer {
    struct ebb_table *table;
    const struct ebb_repository *repository;
    struct ebb_arena *arena;
    const char *request;
    int64_t node_count;
};

static void write_tree(struct tree_writer *tree_writer, const struct ebb_pattern *pattern,
                       double parent) {
    const int64_t node = ++tree_writer->node_count;
    const char *label =
        ebb_format_pattern_node(tree_writer->repository, pattern, tree_writer->arena);
    ebb_table_text(tree_writer->table, tree_writer->request);
    ebb_table_integer(tree_writer->table, node);
    ebb_table_number(tree_writer->table, parent);
    ebb_table_text(tree_writer->table, label);
    ebb_table_text(tree_writer->table, pattern->op != EBB_LEAF        ? "operator"
                                       : ebb_is_complex_leaf(pattern) ? "complex service"
                                                                      : "primitive service");
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        write_tree(tree_writer, pattern->children[i], (double)node);
    }
}

static void write_trees(struct ebb_run *run, const struct ebb_events *events) {
    static const char *const columns[] = {"request", "node", "parent", "label", "group", NULL};
    struct tree_writer tree_writer = {.table = ebb_table_open(run, "trees", columns),
                                      .repository = events->repository,
                                      .arena = ebb_run_arena(run)};
    for (size_t i = 0, plotted_count = 0;
         i < events->repository->requests.count && plotted_count < MAX_PLOTTED_PLANS; i++) {
        const struct ebb_event_plan *plan = &events->plans[i];
        if (plan->feasible && plan->query.pattern->leaf_count <= MAX_PLOTTED_LEAVES) {
            tree_writer.request = events->repository->requests.items[i].name;
            write_tree(&tree_writer, plan->query.pattern, NAN);
            plotted_count++;
        }
    }
}

static void write_edge(struct ebb_table *table, const struct ebb_service *services, size_t service,
                       size_t parent, const char *relation) {
    ebb_table_text(table, services[service].name);
    ebb_table_text(table, services[parent].name);
    ebb_table_text(table, relation);
}

[[nodiscard]] static bool write_forest(struct ebb_run *run, struct ebb_catalog *catalog,
                                       struct ebb_error *error) {
    static const char *const columns[] = {"service", "reuses", "relation", NULL};
    const struct ebb_service *services = catalog->repository.services.items;
    const struct ebb_forest_node *forest = ebb_forest_build(&catalog->index, catalog->arena, error);
    if (forest == NULL) {
        return false;
    }
    struct ebb_table *table = ebb_table_open(run, "forest", columns);
    for (size_t s = 0; s < catalog->repository.services.count; s++) {
        if (forest[s].representative != s) {
            write_edge(table, services, s, forest[s].representative, "equivalent");
        }
        for (size_t i = 0; i < forest[s].parents.count; i++) {
            const struct ebb_forest_edge *edge = &forest[s].parents.items[i];
            write_edge(table, services, s, edge->parent, edge->direct ? "direct" : "indirect");
        }
    }
    return true;
}

void ebb_record_plan_metrics(struct ebb_run *run, const struct ebb_events *events) {
    const size_t count = events->repository->requests.count;
    double feasible = 0;
    double proved = 0;
    double utility = 0;
    double work = 0;
    for (const struct ebb_event_plan *plan = events->plans; plan < events->plans + count; plan++) {
        feasible += plan->feasible;
        proved += plan->gap == 0;
        utility += plan->feasible ? plan->utility : 0;
        work += (double)plan->work;
    }
    ebb_record(run, "utility", utility / (double)count);
    ebb_record(run, "feasible", feasible / (double)count);
    ebb_record(run, "proved", proved / (double)count);
    ebb_record(run, "planning_work", work);
    if (events->repository->hierarchy != NULL) {
        ebb_record(run, "forest_work", (double)events->repository->hierarchy->work);
    }
}

static void warn_infeasible_requests(struct ebb_run *run, const struct ebb_events *events,
                                     bool proved) {
    const size_t count = events->repository->requests.count;
    size_t infeasible_count = 0;
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        if (!events->plans[i].feasible && (events->plans[i].gap == 0) == proved &&
            infeasible_count++ == 0) {
            first = i;
        }
    }
    if (infeasible_count > 0) {
        ebb_remark(run, "%zu of %zu requests %s. The first is %s: %s", infeasible_count, count,
                   proved ? "cannot be met" : "got no feasible plan from the search",
                   events->repository->requests.items[first].name, events->plans[first].reason);
    }
}

static void warn_unproved_plans(struct ebb_run *run, const struct ebb_events *events) {
    const size_t count = events->repository->requests.count;
    size_t unproved_count = 0;
    double max_gap = 0;
    for (size_t i = 0; i < count; i++) {
        unproved_count += events->plans[i].gap > 0;
        max_gap = fmax(max_gap, events->plans[i].gap);
    }
    if (unproved_count > 0) {
        ebb_remark(run,
                   "%zu of %zu plans are not proved best, as the search reached its work limit. "
                   "The best utility is at most %.3g higher; see `gap` in plans.csv",
                   unproved_count, count, max_gap);
    }
}

static void write_ceso(struct ebb_run *run, const struct ebb_events *events) {
    ebb_ceso_write_services(events->catalog, ebb_file_open(run, "services.n3"));
    ebb_ceso_write_requests(events->catalog, ebb_file_open(run, "requests.n3"));
    ebb_ceso_write_plans(events->catalog, events->plans, ebb_file_open(run, "plans.n3"));
    size_t omitted_count = 0;
    const char *example = NULL;
    for (size_t i = 0; i < events->repository->requests.count; i++) {
        if (events->plans[i].feasible && events->plans[i].query.clauses != NULL &&
            omitted_count++ == 0) {
            example = events->repository->requests.items[i].name;
        }
    }
    if (omitted_count > 0) {
        ebb_remark(run, "plans.n3 omits %zu plan%s with clauses, such as that of '%s'",
                   omitted_count, ebb_plural(omitted_count), example);
    }
}

/* Returns the query as written, with the window and the selection that apply to it. */
static struct ebb_bemn_model make_bemn_model(const char *name, struct ebb_query_ast source,
                                             const struct ebb_event_query *resolved) {
    source.window = resolved->window;
    source.selection = (int)resolved->selection;
    return (struct ebb_bemn_model){.name = name, .query = source};
}

static void write_bemn(struct ebb_run *run, const struct ebb_catalog *catalog) {
    const struct ebb_repository *repository = &catalog->repository;
    ebb_bemn_models services = {};
    for (size_t i = 0; i < catalog->pending.count; i++) {
        const struct ebb_service_definition *service = &catalog->pending.items[i];
        const uint32_t index = ebb_catalog_find(&catalog->services, service->name);
        EBB_PUSH(catalog->arena, services,
                 make_bemn_model(service->name, service->query,
                                 &repository->services.items[index].query));
    }
    ebb_bemn_models requests = {};
    for (size_t i = 0; i < catalog->requests.count; i++) {
        const struct ebb_request_definition *request = &catalog->requests.items[i];
        EBB_PUSH(
            catalog->arena, requests,
            make_bemn_model(request->name, request->query, &repository->requests.items[i].query));
        if (i < MAX_DRAWN_REQUESTS) {
            ebb_bemn_draw(
                &requests.items[i],
                ebb_file_open(run, ebb_format(catalog->arena, "bemn/%s.svg",
                                              ebb_file_name(catalog->arena, request->name))));
        }
    }
    ebb_bemn_write(services, ebb_file_open(run, "bemn/services.xml"));
    ebb_bemn_write(requests, ebb_file_open(run, "bemn/requests.xml"));
    fputs(ebb_bemn_schema, ebb_file_open(run, "bemn/bemn.xsd"));
}

bool ebb_record_plans(struct ebb_run *run, const struct ebb_events *events,
                      struct ebb_error *error) {
    warn_infeasible_requests(run, events, true);
    warn_infeasible_requests(run, events, false);
    warn_unproved_plans(run, events);
    write_plans(run, events);
    write_trees(run, events);
    if (events->settings->ceso) {
        write_ceso(run, events);
    }
    if (events->settings->bemn) {
        write_bemn(run, events->catalog);
    }
    return !events->settings->forest || write_forest(run, events->catalog, error);
}
