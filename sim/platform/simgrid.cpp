#include "platform/simgrid.h"

#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/kernel/routing/StarZone.hpp>
#include <simgrid/s4u.hpp>
#include <simgrid/simix.hpp>
#include <simgrid/version.h>

#include <cmath>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <string>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

namespace s4u = simgrid::s4u;

namespace {

/* CM02 without correction factors, so that a latency of 10 ms takes 10 ms. Guard pages would limit
 * the number of actors to about 40,000. */
constexpr const char *ARGUMENTS[] = {
    "ebbsim",
    "--log=no_loc",
    "--log=root.thresh:error",
    "--log=root.fmt:%m%n",
    "--cfg=network/model:CM02",
    "--cfg=network/crosstraffic:0",
    "--cfg=network/TCP-gamma:0",
    "--cfg=network/latency-factor:1",
    "--cfg=network/bandwidth-factor:1",
    "--cfg=network/weight-S:0",
    "--cfg=contexts/nthreads:1",
    "--cfg=path:/",
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    "--cfg=contexts/factory:thread", /* the sanitizers do not know SimGrid's other stacks */
#endif
};

/* SimGrid is one engine a process, and so is this state. */
struct {
    sigjmp_buf abort_target;
    std::string failure;
    std::vector<s4u::Link *> route;
    std::vector<uint32_t> route_indices;
    std::vector<s4u::CommPtr> ended_transfers; /* SimGrid uses each a little longer */
    bool are_signals_muted;
} state;

/* The C types are opaque names for SimGrid's. */
auto unwrap(ebb_simgrid_zone *zone) {
    return reinterpret_cast<s4u::NetZone *>(zone);
}
auto unwrap(ebb_simgrid_host *host) {
    return reinterpret_cast<s4u::Host *>(host);
}
auto unwrap(const ebb_simgrid_host *host) {
    return reinterpret_cast<const s4u::Host *>(host);
}
auto unwrap(ebb_simgrid_link *link) {
    return reinterpret_cast<s4u::Link *>(link);
}
auto unwrap(ebb_simgrid_semaphore *semaphore) {
    return reinterpret_cast<s4u::Semaphore *>(semaphore);
}

/* User data holds the index plus one, so that NULL means a resource that has none. */
void *encode_index(uint32_t index) {
    return reinterpret_cast<void *>(uintptr_t{index} + 1); // NOLINT(performance-no-int-to-ptr)
}

uint32_t get_index(const auto &resource) {
    return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(resource.template get_data<void>()) -
                                 1);
}

void jump_to_abort_target(int) {
    siglongjmp(state.abort_target, 1); // NOLINT(bugprone-signal-handler)
}

/* SimGrid rejects bad input with an exception, or by logging a message and aborting. Either way
 * this returns false, with the first line of the message in `state.failure`. */
bool call_guarded(const auto &code) {
    const int log = memfd_create("simgrid-log", MFD_CLOEXEC);
    const int saved_stderr = dup(STDERR_FILENO);
    if (log < 0 || saved_stderr < 0) {
        state.failure = strerror(errno);
        return false;
    }
    dup2(log, STDERR_FILENO);
    struct sigaction handler{};
    struct sigaction saved_abort{};
    struct sigaction saved_segfault{};
    handler.sa_handler = jump_to_abort_target;
    sigaction(SIGABRT, &handler, &saved_abort);
    sigaction(SIGSEGV, &handler, &saved_segfault);
    state.failure.clear();
    if (sigsetjmp(state.abort_target, 1) == 0) {
        try {
            code();
        } catch (const std::exception &exception) {
            state.failure = exception.what();
        }
    } else {
        char message[1024] = {};
        state.failure =
            pread(log, message, sizeof message - 1, 0) > 0 ? message : "it is not valid";
    }
    sigaction(SIGSEGV, &saved_segfault, nullptr);
    sigaction(SIGABRT, &saved_abort, nullptr);
    dup2(saved_stderr, STDERR_FILENO);
    close(saved_stderr);
    close(log);
    const bool has_failed = !state.failure.empty();
    state.failure.erase(0, state.failure.find_first_not_of(" \n"));
    state.failure = state.failure.substr(0, state.failure.find('\n'));
    return !has_failed;
}

