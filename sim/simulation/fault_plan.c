#include "simulation/fault_plan.h"

#include "base/match.h"

#include <ebbsim/csv.h>

#include <strings.h>

constexpr size_t MAX_PARTITION_SIDES = 250;

[[nodiscard]] static bool read_trace_rows(struct ebb_run *run, struct ebb_fault_plan *plan,
                                          struct ebb_csv *csv, struct ebb_error *error) {
    size_t time_column = 0;
    size_t host_column = 0;
    size_t state_column = 0;
    if (!ebb_csv_find(csv, "time", &time_column, error) ||
        !ebb_csv_find(csv, "host", &host_column, error) ||
        !ebb_csv_find(csv, "state", &state_column, error)) {
        return false;
    }
    while (ebb_csv_next(csv, error)) {
        double time = NAN;
        uint32_t host = 0;
        if (!ebb_csv_number(csv, time_column, &time, error)) {
            return false;
        }
        if (!(time >= 0)) {
            return ebb_csv_reject(csv, time_column, error, "expected seconds from the start");
        }
        if (!ebb_find_host(&run->platform, ebb_csv_text(csv, host_column), &host, error)) {
            ebb_csv_locate(csv, host_column, error);
            return false;
        }
        const char *state = ebb_csv_text(csv, state_column);
        const bool up = ebb_is_one_of(state, (const char *const[]){"up", "on", "1", "true", NULL});
        if (!up &&
            !ebb_is_one_of(state, (const char *const[]){"down", "off", "0", "false", NULL})) {
            return ebb_csv_reject(csv, state_column, error, "expected up or down, not '%s'", state);
        }
        plan->trace_end_time = EBB_MAX(plan->trace_end_time, ebb_to_ticks(time));
        EBB_PUSH(run->arena, plan->trace_rows,
                 (struct ebb_churn_trace_row){ebb_to_ticks(time), host, up});
    }
    return error->status == EBB_OK;
}

[[nodiscard]] static bool read_trace(struct ebb_run *run, struct ebb_fault_plan *plan,
                                     const char *path, struct ebb_error *error) {
    struct ebb_csv *csv =
        ebb_csv_open_input(run, path, &run->request->settings->faults.churn->csv, "state", error);
    if (csv == NULL) {
        return false;
    }
    const bool ok = read_trace_rows(run, plan, csv, error);
    ebb_csv_close(csv);
    return ok;
}

static bool is_below_one_microsecond(const struct ebb_distribution *distribution) {
    return distribution->constant < 1e-6 || distribution->exponential < 1e-6 ||
           (distribution->uniform.count > 0 && distribution->uniform.items[1] < 1e-6);
}

[[nodiscard]] static bool read_churn(struct ebb_run *run, const struct ebb_fault_settings *faults,
                                     struct ebb_fault_plan *plan, struct ebb_error *error) {
    const struct ebb_churn_settings *churn = faults->churn;
    if (churn->trace != NULL) {
        if (churn->up != NULL || churn->down != NULL || churn->tier != NULL) {
            return ebb_reject(run, churn->trace, error,
                              "a trace cannot be combined with up, down or tier");
        }
        return read_trace(run, plan, churn->trace, error) || ebb_blame(run, churn->trace, error);
    }
    if (churn->up == NULL || churn->down == NULL) {
        return ebb_reject(run, faults->churn, error, "give both up and down, or a trace");
    }
    if (is_below_one_microsecond(churn->up)) {
        return ebb_reject(run, churn->up, error, "hosts must stay up for at least 1us");
    }
    return ebb_tier_find(run, churn->tier, &plan->churn_hosts, error) ||
           ebb_blame(run, churn->tier, error);
}

[[nodiscard]] static bool
read_host_selection(struct ebb_run *run, const struct ebb_host_selection_settings *const *member,
                    struct ebb_planned_fault *planned, struct ebb_error *error) {
    const struct ebb_host_selection_settings *selection = *member;
    if (isnan(selection->share) == (selection->hosts.count == 0)) {
        return ebb_reject(run, *member, error, "give either a fraction or {hosts: [...]}");
    }
    for (size_t i = 0; i < selection->hosts.count; i++) {
        const char *pattern = selection->hosts.items[i];
        ebb_indices matches = {};
        if (!ebb_match_hosts(&run->platform, pattern, &matches, error)) {
            return ebb_blame(run, selection->hosts, error);
        }
        const size_t initial_count = planned->hosts.count;
        for (size_t j = 0; j < matches.count; j++) {
            if (matches.items[j] - planned->tier.first < planned->tier.count) {
                EBB_PUSH(run->arena, planned->hosts, matches.items[j]);
            }
        }
        if (planned->hosts.count == initial_count) {
            return ebb_reject(run, selection->hosts, error, "host '%s' is not in tier '%s'",
                              pattern, planned->tier.name);
        }
    }
    return true;
}

