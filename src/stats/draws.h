/* Rows that shared one random draw, such as a card's retries.
 *
 * The figures describe the world in which everything is let through. So within a draw, in time
 * order, each propensity becomes the least so far, and the rows after the first blocked one are
 * left out: they exist only because of the block. */
#ifndef HBK_STATS_DRAWS_H
#define HBK_STATS_DRAWS_H

#include "stats/ledger.h"

/* Afterwards only the first row of a draw that was left to chance is an anchor, and those after it
 * share its cluster and its stratum. Memory grows with the rows of such draws. */
HBK_MUST_USE hbk_status hbk_resolve_draws(hbk_ledger *ledger, hbk_error *error);

#endif
