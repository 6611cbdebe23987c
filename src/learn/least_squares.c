/* The normal equations are quick, and with their rounding errors fed back they are exact while the
 * columns are far from dependent. Otherwise the rows are reduced to a triangle by Householder's QR,
 * which does not square the condition number, and that is solved by its singular values. */
#include "learn/solvers.h"

#include <lapacke.h>
#include <math.h>

#define LEAST_RECIPROCAL_CONDITION 1e-9

/* Of the largest singular value. The columns are standardised, so it depends neither on their
 * units nor on the number of rows. */
#define RANK_CUT_OFF 1e-12

enum {
    REFINEMENTS = 2,
    PANEL = 16
};

static hbk_status solve_normal_equations(const hbk_job *job, const hbk_design *design,
                                         double *coefficients, bool *solved, hbk_error *error) {
    const int n = (int)design->columns;
    hbk_objective objective;
    double *factor, *work, condition = 0;
    int *indices;
    HBK_TRY(hbk_objective_start(job, design, HBK_FULL_CURVATURE, &objective, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, factor, design->columns * design->columns, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, work, 3 * design->columns, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, indices, design->columns, error));
    memset(coefficients, 0, design->columns * sizeof *coefficients);
    HBK_TRY(hbk_objective_at(&objective, coefficients, HBK_FULL_CURVATURE, error));
    memcpy(factor, objective.curvature, design->columns * design->columns * sizeof *factor);

    const double norm = LAPACKE_dlansy_work(LAPACK_COL_MAJOR, '1', 'U', n, factor, n, work);
    if (!isfinite(norm) || !isfinite(objective.value))
        return HBK_FAIL(error, HBK_BAD_DATA, "the numbers are too large for a linear model");
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', n, factor, n) == 0)
        LAPACKE_dpocon_work(LAPACK_COL_MAJOR, 'U', n, factor, n, norm, &condition, work, indices);
    *solved = condition > LEAST_RECIPROCAL_CONDITION;
    for (size_t round = 0; *solved && round <= REFINEMENTS; round++) {
        if (round > 0)
            HBK_TRY(hbk_objective_at(&objective, coefficients, HBK_NO_CURVATURE, error));
        LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'U', n, 1, factor, n, objective.gradient, n);
        for (size_t j = 0; j < design->columns; j++)
            coefficients[j] -= objective.gradient[j];
    }
    return HBK_OK;
}

/* Every column and then the target, with each row times the root of its weight. */
static size_t fill_whole_block(const hbk_design *design, size_t first, double *block) {
    const size_t count = hbk_design_block(design, first, block);
    memset(block + design->dense * HBK_BLOCK_ROWS, 0,
           (design->columns - design->dense) * HBK_BLOCK_ROWS * sizeof *block);
    for (size_t i = 0; i < count; i++) {
        const size_t row = design->rows[first + i];
        const double root = sqrt(hbk_weight_at(design->data, row));
        if (design->entries)
            for (size_t at = design->starts[row]; at < design->starts[row + 1]; at++)
                block[design->entries[at].column * HBK_BLOCK_ROWS + i] = design->entries[at].value;
        block[design->columns * HBK_BLOCK_ROWS + i] = design->data->targets[row];
        for (size_t j = 0; j <= design->columns; j++)
            block[j * HBK_BLOCK_ROWS + i] *= root;
    }
    return count;
}

static hbk_status reduce_rows(const hbk_job *job, const hbk_design *design, double *triangle,
                              hbk_error *error) {
    const size_t n = design->columns + 1;
    const int panel = (int)HBK_MIN(PANEL, n);
    double *block, *reflectors, *work;
    HBK_TRY(HBK_NEW(job->arena, block, n * HBK_BLOCK_ROWS, error));
    HBK_TRY(HBK_NEW(job->arena, reflectors, n * PANEL, error));
    HBK_TRY(HBK_NEW(job->arena, work, n * PANEL, error));
    for (size_t j = 1; j < design->columns; j++)
        triangle[j * n + j] = sqrt(design->l2);
    for (size_t first = 0; first < design->row_count; first += HBK_BLOCK_ROWS) {
        HBK_TRY(hbk_progress(job->context, NULL, -1, error));
        const int count = (int)fill_whole_block(design, first, block);
        LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, count, (int)n, 0, panel, triangle, (int)n, block,
                            HBK_BLOCK_ROWS, reflectors, panel, work);
    }
    return HBK_OK;
}

/* The intercept's row is set aside, which centres the rest: so it is no part of what is kept small,
 * and shifting the target moves nothing else. */
static hbk_status solve_triangle(double *triangle, size_t columns, hbk_arena *arena,
                                 double *coefficients, hbk_error *error) {
    const size_t n = columns + 1;
    double *targets = triangle + columns * n, *singular;
    HBK_TRY(HBK_NEW(arena, singular, columns, error));
    int rank;
    const int failure =
        LAPACKE_dgelsd(LAPACK_COL_MAJOR, (int)columns - 1, (int)columns - 1, 1, triangle + n + 1,
                       (int)n, targets + 1, (int)n, singular, RANK_CUT_OFF, &rank);
    if (failure == LAPACK_WORK_MEMORY_ERROR)
        return HBK_OUT_OF_MEMORY(error);
    if (failure)
        return HBK_FAIL(error, HBK_BAD_DATA, "least squares found no solution; try --set l2=1");
    for (size_t j = 1; j < columns; j++)
        targets[0] -= triangle[j * n] * targets[j];
    targets[0] /= triangle[0];
    memcpy(coefficients, targets, columns * sizeof *coefficients);
    return HBK_OK;
}

hbk_status hbk_least_squares(const hbk_job *job, const hbk_design *design, double *coefficients,
                             hbk_error *error) {
    bool solved;
    HBK_TRY(solve_normal_equations(job, design, coefficients, &solved, error));
    if (solved)
        return HBK_OK;
    double *triangle;
    HBK_TRY(HBK_NEW(job->arena, triangle, (design->columns + 1) * (design->columns + 1), error));
    HBK_TRY(reduce_rows(job, design, triangle, error));
    return solve_triangle(triangle, design->columns, job->arena, coefficients, error);
}
