/* The `events` section of a scenario, and the model's state. */
#ifndef EBB_EVENTS_SETTINGS_H
#define EBB_EVENTS_SETTINGS_H

#include "repository/settings.h"
#include "running/running.h"

#include <ebbsim/composition.h>
#include <ebbsim/model.h>

struct ebb_events_settings {
    EBB_VECTOR(struct ebb_service_settings) services;
    EBB_VECTOR(struct ebb_request_settings) requests;
    EBB_VECTOR(struct ebb_table_settings) tables;
    const char *window;
    int selection;
    struct ebb_quality overhead;
    struct ebb_selection composition;
    bool ceso;
    bool bemn;
    bool forest;
    struct ebb_running_settings running;
};

extern const struct ebb_keys ebb_events_keys;

struct ebb_events {
    const struct ebb_events_settings *settings;
    struct ebb_catalog *catalog;
    const struct ebb_repository *repository;
    /* For each request, its plan at the advertised qualities. Set by the `start` callback. */
    const struct ebb_event_plan *plans;
    struct ebb_running running;
};

#endif
