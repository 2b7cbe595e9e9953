/* The node role, shared by all tiers: plans and forwards queries, and returns results. */
#include "protocol.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int PROBES_PER_IDLE_TIMEOUT = 3;

enum timer {
    TIMER_ROUND,
    TIMER_SUBMIT,
    TIMER_PLANNED,
    TIMER_PROBE,
    TIMER_DEADLINE,
    TIMER_COMPUTED,
    TIMER_KIND_COUNT,
};

enum job_state {
    JOB_PLANNING,
    JOB_WAITING, /* for the results of children */
    JOB_EXECUTING,
};

struct child {
    struct result_header *result; /* NULL until it arrives */
    bool is_pending;
    uint64_t progress; /* of the connection, at the last probe */
    int stalled_probe_count;
};

struct job {
    uint32_t number;
    const struct task *task;
    enum job_state state;
    size_t child_count; /* to which the query was forwarded */
    size_t pending_count;
    struct child *children;
    struct job_output output;
};

struct host {
    bool *has_plan; /* per task */
    EBB_VECTOR(struct job) jobs;
};

static const struct system *get_system(const struct ebb_node *node) {
    return node->shared;
}

static const struct tree_node *get_tree_node(const struct ebb_node *node) {
    return &get_system(node)->tree_nodes.items[node->index];
}

static uint64_t make_timer_tag(enum timer timer, uint64_t number) {
    return number * TIMER_KIND_COUNT + timer;
}

static struct job *find_job(const struct ebb_node *node, uint64_t number) {
    struct host *host = node->state;
    for (size_t i = 0; i < host->jobs.count; i++) {
        if (host->jobs.items[i].number == number) {
            return &host->jobs.items[i];
        }
    }
    return NULL;
}

static void free_children(struct job *job) {
    for (size_t i = 0; i < job->child_count; i++) {
        free(job->children[i].result);
    }
    free(job->children);
    job->children = NULL;
    job->child_count = 0;
}

static uint32_t get_child_address(const struct ebb_node *node, size_t child) {
    return node->group.first + get_tree_node(node)->children.items[child];
}

static struct transfer estimate_transfer(size_t message_count, size_t size) {
    return (struct transfer){(double)message_count * ceil((double)size / SEGMENT_PAYLOAD_BYTES),
                             (double)(message_count * size)};
}

/* Concatenates the children's rows into `relations` in child order, and writes the result header
 * and the list of unresponsive nodes to the outgoing message. */
static void merge_child_results(const struct ebb_node *node, struct job *job,
                                struct rows *relations) {
    const struct tree_node *tree_node = get_tree_node(node);
    const struct plan *plan = &job->task->plan;
    struct rows *message = &job->output.message;
    struct result_header header = {job->number, 0};
    ebb_rows_append(message, &header, sizeof header, 0);
    for (size_t i = 0; i < job->child_count; i++) {
        const struct result_header *result = job->children[i].result;
        const uint32_t unresponsive_count = result != NULL ? result->unresponsive_count : 1;
        ebb_rows_append(message,
                        result != NULL ? ebb_result_get_unresponsive(result)
                                       : &tree_node->children.items[i],
                        unresponsive_count * sizeof(uint32_t), 0);
        header.unresponsive_count += unresponsive_count;
        const unsigned char *next = result != NULL ? ebb_result_get_parts(result) : NULL;
        for (size_t j = 0; next != NULL && j < plan->fragments.count; j++) {
            if (plan->fragments.items[j].level == tree_node->level + 1) {
                next = ebb_result_read_part(next, &relations[plan->fragments.items[j].output->id]);
            }
        }
        free(job->children[i].result);
        job->children[i].result = NULL;
    }
    memcpy(message->bytes.items, &header, sizeof header);
    free_children(job);
}

static void start_computation(struct ebb_node *node, struct job *job, double flops,
                              enum timer timer) {
    job->output.cost_sample.flops += flops;
    ebb_compute(node, flops, make_timer_tag(timer, job->number));
}

static void execute_job(struct ebb_node *node, struct job *job) {
    const struct system *system = get_system(node);
    const struct task *task = job->task;
    struct rows *relations = EBB_NEW(NULL, struct rows, task->plan.relation_count);
    struct ebb_error error;
    job->state = JOB_EXECUTING;
    merge_child_results(node, job, relations);
    const bool ok =
        ebb_process_query(system, get_tree_node(node), task, relations, &job->output, &error);
    for (size_t i = system->tables.count; i < task->plan.relation_count; i++) {
        ebb_rows_free(&relations[i]);
    }
    free(relations);
    if (!ok) {
        ebb_abort(node, "query %s: %s", task->name, error.message);
        return;
    }
    start_computation(node, job,
                      (double)job->output.work.rows * system->settings->row_cost +
                          (double)job->output.work.steps * system->settings->step_cost,
                      TIMER_COMPUTED);
}

