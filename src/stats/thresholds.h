/* Choosing where to cut a ranking. A cut is how many steps, from the top, are flagged. */
#ifndef HBK_STATS_THRESHOLDS_H
#define HBK_STATS_THRESHOLDS_H

#include "stats/metrics.h"
#include "stats/ranking.h"

/* What one row, or one unit of money, in each cell of the confusion matrix adds to the profit. */
typedef struct hbk_costs {
    bool given;
    double values[HBK_MOST_MEASURES][HBK_CONFUSION_WIDTH];
} hbk_costs;

/* The most profit; the most recall at a precision or a false positive rate; or a recall with the
 * fewest rows flagged. */
typedef struct hbk_goal {
    const hbk_metric *metric;
    double value;
} hbk_goal;

enum {
    HBK_MOST_GOALS = 8
};

/* SIZE_MAX if no cut meets the goal. O(steps). */
size_t hbk_cut_for_goal(const hbk_ranking *ranking, hbk_goal goal, const hbk_costs *costs);

/* The cut that flags most nearly `ranking->flagged`. */
size_t hbk_cut_at_equal_rate(const hbk_ranking *ranking);

/* Scores from this one up are flagged by the cut. */
double hbk_cut_threshold(const hbk_ranking *ranking, size_t cut);

/* Gathers the steps into bins that resolve both classes, most finely in their tails, and that end
 * at each of `cuts`, of which there are at most HBK_MOST_GOALS. Few steps get a bin each. */
void hbk_choose_bins(const hbk_ranking *ranking, const size_t *cuts, size_t cut_count,
                     hbk_bins *bins);

#endif
