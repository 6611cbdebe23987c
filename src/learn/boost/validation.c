#include "learn/boost/validation.h"

enum {
    BLOCK_ROWS = 2048
};

typedef struct adding {
    const hbk_validation *validation;
    const hbk_grown_tree *trees;
} adding;

typedef struct output_margins {
    double *margins;
    size_t stride;
} output_margins;

static size_t block_count(const hbk_validation *self) {
    return (self->bins.rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
}

hbk_status hbk_validation_open(const hbk_job *job, const hbk_dataset *data,
                               const hbk_bins *training, const hbk_loss *loss,
                               const double *initial, const double *base,
                               hbk_validation *validation, hbk_error *error) {
    const hbk_weighting weighting = hbk_dataset_weighting(data);
    const size_t cells = data->features->rows * loss->outputs;
    if (weighting.rows == 0)
        return HBK_FAIL(error, HBK_BAD_DATA, "no row to validate on has a weight above 0");
    *validation = (hbk_validation){.context = job->context,
                                   .data = data,
                                   .loss = loss,
                                   .total_weight = weighting.total * weighting.unit};
    HBK_TRY(hbk_bin_like(job, training, data->features, &validation->bins, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, validation->margins, cells, error));
    for (size_t cell = 0; cell < cells; cell++)
        validation->margins[cell] = base[cell % loss->outputs] + (initial ? initial[cell] : 0);
    return HBK_NEW(job->arena, validation->block_losses, block_count(validation), error);
}

static void add_leaf(void *shared, const hbk_grown_node *leaf, hbk_rows rows) {
    const output_margins output = *(const output_margins *)shared;
    const double value = leaf->value;
    for (size_t i = 0; i < rows.count; i++)
        output.margins[rows.numbers[i] * output.stride] += value;
}

static hbk_status add_to_block(void *shared, size_t block, size_t worker, hbk_error *error) {
    (void)worker, (void)error;
    const hbk_validation *self = ((const adding *)shared)->validation;
    const size_t outputs = self->loss->outputs, start = block * BLOCK_ROWS;
    uint32_t numbers[BLOCK_ROWS], spare[BLOCK_ROWS];
    const hbk_rows rows = {numbers, NULL, HBK_MIN(BLOCK_ROWS, self->bins.rows - start)};
    for (size_t output = 0; output < outputs; output++) {
        for (size_t i = 0; i < rows.count; i++)
            numbers[i] = (uint32_t)(start + i);
        const hbk_routing routing = {.isa = hbk_context_isa(self->context),
                                     .tree = &((const adding *)shared)->trees[output],
                                     .bins = &self->bins,
                                     .spare = {spare},
                                     .visit = add_leaf,
                                     .shared = &(output_margins){self->margins + output, outputs}};
        hbk_route_rows(&routing, rows);
    }
    double sum = 0;
    for (size_t row = start; row < start + rows.count; row++)
        if (hbk_weight_at(self->data, row) > 0)
            sum += hbk_weight_at(self->data, row) * hbk_loss_of_row(self->loss,
                                                                    self->data->targets[row],
                                                                    self->margins + row * outputs);
    self->block_losses[block] = sum;
    return HBK_OK;
}

hbk_status hbk_validation_add(const hbk_validation *validation, const hbk_grown_tree *trees,
                              double *loss, hbk_error *error) {
    HBK_TRY(hbk_parallel(validation->context, NULL, block_count(validation), add_to_block,
                         &(adding){validation, trees}, error));
    *loss = 0;
    for (size_t block = 0; block < block_count(validation); block++)
        *loss += validation->block_losses[block] / validation->total_weight;
    return HBK_OK;
}
