/* Applying outages, changes of bandwidth and handovers to the links. These run at barriers. */
#ifndef EBB_BACKENDS_EXPRESS_LINK_STATE_H
#define EBB_BACKENDS_EXPRESS_LINK_STATE_H

#include "backends/express/partition.h"

/* Call it once the links' timings are set. */
void ebb_init_link_states(struct ebb_express *express);

/* Operations of `struct ebb_backend` */
void ebb_express_set_host_state(struct ebb_kernel *kernel, uint32_t host, bool is_up);
void ebb_express_set_link_state(struct ebb_kernel *kernel, uint32_t index);
void ebb_express_reconnect_host(struct ebb_kernel *kernel, uint32_t host);

#endif
