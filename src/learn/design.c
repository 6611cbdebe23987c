#include "learn/design.h"

#include <math.h>

enum {
    BLOCK = HBK_BLOCK_ROWS,
    MOST_PARTS = 32,
    LEAST_PART_ROWS = 1024
};

/* One evaluation. The rows are cut into parts, each with sums of its own: the value, the gradient
 * and the curvature, end to end. */
typedef struct pass {
    const hbk_objective *objective;
    const double *coefficients;
    hbk_curvature wanted;
} pass;

/* A worker's blocks. The last two have a column for each output. */
typedef struct blocks {
    double *dense, *scaled, *slopes, *bends;
    const uint32_t *rows;
    size_t count;
} blocks;

static size_t room_for(size_t columns) {
    return (columns + HBK_TILE - 1) / HBK_TILE * HBK_TILE * BLOCK;
}

static size_t scratch_size(const hbk_objective *objective) {
    return 2 * (room_for(objective->design->dense) + room_for(objective->outputs));
}

static size_t sums_size(const hbk_objective *objective, hbk_curvature curvature) {
    const size_t copies = curvature == HBK_FULL_CURVATURE ? objective->design->columns
                                                          : curvature == HBK_DIAGONAL_CURVATURE;
    return 1 + objective->size * (1 + copies);
}

hbk_status hbk_weighted_rows(const hbk_dataset *data, hbk_arena *arena, uint32_t **rows,
                             size_t *count, hbk_error *error) {
    HBK_TRY(HBK_NEW_UNSET(arena, *rows, data->features->rows, error));
    *count = 0;
    for (size_t row = 0; row < data->features->rows; row++)
        if (hbk_weight_at(data, row) > 0)
            (*rows)[(*count)++] = (uint32_t)row;
    return *count ? HBK_OK : HBK_FAIL(error, HBK_BAD_DATA, "there are no rows to learn from");
}

size_t hbk_design_block(const hbk_design *design, size_t first, double *block) {
    const size_t count = HBK_MIN(BLOCK, design->row_count - first);
    for (size_t i = 0; i < count; i++)
        block[i] = 1;
    if (design->dense > 1)
        design->fill(design->user, design->rows + first, count, block);
    return count;
}

hbk_status hbk_objective_start(const hbk_job *job, const hbk_design *design, hbk_curvature most,
                               hbk_objective *objective, hbk_error *error) {
    const size_t outputs = hbk_dataset_outputs(design->data);
    *objective = (hbk_objective){.design = design,
                                 .context = job->context,
                                 .outputs = outputs,
                                 .size = design->columns * outputs};
    objective->part_size = (sums_size(objective, most) + 7) / 8 * 8;
    const size_t affordable = HBK_MAX(2, (1 << 19) / objective->part_size);
    size_t count = 1;
    while (count * 2 <= HBK_MIN(MOST_PARTS, affordable) &&
           count * 2 * LEAST_PART_ROWS <= design->row_count)
        count *= 2;
    objective->part_count = count;
    HBK_TRY(HBK_NEW_UNSET(job->arena, objective->parts, count * objective->part_size, error));
    objective->gradient = objective->parts + 1;
    objective->curvature = objective->gradient + objective->size;
    return HBK_NEW(job->arena, objective->scratch,
                   hbk_threads(job->context) * scratch_size(objective), error);
}

#define FOR_EACH_ENTRY(entry, design, row)                                                         \
    for (const hbk_sparse_entry *(entry) = (design)->entries + (design)->starts[row],              \
                                *past = (design)->entries + (design)->starts[(row) + 1];           \
         (entry) < past; (entry)++)

static void add_sparse_margins(const pass *run, blocks *block) {
    const size_t outputs = run->objective->outputs;
    for (size_t i = 0; i < block->count; i++)
        for (size_t k = 0; k < outputs; k++)
            block->slopes[k * BLOCK + i] += hbk_sparse_margin(
                run->objective->design, block->rows[i], run->coefficients + k, outputs);
}

/* These three return a row's loss. They turn its margins into the loss's first derivatives, and set
 * its second. */

