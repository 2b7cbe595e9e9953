/* Where a host is. */
#ifndef EBBSIM_POSITION_H
#define EBBSIM_POSITION_H

/* All members are NAN for a host without a position. A platform whose positions are all generated
 * is centred on latitude and longitude 0. */
struct ebb_position {
    double latitude;  /* degrees */
    double longitude; /* degrees */
    double x;         /* metres east of the centre of the platform's positions */
    double y;         /* metres north of it */
};

#endif
