#include "campaign/customers.h"
#include "estimate/bounds.h"
#include "report/cell.h"

#include <math.h>

/* Sums over customers. */
typedef struct totals {
    double count;
    double leavers, leavers_variance, profit;   /* expected */
    double left, profit_seen;                   /* by the labels */
    double variance, third_moment, least, most; /* of the profit */
} totals;

static void add(totals *sum, const hbk_campaign_options *options, const hbk_customer *customer) {
    const double leaving = customer->score;
    const double expected = hbk_offer_profit(options, leaving, customer->value);
    sum->count++;
    sum->leavers += leaving;
    sum->leavers_variance += leaving * (1 - leaving);
    sum->profit += expected;
    sum->left += customer->left;
    sum->profit_seen += hbk_offer_profit(options, customer->left, customer->value);

    /* The customer is saved, leaves all the same, or would have stayed. */
    const double chances[] = {leaving * options->accept, leaving * (1 - options->accept),
                              1 - leaving};
    const double gains[] = {customer->value - options->discount, 0, -options->discount};
    double least = 0, most = 0;
    for (size_t i = 0; i < HBK_COUNT(chances); i++) {
        const double distance = gains[i] - options->cost - expected;
        sum->variance += chances[i] * distance * distance;
        sum->third_moment += chances[i] * distance * distance * distance;
        least = HBK_MIN(least, distance);
        most = HBK_MAX(most, distance);
    }
    sum->least += expected + least;
    sum->most += expected + most;
}

/* Where the profit will fall if the scores are right, by the Cornish-Fisher expansion. */
static hbk_estimate forecast_profit(const totals *sum, double level) {
    const double normal = hbk_normal_quantile((1 + level) / 2), deviation = sqrt(sum->variance);
    const double reach = normal * deviation;
    const double skew = sum->variance > 0 ? sum->third_moment / sum->variance : 0;
    const double shift = fmin(fmax(skew * (normal * normal - 1) / 6, -reach / 2), reach / 2);
    return (hbk_estimate){sum->profit, fmax(sum->profit - reach + shift, sum->least),
                          fmin(sum->profit + reach + shift, sum->most)};
}

/* What contacting the same customers would have made, given who did leave. */
static hbk_status backtest(const hbk_job *job, const hbk_campaign_options *options,
                           const hbk_ranking *ranking, hbk_bounded *bounded, hbk_error *error) {
    static const char *const expression = "sum(profit)";
    double *profits, *weights;
    HBK_TRY(HBK_NEW_UNSET(job->arena, profits, ranking->chosen, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, weights, ranking->chosen, error));
    for (size_t i = 0; i < ranking->chosen; i++) {
        const hbk_customer *customer = &ranking->customers->each[ranking->order[i]];
        profits[i] = hbk_offer_profit(options, customer->left, customer->value);
        weights[i] = (double)ranking->contacted / (double)ranking->chosen;
    }
    hbk_statistics figures;
    hbk_cells cells;
    HBK_TRY(hbk_statistics_parse(&expression, 1, job->arena, &figures, error));
    hbk_tally tally = hbk_tally_start(job, &figures);
    const hbk_tally_rows rows = {&(hbk_table){ranking->chosen}, (const double *[][2]){{profits}},
                                 weights};
    HBK_TRY(hbk_tally_add(&tally, &rows, error));
    HBK_TRY(hbk_tally_finish(&tally, &cells, error));
    return hbk_find_bounds(job, &(hbk_bounds_request){&figures, &cells, &options->interval},
                           bounded, error);
}