[[nodiscard]] static bool add_uplinks(const struct ebb_platform *platform, ebb_indices hosts,
                                      ebb_indices *links, struct ebb_error *error) {
    uint8_t *link_counts = EBB_NEW(platform->arena, uint8_t, platform->host_count);
    for (size_t i = 0; i < hosts.count; i++) {
        link_counts[hosts.items[i]] = 1; /* 0 if not selected, 2 if it has a link */
    }
    for (uint32_t index = 0; index < platform->link_count; index++) {
        const struct ebb_link *link = &platform->links[index];
        const uint32_t ends[] = {link->from, link->to};
        for (size_t i = 0; i < EBB_COUNT(ends); i++) {
            if (ends[i] != EBB_NO_HOST && link_counts[ends[i]] > 0 &&
                ebb_is_own_link(platform, link, ends[i])) {
                link_counts[ends[i]] = 2;
                EBB_PUSH(platform->arena, *links, index);
            }
        }
    }
    for (size_t i = 0; i < hosts.count; i++) {
        if (link_counts[hosts.items[i]] == 1) {
            return ebb_bad_input(error, "host '%s' has no link of its own; name the links to cut",
                                 ebb_get_host_name(platform, hosts.items[i]));
        }
    }
    return true;
}

[[nodiscard]] static bool read_cut(struct ebb_run *run, struct ebb_planned_fault *planned,
                                   struct ebb_error *error) {
    const struct ebb_cut_settings *cut = planned->settings->cut;
    if (cut->uplinks.count + cut->links.count == 0) {
        return ebb_reject(run, planned->settings->cut, error, "give uplinks, links or both");
    }
    if (planned->settings->tier != NULL) {
        return ebb_reject(run, planned->settings->tier, error,
                          "tier does not apply to cut; use a glob such as {uplinks: ['%s-*']}",
                          planned->settings->tier);
    }
    for (size_t i = 0; i < cut->links.count; i++) {
        if (!ebb_match_links(&run->platform, cut->links.items[i], &planned->links, error)) {
            return ebb_blame(run, cut->links, error);
        }
    }
    for (size_t i = 0; i < cut->uplinks.count; i++) {
        if (!ebb_match_hosts(&run->platform, cut->uplinks.items[i], &planned->hosts, error)) {
            return ebb_blame(run, cut->uplinks, error);
        }
    }
    return add_uplinks(&run->platform, planned->hosts, &planned->links, error) ||
           ebb_blame(run, cut->uplinks, error);
}

[[nodiscard]] static bool check_partition(const struct ebb_run *run,
                                          const struct ebb_fault_event_settings *event,
                                          struct ebb_error *error) {
    double total = 0;
    for (size_t i = 0; i < event->partition.count; i++) {
        total += event->partition.items[i];
    }
    return (total <= 1 + 1e-9 && event->partition.count <= MAX_PARTITION_SIDES) ||
           ebb_reject(run, event->partition, error,
                      "expected at most %zu fractions that add up to at most 1, not %g",
                      MAX_PARTITION_SIDES, total);
}

[[nodiscard]] static bool read_event(struct ebb_run *run, struct ebb_planned_fault *planned,
                                     struct ebb_error *error) {
    const struct ebb_fault_event_settings *event = planned->settings;
    if ((event->crash != NULL) + (event->recover != NULL) + (event->partition.count > 0) +
            (event->cut != NULL) !=
        1) {
        return ebb_reject(run, event->at, error,
                          "an event has exactly one of crash, recover, partition and cut");
    }
    if (event->recover != NULL && !isnan(event->length)) {
        return ebb_reject(run, event->length, error, "`for` does not apply to `recover`");
    }
    if (!ebb_tier_find(run, event->tier, &planned->tier, error)) {
        return ebb_blame(run, event->tier, error);
    }
    if (event->cut != NULL) {
        return read_cut(run, planned, error);
    }
    if (event->partition.count > 0) {
        return check_partition(run, event, error);
    }
    return read_host_selection(run, event->crash != NULL ? &event->crash : &event->recover, planned,
                               error);
}

bool ebb_read_fault_plan(struct ebb_run *run, struct ebb_fault_plan *plan,
                         struct ebb_error *error) {
    const struct ebb_fault_settings *faults = &run->request->settings->faults;
    if (faults->churn != NULL && !read_churn(run, faults, plan, error)) {
        return false;
    }
    plan->events = EBB_NEW(run->arena, struct ebb_planned_fault, faults->events.count);
    for (size_t i = 0; i < faults->events.count; i++) {
        plan->events[i].settings = &faults->events.items[i];
        if (!read_event(run, &plan->events[i], error)) {
            return false;
        }
        if (faults->events.items[i].recover != NULL) {
            plan->last_recovery_time =
                EBB_MAX(plan->last_recovery_time, ebb_to_ticks(faults->events.items[i].at));
        }
    }
    return true;
}
