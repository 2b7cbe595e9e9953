#include "running/matching/evaluator.h"

#include "patterns/pool.h"

#include <stdlib.h>
#include <string.h>

/* Seconds of extra retention, which keep an event on a window's boundary despite rounding. */
constexpr double RETENTION_MARGIN = 1e-6;

/* Returns the input that serves `leaf`, or EBB_NO_INDEX. An oracle's inputs have only types. */
static uint32_t find_input(const struct ebb_pattern *const *inputs, uint32_t input_count,
                           const struct ebb_pattern *leaf) {
    uint32_t by_type = EBB_NO_INDEX;
    for (uint32_t input = input_count; input-- > 0;) {
        const struct ebb_pattern *offered = inputs[input];
        if (leaf->service != EBB_NO_INDEX && offered->service == leaf->service) {
            return input;
        }
        by_type = offered->type == leaf->type && !ebb_is_complex_leaf(leaf) ? input : by_type;
    }
    return by_type;
}

struct ebb_evaluator *ebb_evaluator_create(const struct ebb_query_clauses *clauses,
                                           const struct ebb_pattern *const *inputs,
                                           uint32_t input_count) {
    struct ebb_evaluator *evaluator = EBB_NEW(NULL, struct ebb_evaluator, 1);
    *evaluator =
        (struct ebb_evaluator){.clauses = clauses,
                               .since = -INFINITY,
                               .input_count = input_count,
                               .inputs = EBB_NEW(NULL, struct ebb_evaluator_input, input_count),
                               .member_inputs = EBB_NEW(NULL, uint32_t, clauses->members.count)};
    for (size_t m = 0; m < clauses->members.count; m++) {
        evaluator->member_inputs[m] =
            find_input(inputs, input_count, clauses->members.items[m].leaf);
        evaluator->is_relay |= evaluator->member_inputs[m] == EBB_NO_INDEX;
    }
    for (size_t m = 0; !evaluator->is_relay && m < clauses->members.count; m++) {
        const struct ebb_query_member *member = &clauses->members.items[m];
        struct ebb_evaluator_input *input = &evaluator->inputs[evaluator->member_inputs[m]];
        evaluator->unfilled_count += input->events == 0 && member->window.events > 0;
        input->events = EBB_MAX(input->events, member->window.events);
        input->seconds =
            fmax(input->seconds, member->window.events > 0 ? 0 : member->window.seconds);
        input->has_terminators |= !member->is_negated && clauses->step == 0;
    }
    evaluator->inputs[0].has_terminators |= evaluator->is_relay;
    evaluator->fill_time = evaluator->unfilled_count > 0 ? INFINITY : -INFINITY;
    return evaluator;
}

void ebb_evaluator_destroy(struct ebb_evaluator *evaluator) {
    if (evaluator == NULL) {
        return;
    }
    for (uint32_t i = 0; i < evaluator->input_count; i++) {
        ebb_match_buffer_free(&evaluator->inputs[i].buffer);
    }
    ebb_match_results_clear(&evaluator->reported);
    free(evaluator->alerts.items);
    free(evaluator->inputs);
    free(evaluator->member_inputs);
    free(evaluator);
}

/* Once every count window has had enough events, sets `fill_time` to the latest of the times at
 * which they did. */
static void update_fill_time(struct ebb_evaluator *evaluator, struct ebb_evaluator_input *input,
                             double end) {
    if (input->event_count < input->events && end >= evaluator->since) {
        input->fill_time = input->event_count++ > 0 ? fmax(input->fill_time, end) : end;
        evaluator->unfilled_count -= input->event_count == input->events;
    }
    if (evaluator->unfilled_count > 0 || evaluator->fill_time < INFINITY) {
        return;
    }
    evaluator->fill_time = -INFINITY;
    for (uint32_t i = 0; i < evaluator->input_count; i++) {
        if (evaluator->inputs[i].events > 0) {
            evaluator->fill_time = fmax(evaluator->fill_time, evaluator->inputs[i].fill_time);
        }
    }
}

bool ebb_evaluator_insert(struct ebb_evaluator *evaluator, uint32_t index,
                          struct ebb_event_notification *event, double horizon) {
    struct ebb_evaluator_input *input = &evaluator->inputs[index];
    struct ebb_event_stamp oldest = {.time = horizon - input->seconds};
    if (input->events > 0) {
        oldest.time =
            fmin(oldest.time,
                 ebb_match_buffer_find_nth_previous(
                     &input->buffer, (struct ebb_event_stamp){.time = horizon}, input->events)
                     .time);
    }
    oldest.time -= evaluator->clauses->sampling.period + RETENTION_MARGIN;
    ebb_match_buffer_evict(&input->buffer, oldest);
    ebb_match_buffer_insert(&input->buffer, event);
    update_fill_time(evaluator, input, ebb_notification_get_end(event).time);
    return input->has_terminators;
}

