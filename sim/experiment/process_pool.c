#include "experiment/process_pool.h"

#include "base/clock.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct child {
    pid_t pid; /* 0 if the slot is free */
    struct ebb_process_task work;
    int reply;
    struct ebb_process_status *status;
    size_t message_offset; /* of the first unread message */
    double start_time;
    bool timed_out;
};

struct ebb_process_pool {
    size_t max_processes;
    size_t active_count;
    double memory;
    double time_limit;
    int signal;
    sigset_t blocked_signals;
    sigset_t previous_mask;
    struct child children[];
};

struct ebb_process_pool *ebb_create_process_pool(size_t max_processes, double memory,
                                                 double time_limit) {
    struct ebb_process_pool *pool =
        ebb_allocate(NULL, 1, sizeof *pool + max_processes * sizeof(struct child));
    pool->max_processes = max_processes;
    pool->memory = memory;
    pool->time_limit = time_limit;
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&pool->blocked_signals);
    static const int handled_signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < EBB_COUNT(handled_signals); i++) {
        /* Ignored signals, such as SIGHUP under nohup, stay ignored. */
        struct sigaction action;
        if (sigaction(handled_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&pool->blocked_signals, handled_signals[i]);
        }
    }
    sigprocmask(SIG_BLOCK, &pool->blocked_signals, &pool->previous_mask);
    return pool;
}

static void release_child(struct child *child) {
    close(child->work.output);
    close(child->reply);
    munmap(child->status, sizeof *child->status);
    *child = (struct child){};
}

void ebb_destroy_process_pool(struct ebb_process_pool *pool) {
    for (struct child *child = pool->children; child < pool->children + pool->max_processes;
         child++) {
        if (child->pid != 0) {
            kill(child->pid, SIGKILL);
            waitpid(child->pid, NULL, 0);
            release_child(child);
        }
    }
    sigprocmask(SIG_SETMASK, &pool->previous_mask, NULL);
    free(pool);
}

bool ebb_pool_has_capacity(const struct ebb_process_pool *pool, double memory) {
    for (size_t i = 0; i < pool->max_processes; i++) {
        memory += pool->children[i].work.memory;
    }
    return pool->active_count == 0 ||
           (pool->active_count < pool->max_processes && isfinite(memory) && memory <= pool->memory);
}

/* The terminal sends SIGINT and SIGHUP to the whole process group. The child blocks them, so that
 * only the parent handles them and the run is not recorded as crashed. */
[[noreturn]] static void run_child(const struct child *child, pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
        _exit(EBB_FAILED);
    }
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGHUP);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    dup2(child->work.output, STDOUT_FILENO);
    dup2(child->work.output, STDERR_FILENO);
    const json_t *reply = child->work.execute(child->work.context, child->status);
    fflush(stdout);
    const char *text = json_dumps(reply, JSON_COMPACT);
    _exit(text != NULL && dprintf(child->reply, "%s", text) > 0 ? EBB_OK : EBB_FAILED);
}

bool ebb_start_process(struct ebb_process_pool *pool, const struct ebb_process_task *work,
                       struct ebb_error *error) {
    struct child *child = pool->children;
    while (child->pid != 0) {
        child++;
    }
    *child = (struct child){
        .work = *work,
        .reply = memfd_create("reply", MFD_CLOEXEC),
        .status = mmap(NULL, sizeof *child->status, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0),
        .start_time = ebb_get_wall_time(),
    };
    const pid_t parent = getpid();
    fflush(NULL);
    child->pid =
        work->output >= 0 && child->reply >= 0 && child->status != MAP_FAILED ? fork() : -1;
    if (child->pid == 0) {
        run_child(child, parent);
    }
    if (child->pid < 0) {
        (void)ebb_fail_with_errno(error, "start", "a process");
        release_child(child);
        return false;
    }
    pool->active_count++;
    return true;
}

