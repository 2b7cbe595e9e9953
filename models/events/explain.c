/* `ebbsim explain`: each plan as a tree. */
#include "planning/search.h"
#include "results.h"

struct printer {
    const struct ebb_repository *repository;
    struct ebb_arena *arena;
    FILE *out;
};

static void print_service(const struct printer *printer, const struct ebb_pattern *leaf) {
    const struct ebb_repository *repository = printer->repository;
    if (!ebb_is_complex_leaf(leaf)) {
        fprintf(printer->out, "  provides %s", repository->types.items[leaf->type].name);
        return;
    }
    fprintf(printer->out, "  detects %s, depends on",
            ebb_pattern_text(repository, repository->services.items[leaf->service].canonical,
                             printer->arena));
    const struct ebb_indices members = ebb_service_trace(repository, leaf->service, printer->arena);
    for (size_t i = 0; i < members.count; i++) {
        fprintf(printer->out, " %s", repository->services.items[members.items[i]].name);
    }
}

static void print_tree(const struct printer *printer, const struct ebb_pattern *pattern,
                       const char *indent) {
    fputs(ebb_format_pattern_node(printer->repository, pattern, printer->arena), printer->out);
    if (pattern->op == EBB_LEAF) {
        print_service(printer, pattern);
    }
    fputc('\n', printer->out);
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        const bool last = i + 1 == pattern->child_count;
        fprintf(printer->out, "%s%s", indent, last ? "`- " : "|- ");
        print_tree(printer, pattern->children[i],
                   ebb_format(printer->arena, "%s%s", indent, last ? "   " : "|  "));
    }
}

static void print_request(const struct printer *printer, const struct ebb_event_request *request) {
    const struct ebb_event_query *query = &request->query;
    fprintf(printer->out, "Request %s: %s\n", request->name,
            ebb_pattern_text(printer->repository, query->pattern, printer->arena));
    if (request->canonical != query->pattern) {
        fprintf(printer->out, "  canonical form %s\n",
                ebb_pattern_text(printer->repository, request->canonical, printer->arena));
    }
    fprintf(printer->out, "  window %g %s, selection %s",
            query->window.events > 0 ? query->window.events : query->window.seconds,
            query->window.events > 0 ? "events" : "s", ebb_policy_names[query->selection]);
    for (uint32_t i = 0; i < query->aggregate_count; i++) {
        const struct ebb_aggregate_filter *aggregate = &query->aggregates[i];
        fprintf(printer->out, ", having %s(%s) %s %g",
                ebb_event_function_names[aggregate->function],
                printer->repository->payloads.items[aggregate->filter.payload],
                ebb_comparison_names[aggregate->filter.comparison], aggregate->filter.value);
    }
    fputc('\n', printer->out);
}

static void print_plan(const struct printer *printer, const struct ebb_event_plan *plan) {
    if (!plan->feasible) {
        fprintf(printer->out, "  %s: %s\n", plan->gap == 0 ? "infeasible" : "not found",
                plan->reason);
        return;
    }
    fprintf(printer->out, "  utility %.6g%s\n", plan->utility,
            isnan(plan->gap) ? ""
            : plan->gap == 0
                ? ", proved best"
                : ebb_format(printer->arena, ", at most %.3g below the best", plan->gap));
    for (enum ebb_dimension d = 0; d < EBB_DIMENSIONS; d++) {
        fprintf(printer->out, "%s%s%s", d % 4 == 0 ? "  " : ", ",
                ebb_format_quality(d, plan->quality.value[d], printer->arena),
                d % 4 == 3 ? "\n" : "");
    }
    fputs("  ", printer->out);
    print_tree(printer, plan->query.pattern, "  ");
}

void ebb_explain_plans(const struct ebb_repository *repository, const struct ebb_event_plan *plans,
                       FILE *out) {
    for (size_t i = 0; i < repository->requests.count; i++) {
        const struct printer printer = {repository, ebb_arena_create(), out};
        fputs(i > 0 ? "\n" : "", out);
        print_request(&printer, &repository->requests.items[i]);
        print_plan(&printer, &plans[i]);
        ebb_arena_destroy(printer.arena);
    }
}
