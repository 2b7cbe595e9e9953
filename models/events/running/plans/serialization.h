/* Serialization of a plan's query for messages. */
#ifndef EBB_EVENTS_RUNNING_PLANS_SERIALIZATION_H
#define EBB_EVENTS_RUNNING_PLANS_SERIALIZATION_H

#include <ebbsim/events.h>

/* The size in memory, a multiple of 8 bytes. */
size_t ebb_query_get_serialized_size(const struct ebb_event_query *query);

/* The size of a compact encoding, which is what the network counts. */
size_t ebb_query_get_wire_size(const struct ebb_event_query *query);

void ebb_query_serialize(const struct ebb_event_query *query, void *bytes);

/* Both return a single allocation, which the caller frees. */
struct ebb_event_query *ebb_query_deserialize(const void *bytes, size_t size);
struct ebb_event_query *ebb_query_duplicate(const struct ebb_event_query *query);

#endif
