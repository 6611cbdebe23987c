/* What a model expects where inputs are unknown: at a split on one, both branches are taken, each
 * by its share of the training weight. */
#ifndef HBK_EXPLAIN_UNKNOWN_H
#define HBK_EXPLAIN_UNKNOWN_H

#include "model/model.h"

/* The share of the child on `side`, 0 or 1, of the two whose covers start at `covers`. */
static inline double hbk_child_share(const float *covers, size_t side) {
    const double both = (double)covers[0] + covers[1];
    return both > 0 ? covers[side] / both : 0.5;
}

/* The margins with nothing known. O(nodes). */
void hbk_base_margins(const hbk_model *model, double *margins);

/* One thread's room. */
typedef struct hbk_unknown_room {
    double *features; /* the caller puts the row here */
    double *changes;  /* the result, inputs by outputs */
    double *credits, *saved, *sums;
    bool *on_path;
} hbk_unknown_room;

HBK_MUST_USE hbk_status hbk_unknown_room_new(const hbk_model *model, hbk_arena *arena,
                                             hbk_unknown_room *room, hbk_error *error);

/* Finds how a row's margins change if each input alone is unknown. */
void hbk_unknown_changes(const hbk_model *model, const hbk_unknown_room *room);

#endif
