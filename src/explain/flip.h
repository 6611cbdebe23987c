/* Searching for the smallest change to one row that flips its decision: of the fewest inputs, and
 * then the shortest. A number's length is the share of the rows that it passes, and a new level, or
 * a value for a missing one, counts as a half.
 *
 * Every single change is tried. Past that, the few edits that come nearest to the line are each
 * extended in every way, and one that crosses it is drawn back an input at a time. Where the score
 * is flat until several inputs change, that finds nothing; so the last resort is to start from
 * examples on the other side, and give the row its own values back while the flip lasts. */
#ifndef HBK_EXPLAIN_FLIP_H
#define HBK_EXPLAIN_FLIP_H

#include "explain/domain.h"
#include "explain/subject.h"

typedef struct hbk_move {
    size_t input;
    double value, length;
} hbk_move;

typedef struct hbk_edit {
    size_t count;
    hbk_move moves[HBK_MOST_CONDITIONS];
    double length;
    double score;   /* of the verdict's output, after the moves */
    int32_t output; /* the likeliest after them */
    double way;     /* how far from the line it still is */
    bool flips;
} hbk_edit;

typedef struct hbk_flip_search {
    const hbk_subject *subject;
    const hbk_domain *domains; /* empty for an input that may not change */
    size_t most_moves;
    size_t example_count;
    double *examples, *example_scores; /* typical rows, as cells */

    const double *row; /* as cells */
    hbk_verdict verdict;
    bool flagged; /* as the row is now */
} hbk_flip_search;

/* `edit->flips` is false if none was found. An edit that flips has been scored as it stands. */
HBK_MUST_USE hbk_status hbk_find_flip(const hbk_flip_search *search, hbk_arena *arena,
                                      hbk_edit *edit, hbk_error *error);

#endif
