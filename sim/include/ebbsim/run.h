/* A run as one model sees it: for setting up nodes, and for its observer, which sees everything and
 * changes nothing. Nodes and strategies get no access to it. */
#ifndef EBBSIM_RUN_H
#define EBBSIM_RUN_H

#include <ebbsim/memory.h>
#include <ebbsim/node.h>

#include <stdio.h>

#pragma GCC visibility push(default)

struct ebb_run;

/* Setting up */

struct ebb_arena *ebb_run_arena(const struct ebb_run *run);
uint64_t ebb_run_seed(const struct ebb_run *run);

/* The scenario's `duration`, or NAN. */
double ebb_run_duration(const struct ebb_run *run);

/* Whether to expect lost messages or hosts: the key `faults.expected`, which by default is true for
 * all runs of a study if any of them has faults. */
bool ebb_run_has_faults(const struct ebb_run *run);

/* Whether a host that restarts loses its nodes' states: `faults.restart: fresh`. */
bool ebb_run_restarts_fresh(const struct ebb_run *run);

/* The state of the model that this one `needs`. */
const void *ebb_run_needed(const struct ebb_run *run);

/* Refuses the value in `member`, a part of the decoded settings, naming its file, line and key.
 * Returns false. */
#define ebb_reject(run, member, error, ...)                                                        \
    (ebb_error_set(error, EBB_BAD_INPUT, __VA_ARGS__), ebb_blame(run, member, error))

/* Puts the file, line and key of `member` in front of an error that is already set. */
#define ebb_blame(run, member, error)                                                              \
    (ebb_run_locate(run, &(member), sizeof(member), error), ebb_false())

void ebb_run_locate(const struct ebb_run *run, const void *member, size_t size,
                    struct ebb_error *error);

/* An informational message, such as which data was used. `ebbsim check` prints those of `prepare`;
 * a run stores them all with its results. */
void ebb_remark(struct ebb_run *run, const char *format, ...) EBB_PRINTF(2, 3);

/* Adds to the estimate of the run's memory, which limits parallel jobs and rejects a run that
 * cannot fit. The states of nodes are counted already. Call it in `prepare`. */
void ebb_expect_memory(struct ebb_run *run, double bytes);

/* Adds the memory of the routes that `message_count` messages between random hosts need, which may
 * be INFINITY. Call it in `prepare`. */
void ebb_expect_random_traffic(struct ebb_run *run, double message_count);

/* Declares when the model's workload ends; INFINITY means that its observer will call
 * `ebb_workload_done`. A scenario without `duration` runs until every such workload has ended, and
 * is refused if it has nodes and no such workload. Call it in `prepare`. */
void ebb_workload_ends(struct ebb_run *run, double time);
void ebb_workload_done(struct ebb_run *run);

/* The platform. Hosts are numbered from 0, tier by tier from the top. A star is one tier named
 * "hosts". In a platform file, a host's `tier` and `parent` properties give the same structure. */

struct ebb_tier {
    const char *name;
    uint32_t first; /* host */
    uint32_t count;
};

#define EBB_NO_HOST UINT32_MAX

/* Zero if the scenario has no platform. */
uint32_t ebb_host_count(const struct ebb_run *run);
size_t ebb_tier_count(const struct ebb_run *run);
struct ebb_tier ebb_tier_at(const struct ebb_run *run, size_t index);

/* The tier of that name, or all hosts for NULL. The error suggests the nearest name. */
[[nodiscard]] bool ebb_tier_find(const struct ebb_run *run, const char *name, struct ebb_tier *tier,
                                 struct ebb_error *error);

/* The tier that a member of the settings names, or `otherwise` if it is NULL. The error has the
 * member's file, line and key. */
[[nodiscard]] bool ebb_tier_choose(const struct ebb_run *run, const char *const *name,
                                   struct ebb_tier otherwise, struct ebb_tier *tier,
                                   struct ebb_error *error);

const char *ebb_host_name(const struct ebb_run *run, uint32_t host);
uint32_t ebb_host_parent(const struct ebb_run *run, uint32_t host);
double ebb_host_speed(const struct ebb_run *run, uint32_t host);

/* Adds `count` nodes, node i on host `hosts.first + i % hosts.count`. The role is copied; `shared`
 * must last as long as the run and not change once it has begun. Call it in `prepare` or `start`.
 */
struct ebb_group ebb_add_nodes(struct ebb_run *run, const struct ebb_role *role,
                               struct ebb_tier hosts, uint32_t count, const void *shared);

/* The same, with node i on host `hosts[i]`. */
struct ebb_group ebb_place_nodes(struct ebb_run *run, const struct ebb_role *role,
                                 const uint32_t *hosts, uint32_t count, const void *shared);

/* Fails if a platform file lacks a route in either direction between a host of `first` and one of
 * `second`. Call it in `prepare`, so that `ebbsim check` reports it. */
