#include "explain/rule_set.h"

#include "base/chart.h"
#include "explain/conjunctions.h"
#include "stats/distributions.h"

enum {
    USUAL_CONDITIONS = 3,
    USUAL_SAMPLE = 300000,
    FEWEST_FLAGGED = 30,
    MOST_SHARPNESS = 3,
};

static const double USUAL_PRECISION = 0.9;
static const double LEAST_COVERAGE = 0.002;

/* A search picks what was lucky, so a rule must clear the floor by this many standard errors. */
static const double CAUTION = 1.25;

typedef struct rule_aim {
    double floor, least_total;
    unsigned sharpness; /* how often precision is squared, in judging promise */
} rule_aim;

static hbk_merit judge(const void *aim, hbk_row_sums sums) {
    const rule_aim *own = aim;
    const double precision = sums.total / sums.weight, rows = hbk_effective_rows(sums);
    if (sums.total < own->least_total || rows <= 0)
        return (hbk_merit){0};
    const double doubt = CAUTION * sqrt(own->floor * (1 - own->floor) / rows);
    double keenness = precision;
    for (unsigned i = 0; i < own->sharpness; i++)
        keenness *= keenness;
    const double trust = own->sharpness ? rows / (rows + FEWEST_FLAGGED) : 1;
    return (hbk_merit){sums.total * keenness * trust,
                       precision >= own->floor + doubt ? sums.total : 0};
}

/* Wilson's 95% interval for the share `total / weight`. */
static hbk_estimate share_of(hbk_row_sums sums) {
    const double share = sums.total / sums.weight, rows = hbk_effective_rows(sums);
    const double z = hbk_normal_quantile(0.975), pull = z * z / rows;
    const double middle = (share + pull / 2) / (1 + pull);
    const double half = sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull);
    return (hbk_estimate){share, HBK_MAX(0, middle - half), HBK_MIN(1, middle + half)};
}

/* Some rows, and 1 for each that the model flags. */
typedef struct judged_rows {
    hbk_case_table cases;
    double *flags;
    hbk_row_sums flagged;
} judged_rows;

static hbk_status judge_rows(const hbk_inquiry *inquiry, const uint32_t *rows, size_t count,
                             judged_rows *judged, hbk_error *error) {
    const size_t outputs = inquiry->subject.outputs;
    *judged = (judged_rows){0};
    HBK_TRY(hbk_case_table_take(inquiry->job, hbk_inquiry_reference(inquiry), rows, count,
                                &judged->cases, error));
    HBK_TRY(hbk_subject_score_table(&inquiry->subject, &judged->cases.inputs, inquiry->job->arena,
                                    &judged->flags, error));
    for (size_t row = 0; row < count; row++) {
        judged->flags[row] =
            hbk_verdict_lead(inquiry->rules.verdict, judged->flags + row * outputs, outputs) >= 0;
        hbk_row_sums_add(&judged->flagged, judged->flags[row] * judged->cases.weights[row], 1);
    }
    return HBK_OK;
}

static hbk_status cover(hbk_inquiry *inquiry, const judged_rows *judged, hbk_rule *rules,
                        hbk_error *error) {
    const hbk_explain_options *options = inquiry->options;
    rule_aim aim = {isnan(options->precision) ? USUAL_PRECISION : options->precision,
                    LEAST_COVERAGE * judged->flagged.weight};
    hbk_facets facets;
    HBK_TRY(hbk_facets_find(inquiry->job, inquiry->subject.model, &inquiry->speaker.wording,
                            &judged->cases.inputs, &facets, error));
    hbk_rule_search search = {inquiry->job,
                              &facets,
                              judged->cases.weights,
                              judged->flags,
                              options->terms == HBK_UNSET ? USUAL_CONDITIONS : options->terms,
                              judge,
                              &aim};
    HBK_TRY(hbk_rule_search_start(&search, error));
    /* When wide starts lead to no more rules, narrower and purer ones still may. */
    size_t *count = &inquiry->rules.count;
    while (*count < HBK_MOST_RULES && aim.sharpness <= MOST_SHARPNESS) {
        HBK_TRY(hbk_progress(inquiry->job->context, "finding rules", -1, error));
        HBK_TRY(hbk_rule_search_next(&search, &rules[*count], error));
        if (rules[*count].count)
            ++*count;
        else
            aim.sharpness++;
    }
    return HBK_OK;
}

