#include "estimate/findings.h"

#include "report/cell.h"

#include <math.h>

/* Returns whether the aggregate's argument is the same in every row. */
static bool check_aggregate(const hbk_aggregate *aggregate, const hbk_interval_options *interval,
                            hbk_result *result) {
    if (aggregate->missing)
        hbk_finding(result, "missing_values", HBK_NOTE, NULL,
                    "%.*s leaves out %s of %s rows, whose value is missing.",
                    HBK_QUOTE(aggregate->typed), hbk_readable((double)aggregate->missing).text,
                    hbk_readable((double)(aggregate->missing + aggregate->present)).text);
    if (aggregate->present == 0)
        return true;
    const bool constant = aggregate->least == aggregate->most;
    if (constant && aggregate->least == 0 && aggregate->kind <= HBK_AGGREGATE_MEAN &&
        interval->method == HBK_INTERVAL_BAYESIAN)
        hbk_finding(result, "no_events", HBK_WARNING, NULL,
                    "%.*s is 0 in every row; its interval allows for an unseen row that holds 1.",
                    HBK_QUOTE(aggregate->typed));
    if (aggregate->kind != HBK_AGGREGATE_QUANTILE)
        return constant;
    const double inner = fmax(aggregate->probability, 1 - aggregate->probability);
    if (pow(inner, (double)aggregate->present) > (1 - interval->level) / 2)
        hbk_finding(result, "few_units", HBK_WARNING, NULL,
                    "%.*s may well lie beyond all %zu values, where no interval reaches.",
                    HBK_QUOTE(aggregate->typed), aggregate->present);
    if (interval->method == HBK_INTERVAL_JACKKNIFE)
        hbk_finding(result, "jackknife_quantile", HBK_WARNING, NULL,
                    "The jackknife is unreliable for %.*s; leave out --interval.",
                    HBK_QUOTE(aggregate->typed));
    return constant;
}

static bool is_census(const hbk_cells *cells) {
    for (size_t s = 0; s < cells->stratum_count; s++)
        if (cells->strata[s].shrink > 0)
            return false;
    return true;
}

void hbk_check_figure(const hbk_statistic *figure, const hbk_bounds_request *request,
                      hbk_bounded *bounded, hbk_result *result) {
    const hbk_text name = hbk_text_of(figure->expression);
    bool constant = true;
    for (size_t a = 0; a < figure->aggregate_count; a++)
        constant &= check_aggregate(&figure->aggregates[a], request->interval, result);
    if (isnan(bounded->value.estimate)) {
        hbk_finding(result, "undefined", HBK_WARNING, NULL,
                    "%.*s does not exist: it has no rows, divides by 0 or overflows.",
                    HBK_QUOTE(name));
        return;
    }
    if (bounded->value.low == bounded->value.high && !is_census(request->cells)) {
        /* The quantile of tied values may rightly not move. */
        if (!constant && !figure->has_quantile)
            *bounded = (hbk_bounded){{bounded->value.estimate, NAN, NAN}, NAN};
        hbk_finding(result, "no_variation", HBK_NOTE, NULL,
                    "%.*s is the same in nearly every resample, so the data do not show how it "
                    "could vary.",
                    HBK_QUOTE(name));
    }
    if (bounded->undefined_share > 0.01)
        hbk_finding(result, "undefined", HBK_WARNING, NULL,
                    "%.*s does not exist in %.0f%% of the resamples; its interval is of the rest.",
                    HBK_QUOTE(name), 100 * bounded->undefined_share);
    if (bounded->top_share > 0.5 && request->cells->count >= 30)
        hbk_finding(result, "dominant_unit", HBK_NOTE, NULL,
                    "One row or group makes %.0f%% of the variance of %.*s, and others like it may "
                    "not have been seen.",
                    100 * bounded->top_share, HBK_QUOTE(name));
}
