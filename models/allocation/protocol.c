#include "protocol.h"

const char *const ebb_allocation_message_names[] = {"signature", "query", "answer", "resend", NULL};