/* Puts the precision and the coverage of the rows that are `met`. */
static void put_figures(const judged_rows *fresh, const bool *met, hbk_value *parent,
                        hbk_rule *rule) {
    hbk_row_sums inside = {0}, flagged = fresh->flagged;
    for (size_t row = 0; row < fresh->cases.inputs.rows; row++)
        if (met[row])
            hbk_row_sums_add(&inside, fresh->cases.weights[row], fresh->flags[row]);
    flagged.total = inside.total;
    rule->precision = inside.total / inside.weight;
    rule->coverage = flagged.total / flagged.weight;
    hbk_put_estimate(parent, "precision", share_of(inside));
    hbk_put_estimate(parent, "coverage", share_of(flagged));
}

static hbk_status measure(const hbk_inquiry *inquiry, const judged_rows *fresh, hbk_rule *rules,
                          hbk_rule *together, hbk_error *error) {
    const hbk_job *job = inquiry->job;
    const hbk_featurizer *featurizer = inquiry->speaker.featurizer;
    hbk_table features;
    bool *met, *any;
    HBK_TRY(hbk_featurize(featurizer, &fresh->cases.inputs, job->arena, &features, error));
    HBK_TRY(HBK_NEW(job->arena, met, features.rows, error));
    HBK_TRY(HBK_NEW(job->arena, any, features.rows, error));
    hbk_value *table = hbk_caption(hbk_put_array(&job->result->root, "rules"),
                                   "The rules, measured on rows that were not used to find them");
    for (hbk_rule *rule = rules; rule < rules + inquiry->rules.count; rule++) {
        for (size_t row = 0; row < features.rows; row++)
            any[row] |= met[row] = hbk_rule_holds(featurizer, rule, &features, row);
        hbk_value *entry = hbk_put_object(table, NULL);
        put_figures(fresh, met, entry, rule);
        HBK_TRY(hbk_put_rule(&inquiry->speaker, rule, entry, "rule", error));
    }
    hbk_draw(table, (hbk_chart){HBK_BARS, "rule", {"coverage"}});
    put_figures(fresh, any, hbk_detail(hbk_put_object(&job->result->root, "together")), together);
    return HBK_OK;
}

static void summarise(const hbk_inquiry *inquiry, const hbk_rule *together, size_t fresh_rows) {
    hbk_result *result = inquiry->job->result;
    const size_t count = inquiry->rules.count;
    hbk_detail(hbk_put_count(&result->root, "measured_rows", fresh_rows));
    if (count == 0 || isnan(together->precision) || isnan(together->coverage))
        return;
    hbk_summarise(result,
                  "%zu rule%s %.1f%% of the rows that the model flags, and it flags %.1f%% of the "
                  "rows that meet one; measured on %s rows that were kept aside.",
                  count, count == 1 ? " explains" : "s explain", 100 * together->coverage,
                  100 * together->precision, hbk_readable((double)fresh_rows).text);
}

hbk_status hbk_find_rules(hbk_inquiry *inquiry, hbk_error *error) {
    const hbk_job *job = inquiry->job;
    const int64_t sample = inquiry->options->sample;
    uint32_t *rows;
    size_t count;
    judged_rows finding, fresh;
    hbk_rule *rules, together;
    HBK_TRY(HBK_NEW(job->arena, rules, HBK_MOST_RULES, error));
    inquiry->rules = (hbk_rule_set){rules};
    HBK_TRY(hbk_inquiry_verdict(inquiry, &inquiry->rules.verdict, error));
    HBK_TRY(hbk_case_table_shuffle(job, hbk_inquiry_reference(inquiry), &rows, &count, error));
    count = HBK_MIN(count, sample == HBK_UNSET ? USUAL_SAMPLE : (size_t)sample);
    HBK_TRY(judge_rows(inquiry, rows, count / 3, &fresh, error));
    HBK_TRY(judge_rows(inquiry, rows + count / 3, count - count / 3, &finding, error));
    const double flagged = hbk_effective_rows(finding.flagged) + hbk_effective_rows(fresh.flagged);
    if (flagged < FEWEST_FLAGGED)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "finding rules takes at least %d flagged rows, and the model flags %.0f of "
                        "these; give more with --background, or a lower --threshold",
                        FEWEST_FLAGGED, flagged);
    HBK_TRY(cover(inquiry, &finding, rules, error));
    HBK_TRY(measure(inquiry, &fresh, rules, &together, error));
    summarise(inquiry, &together, count / 3);
    return HBK_OK;
}
