#include "platform/point_index.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>

struct ebb_point_entry {
    struct ebb_geo_point point;
    uint32_t index;
    uint32_t split_axis;
};

static int compare_entries(const void *first, const void *second, void *axis) {
    const struct ebb_point_entry *a = first;
    const struct ebb_point_entry *b = second;
    const uint32_t i = *(const uint32_t *)axis;
    return a->point.axes[i] != b->point.axes[i] ? EBB_ORDER(a->point.axes[i], b->point.axes[i])
                                                : EBB_ORDER(a->index, b->index);
}

static uint32_t find_widest_axis(const struct ebb_point_entry *entries, size_t count) {
    uint32_t widest = 0;
    double max_width = 0;
    for (uint32_t axis = 0; axis < EBB_COUNT(entries->point.axes); axis++) {
        double min = INFINITY;
        double max = -INFINITY;
        for (size_t i = 0; i < count; i++) {
            min = EBB_MIN(min, entries[i].point.axes[axis]);
            max = EBB_MAX(max, entries[i].point.axes[axis]);
        }
        widest = max - min > max_width ? axis : widest;
        max_width = EBB_MAX(max_width, max - min);
    }
    return widest;
}

static void build_subtree(struct ebb_point_entry *entries, size_t count) {
    if (count > 1) {
        uint32_t axis = find_widest_axis(entries, count);
        qsort_r(entries, count, sizeof *entries, compare_entries, &axis);
        entries[count / 2].split_axis = axis;
        build_subtree(entries, count / 2);
        build_subtree(entries + count / 2 + 1, (count - 1) / 2);
    }
}

struct ebb_point_index ebb_create_point_index(struct ebb_arena *arena,
                                              const struct ebb_geo_point *points, uint32_t count) {
    struct ebb_point_entry *entries = EBB_NEW(arena, struct ebb_point_entry, count);
    for (uint32_t i = 0; i < count; i++) {
        entries[i] = (struct ebb_point_entry){.point = points[i], .index = i};
    }
    build_subtree(entries, count);
    return (struct ebb_point_index){entries, count};
}

struct query {
    struct ebb_geo_point point;
    double squared_chord; /* to the nearest point so far */
    uint32_t nearest;
};

static void search_subtree(const struct ebb_point_entry *entries, size_t count,
                           struct query *query) {
    if (count == 0) {
        return;
    }
    const struct ebb_point_entry *root = &entries[count / 2];
    const double squared_chord = ebb_get_squared_chord(root->point, query->point);
    if (squared_chord < query->squared_chord ||
        (squared_chord == query->squared_chord && root->index < query->nearest)) {
        query->squared_chord = squared_chord;
        query->nearest = root->index;
    }
    const double offset = query->point.axes[root->split_axis] - root->point.axes[root->split_axis];
    const struct ebb_point_index halves[] = {{entries, count / 2}, {root + 1, (count - 1) / 2}};
    search_subtree(halves[offset > 0].entries, halves[offset > 0].count, query);
    if (offset * offset <= query->squared_chord) {
        search_subtree(halves[offset <= 0].entries, halves[offset <= 0].count, query);
    }
}

uint32_t ebb_find_nearest_point(const struct ebb_point_index *index, struct ebb_geo_point point) {
    struct query query = {point, INFINITY, 0};
    search_subtree(index->entries, index->count, &query);
    return query.nearest;
}