static double square_loss(double target, double *slope, double *bend) {
    *slope -= target;
    *bend = 1;
    return *slope * *slope / 2;
}

static double logistic_loss(double target, double *slope, double *bend) {
    const double margin = *slope, odds = exp(-fabs(margin)), likelier = 1 / (1 + odds);
    *slope = (margin > 0 ? likelier : odds * likelier) - target;
    *bend = odds * likelier * likelier;
    return (margin > 0 ? margin : 0) - margin * target - log(likelier);
}

static double softmax_loss(size_t target, size_t outputs, double *slopes, double *bends) {
    double greatest = slopes[0], sum = 0;
    for (size_t k = 1; k < outputs; k++)
        greatest = HBK_MAX(greatest, slopes[k * BLOCK]);
    const double behind = greatest - slopes[target * BLOCK];
    for (size_t k = 0; k < outputs; k++)
        sum += slopes[k * BLOCK] = exp(slopes[k * BLOCK] - greatest);
    for (size_t k = 0; k < outputs; k++) {
        const double probability = slopes[k * BLOCK] / sum;
        slopes[k * BLOCK] = probability - (k == target);
        bends[k * BLOCK] = probability * (1 - probability);
    }
    return behind + log(sum);
}

static double take_losses(const hbk_dataset *data, size_t outputs, blocks *block) {
    double total = 0;
    for (size_t i = 0; i < BLOCK; i++) {
        double *slopes = block->slopes + i, *bends = block->bends + i, weight = 0;
        if (i < block->count) {
            const double target = data->targets[block->rows[i]];
            weight = hbk_weight_at(data, block->rows[i]);
            total += weight * (data->task == HBK_REGRESSION ? square_loss(target, slopes, bends)
                               : data->task == HBK_BINARY
                                   ? logistic_loss(target, slopes, bends)
                                   : softmax_loss((size_t)target, outputs, slopes, bends));
        }
        for (size_t k = 0; k < outputs; k++) {
            slopes[k * BLOCK] = weight > 0 ? slopes[k * BLOCK] * weight : 0;
            bends[k * BLOCK] = weight > 0 ? bends[k * BLOCK] * weight : 0;
        }
    }
    return total;
}

static void add_sparse_gradient(const hbk_objective *objective, const blocks *block,
                                double *gradient) {
    const size_t outputs = objective->outputs;
    for (size_t i = 0; i < block->count; i++) {
        for (size_t k = 0; k < outputs; k++) {
            const double slope = block->slopes[k * BLOCK + i];
            FOR_EACH_ENTRY (entry, objective->design, block->rows[i]) {
                gradient[entry->column * outputs + k] += entry->value * slope;
            }
        }
    }
}

/* For one output, whose bends have scaled the block. `diagonal` is that output's first entry. */
static void add_diagonal(const hbk_objective *objective, const blocks *block, const double *bends,
                         double *diagonal) {
    const hbk_design *design = objective->design;
    for (size_t i = 0; i < block->count; i++)
        for (size_t j = 0; j < design->dense; j++)
            diagonal[j * objective->outputs] +=
                block->scaled[j * BLOCK + i] * block->dense[j * BLOCK + i];
    for (size_t i = 0; design->entries && i < block->count; i++) {
        FOR_EACH_ENTRY (entry, design, block->rows[i]) {
            diagonal[entry->column * objective->outputs] += bends[i] * entry->value * entry->value;
        }
    }
}

static void add_matrix(const hbk_objective *objective, const blocks *block, const double *bends,
                       double *matrix) {
    const hbk_design *design = objective->design;
    const size_t dense = design->dense, columns = design->columns;
    for (size_t j = 0; j < dense; j += HBK_TILE)
        HBK_CHOOSE(hbk_context_isa(objective->context), hbk_add_dot_products)
    (block->scaled + j * BLOCK, HBK_MIN(HBK_TILE, dense - j), block->dense,
     HBK_MIN(j + HBK_TILE, dense), matrix + j * columns, columns);
    for (size_t i = 0; design->entries && i < block->count; i++) {
        const hbk_sparse_entry *first = design->entries + design->starts[block->rows[i]];
        FOR_EACH_ENTRY (entry, design, block->rows[i]) {
            double *line = matrix + entry->column * columns;
            for (size_t j = 0; j < dense; j++)
                line[j] += entry->value * block->scaled[j * BLOCK + i];
            for (const hbk_sparse_entry *other = first; other <= entry; other++)
                line[other->column] += bends[i] * entry->value * other->value;
        }
    }
}

