#include "simulation/backend_selection.h"

#include "backends/express/express.h"
#include "backends/flow/flow.h"
#include "backends/live/live.h"

static const struct ebb_backend *const backends[] = {
    [EBB_NETWORK_AUTO] = &ebb_express_backend,
    [EBB_NETWORK_EXPRESS] = &ebb_express_backend,
    [EBB_NETWORK_FLOW] = &ebb_flow_backend,
    [EBB_NETWORK_LIVE] = &ebb_live_backend,
};

/* Fails unless the run's back end has the capability. */
[[nodiscard]] static bool require_capability(const struct ebb_run *run,
                                             enum ebb_capability capability,
                                             struct ebb_error *error) {
    if (run->kernel.backend.capabilities & capability) {
        return true;
    }
    size_t index = 0;
    while (index + 1 < EBB_COUNT(backends) && !(backends[index]->capabilities & capability)) {
        index++;
    }
    return ebb_bad_input(error, "network.model %s does not support this key; %s does",
                         run->kernel.backend.name, backends[index]->name);
}

[[nodiscard]] static bool check_buffer(const struct ebb_run *run, const double *buffer,
                                       struct ebb_error *error) {
    return isnan(*buffer) || require_capability(run, EBB_SUPPORTS_BUFFERS, error) ||
           ebb_blame(run, *buffer, error);
}

[[nodiscard]] static bool check_wireless(const struct ebb_run *run,
                                         const struct ebb_tier_settings *tier,
                                         struct ebb_error *error) {
    const bool has_range = tier->name != NULL && !isnan(tier->range); /* a star has no such key */
    if ((tier->medium != EBB_MEDIUM_SHARED && !has_range && tier->mobility == NULL) ||
        require_capability(run, EBB_SUPPORTS_WIRELESS, error)) {
        return true;
    }
    if (tier->medium == EBB_MEDIUM_SHARED) {
        return ebb_blame(run, tier->medium, error);
    }
    return has_range ? ebb_blame(run, tier->range, error) : ebb_blame(run, tier->mobility, error);
}

bool ebb_select_backend(struct ebb_run *run, struct ebb_error *error) {
    const struct ebb_simulation_settings *settings = run->request->settings;
    const struct ebb_platform_settings *platform = settings->platform;
    run->kernel.backend = *backends[platform != NULL ? settings->network.model : EBB_NETWORK_AUTO];
    for (size_t i = 0; platform != NULL && i < platform->tiers.count; i++) {
        if (!check_buffer(run, &platform->tiers.items[i].buffer, error) ||
            !check_wireless(run, &platform->tiers.items[i], error)) {
            return false;
        }
    }
    if (platform != NULL && platform->backbone != NULL &&
        !require_capability(run, EBB_SUPPORTS_BACKBONES, error)) {
        return ebb_blame(run, platform->backbone, error);
    }
    return (platform == NULL || check_wireless(run, &platform->star, error)) &&
           check_buffer(run, &settings->network.buffer, error);
}