void attach(s4u::NetZone *zone, simgrid::kernel::routing::NetPoint *member,
            simgrid::kernel::routing::NetPoint *gateway, ebb_simgrid_link *uplink,
            ebb_simgrid_link *downlink) {
    std::vector<s4u::LinkInRoute> up;
    std::vector<s4u::LinkInRoute> down;
    if (uplink != nullptr) {
        up.emplace_back(unwrap(uplink));
        down.emplace_back(unwrap(downlink));
    }
    zone->add_route(member, nullptr, gateway, nullptr, up, false);
    zone->add_route(nullptr, member, nullptr, gateway, down, false);
}

} // namespace

const char *ebb_simgrid_get_version() {
    static char version[40];
    int major = 0;
    int minor = 0;
    int patch = 0;
    sg_version_get(&major, &minor, &patch);
    snprintf(version, sizeof version, "%d.%d.%d", major, minor, patch);
    return version;
}

/* Without a guard page, SimGrid gets a stack from calloc, which writes to all of it if the heap has
 * a free block of that size. With one, each stack takes two of the 65,530 mappings of a process. */
void ebb_simgrid_initialize(bool has_many_actors) {
    std::vector<std::string> arguments(std::begin(ARGUMENTS), std::end(ARGUMENTS));
    arguments.emplace_back(has_many_actors ? "--cfg=contexts/guard-size:0"
                                           : "--cfg=contexts/guard-size:1");
    std::vector<char *> argv(arguments.size() + 1);
    for (size_t i = 0; i < arguments.size(); i++) {
        argv[i] = arguments[i].data();
    }
    int argc = static_cast<int>(arguments.size());
    s4u::Engine::get_instance(&argc, argv.data());
}

const char *ebb_simgrid_load_file(const char *path) {
    const bool is_loaded = call_guarded([path] {
        s4u::Engine::get_instance()->load_platform(path);
        s4u::Engine::get_instance()->run_until(0); /* applies the profiles' values at time 0 */
    });
    return is_loaded ? nullptr : state.failure.c_str();
}

/* Sealing a zone scans every host under the root zone, which makes a tree take quadratic time. So
 * the top zone joins the root last, and until then borrows the models that a parent would give. */
ebb_simgrid_zone *ebb_simgrid_begin_tree() {
    const auto *root = s4u::create_star_zone("root")->get_impl();
    s4u::NetZone *top = s4u::create_star_zone("top");
    top->get_impl()->set_network_model(root->get_network_model());
    top->get_impl()->set_cpu_pm_model(root->get_cpu_pm_model());
    top->get_impl()->set_cpu_vm_model(root->get_cpu_vm_model());
    top->get_impl()->set_disk_model(root->get_disk_model());
    top->get_impl()->set_host_model(root->get_host_model());
    return reinterpret_cast<ebb_simgrid_zone *>(top);
}

ebb_simgrid_host *ebb_simgrid_finish_tree(ebb_simgrid_zone *top) {
    s4u::NetZone *root = s4u::Engine::get_instance()->get_netzone_root();
    unwrap(top)->set_parent(root);
    s4u::Host *coordinator = root->create_host("coordinator", 1.0);
    root->seal();
    return reinterpret_cast<ebb_simgrid_host *>(coordinator);
}

ebb_simgrid_zone *ebb_simgrid_create_zone(ebb_simgrid_zone *parent, const char *name) {
    return reinterpret_cast<ebb_simgrid_zone *>(
        s4u::create_star_zone(name)->set_parent(unwrap(parent)));
}

ebb_simgrid_host *ebb_simgrid_create_host(ebb_simgrid_zone *zone, const char *name, double speed) {
    return reinterpret_cast<ebb_simgrid_host *>(unwrap(zone)->create_host(name, speed)->seal());
}

ebb_simgrid_link *ebb_simgrid_create_link(ebb_simgrid_zone *zone, const char *name,
                                          double bandwidth, double latency) {
    return reinterpret_cast<ebb_simgrid_link *>(
        unwrap(zone)->create_link(name, bandwidth)->set_latency(latency)->seal());
}

