#include "backends/live/launcher.h"

#include "backends/live/worker.h"
#include "base/files.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

constexpr size_t WORKER_STACK_BYTES = 16 << 20;
/* The files that a run may have open, apart from its control connections. */
constexpr uint32_t OTHER_FILE_COUNT = 256;

/* Sent to the agents' standard input, so that the key is on no command line and in no file. */
struct agent_input {
    struct ebb_run_key key;
    uint32_t process_count;
    uint32_t machine_count;
    uint32_t port; /* in network byte order */
};

/* Returns 0 in the child, which gets `signal_number` when this process dies. */
static pid_t fork_child(int signal_number) {
    const pid_t parent = getpid();
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, signal_number) != 0 || getppid() != parent)) {
        _exit(EBB_FAILED);
    }
    return child;
}

struct worker_arguments {
    const struct ebb_live_config *config;
    uint32_t index;
    const struct sockaddr_in *coordinator;
};

static void run_worker_thread(void *context) {
    const struct worker_arguments *arguments = context;
    ebb_run_live_worker(arguments->config, arguments->index, arguments->coordinator);
}

/* A new thread allocates from a new heap. The nodes' memory then has addresses that the coordinator
 * does not use, so an observer that follows a node's pointer faults instead of reading garbage. */
[[noreturn]] static void run_worker_process(struct worker_arguments arguments) {
    signal(SIGINT, SIG_IGN); /* the terminal signals the whole group, and the parent handles it */
    signal(SIGPIPE, SIG_IGN);
    prctl(PR_SET_NAME, "ebbsim-worker");
    const uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, WORKER_STACK_BYTES};
    uv_thread_t thread;
    if (uv_thread_create_ex(&thread, &options, run_worker_thread, &arguments) == 0) {
        uv_thread_join(&thread);
    }
    _exit(EBB_FAILED);
}

/* Forks the workers `first`, `first + step` and so on. */
[[nodiscard]] static bool fork_workers(struct ebb_launcher *launcher,
                                       const struct ebb_live_config *config, uint32_t first,
                                       uint32_t step, const struct sockaddr_in *coordinator,
                                       struct ebb_error *error) {
    for (uint32_t index = first; index < config->process_count; index += step) {
        const pid_t child = fork_child(SIGKILL);
        if (child < 0) {
            return ebb_fail(error, "cannot start worker %u of %u: %s; lower live.processes", index,
                            config->process_count, strerror(errno));
        }
        if (child == 0) {
            close(launcher->listener);
            run_worker_process((struct worker_arguments){config, index, coordinator});
        }
        EBB_PUSH(config->kernel->arena, launcher->children, child);
    }
    return true;
}

static char **build_srun_command(struct ebb_arena *arena, const char *const *agent_command,
                                 uint32_t machine_count) {
    EBB_VECTOR(char *) argv = {};
    EBB_PUSH(arena, argv, ebb_format(arena, "srun"));
    EBB_PUSH(arena, argv, ebb_format(arena, "--nodes=%u", machine_count));
    EBB_PUSH(arena, argv, ebb_format(arena, "--ntasks=%u", machine_count));
    const char *const options[] = {"--ntasks-per-node=1", "--overlap",    "--kill-on-bad-exit",
                                   "--input=all",         "--export=ALL", "--mpi=none"};
    for (size_t i = 0; i < EBB_COUNT(options); i++) {
        EBB_PUSH(arena, argv, ebb_format(arena, "%s", options[i]));
    }
    for (; *agent_command != NULL; agent_command++) {
        EBB_PUSH(arena, argv, ebb_format(arena, "%s", *agent_command));
    }
    EBB_PUSH(arena, argv, NULL);
    return argv.items;
}

/* On SIGTERM, srun ends the tasks of its step. */
[[nodiscard]] static bool start_srun(struct ebb_launcher *launcher, struct ebb_arena *arena,
                                     const char *const *agent_command, struct agent_input input,
                                     struct ebb_error *error) {
    char **argv = build_srun_command(arena, agent_command, input.machine_count);
    int pipe_fds[2];
    if (pipe2(pipe_fds, O_CLOEXEC) != 0) {
        return ebb_fail_with_errno(error, "start", "srun");
    }
    const pid_t child =
        write(pipe_fds[1], &input, sizeof input) == sizeof input ? fork_child(SIGTERM) : -1;
    if (child == 0) {
        dup2(pipe_fds[0], STDIN_FILENO);
        execvp(argv[0], argv);
        perror("ebbsim: cannot run srun");
        _exit(EBB_FAILED);
    }
    const bool ok = child > 0 || ebb_fail_with_errno(error, "start", "srun");
    close(pipe_fds[0]);
    close(pipe_fds[1]);
    if (ok) {
        EBB_PUSH(arena, launcher->children, child);
    }
    return ok;
}

