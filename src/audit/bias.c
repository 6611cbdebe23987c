#include "audit/bias.h"

#include "audit/regions.h"
#include "base/chart.h"
#include "base/sort.h"
#include "report/cell.h"

#include <math.h>

enum {
    MOST_COLUMNS_SHOWN = 8,
    MOST_COLUMNS_NAMED = 3,
    MOST_REGIONS_NAMED = 3,
};

static const double SERIOUS_AUC = 0.8, APART_AUC = 0.97, LEAST_NAMED_SHARE = 0.1;

typedef struct comparison {
    const hbk_bias_request *request;
    hbk_contrast contrast;
    hbk_regions regions;
    uint32_t *order; /* of the columns, by rising importance */
    double rows, effective_rows;
    hbk_value *section;
} comparison;

static double weight_of(const hbk_side *side) {
    double total = 0;
    for (size_t row = 0; row < side->table->rows; row++)
        total += side->weights ? side->weights[row] : 1;
    return total;
}

static hbk_status weigh(const hbk_job *job, comparison *self, double **weights, hbk_error *error) {
    const hbk_side *sides = self->request->sides;
    const size_t rows = sides[0].table->rows;
    double *ratios, *products;
    HBK_TRY(HBK_NEW_UNSET(job->arena, ratios, rows, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, products, rows, error));
    HBK_TRY(hbk_contrast_ratios(job, &self->contrast, 0, ratios, error));
    if (self->request->both) {
        const double odds = weight_of(&sides[1]) / weight_of(&sides[0]);
        for (size_t row = 0; row < rows; row++)
            ratios[row] = 1 + odds * ratios[row];
    }
    const hbk_clipping clipping = hbk_clip_ratios(&sides[0], ratios);
    for (size_t row = 0; row < rows; row++)
        products[row] = ratios[row] * (sides[0].weights ? sides[0].weights[row] : 1);
    self->effective_rows = round(hbk_effective_size(products, rows));
    *weights = ratios;

    hbk_value *part = hbk_caption(hbk_put_object(self->section, "weights"), "Importance weights");
    hbk_caption(hbk_put_number(part, "effective_rows", self->effective_rows), "effective rows");
    hbk_caption(hbk_put_number(part, "limit", clipping.limit), "clipped at");
    hbk_caption(hbk_put_number(part, "clipped_share", clipping.clipped_share),
                "share of the weight clipped");
    return HBK_OK;
}

static void report_columns(const comparison *self) {
    const hbk_table *table = self->request->sides[0].table;
    hbk_value *columns =
        hbk_caption(hbk_put_array(self->section, "columns"), "What tells them apart");
    for (size_t rank = 0; rank < table->column_count; rank++) {
        const size_t c = self->order[table->column_count - 1 - rank];
        hbk_value *line = hbk_put_object(columns, NULL);
        hbk_caption(hbk_put_text(line, "name", table->columns[c].name), "column");
        hbk_caption(hbk_put_number(line, "share", self->contrast.importance[c]),
                    "share of the difference");
        if (rank >= MOST_COLUMNS_SHOWN || self->contrast.importance[c] < 0.01)
            hbk_detail(line);
    }
    hbk_draw(columns, (hbk_chart){HBK_BARS, .x = "name", .y = {"share"}});
}

static void report_regions(const comparison *self, hbk_result *result) {
    const char *const *names = self->request->names;
    hbk_value *regions =
        hbk_caption(hbk_put_array(self->section, "regions"), "What the sample lacks");
    if (self->regions.count == 0)
        hbk_detail(regions);
    for (size_t i = 0; i < self->regions.count; i++) {
        const hbk_region *region = &self->regions.items[i];
        hbk_value *line = hbk_put_object(regions, NULL);
        hbk_caption(hbk_put_number(line, "sample", region->shares[0]), "of the sample");
        hbk_caption(hbk_put_number(line, "other", region->shares[1]), "of the others");
        hbk_put_text(line, "where", region->where);
        if (i >= MOST_REGIONS_NAMED)
            continue;
        hbk_value *columns = hbk_finding(
            result, "sample_bias", HBK_WARNING, NULL,
            "the region where %s holds %.1f%% of %s, but %.1f%% of %s. Weights cannot stand in for "
            "rows that are not there; gather labels from it, or keep the model out of it",
            region->where, 100 * region->shares[1], names[1], 100 * region->shares[0], names[0]);
        for (size_t c = 0; c < region->column_count; c++)
            hbk_put_text(columns, NULL, region->columns[c]);
    }
}