void ebb_simgrid_attach_host(ebb_simgrid_zone *zone, ebb_simgrid_host *host,
                             ebb_simgrid_link *uplink, ebb_simgrid_link *downlink) {
    attach(unwrap(zone), unwrap(host)->get_netpoint(), nullptr, uplink, downlink);
}

void ebb_simgrid_attach_zone(ebb_simgrid_zone *zone, ebb_simgrid_zone *member,
                             ebb_simgrid_host *gateway, ebb_simgrid_link *uplink,
                             ebb_simgrid_link *downlink) {
    unwrap(member)->seal();
    attach(unwrap(zone), unwrap(member)->get_netpoint(), unwrap(gateway)->get_netpoint(), uplink,
           downlink);
}

void ebb_simgrid_visit_hosts(void (*visit)(void *, ebb_simgrid_host *), void *context) {
    for (s4u::Host *host : s4u::Engine::get_instance()->get_all_hosts()) {
        visit(context, reinterpret_cast<ebb_simgrid_host *>(host));
    }
}

void ebb_simgrid_visit_links(void (*visit)(void *, ebb_simgrid_link *), void *context) {
    for (s4u::Link *link : s4u::Engine::get_instance()->get_all_links()) {
        visit(context, reinterpret_cast<ebb_simgrid_link *>(link));
    }
}

ebb_simgrid_host_state ebb_simgrid_get_host_state(const ebb_simgrid_host *handle) {
    const s4u::Host *host = unwrap(handle);
    const s4u::NetZone *zone = host->get_englobing_zone();
    const bool is_star =
        dynamic_cast<const simgrid::kernel::routing::StarZone *>(zone->get_impl()) != nullptr;
    return {.name = host->get_cname(),
            .speed = host->get_speed(),
            .speed_factor = host->get_available_speed(),
            .core_count = static_cast<unsigned>(host->get_core_count()),
            .power_state = static_cast<unsigned>(host->get_pstate()),
            .is_on = host->is_on(),
            .star_zone = is_star ? reinterpret_cast<const ebb_simgrid_zone *>(zone) : nullptr};
}

ebb_simgrid_link_state ebb_simgrid_get_link_state(const ebb_simgrid_link *handle) {
    const auto *link = reinterpret_cast<const s4u::Link *>(handle);
    return {.name = link->get_cname(),
            .bandwidth = link->get_bandwidth(),
            .latency = link->get_latency(),
            .is_fat_pipe = !link->is_shared(),
            .is_on = link->is_on()};
}

const char *ebb_simgrid_get_property(const ebb_simgrid_host *host, const char *name) {
    return unwrap(host)->get_property(name);
}

void ebb_simgrid_set_host_index(ebb_simgrid_host *host, uint32_t index) {
    unwrap(host)->set_data(encode_index(index));
}

void ebb_simgrid_set_link_index(ebb_simgrid_link *link, uint32_t index) {
    unwrap(link)->set_data(encode_index(index));
}

ebb_simgrid_route ebb_simgrid_find_route(const ebb_simgrid_host *from, const ebb_simgrid_host *to,
                                         bool may_fail) {
    double latency = 0;
    state.route.clear();
    const auto look_up = [&] { unwrap(from)->route_to(unwrap(to), state.route, &latency); };
    if (!may_fail) {
        look_up();
    } else if (!call_guarded(look_up) || (state.route.empty() && latency == 0)) {
        return {.links = nullptr, .link_count = 0, .latency = -1};
    }
    state.route_indices.clear();
    for (const s4u::Link *link : state.route) {
        if (get_index(*link) != UINT32_MAX) {
            state.route_indices.push_back(get_index(*link));
        }
    }
    return {state.route_indices.data(), state.route_indices.size(), latency};
}

void ebb_simgrid_listen(ebb_simgrid_listener listener) {
    const auto forward = [context = listener.context](auto notify, bool is_rate) {
        return [=](const auto &resource) {
            if (get_index(resource) != UINT32_MAX && !state.are_signals_muted) {
                notify(context, get_index(resource), is_rate);
            }
        };
    };
    s4u::Host::on_state_change_cb(forward(listener.host_changed, false));
    s4u::Host::on_speed_change_cb(forward(listener.host_changed, true));
    s4u::Link::on_state_change_cb(forward(listener.link_changed, false));
    s4u::Link::on_bandwidth_change_cb(forward(listener.link_changed, true));
}

