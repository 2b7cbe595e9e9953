/* SimGrid, through its C++ interface. The C one lacks exceptions, signals and platform building. */
#ifndef EBB_PLATFORM_SIMGRID_H
#define EBB_PLATFORM_SIMGRID_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ebb_simgrid_zone;
struct ebb_simgrid_host;
struct ebb_simgrid_link;
struct ebb_simgrid_transfer;
struct ebb_simgrid_semaphore;

/* Such as "3.32.0". It needs no initialization. */
const char *ebb_simgrid_get_version(void);

void ebb_simgrid_initialize(bool has_many_actors);

/* Loading a file. Its profiles' paths must be relative to "/". Returns NULL, or the cause of the
 * failure, after which SimGrid must not be used. */
[[nodiscard]] const char *ebb_simgrid_load_file(const char *path);

/* Building a tree of star zones. A member is a host or a sealed zone, which reaches the centre of
 * its zone through two links or, if they are NULL, is at the centre. */

struct ebb_simgrid_zone *ebb_simgrid_begin_tree(void);
struct ebb_simgrid_zone *ebb_simgrid_create_zone(struct ebb_simgrid_zone *parent, const char *name);
struct ebb_simgrid_host *ebb_simgrid_create_host(struct ebb_simgrid_zone *zone, const char *name,
                                                 double speed);
struct ebb_simgrid_link *ebb_simgrid_create_link(struct ebb_simgrid_zone *zone, const char *name,
                                                 double bandwidth, double latency);
void ebb_simgrid_attach_host(struct ebb_simgrid_zone *zone, struct ebb_simgrid_host *host,
                             struct ebb_simgrid_link *uplink, struct ebb_simgrid_link *downlink);
void ebb_simgrid_attach_zone(struct ebb_simgrid_zone *zone, struct ebb_simgrid_zone *member,
                             struct ebb_simgrid_host *gateway, struct ebb_simgrid_link *uplink,
                             struct ebb_simgrid_link *downlink);
/* Seals the platform, and returns the coordinator's host. */
struct ebb_simgrid_host *ebb_simgrid_finish_tree(struct ebb_simgrid_zone *top);

/* Reading the platform back */

struct ebb_simgrid_host_state {
    const char *name;
    double speed;
    double speed_factor; /* of its profile */
    unsigned core_count;
    unsigned power_state;
    bool is_on;
    const struct ebb_simgrid_zone *star_zone; /* NULL unless the host is in a star zone */
};

struct ebb_simgrid_link_state {
    const char *name;
    double bandwidth;
    double latency;
    bool is_fat_pipe;
    bool is_on;
};

/* These call `visit` in an order that depends only on the platform. */
void ebb_simgrid_visit_hosts(void (*visit)(void *context, struct ebb_simgrid_host *host),
                             void *context);
void ebb_simgrid_visit_links(void (*visit)(void *context, struct ebb_simgrid_link *link),
                             void *context);
struct ebb_simgrid_host_state ebb_simgrid_get_host_state(const struct ebb_simgrid_host *handle);
struct ebb_simgrid_link_state ebb_simgrid_get_link_state(const struct ebb_simgrid_link *handle);
const char *ebb_simgrid_get_property(const struct ebb_simgrid_host *host, const char *name);

/* The index under which routes and signals report a host or link. */
void ebb_simgrid_set_host_index(struct ebb_simgrid_host *host, uint32_t index);
void ebb_simgrid_set_link_index(struct ebb_simgrid_link *link, uint32_t index);

struct ebb_simgrid_route {
    const uint32_t *links; /* valid until the next look-up */
    size_t link_count;
    double latency; /* negative if there is no route */
};

/* `may_fail` is needed for a platform file, where SimGrid aborts on some missing routes. Calls must
 * not overlap. */
struct ebb_simgrid_route ebb_simgrid_find_route(const struct ebb_simgrid_host *from,
                                                const struct ebb_simgrid_host *to, bool may_fail);

/* Profiles */

struct ebb_simgrid_listener {
    void *context;
    void (*host_changed)(void *context, uint32_t host, bool is_speed);
    void (*link_changed)(void *context, uint32_t link, bool is_bandwidth);
};

void ebb_simgrid_listen(struct ebb_simgrid_listener listener);

/* Actors and the clock */

void ebb_simgrid_start_actor(struct ebb_simgrid_host *host, size_t stack_bytes,
                             void (*code)(void *context), void *context);
/* Returns when all actors have returned and all transfers have ended. */
void ebb_simgrid_run(void);
double ebb_simgrid_get_clock(void);
void ebb_simgrid_sleep_until(double time);
void ebb_simgrid_yield(void);

struct ebb_simgrid_semaphore *ebb_simgrid_create_semaphore(void);
void ebb_simgrid_destroy_semaphore(struct ebb_simgrid_semaphore *semaphore);
void ebb_simgrid_release(struct ebb_simgrid_semaphore *semaphore);
/* Returns false if the clock reaches `deadline` first, which may be INFINITY. */
bool ebb_simgrid_acquire(struct ebb_simgrid_semaphore *semaphore, double deadline);

/* Transfers, which no actor waits for */

/* `handle` is called outside all actors when a transfer that was not cancelled ends. */
void ebb_simgrid_handle_transfers(void (*handle)(void *data, bool has_succeeded));
/* Calls `code` outside all actors, which is where transfers must be started. */
void ebb_simgrid_call_in_maestro(void (*code)(void *context), void *context);
/* With `follows_profiles`, the rate may rise above the route's bandwidth at the start. */
struct ebb_simgrid_transfer *ebb_simgrid_start_transfer(struct ebb_simgrid_host *from,
                                                        struct ebb_simgrid_host *to, uint64_t bytes,
                                                        bool follows_profiles, void *data);
/* Cancelling takes two steps, since the second lets other actors run. */
void ebb_simgrid_detach_transfer(struct ebb_simgrid_transfer *transfer);
void ebb_simgrid_cancel_transfer(struct ebb_simgrid_transfer *handle);

#ifdef __cplusplus
}
#endif

#endif
