/* Converts a figure of the kind `map` to a gnuplot script and its data file. */
#ifndef EBB_REPORT_MAP_DRAWING_H
#define EBB_REPORT_MAP_DRAWING_H

#include "report/gnuplot/script.h"

/* Fills `commands` and `data`, and sets the width of `chart`, which is the script's. Fails like
 * `ebb_load_figure_data`. */
[[nodiscard]] bool ebb_write_map_script(struct ebb_query *query, struct ebb_chart *chart,
                                        struct ebb_script *script);

#endif