void ebb_simgrid_start_actor(ebb_simgrid_host *host, size_t stack_bytes, void (*code)(void *),
                             void *context) {
    s4u::Actor::init("ebbsim", unwrap(host))
        ->set_stacksize(static_cast<unsigned>(stack_bytes / 1024))
        ->start([code, context] { code(context); });
}

void ebb_simgrid_run() {
    s4u::Engine::get_instance()->run();
    state.ended_transfers.clear();
}

double ebb_simgrid_get_clock() {
    return s4u::Engine::get_clock();
}

void ebb_simgrid_sleep_until(double time) {
    s4u::this_actor::sleep_until(time);
}

void ebb_simgrid_yield() {
    s4u::this_actor::yield();
}

ebb_simgrid_semaphore *ebb_simgrid_create_semaphore() {
    return reinterpret_cast<ebb_simgrid_semaphore *>(s4u::Semaphore::create(0).detach());
}

void ebb_simgrid_destroy_semaphore(ebb_simgrid_semaphore *semaphore) {
    intrusive_ptr_release(unwrap(semaphore));
}

void ebb_simgrid_release(ebb_simgrid_semaphore *semaphore) {
    unwrap(semaphore)->release();
}

bool ebb_simgrid_acquire(ebb_simgrid_semaphore *semaphore, double deadline) {
    /* SimGrid takes a timeout of 0 or less to mean none. */
    const double timeout = deadline - s4u::Engine::get_clock();
    return timeout > 0 && !unwrap(semaphore)->acquire_timeout(std::isinf(timeout) ? -1 : timeout);
}

/* SimGrid signals the end of an activity that nobody waits for only if maestro started it. */
void ebb_simgrid_handle_transfers(void (*handle)(void *, bool)) {
    s4u::Activity::on_completion_cb([handle](const s4u::Activity &activity) {
        void *data = activity.get_data<void>();
        if (data != nullptr) {
            auto *transfer = static_cast<s4u::Comm *>(const_cast<s4u::Activity *>(&activity));
            transfer->set_data(nullptr);
            state.ended_transfers.emplace_back(transfer, false);
            handle(data, activity.get_state() == s4u::Activity::State::FINISHED);
        }
    });
}

void ebb_simgrid_call_in_maestro(void (*code)(void *), void *context) {
    if (!s4u::Actor::is_maestro()) { /* SimGrid is done with them once an actor runs again */
        state.ended_transfers.clear();
    }
    simgrid::kernel::actor::simcall_answered([code, context] { code(context); });
}

ebb_simgrid_transfer *ebb_simgrid_start_transfer(ebb_simgrid_host *from, ebb_simgrid_host *to,
                                                 uint64_t bytes, bool follows_profiles,
                                                 void *data) {
    /* CM02 bounds a transfer by its route's bandwidth at the start, so raise that meanwhile. */
    std::vector<s4u::Link *> links;
    std::vector<double> bandwidths;
    if (follows_profiles) {
        unwrap(from)->route_to(unwrap(to), links, nullptr);
    }
    state.are_signals_muted = true;
    for (s4u::Link *link : links) {
        bandwidths.push_back(link->get_bandwidth());
        link->set_bandwidth(1e18);
    }
    s4u::CommPtr transfer = s4u::Comm::sendto_async(unwrap(from), unwrap(to), bytes);
    for (size_t i = links.size(); i-- > 0;) {
        links[i]->set_bandwidth(bandwidths[i]);
    }
    state.are_signals_muted = false;
    transfer->set_data(data);
    return reinterpret_cast<ebb_simgrid_transfer *>(transfer.detach());
}

void ebb_simgrid_detach_transfer(ebb_simgrid_transfer *transfer) {
    reinterpret_cast<s4u::Comm *>(transfer)->set_data(nullptr);
}

void ebb_simgrid_cancel_transfer(ebb_simgrid_transfer *handle) {
    auto *transfer = reinterpret_cast<s4u::Comm *>(handle);
    transfer->cancel();
    state.ended_transfers.emplace_back(transfer, false);
}
