#include "learn/solvers.h"

#include <lapacke.h>
#include <math.h>

enum {
    MEMORY = 12,
    MOST_STEPS = 2000,
    MOST_HALVINGS = 40,
    STEPS_BETWEEN_MEASURES = 16
};

typedef struct search {
    hbk_objective objective;
    hbk_curvature kind;
    size_t size, free; /* the first `free` coefficients are intercepts, which pay no penalty */
    double l1, value;
    double *point, *gradient, *slope, *direction, *trial, *scratch;
    double *metric; /* the curvature last measured: its reciprocal, or its Cholesky factors */

    /* Rings of the last moves, the changes of gradient that they brought, and their products. */
    double *moves, *changes, products[MEMORY], stretch;
    size_t remembered;
} search;

static double dot(const double *a, const double *b, size_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t way = 0; way < 4; way++)
            sums[way] += a[i + way] * b[i + way];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

static void add_multiple(double *restrict to, double factor, const double *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

static hbk_status evaluate(search *s, const double *point, hbk_curvature wanted, double *value,
                           hbk_error *error) {
    HBK_TRY(hbk_objective_at(&s->objective, point, wanted, error));
    *value = s->objective.value;
    for (size_t i = s->free; s->l1 > 0 && i < s->size; i++)
        *value += s->l1 * fabs(point[i]);
    return isnan(*value) && point == s->point
               ? HBK_FAIL(error, HBK_BAD_DATA, "the numbers are too large for a linear model")
               : HBK_OK;
}

/* Takes the curvature from the last evaluation. A little is added, so that it can be inverted. */
static void adopt_curvature(search *s) {
    const size_t columns = s->objective.design->columns, outputs = s->objective.outputs;
    const double *curvature = s->objective.curvature;
    s->stretch = 1;
    for (size_t i = 0; s->kind == HBK_DIAGONAL_CURVATURE && i < s->size; i++)
        s->metric[i] = 1 / (curvature[i] + 1e-9 * curvature[i % outputs] + 1e-100);
    for (size_t k = 0; s->kind == HBK_FULL_CURVATURE && k < outputs; k++) {
        const double *matrix = curvature + k * columns * columns;
        double *factor = s->metric + k * columns * columns, largest = 1e-100;
        for (size_t j = 0; j < columns; j++)
            largest = fmax(largest, matrix[j * columns + j]);
        memcpy(factor, matrix, columns * columns * sizeof *factor);
        for (size_t j = 0; j < columns; j++)
            factor[j * columns + j] += 1e-9 * largest;
        LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)columns, factor, (int)columns);
    }
}

/* Adding the same to every class changes no probability, so without L1 the answer sums to 0 over
 * the classes. Steps that stray from that would be undone only slowly, by the L2 penalty. */
static void centre_classes(const search *s, double *vector) {
    const size_t outputs = s->objective.outputs;
    for (size_t i = 0; outputs > 1 && s->l1 == 0 && i < s->size; i += outputs) {
        double sum = 0;
        for (size_t k = 0; k < outputs; k++)
            sum += vector[i + k];
        for (size_t k = 0; k < outputs; k++)
            vector[i + k] -= sum / (double)outputs;
    }
}

static void divide_by_curvature(const search *s, double *vector) {
    const size_t columns = s->objective.design->columns, outputs = s->objective.outputs;
    for (size_t i = 0; s->kind == HBK_DIAGONAL_CURVATURE && i < s->size; i++)
        vector[i] *= s->metric[i];
    for (size_t k = 0; s->kind == HBK_FULL_CURVATURE && k < outputs; k++) {
        for (size_t j = 0; j < columns; j++)
            s->scratch[j] = vector[j * outputs + k];
        LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'U', (int)columns, 1,
                            s->metric + k * columns * columns, (int)columns, s->scratch,
                            (int)columns);
        for (size_t j = 0; j < columns; j++)
            vector[j * outputs + k] = s->scratch[j];
    }
    centre_classes(s, vector);
}

/* The gradient with the L1 penalty's; at a kink, the one nearest to 0. */
static void find_slope(search *s) {
    memcpy(s->slope, s->gradient, s->size * sizeof *s->slope);
    for (size_t i = s->free; s->l1 > 0 && i < s->size; i++) {
        if (s->point[i] != 0)
            s->slope[i] += copysign(s->l1, s->point[i]);
        else
            s->slope[i] = copysign(fmax(fabs(s->slope[i]) - s->l1, 0), s->slope[i]);
    }
}

static void find_direction(search *s) {
    const size_t size = s->size, oldest = s->remembered - HBK_MIN(s->remembered, MEMORY);
    double *direction = s->direction, shares[MEMORY] = {0};
    for (size_t i = 0; i < size; i++)
        direction[i] = -s->slope[i];
    for (size_t age = s->remembered; age-- > oldest;) {
        const size_t m = age % MEMORY;
        shares[m] = dot(s->moves + m * size, direction, size) / s->products[m];
        add_multiple(direction, -shares[m], s->changes + m * size, size);
    }
    divide_by_curvature(s, direction);
    for (size_t i = 0; i < size; i++)
        direction[i] *= s->stretch;
    for (size_t age = oldest; age < s->remembered; age++) {
        const size_t m = age % MEMORY;
        const double share = dot(s->changes + m * size, direction, size) / s->products[m];
        add_multiple(direction, shares[m] - share, s->moves + m * size, size);
    }
    for (size_t i = s->free; s->l1 > 0 && i < size; i++)
        if (s->point[i] == 0 && direction[i] * s->slope[i] >= 0)
            direction[i] = 0;
}