static void schedule_probe(struct ebb_node *node, const struct job *job) {
    ebb_set_timer(node, get_system(node)->idle_timeout / PROBES_PER_IDLE_TIMEOUT,
                  make_timer_tag(TIMER_PROBE, job->number));
}

static void stop_waiting(struct job *job, struct child *child) {
    job->pending_count -= child->is_pending;
    child->is_pending = false;
}

/* Times out each child whose connection has made no progress for `idle_timeout`. */
static void probe_children(struct ebb_node *node, struct job *job) {
    for (size_t i = 0; i < job->child_count; i++) {
        struct child *child = &job->children[i];
        const uint32_t address = get_child_address(node, i);
        const uint64_t progress = ebb_get_reliable_progress(node, address);
        child->stalled_probe_count =
            progress == child->progress ? child->stalled_probe_count + 1 : 0;
        child->progress = progress;
        if (child->stalled_probe_count == PROBES_PER_IDLE_TIMEOUT) {
            stop_waiting(job, child);
        }
        /* During a stall, the transport retransmits the earlier probe. */
        if (child->is_pending && child->stalled_probe_count == 0) {
            ebb_send_reliable(node, address, MESSAGE_PROBE, &job->number, sizeof job->number);
        }
    }
    if (job->pending_count == 0) {
        execute_job(node, job);
    } else {
        schedule_probe(node, job);
    }
}

static void forward_query(struct ebb_node *node, struct job *job) {
    const struct tree_node *tree_node = get_tree_node(node);
    const struct task *task = job->task;
    job->child_count = tree_node->level < task->deepest_level ? tree_node->children.count : 0;
    if (job->child_count == 0) {
        execute_job(node, job);
        return;
    }
    job->state = JOB_WAITING;
    job->pending_count = job->child_count;
    job->children = EBB_NEW(NULL, struct child, job->child_count);
    const size_t sql_size = strlen(task->sql);
    const size_t size = sizeof job->number + sql_size;
    for (size_t i = 0; i < job->child_count; i++) {
        const uint32_t address = get_child_address(node, i);
        job->children[i] = (struct child){.is_pending = true,
                                          .progress = ebb_get_reliable_progress(node, address)};
        void *data = ebb_compose_reliable(node, address, MESSAGE_QUERY, size, size);
        memcpy(mempcpy(data, &job->number, sizeof job->number), task->sql, sql_size);
    }
    const struct cost_sample cost_sample = {job->number, tree_node->level,
                                            .sent = estimate_transfer(job->child_count, size)};
    ebb_note(node, NOTE_COST, &cost_sample, sizeof cost_sample);
    schedule_probe(node, job);
    if (!isnan(get_system(node)->settings->timeout)) {
        ebb_set_timer(node,
                      get_system(node)->settings->timeout *
                          (double)(task->deepest_level - tree_node->level),
                      make_timer_tag(TIMER_DEADLINE, job->number));
    }
}

/* Splits `sql` as in section 4.1 of the paper, unless the host has cached its plan. */
static void start_job(struct ebb_node *node, uint32_t number, const char *sql, size_t sql_size) {
    const struct system *system = get_system(node);
    const uint32_t level = get_tree_node(node)->level;
    const size_t index = ebb_map_get(&system->task_by_sql, sql, sql_size);
    struct host *host = node->state;
    if (find_job(node, number) != NULL) {
        return;
    }
    EBB_PUSH(NULL, host->jobs,
             (struct job){number, &system->tasks.items[index], JOB_PLANNING,
                          .output.cost_sample = {number, level, true}});
    struct job *job = &host->jobs.items[host->jobs.count - 1];
    if (host->has_plan[index]) {
        forward_query(node, job);
        return;
    }
    const struct planning_work work = job->task->plan.work[level];
    start_computation(node, job,
                      (double)work.nodes * system->settings->planning_cost +
                          (double)work.rule_attempts * system->settings->rule_cost,
                      TIMER_PLANNED);
}

static void schedule_next_query(struct ebb_node *node, uint32_t answered) {
    const struct system *system = get_system(node);
    struct job_id next = ebb_split_job_number(system, answered);
    if (++next.query == system->tasks.count) {
        next = (struct job_id){next.round + 1, next.client, 0};
    }
    if (next.query > 0 || (isnan(system->settings->every) && next.round < system->rounds)) {
        ebb_set_timer(node, system->settings->pause,
                      make_timer_tag(TIMER_SUBMIT, ebb_make_job_number(system, next)));
    }
}

static void send_result(struct ebb_node *node, struct job *job) {
    struct host *host = node->state;
    struct rows *result = &job->output.message;
    struct cost_sample *cost_sample = &job->output.cost_sample;
    if (node->index > 0) {
        ebb_send_reliable(node, node->group.first + get_tree_node(node)->parent, MESSAGE_RESULT,
                          result->bytes.items, result->bytes.count);
        cost_sample->sent = estimate_transfer(1, result->bytes.count);
    }
    ebb_note(node, NOTE_COST, cost_sample, sizeof *cost_sample);
    if (node->index == 0) {
        ebb_note(node, NOTE_ANSWERED, result->bytes.items, result->bytes.count);
        schedule_next_query(node, job->number);
    }
    ebb_rows_free(result);
    *job = host->jobs.items[--host->jobs.count];
}