[[nodiscard]] bool ebb_require_routes(const struct ebb_run *run, struct ebb_tier first,
                                      struct ebb_tier second, struct ebb_error *error);

/* Enables `ebb_host_energy`, `ebb_get_host_cpu_time` and `ebb_get_host_traffic`. Call it in
 * `prepare`. */
void ebb_measure_energy(struct ebb_run *run);

/* Observing */

/* Calls the model's `observe` at `time`, after all earlier events and before those at that time.
 * One at the very end of the run still happens. */
void ebb_observe_at(struct ebb_run *run, double time, uint64_t tag);

/* True simulated time. In `note`, the time at which the note was made. */
double ebb_run_now(const struct ebb_run *run);

/* A node's state; all zeros until it has started. Not for use in `note`, when nodes may be ahead
 * of the note's time. Under `network.model: live` it is a copy, whose pointers are not valid. */
const void *ebb_state_of(const struct ebb_run *run, uint32_t address);

/* The model's callbacks that can read the states of nodes, as bits of a mask. */
enum ebb_observer_callback : unsigned {
    EBB_IN_OBSERVE = 1 << 0,
    EBB_IN_INVARIANT = 1 << 1,
    EBB_IN_FINISH = 1 << 2,
};

/* A function of one node's state that is evaluated in the node's own process, where its pointers
 * are valid. Only the result travels to the observer. */
struct ebb_inspection {
    struct ebb_group nodes;
    unsigned callbacks; /* the `ebb_observer_callback` values that call `ebb_inspect_node` */
    size_t result_size;
    /* Fills in `result`, which is zeroed and must get no pointers. It may call `ebb_state_of` for
     * node `index`, and `ebb_host_is_up`, and read what `context` held at the end of `start`. */
    void (*inspect)(const struct ebb_run *run, void *context, uint32_t index, void *result);
    void *context;
};

/* Copies `inspection` and returns its ID. Call it in `prepare` or `start`. From then on the
 * observer must not call `ebb_state_of` for these nodes, whose states a live run does not copy. */
uint32_t ebb_add_inspection(struct ebb_run *run, const struct ebb_inspection *inspection);

/* The result for node `index` of the inspection's group; valid until the next call with `id`. */
const void *ebb_inspect_node(const struct ebb_run *run, uint32_t id, uint32_t index);

uint32_t ebb_host_of(const struct ebb_run *run, uint32_t address);
bool ebb_host_is_up(const struct ebb_run *run, uint32_t host);

/* The true time at which a host's own clock shows `clock`. */
double ebb_host_true_time(const struct ebb_run *run, uint32_t host, double clock);

struct ebb_traffic {
    uint64_t messages;
    uint64_t bytes; /* with headers */
};

/* What the model's nodes have sent so far. */
struct ebb_traffic ebb_model_traffic(const struct ebb_run *run);

struct ebb_energy {
    double computation;  /* joules above idle that the host's CPU has used */
    double transmission; /* joules above idle that its link to its parent or the hub has used */
};

/* What the model's own computations and messages have cost so far. */
struct ebb_energy ebb_host_energy(const struct ebb_run *run, uint32_t host);

/* The seconds for which the model's own computations have kept the host's CPU busy so far. */
double ebb_get_host_cpu_time(const struct ebb_run *run, uint32_t host);

/* What the model's nodes on the host have sent so far, the reliable transport's overhead included.
 */
struct ebb_traffic ebb_get_host_traffic(const struct ebb_run *run, uint32_t host);

/* Results. Metrics are named without the model's prefix and must be declared. NAN is undefined. */

/* Sets a metric of the whole run. MODEL.messages and MODEL.bytes are set by the simulator. */
void ebb_record(struct ebb_run *run, const char *metric, double value);

/* Sets a cell of series.csv in the row of the current time. */
void ebb_record_series(struct ebb_run *run, const char *metric, double value);

/* A CSV file NAME.csv in the run's directory; it is closed with the run, and a failed write fails
 * the run. If another model of the scenario has taken the name, it is MODEL.NAME.csv. NAME may have
 * a directory in it: pass users' text through `ebb_file_name`. `columns` ends with NULL. Cells are
 * added in order, and a row ends after its last column. */
struct ebb_table *ebb_table_open(struct ebb_run *run, const char *name, const char *const *columns);
void ebb_table_number(struct ebb_table *table, double value);
void ebb_table_numbers(struct ebb_table *table, const double *values, size_t count);
void ebb_table_integer(struct ebb_table *table, int64_t value);
void ebb_table_text(struct ebb_table *table, const char *text);

/* Any other file in the run's directory, closed and checked in the same way. */
FILE *ebb_file_open(struct ebb_run *run, const char *name);

#pragma GCC visibility pop

#endif
