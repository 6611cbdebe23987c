/* An exploration policy: whom to block, and how likely a block is to be reversed.
 *
 *     {"holdback_policy": 1, "threshold": 0.5,
 *      "explore": [[0.5, 0.3], [0.8, 0.05], [1, 0.005]],
 *      "amount": {"reference": 100, "power": -0.5}, "floor": 0.001,
 *      "never": ["country == 'XX'"], "caps": {"day": 5000, "unit": 500},
 *      "period": "1d", "mode": "live"}
 */
#ifndef HBK_POLICY_POLICY_H
#define HBK_POLICY_POLICY_H

#include "base/arena.h"
#include "base/text.h"

#include <stdbool.h>

enum {
    HBK_POLICY_FORMAT = 1,
    HBK_MOST_POLICY_BYTES = 1 << 20
};

typedef enum hbk_policy_mode {
    HBK_POLICY_LIVE,
    HBK_POLICY_DRY_RUN, /* draws and counts against the caps, but reverses nothing */
    HBK_POLICY_OFF,
} hbk_policy_mode;

typedef struct hbk_policy_point {
    double score, probability;
} hbk_policy_point;

/* A view: its memory is an arena's. */
typedef struct hbk_policy {
    double threshold; /* scores from here up are blocked */

    /* Joined by straight lines, in rising order of score, and level beyond the ends. */
    const hbk_policy_point *points;
    size_t point_count;

    /* Above the reference, the probability is multiplied by (amount / reference) ^ power. */
    double amount_reference, amount_power;
    double floor; /* a probability that is not 0 is at least this */

    const char *const *never; /* conditions under which no block is reversed */
    size_t never_count;
    double day_cap, unit_cap; /* money let through; infinite where there is no cap */
    double period;            /* seconds for which a unit keeps its draw */
    hbk_policy_mode mode;
} hbk_policy;

/* Blocks from `threshold` up, and never explores. */
hbk_policy hbk_policy_at(double threshold);

HBK_MUST_USE hbk_status hbk_policy_parse(hbk_text json, hbk_arena *arena, hbk_policy *policy,
                                         hbk_error *error);

/* The policy as its file holds it; equal policies give equal text. */
HBK_MUST_USE hbk_status hbk_policy_print(const hbk_policy *policy, hbk_arena *arena,
                                         const char **json, hbk_error *error);

/* How likely a block is to be reversed, before rules, caps and the mode. `amount` may be NaN. */
double hbk_policy_probability(const hbk_policy *policy, double score, double amount);

/* True if some block has a chance of being reversed, were the policy live. */
bool hbk_policy_explores(const hbk_policy *policy);

bool hbk_policy_is_capped(const hbk_policy *policy);

#endif
