/* All of a decision that needs no log: the score, the policy's odds, the draw, and the row as it
 * will be logged. */
#ifndef HBK_DECIDE_CASE_H
#define HBK_DECIDE_CASE_H

#include "decide/decider.h"
#include "log/records.h"

typedef struct hbk_flat_field {
    hbk_text name, value;
} hbk_flat_field;

/* A row as a request, a table or a program gave it. */
typedef struct hbk_flat_row {
    hbk_flat_field *fields;
    size_t count, capacity;
} hbk_flat_row;

/* It holds copies of what it needs, so it outlasts a reload. */
typedef struct hbk_case {
    hbk_entry entry; /* decided as if there were no caps and the policy were live */
    hbk_policy_mode mode;
    double amount, day_cap, unit_cap;
    uint64_t layout; /* the same for rows that have the same columns */
} hbk_case;

/* The caller of these three holds the decider's `judging` lock. */

/* Checks the fields, and puts them in the setup's slots. */
HBK_MUST_USE hbk_status hbk_take_row(hbk_setup *setup, const hbk_flat_row *row, hbk_error *error);

/* Fills the seat's cells from the row that was taken last. Fails if a column is absent. */
HBK_MUST_USE hbk_status hbk_gather_cells(const hbk_seated_model *seat, hbk_error *error);

/* Scores the row that was taken last. */
HBK_MUST_USE hbk_status hbk_score_taken(const hbk_seated_model *seat, double *scores,
                                        hbk_error *error);

/* Takes the lock itself. The case's texts are in `arena`. */
HBK_MUST_USE hbk_status hbk_case_open(hbk_decider *decider, const hbk_flat_row *row,
                                      hbk_arena *arena, hbk_case *opened, hbk_error *error);

#endif