static void add_block(const pass *run, blocks *block, double *sums) {
    const hbk_objective *objective = run->objective;
    const hbk_design *design = objective->design;
    const hbk_isa isa = hbk_context_isa(objective->context);
    const size_t outputs = objective->outputs, dense = design->dense;
    double *gradient = sums + 1, *curvature = gradient + objective->size;

    HBK_CHOOSE(isa, hbk_combine_columns)
    (block->dense, dense, run->coefficients, outputs, block->slopes);
    if (design->entries)
        add_sparse_margins(run, block);
    sums[0] += take_losses(design->data, outputs, block);
    HBK_CHOOSE(isa, hbk_add_dot_products)
    (block->dense, dense, block->slopes, outputs, gradient, outputs);
    if (design->entries)
        add_sparse_gradient(objective, block, gradient);
    for (size_t k = 0; run->wanted != HBK_NO_CURVATURE && k < outputs; k++) {
        const double *bends = block->bends + k * BLOCK;
        HBK_CHOOSE(isa, hbk_scale_rows)(block->dense, dense, bends, block->scaled);
        if (run->wanted == HBK_DIAGONAL_CURVATURE)
            add_diagonal(objective, block, bends, curvature + k);
        else
            add_matrix(objective, block, bends, curvature + k * design->columns * design->columns);
    }
}

static hbk_status sum_part(void *shared, size_t part, size_t worker, hbk_error *error) {
    (void)error;
    const pass *run = shared;
    const hbk_objective *objective = run->objective;
    const hbk_design *design = objective->design;
    blocks block = {.dense = objective->scratch + worker * scratch_size(objective)};
    block.scaled = block.dense + room_for(design->dense);
    block.slopes = block.scaled + room_for(design->dense);
    block.bends = block.slopes + room_for(objective->outputs);

    double *sums = objective->parts + part * objective->part_size;
    memset(sums, 0, sums_size(objective, run->wanted) * sizeof *sums);
    const size_t count = (design->row_count + BLOCK - 1) / BLOCK, parts = objective->part_count;
    for (size_t b = count * part / parts; b < count * (part + 1) / parts; b++) {
        block.rows = design->rows + b * BLOCK;
        block.count = hbk_design_block(design, b * BLOCK, block.dense);
        add_block(run, &block, sums);
    }
    return HBK_OK;
}

hbk_status hbk_objective_at(hbk_objective *objective, const double *coefficients,
                            hbk_curvature wanted, hbk_error *error) {
    pass run = {objective, coefficients, wanted};
    HBK_TRY(hbk_parallel(objective->context, NULL, objective->part_count, sum_part, &run, error));
    const size_t size = sums_size(objective, wanted), columns = objective->design->columns;
    for (size_t part = 1; part < objective->part_count; part++)
        for (size_t i = 0; i < size; i++)
            objective->parts[i] += objective->parts[part * objective->part_size + i];

    const double l2 = objective->design->l2;
    objective->value = objective->parts[0];
    for (size_t i = objective->outputs; i < objective->size; i++) {
        objective->value += l2 / 2 * coefficients[i] * coefficients[i];
        objective->gradient[i] += l2 * coefficients[i];
        if (wanted == HBK_DIAGONAL_CURVATURE)
            objective->curvature[i] += l2;
    }
    for (size_t k = 0; wanted == HBK_FULL_CURVATURE && k < objective->outputs; k++)
        for (size_t j = 1; j < columns; j++)
            objective->curvature[(k * columns + j) * columns + j] += l2;
    return HBK_OK;
}