static void put_lift(const hbk_campaign_options *options, const hbk_ranking *ranking,
                     hbk_value *parent) {
    static const double percents[] = {1, 2, 5, 10, 15, 20, 30, 40, 50, 75, 100};
    const hbk_customers *customers = ranking->customers;
    totals sums[HBK_COUNT(percents)], sum = {0};
    size_t points = 0;
    for (size_t p = 0, i = 0; p < HBK_COUNT(percents); p++) {
        const size_t before = i, end = (size_t)ceil(percents[p] * (double)customers->count / 100);
        while (i < end)
            add(&sum, options, &customers->each[ranking->order[i++]]);
        if (i > before)
            sums[points++] = sum;
    }
    const bool labelled = options->roles.label != NULL;
    hbk_value *curve = hbk_caption(hbk_put_array(parent, "lift"),
                                   "contacting from the top (leavers and lift by the %s)",
                                   labelled ? "labels" : "scores");
    for (const totals *top = sums; top < sums + points; top++) {
        const double share = top->count / sum.count;
        const double gain = labelled ? top->left / sum.left : top->leavers / sum.leavers;
        hbk_value *point = hbk_put_object(curve, NULL);
        hbk_detail(hbk_put_number(point, "share", share));
        hbk_put_number(point, "customers", top->count);
        hbk_caption(hbk_put_number(point, "gain", gain), "share of leavers");
        hbk_put_number(point, "lift", gain / share);
        hbk_caption(hbk_put_number(point, "profit", top->profit), "expected profit");
        if (labelled)
            hbk_caption(hbk_put_number(point, "backtest_profit", top->profit_seen),
                        "by the labels");
    }
}

static void summarise(const hbk_ranking *ranking, const totals *contacted, hbk_result *result) {
    if (ranking->chosen == 0) {
        hbk_summarise(result, "Contact nobody: no offer is expected to pay for itself.");
        return;
    }
    hbk_summarise(result, "Contact %s of %s customers, for an expected profit of %s.",
                  hbk_readable(contacted->count).text,
                  hbk_readable((double)ranking->customers->count).text,
                  hbk_readable(contacted->profit).text);
    if (ranking->chosen > ranking->contacted)
        hbk_summarise(result, "Hold back %s like them, to learn what the offer really does.",
                      hbk_readable((double)(ranking->chosen - ranking->contacted)).text);
}

hbk_status hbk_report_campaign(const hbk_job *job, const hbk_campaign_options *options,
                               const hbk_ranking *ranking, hbk_error *error) {
    const hbk_customers *customers = ranking->customers;
    totals contacted = {0};
    for (size_t i = 0; i < ranking->chosen; i++)
        if (ranking->actions[i] == HBK_CONTACT)
            add(&contacted, options, &customers->each[ranking->order[i]]);
    summarise(ranking, &contacted, job->result);
    hbk_value *root = &job->result->root;
    hbk_detail(hbk_put_count(root, "rows", customers->count));
    hbk_detail(hbk_put_count(root, "contact", ranking->contacted));
    hbk_detail(hbk_put_count(root, "control", ranking->chosen - ranking->contacted));
    hbk_detail(hbk_put_number(root, "level", options->interval.level));
    hbk_caption(
        hbk_put_estimate(root, "profit", forecast_profit(&contacted, options->interval.level)),
        "profit, if the scores are right");
    if (options->roles.label && ranking->chosen) {
        hbk_bounded seen;
        HBK_TRY(backtest(job, options, ranking, &seen, error));
        hbk_caption(hbk_put_estimate(root, "backtest_profit", seen.value), "profit by the labels");
        if (fabs(contacted.left - contacted.leavers) > 3 * sqrt(contacted.leavers_variance) + 1)
            hbk_finding(job->result, "miscalibrated", HBK_WARNING, options->roles.label,
                        "Of the customers to contact %s left, where the scores expect %s. Go by "
                        "the labels' profit.",
                        hbk_readable(contacted.left).text, hbk_readable(contacted.leavers).text);
    }
    hbk_caption(hbk_put_number(root, "saved", contacted.leavers * options->accept),
                "customers saved");
    if (customers->positive)
        hbk_caption(hbk_put_text(root, "positive", customers->positive), "a leaver's label");
    put_lift(options, ranking, root);
    return HBK_OK;
}