static double to_seconds(struct timeval time) {
    return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

void ebb_record_resource_usage(struct ebb_process_result *process_result, double start_time,
                               const struct rusage *usage) {
    process_result->wall_time = ebb_get_wall_time() - start_time;
    process_result->cpu_time = to_seconds(usage->ru_utime) + to_seconds(usage->ru_stime);
    process_result->peak_memory = 1024 * (double)usage->ru_maxrss;
}

static json_t *read_reply(int descriptor) {
    char *text = ebb_read_descriptor(NULL, descriptor);
    json_t *reply = json_loads(text, 0, NULL);
    free(text);
    return reply;
}

static bool reap_child(struct child *child, struct ebb_process_result *process_result) {
    int status = 0;
    struct rusage usage;
    if (child->pid == 0 || wait4(child->pid, &status, WNOHANG, &usage) != child->pid) {
        return false;
    }
    *process_result = (struct ebb_process_result){
        .tag = child->work.tag,
        .reply = status == 0 ? read_reply(child->reply) : NULL,
        .status = status,
        .timed_out = child->timed_out && status != 0,
    };
    ebb_record_resource_usage(process_result, child->start_time, &usage);
    if (process_result->reply == NULL) {
        const size_t capacity = sizeof process_result->output_tail - 1;
        const off_t start = lseek(child->work.output, 0, SEEK_END) - (off_t)capacity;
        const ssize_t size =
            pread(child->work.output, process_result->output_tail, capacity, EBB_MAX(start, 0));
        process_result->output_tail[EBB_MAX(size, 0)] = '\0';
    }
    release_child(child);
    return true;
}

static void wait_for_signal(struct ebb_process_pool *pool, long nanoseconds) {
    const int received =
        sigtimedwait(&pool->blocked_signals, NULL, &(struct timespec){.tv_nsec = nanoseconds});
    if (received > 0 && received != SIGCHLD) {
        pool->signal = received;
    }
}

static bool reap_any_child(struct ebb_process_pool *pool,
                           struct ebb_process_result *process_result) {
    for (size_t i = 0; pool->signal == 0 && i < pool->max_processes; i++) {
        if (reap_child(&pool->children[i], process_result)) {
            pool->active_count--;
            return true;
        }
    }
    return false;
}

bool ebb_wait_for_process(struct ebb_process_pool *pool,
                          struct ebb_process_result *process_result) {
    const double now = ebb_get_wall_time();
    for (struct child *child = pool->children; child < pool->children + pool->max_processes;
         child++) {
        if (child->pid != 0 && now - child->start_time > pool->time_limit) {
            child->timed_out = true;
            kill(child->pid, SIGKILL);
        }
    }
    wait_for_signal(pool, 0);
    if (reap_any_child(pool, process_result)) {
        return true;
    }
    wait_for_signal(pool, 100000000);
    return reap_any_child(pool, process_result);
}

void ebb_post_process_message(struct ebb_process_status *status, const char *message) {
    const size_t offset = status->message_size;
    const size_t size = strlen(message) + 1;
    if (size < sizeof status->messages - offset) {
        memcpy(status->messages + offset, message, size);
        status->message_size = offset + size;
    }
}

const char *ebb_read_process_message(struct ebb_process_pool *pool, size_t *tag) {
    for (struct child *child = pool->children; child < pool->children + pool->max_processes;
         child++) {
        if (child->pid != 0 && child->message_offset < child->status->message_size) {
            const char *message = child->status->messages + child->message_offset;
            child->message_offset += strlen(message) + 1;
            *tag = child->work.tag;
            return message;
        }
    }
    return NULL;
}

double ebb_get_pool_progress(const struct ebb_process_pool *pool) {
    double sum = 0;
    for (size_t i = 0; i < pool->max_processes; i++) {
        sum +=
            pool->children[i].pid != 0 ? fmin(fmax(pool->children[i].status->progress, 0), 1) : 0;
    }
    return sum;
}

int ebb_get_pool_signal(const struct ebb_process_pool *pool) {
    return pool->signal;
}
