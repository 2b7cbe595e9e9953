#ifndef EBB_BASE_CLOCK_H
#define EBB_BASE_CLOCK_H

/* Seconds on the monotonic clock. */
double ebb_get_wall_time(void);

#endif