static hbk_status report_difference(const hbk_job *job, const comparison *self, hbk_error *error) {
    const hbk_table *table = self->request->sides[0].table;
    const char *leaders[MOST_COLUMNS_NAMED], *list = "";
    size_t count = 0;
    for (; list && count < HBK_MIN(table->column_count, MOST_COLUMNS_NAMED); count++) {
        const size_t c = self->order[table->column_count - 1 - count];
        if (count && self->contrast.importance[c] < LEAST_NAMED_SHARE)
            break;
        leaders[count] = table->columns[c].name;
        list = hbk_arena_format(job->arena, "%s%s'%s'", list, count ? ", " : "", leaders[count]);
    }
    const hbk_estimate auc = self->contrast.auc;
    const char *remedy =
        auc.estimate >= APART_AUC
            ? "The two hardly overlap, so weights cannot correct it. If such a column only marks "
              "the time or the source, --ignore it; if not, gather labels from the others"
            : hbk_arena_format(job->arena,
                               "-o FILE writes weights for train and evaluate that correct what "
                               "the columns show; with them, %s rows count as %s",
                               hbk_readable(self->rows).text,
                               hbk_readable(self->effective_rows).text);
    if (!list || !remedy)
        return HBK_OUT_OF_MEMORY(error);
    hbk_value *columns = hbk_finding(job->result, "sample_bias",
                                     auc.low >= SERIOUS_AUC ? HBK_SERIOUS : HBK_WARNING, NULL,
                                     "a classifier tells %s from %s with an AUC of %.2f (%.2f to "
                                     "%.2f; 0.5 is chance), mostly by "
                                     "%s, so a test on the sample may not hold for the others. %s",
                                     self->request->names[0], self->request->names[1], auc.estimate,
                                     auc.low, auc.high, list, remedy);
    for (size_t i = 0; i < count; i++)
        hbk_put_text(columns, NULL, leaders[i]);
    return HBK_OK;
}

static void start_section(comparison *self, hbk_result *result) {
    const hbk_side *sides = self->request->sides;
    const char *const *names = self->request->names;
    self->rows = (double)hbk_count_weighted(sides[0].weights, sides[0].table->rows);
    self->section = hbk_caption(hbk_put_object(&result->root, self->request->key),
                                "The sample (%s) against %s", names[0], names[1]);
    hbk_caption(hbk_put_number(self->section, "rows", self->rows), "rows in the sample");
    hbk_caption(hbk_put_count(self->section, "other_rows",
                              hbk_count_weighted(sides[1].weights, sides[1].table->rows)),
                "other rows");
    hbk_caption(hbk_put_estimate(self->section, "auc", self->contrast.auc),
                "AUC in telling them apart");
    if (!self->contrast.judged)
        hbk_finding(result, "few_rows", HBK_NOTE, NULL,
                    "%s and %s were not compared: that takes %d rows of each, several groups if "
                    "there are any, and a column that varies",
                    names[0], names[1], HBK_LEAST_CONTRAST_ROWS);
}

hbk_status hbk_find_bias(const hbk_job *job, const hbk_bias_request *request, double **weights,
                         hbk_error *error) {
    comparison self = {request};
    const hbk_contrast *contrast = &self.contrast;
    *weights = NULL;
    HBK_TRY(hbk_contrast_fit(job, request->sides, &self.contrast, error));
    start_section(&self, job->result);
    if (contrast->auc.low > 0.5)
        HBK_TRY(hbk_find_regions(job, &contrast->sample, &self.regions, error));
    const bool differs = hbk_contrast_differs(contrast), biased = differs || self.regions.count;
    if (contrast->judged)
        hbk_caption(hbk_put_flag(self.section, "biased", biased), "biased");
    if (biased || request->weights_wanted)
        HBK_TRY(weigh(job, &self, weights, error));
    if (!biased)
        return HBK_OK;
    const size_t count = request->sides[0].table->column_count;
    HBK_TRY(HBK_NEW(job->arena, self.order, count, error));
    HBK_TRY(hbk_order_by(contrast->importance, count, self.order, error));
    report_columns(&self);
    if (differs)
        HBK_TRY(report_difference(job, &self, error));
    report_regions(&self, job->result);
    return HBK_OK;
}