static bool is_active(const struct ebb_evaluator *evaluator, double time) {
    const struct ebb_query_clauses *clauses = evaluator->clauses;
    const struct ebb_replay_clock *clock = &clauses->background->clock;
    return time >= evaluator->since + clauses->silent_time &&
           time >= ebb_to_simulated_time(clock, clauses->from) &&
           time <= ebb_to_simulated_time(clock, clauses->until);
}

struct ebb_event_stamp ebb_evaluator_find_step(const struct ebb_evaluator *evaluator, double time) {
    const struct ebb_query_clauses *clauses = evaluator->clauses;
    struct ebb_event_stamp stamp = {.time = INFINITY, .stream = EBB_STEP_STREAM};
    time = fmax(fmax(time, evaluator->since + clauses->silent_time),
                fmax(ebb_to_simulated_time(&clauses->background->clock, clauses->from), 0));
    if (clauses->step == 0 || evaluator->is_relay || time == INFINITY) {
        return stamp;
    }
    /* The division may round, so `index` is corrected by comparing `index * step` with `time`. */
    double index = floor(time / clauses->step);
    index += index * clauses->step < time;
    if (is_active(evaluator, index * clauses->step)) {
        stamp.time = index * clauses->step;
        stamp.index = (uint32_t)fmod(index, 0x1p31);
    }
    return stamp;
}

double ebb_evaluator_get_period(const struct ebb_evaluator *evaluator, double time) {
    const struct ebb_sampling_settings *sampling = &evaluator->clauses->sampling;
    if (evaluator->is_relay) {
        return 0;
    }
    size_t count = evaluator->alerts.count;
    while (count > 0 && evaluator->alerts.items[count - 1] >= time) {
        count--;
    }
    return count > 0 && time <= evaluator->alerts.items[count - 1] + sampling->alert_for
               ? sampling->alert_period
               : sampling->period;
}

/* Also evicts the alerts that ended before every buffered event. */
static void add_alert(struct ebb_evaluator *evaluator, double time) {
    double oldest = time;
    for (uint32_t i = 0; i < evaluator->input_count; i++) {
        const struct ebb_match_buffer *buffer = &evaluator->inputs[i].buffer;
        if (buffer->head < buffer->entries.count) {
            oldest = fmin(oldest, buffer->entries.items[buffer->head].end.time);
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < evaluator->alerts.count; i++) {
        if (evaluator->alerts.items[i] + evaluator->clauses->sampling.alert_for >= oldest) {
            evaluator->alerts.items[kept++] = evaluator->alerts.items[i];
        }
    }
    evaluator->alerts.count = kept;
    if (kept == 0 || evaluator->alerts.items[kept - 1] < time) {
        EBB_PUSH(NULL, evaluator->alerts, time);
    }
}

void ebb_report_result(const struct ebb_evaluation *evaluation,
                       const struct ebb_event_notification *result) {
    struct ebb_evaluator *evaluator = evaluation->evaluator;
    if (!ebb_match_results_add(&evaluator->reported,
                               ebb_notification_compute_identity(result, EBB_LAST),
                               evaluation->stamp.time, evaluation->horizon)) {
        return;
    }
    if (evaluator->clauses->sampling.alert_for > 0) {
        add_alert(evaluator, evaluation->stamp.time);
    }
    evaluation->handler(evaluation->context, result);
}

static void relay_results(const struct ebb_evaluation *evaluation) {
    const struct ebb_match_buffer *buffer = &evaluation->evaluator->inputs[0].buffer;
    for (size_t i = ebb_match_buffer_seek(buffer, evaluation->stamp);
         i < buffer->entries.count &&
         ebb_stamp_is_equal(buffer->entries.items[i].end, evaluation->stamp);
         i++) {
        evaluation->scratch->steps++;
        ebb_report_result(evaluation, buffer->entries.items[i].event);
    }
}

void ebb_evaluate(const struct ebb_evaluation *evaluation) {
    const struct ebb_evaluator *evaluator = evaluation->evaluator;
    const double now = evaluation->stamp.time;
    evaluation->scratch->steps = 0;
    if (!is_active(evaluator, now) ||
        (evaluator->clauses->needs_full_window && now < evaluator->fill_time)) {
        return;
    }
    if (evaluator->is_relay) {
        relay_results(evaluation);
        return;
    }
    const ebb_bound_matches matches = ebb_enumerate_matches(evaluation);
    if (!ebb_search_is_over_limit(evaluation->scratch)) {
        ebb_derive_results(evaluation, &matches);
    }
    free(matches.items);
}