/* The coordinator has a connection to each worker. */
[[nodiscard]] static bool raise_file_limit(uint32_t process_count, struct ebb_error *error) {
    struct rlimit limit = {};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = EBB_MAX(limit.rlim_cur, process_count + OTHER_FILE_COUNT);
    return setrlimit(RLIMIT_NOFILE, &limit) == 0 ||
           ebb_fail(
               error,
               "%u workers need %ju open files, and ulimit -Hn allows %ju; lower live.processes",
               process_count, (uintmax_t)limit.rlim_cur, (uintmax_t)limit.rlim_max);
}

bool ebb_launch_workers(struct ebb_launcher *launcher, const struct ebb_live_config *config,
                        const char *const *agent_command, uint32_t machine_count,
                        struct ebb_error *error) {
    if (!raise_file_limit(config->process_count, error)) {
        return false;
    }
    launcher->is_remote = agent_command != NULL;
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_addr.s_addr =
                                      htonl(launcher->is_remote ? INADDR_ANY : INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    launcher->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (launcher->listener < 0 ||
        bind(launcher->listener, (struct sockaddr *)&address, size) != 0 ||
        listen(launcher->listener, EBB_MAX_PROCESSES) != 0 ||
        getsockname(launcher->listener, (struct sockaddr *)&address, &size) != 0) {
        return ebb_fail_with_errno(error, "open", "a TCP socket for the workers");
    }
    const struct agent_input input = {config->key, config->process_count, machine_count,
                                      address.sin_port};
    return launcher->is_remote
               ? start_srun(launcher, config->kernel->arena, agent_command, input, error)
               : fork_workers(launcher, config, 0, 1, &address, error);
}

static const char *describe_status(struct ebb_arena *arena, int status) {
    return WIFSIGNALED(status)
               ? ebb_format(arena, "died of a signal (%s)", strsignal(WTERMSIG(status)))
               : ebb_format(arena, "exited with code %d", WEXITSTATUS(status));
}

const char *ebb_poll_child(struct ebb_launcher *launcher, struct ebb_arena *arena, size_t index) {
    pid_t *child = &launcher->children.items[index];
    int status = 0;
    if (*child == 0 || waitpid(*child, &status, WNOHANG) != *child) {
        return NULL;
    }
    *child = 0;
    return describe_status(arena, status);
}

bool ebb_reap_children(struct ebb_launcher *launcher, bool is_forced) {
    for (size_t i = 0; is_forced && i < launcher->children.count; i++) {
        if (launcher->children.items[i] != 0) {
            kill(launcher->children.items[i], launcher->is_remote ? SIGTERM : SIGKILL);
        }
    }
    bool have_succeeded = true;
    for (size_t i = 0; i < launcher->children.count; i++) {
        int status = 0;
        if (launcher->children.items[i] != 0) {
            waitpid(launcher->children.items[i], &status, 0);
        }
        have_succeeded &= status == 0;
    }
    launcher->children.count = 0;
    return have_succeeded;
}

/* The other workers get a second, so that the coordinator sees first which one has failed. */
[[nodiscard]] static bool wait_for_workers(struct ebb_launcher *launcher, struct ebb_arena *arena,
                                           struct ebb_error *error) {
    for (size_t i = 0; i < launcher->children.count; i++) {
        int status = 0;
        const pid_t child = wait(&status);
        if (status != 0) {
            uv_sleep(1000);
            return ebb_fail(error, "the worker with the process ID %d %s", child,
                            describe_status(arena, status));
        }
    }
    return true;
}

bool ebb_run_live_agent(struct ebb_live_config *config, struct ebb_error *error) {
    const char *rank = getenv("SLURM_PROCID");
    const char *coordinator_name = getenv("SLURM_LAUNCH_NODE_IPADDR");
    struct agent_input input = {};
    struct sockaddr_in coordinator = {.sin_family = AF_INET};
    if (rank == NULL || coordinator_name == NULL || fread(&input, sizeof input, 1, stdin) != 1 ||
        input.machine_count == 0 || input.process_count > EBB_MAX_PROCESSES || !ebb_init_cipher()) {
        return ebb_fail(error, "an agent must be started by a live run, through srun");
    }
    if (inet_pton(AF_INET, coordinator_name, &coordinator.sin_addr) != 1) {
        return ebb_fail(error, "live needs IPv4, but SLURM_LAUNCH_NODE_IPADDR is %s",
                        coordinator_name);
    }
    coordinator.sin_port = (in_port_t)input.port;
    config->key = input.key;
    config->process_count = input.process_count;
    struct ebb_launcher launcher = {.listener = -1};
    return fork_workers(&launcher, config, (uint32_t)strtoul(rank, NULL, 10), input.machine_count,
                        &coordinator, error) &&
           wait_for_workers(&launcher, config->kernel->arena, error);
}
