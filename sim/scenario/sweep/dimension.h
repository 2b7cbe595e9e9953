/* Maps a coordinate in [0, 1) to a value of one swept key. */
#ifndef EBB_SCENARIO_SWEEP_DIMENSION_H
#define EBB_SCENARIO_SWEEP_DIMENSION_H

/* A list of values is the integer range of its indices. */
struct ebb_sweep_dimension {
    double from; /* inclusive, in the unit in which the values are written */
    double to;   /* inclusive */
    bool is_integer;
    bool is_logarithmic;
    bool is_categorical; /* a list whose values have no order */
};

/* A real value is rounded to a power of ten that leaves at least 10,000 distinct values. */
double ebb_get_dimension_value(const struct ebb_sweep_dimension *dimension, double coordinate);

/* Returns one canonical coordinate for all coordinates that have the same value. */
double ebb_snap_coordinate(const struct ebb_sweep_dimension *dimension, double coordinate);

#endif
