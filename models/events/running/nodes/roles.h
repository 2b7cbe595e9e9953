/* The node types of a deployment. */
#ifndef EBB_EVENTS_RUNNING_NODES_ROLES_H
#define EBB_EVENTS_RUNNING_NODES_ROLES_H

#include <ebbsim/model.h>

extern const struct ebb_role ebb_sensor_role;
extern const struct ebb_role ebb_complex_service_role;
extern const struct ebb_role ebb_published_service_role;
extern const struct ebb_role ebb_event_engine_role;
extern const struct ebb_role ebb_composer_role;
extern const struct ebb_role ebb_event_client_role;

/* Returns the events that an engine's queries have consumed since its last EBB_NOTE_CONSUMED. */
uint64_t ebb_event_engine_get_consumed(const void *state);

#endif