static void submit_query(struct ebb_node *node, uint32_t number) {
    const struct system *system = get_system(node);
    const char *sql = system->tasks.items[ebb_split_job_number(system, number).query].sql;
    ebb_note(node, NOTE_SUBMITTED, &number, sizeof number);
    start_job(node, number, sql, strlen(sql));
}

/* After an outage, the root skips to the latest round whose start time has passed. */
static void begin_round(struct ebb_node *node, uint64_t round) {
    const struct system *system = get_system(node);
    const struct rewriting_settings *settings = system->settings;
    if (!isnan(settings->every)) {
        const double due = floor((node->now - settings->start) / settings->every);
        round = (uint64_t)fmin(fmax((double)round, due), system->rounds - 1);
        if (round + 1 < system->rounds) {
            ebb_set_timer(
                node, fmax(settings->start + (double)(round + 1) * settings->every - node->now, 0),
                make_timer_tag(TIMER_ROUND, round + 1));
        }
    }
    for (struct job_id id = {.round = (uint32_t)round};
         id.client < ebb_count_online_clients(system, id.round); id.client++) {
        submit_query(node, ebb_make_job_number(system, id));
    }
}

static void on_start(struct ebb_node *node) {
    struct host *host = node->state;
    host->has_plan = EBB_NEW(NULL, bool, get_system(node)->tasks.count);
    if (node->index == 0) {
        ebb_set_timer(node, fmax(get_system(node)->settings->start - node->now, 0),
                      make_timer_tag(TIMER_ROUND, 0));
    }
}

static void handle_job_timer(struct ebb_node *node, struct job *job, enum timer timer) {
    if (timer == TIMER_COMPUTED) {
        send_result(node, job);
    } else if (timer == TIMER_PLANNED) {
        struct host *host = node->state;
        host->has_plan[job->task - get_system(node)->tasks.items] = true;
        forward_query(node, job);
    } else if (job->state == JOB_WAITING && timer == TIMER_PROBE) {
        probe_children(node, job);
    } else if (job->state == JOB_WAITING) {
        execute_job(node, job);
    }
}

static void on_timer(struct ebb_node *node, uint64_t tag) {
    const uint64_t number = tag / TIMER_KIND_COUNT;
    const enum timer timer = (enum timer)(tag % TIMER_KIND_COUNT);
    struct job *job = find_job(node, number);
    if (timer == TIMER_ROUND) {
        begin_round(node, number);
    } else if (timer == TIMER_SUBMIT) {
        submit_query(node, (uint32_t)number);
    } else if (job != NULL) {
        handle_job_timer(node, job, timer);
    }
}

/* Messages arrive in order, so MESSAGE_UNKNOWN_JOB before a result means that the job was lost. */
static void handle_reply(struct ebb_node *node, struct job *job,
                         const struct ebb_message *message) {
    const struct tree_node *sender =
        &get_system(node)->tree_nodes.items[ebb_index_of(message->from)];
    struct child *child = &job->children[sender->sibling_index];
    if (message->kind == MESSAGE_RESULT && child->result == NULL) {
        child->result = ebb_copy(NULL, message->data, message->size);
    }
    stop_waiting(job, child);
    if (job->pending_count == 0) {
        execute_job(node, job);
    }
}

static void on_message(struct ebb_node *node, const struct ebb_message *message) {
    const uint32_t number = *(const uint32_t *)message->data;
    struct job *job = find_job(node, number);
    if (message->kind == MESSAGE_QUERY) {
        start_job(node, number, (const char *)message->data + sizeof number,
                  message->size - sizeof number);
    } else if (message->kind == MESSAGE_PROBE) {
        if (job == NULL) {
            ebb_send_reliable(node, message->from, MESSAGE_UNKNOWN_JOB, &number, sizeof number);
        }
    } else if (job != NULL && job->state == JOB_WAITING) {
        handle_reply(node, job, message);
    }
}

static void on_stop(struct ebb_node *node) {
    struct host *host = node->state;
    for (size_t i = 0; i < host->jobs.count; i++) {
        free_children(&host->jobs.items[i]);
        ebb_rows_free(&host->jobs.items[i].output.message);
    }
    free(host->has_plan);
    free(host->jobs.items);
}

bool ebb_host_is_busy(const void *state) {
    return ((const struct host *)state)->jobs.count > 0;
}

const struct ebb_role ebb_rewriting_host = {
    .name = "host",
    .state_size = sizeof(struct host),
    .start = on_start,
    .timer = on_timer,
    .message = on_message,
    .stop = on_stop,
    .kinds = (const char *const[]){"query", "result", "probe", "unknown job", NULL},
    .computes = true,
};