/* Halves the step until it pays. Leaves the point in `trial`; its value is NaN if none does. */
static hbk_status find_step(search *s, double promise, hbk_curvature wanted, double *value,
                            hbk_error *error) {
    for (int halvings = 0; halvings < MOST_HALVINGS;) {
        const double length = ldexp(1, -halvings);
        for (size_t i = 0; i < s->size; i++) {
            const double moved = s->point[i] + length * s->direction[i];
            s->trial[i] = s->l1 > 0 && i >= s->free && moved * s->point[i] < 0 ? 0 : moved;
        }
        HBK_TRY(evaluate(s, s->trial, wanted, value, error));
        if (*value < s->value - 1e-4 * length * promise)
            return HBK_OK;
        halvings += *value < 2 * s->value ? 1 : 3;
    }
    *value = NAN;
    return HBK_OK;
}

static void remember_move(search *s) {
    const size_t size = s->size, m = s->remembered % MEMORY;
    double *move = s->moves + m * size, *change = s->changes + m * size;
    for (size_t i = 0; i < size; i++) {
        move[i] = s->trial[i] - s->point[i];
        /* A coefficient that L1 holds at 0 is no part of the problem. */
        const bool held = s->l1 > 0 && s->point[i] == 0 && move[i] == 0;
        s->direction[i] = change[i] = held ? 0 : s->objective.gradient[i] - s->gradient[i];
    }
    s->products[m] = dot(move, change, size);
    divide_by_curvature(s, s->direction);
    const double stretch = s->products[m] / dot(change, s->direction, size);
    const bool sound = stretch > 0 && isfinite(stretch);
    s->remembered = sound ? s->remembered + 1 : 0;
    s->stretch = sound ? stretch : 1;
}

/* The best intercepts for coefficients of 0. */
static void start_point(const hbk_design *design, size_t outputs, double *point) {
    const hbk_dataset *data = design->data;
    memset(point, 0, design->columns * outputs * sizeof *point);
    double total = 0;
    for (size_t i = 0; i < design->row_count; i++) {
        const double weight = hbk_weight_at(data, design->rows[i]);
        const double target = data->targets[design->rows[i]];
        total += weight;
        if (data->task == HBK_MULTICLASS)
            point[(size_t)target] += weight;
        else
            point[0] += weight * target;
    }
    for (size_t k = 0; k < outputs; k++) {
        const double mean = point[k] / total, share = fmin(fmax(mean, 1e-12), 1 - 1e-12);
        point[k] = data->task == HBK_REGRESSION ? mean
                   : data->task == HBK_BINARY   ? log(share / (1 - share))
                                                : log(share);
    }
}

static hbk_status start_search(const hbk_job *job, const hbk_design *design, search *s,
                               hbk_error *error) {
    HBK_TRY(hbk_objective_start(job, design, s->kind, &s->objective, error));
    const size_t size = s->size = s->objective.size;
    s->free = s->objective.outputs;
    double **vectors[] = {&s->gradient, &s->slope, &s->direction, &s->trial, &s->scratch};
    for (size_t i = 0; i < HBK_COUNT(vectors); i++)
        HBK_TRY(HBK_NEW_UNSET(job->arena, *vectors[i], size, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, s->moves, size * MEMORY, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, s->changes, size * MEMORY, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, s->metric,
                          s->kind == HBK_FULL_CURVATURE ? size * design->columns : size, error));
    start_point(design, s->objective.outputs, s->point);
    HBK_TRY(evaluate(s, s->point, s->kind, &s->value, error));
    adopt_curvature(s);
    return HBK_OK;
}

hbk_status hbk_descend(const hbk_job *job, const hbk_design *design, hbk_descent *descent,
                       double *coefficients, hbk_error *error) {
    const bool newton = descent->newton && design->l1 == 0;
    search s = {.kind = newton ? HBK_FULL_CURVATURE : HBK_DIAGONAL_CURVATURE,
                .l1 = design->l1,
                .point = coefficients};
    HBK_TRY(start_search(job, design, &s, error));
    const double negligible = 1e-3 * s.value; /* for data that can be fitted perfectly */
    bool far = true;
    descent->converged = true;
    for (size_t step = 1; step <= MOST_STEPS; step++) {
        memcpy(s.gradient, s.objective.gradient, s.size * sizeof *s.gradient);
        find_slope(&s);
        find_direction(&s);
        const double promise = -dot(s.slope, s.direction, s.size);
        if (!(promise > descent->tolerance * (s.value + negligible)))
            return HBK_OK;

        /* Far from the answer, fresh curvature is worth more than any memory of the way here. */
        far = far && newton && promise > 1e-3 * s.value;
        const bool measure =
            design->data->task != HBK_REGRESSION && (far || step % STEPS_BETWEEN_MEASURES == 0);
        double value;
        HBK_TRY(find_step(&s, promise, measure ? s.kind : HBK_NO_CURVATURE, &value, error));
        if (isnan(value))
            return HBK_OK; /* rounding hides whatever is left to gain */
        if (measure)
            adopt_curvature(&s);
        if (!far || s.objective.outputs > 1)
            remember_move(&s);
        far = far && s.value - value > 1e-2 * value;
        memcpy(s.point, s.trial, s.size * sizeof *s.point);
        s.value = value;
    }
    descent->converged = false;
    return HBK_OK;
}
