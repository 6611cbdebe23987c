/* Columns are chosen one at a time by least squares, in the label's own scale and then in
 * logarithms. The worst rows are set aside and the choice is made again, so that some bad rows
 * cannot hide a formula; and it is then tried on rows that had no part in finding it. */
#include "audit/leakage.h"

#include "base/random.h"
#include "base/sort.h"
#include "report/cell.h"

#include <math.h>

enum {
    MOST_TERMS = 8,
    MOST_CANDIDATES = 128,
    MOST_ROWS = 600, /* to search on; as many more to try on */
    LEAST_ROWS = 15,
    ROWS_FOR_EACH_TERM = 5,
    PASSES = 4,
};

/* The tolerance is a share of the label's median distance from its median. */
static const double KEPT_SHARE = 0.8, TOLERANCE = 0.01, EXACT = 1e-6, NEGLIGIBLE = 1e-14;

typedef struct formula {
    size_t count, terms[MOST_TERMS]; /* among the candidates */
    double coefficients[MOST_TERMS], spreads[MOST_TERMS], constant;
    double miss; /* the root of the mean squared residual */
} formula;

typedef struct search {
    const hbk_survey *survey;
    bool logarithms;
    hbk_surveyed *candidates[MOST_CANDIDATES];
    size_t candidate_count, row_count;
    uint32_t rows[2 * MOST_ROWS]; /* even places are searched on, and odd ones tried on */
    uint32_t kept[MOST_ROWS];
    size_t kept_count;

    /* For each candidate and then the label: what the chosen terms leave of it, its mean, its sum
     * of squares, and how much of each chosen term was taken from it. */
    struct remainder {
        double cells[MOST_ROWS], mean, squares, taken[MOST_TERMS];
    } remainders[MOST_CANDIDATES + 1];
} search;

/* One past the candidates is the label. A missing part counts as none. */
static double value_at(const search *self, size_t candidate, size_t row) {
    const double value = candidate < self->candidate_count
                             ? hbk_number_at(self->candidates[candidate]->column, row)
                             : self->survey->subject.data.targets[row];
    if (self->logarithms)
        return value > 0 ? log(value) : 0;
    return isnan(value) ? 0 : value;
}

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void load(search *self, size_t candidate) {
    struct remainder *own = &self->remainders[candidate];
    own->mean = 0;
    for (size_t i = 0; i < self->kept_count; i++)
        own->mean += own->cells[i] = value_at(self, candidate, self->kept[i]);
    own->mean /= (double)self->kept_count;
    for (size_t i = 0; i < self->kept_count; i++)
        own->cells[i] -= own->mean;
    own->squares = dot(own->cells, own->cells, self->kept_count);
}

/* The candidate that explains most of what is left of the label; SIZE_MAX if none does. */
static size_t best_term(const search *self, const bool *allowed) {
    const struct remainder *label = &self->remainders[self->candidate_count];
    size_t best = SIZE_MAX;
    double most = NEGLIGIBLE * label->squares;
    for (size_t c = 0; c < self->candidate_count; c++) {
        const struct remainder *own = &self->remainders[c];
        const double squares = allowed[c] ? dot(own->cells, own->cells, self->kept_count) : 0;
        if (!(squares > NEGLIGIBLE * own->squares))
            continue;
        const double product = dot(own->cells, label->cells, self->kept_count);
        if (product / squares * product > most) {
            most = product / squares * product;
            best = c;
        }
    }
    return best;
}

/* One step of modified Gram-Schmidt. */
static void take_out(search *self, const bool *allowed, size_t term, size_t step) {
    const double *cells = self->remainders[term].cells;
    const double squares = dot(cells, cells, self->kept_count);
    for (size_t c = 0; c <= self->candidate_count; c++) {
        struct remainder *own = &self->remainders[c];
        if (c < self->candidate_count && !allowed[c])
            continue;
        own->taken[step] = dot(own->cells, cells, self->kept_count) / squares;
        for (size_t i = 0; i < self->kept_count; i++)
            own->cells[i] -= own->taken[step] * cells[i];
    }
}

/* Among the `allowed` candidates, which it uses up. */
static formula fit(search *self, bool *allowed) {
    const struct remainder *label = &self->remainders[self->candidate_count];
    const double rows = (double)self->kept_count;
    for (size_t c = 0; c <= self->candidate_count; c++)
        if (c == self->candidate_count || allowed[c])
            load(self, c);
    formula found = {.constant = label->mean};
    while (found.count < HBK_MIN(MOST_TERMS, self->kept_count / ROWS_FOR_EACH_TERM)) {
        const size_t term = best_term(self, allowed);
        if (term == SIZE_MAX)
            break;
        allowed[term] = false;
        take_out(self, allowed, term, found.count);
        found.terms[found.count++] = term;
    }
    for (size_t step = found.count; step-- > 0;) {
        const struct remainder *own = &self->remainders[found.terms[step]];
        double coefficient = label->taken[step];
        for (size_t later = step + 1; later < found.count; later++)
            coefficient -=
                found.coefficients[later] * self->remainders[found.terms[later]].taken[step];
        found.coefficients[step] = coefficient;
        found.spreads[step] = fabs(coefficient) * sqrt(own->squares / rows);
        found.constant -= coefficient * own->mean;
    }
    found.miss = sqrt(
        (dot(label->cells, label->cells, self->kept_count) + NEGLIGIBLE * label->squares) / rows);
    return found;
}

static double miss_at(const search *self, const formula *found, size_t row) {
    double value = found->constant;
    for (size_t i = 0; i < found->count; i++)
        value += found->coefficients[i] * value_at(self, found->terms[i], row);
    return fabs(value_at(self, self->candidate_count, row) - value);
}

static hbk_status keep_best_rows(search *self, const formula *found, hbk_error *error) {
    uint64_t misses[MOST_ROWS];
    const size_t count = self->row_count / 2;
    for (size_t i = 0; i < count; i++) {
        self->kept[i] = self->rows[2 * i];
        misses[i] = found ? hbk_sort_key(miss_at(self, found, self->kept[i])) : 0;
    }
    self->kept_count = found ? (size_t)(KEPT_SHARE * (double)count) : count;
    return hbk_sort_keys(misses, self->kept, count, error);
}

static hbk_status find(search *self, formula *found, hbk_error *error) {
    bool allowed[MOST_CANDIDATES];
    for (size_t pass = 0; pass < PASSES; pass++) {
        HBK_TRY(keep_best_rows(self, pass ? found : NULL, error));
        memset(allowed, true, sizeof allowed);
        *found = fit(self, allowed);
    }
    /* Terms that were chosen early may have been made needless by later ones. */
    memset(allowed, false, sizeof allowed);
    for (size_t i = 0; i < found->count; i++)
        allowed[found->terms[i]] = found->spreads[i] > 2 * found->miss;
    *found = fit(self, allowed);
    return HBK_OK;
}

typedef struct trial {
    double tolerance;
    double share, worst_miss; /* of the rows tried in which the formula holds */
} trial;

static hbk_status try_formula(const search *self, const formula *found, trial *outcome,
                              hbk_error *error) {
    const size_t count = self->row_count / 2;
    double distances[MOST_ROWS];
    for (size_t i = 0; i < count; i++)
        distances[i] = value_at(self, self->candidate_count, self->rows[2 * i + 1]);
    HBK_TRY(hbk_sort_numbers(distances, count, error));
    const double median = distances[count / 2];
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(distances[i] - median);
    HBK_TRY(hbk_sort_numbers(distances, count, error));
    *outcome = (trial){TOLERANCE * distances[count / 2]};
    for (size_t i = 0; i < count; i++) {
        const double miss = miss_at(self, found, self->rows[2 * i + 1]);
        if (miss < outcome->tolerance) {
            outcome->share += 1 / (double)count;
            outcome->worst_miss = fmax(outcome->worst_miss, miss);
        }
    }
    return HBK_OK;
}

static bool is_one(double number) {
    return fabs(number - 1) < 5e-4;
}

/* NULL if memory runs out. */
static const char *spell(const search *self, const formula *found, double tolerance,
                         hbk_arena *arena) {
    const char *text = "";
    if (fabs(found->constant) > tolerance)
        text = hbk_arena_format(
            arena, "%s",
            hbk_readable(self->logarithms ? exp(found->constant) : found->constant).text);
    for (size_t i = 0; text && i < found->count; i++) {
        const bool negative = found->coefficients[i] < 0,
                   plain = is_one(fabs(found->coefficients[i]));
        const hbk_cell size = plain ? (hbk_cell){""} : hbk_readable(fabs(found->coefficients[i]));
        const char *name = self->candidates[found->terms[i]]->column->name;
        if (self->logarithms)
            text = hbk_arena_format(arena, "%s%s'%s'%s%s", *text || !negative ? text : "1",
                                    negative ? " / "
                                    : *text  ? " * "
                                             : "",
                                    name, plain ? "" : "^", size.text);
        else
            text = hbk_arena_format(arena, "%s%s%s%s'%s'", text,
                                    *text ? (negative ? " - " : " + ") : (negative ? "-" : ""),
                                    size.text, plain ? "" : " * ", name);
    }
    return text;
}

/* Rows at the median are passed over: where most labels are 0, any formula would fit them. */
static void choose_rows(search *self, uint64_t seed) {
    const hbk_probe *probe = &self->survey->probe;
    const double *targets = self->survey->subject.data.targets;
    hbk_random random = hbk_random_stream(seed, "formula", 0);
    size_t seen = 0;
    for (size_t i = 0; i < probe->sample.count; i++) {
        const double target = targets[probe->sample.rows[i]];
        if (target == probe->median || (self->logarithms && target <= 0))
            continue;
        /* A reservoir that is shuffled as it fills. */
        const size_t place = hbk_random_below(&random, seen + 1);
        if (seen < HBK_COUNT(self->rows))
            self->rows[seen] = self->rows[place];
        if (place < HBK_COUNT(self->rows))
            self->rows[place] = probe->sample.rows[i];
        seen++;
    }
    self->row_count = HBK_MIN(seen, HBK_COUNT(self->rows));
}

static hbk_status find_and_report(const hbk_job *job, search *self, bool *reported,
                                  hbk_error *error) {
    formula found = {0};
    trial outcome;
    choose_rows(self, job->seed);
    if (self->row_count / 2 < LEAST_ROWS)
        return HBK_OK;
    HBK_TRY(find(self, &found, error));
    HBK_TRY(try_formula(self, &found, &outcome, error));
    if (found.count == 0 || outcome.share < KEPT_SHARE)
        return HBK_OK;
    hbk_surveyed *named[MOST_TERMS];
    for (size_t i = 0; i < found.count; i++)
        named[i] = self->candidates[found.terms[i]];
    const char *right = spell(self, &found, outcome.tolerance, job->arena);
    const char *closeness =
        outcome.worst_miss < EXACT * outcome.tolerance
            ? "exactly"
            : hbk_arena_format(job->arena, self->logarithms ? "to within %.2g%%" : "to within %.2g",
                               (self->logarithms ? 100 : 1) * outcome.worst_miss);
    if (!right || !closeness)
        return HBK_OUT_OF_MEMORY(error);
    *reported = true;
    const char *seen = hbk_arena_format(
        job->arena, "the label can be worked out: '%s' = %s, %s, in %.0f%% of %zu rows tried",
        self->survey->subject.label, right, closeness, 100 * outcome.share, self->row_count / 2);
    return hbk_report_together(job, named, found.count, seen, error);
}

hbk_status hbk_find_formula(const hbk_job *job, hbk_survey *survey, hbk_error *error) {
    search *self;
    HBK_TRY(HBK_NEW(job->arena, self, 1, error));
    self->survey = survey;
    for (bool reported = survey->count > 1; reported;) {
        self->candidate_count = 0;
        for (size_t rank = 0; rank < survey->count; rank++) {
            hbk_surveyed *found = &survey->columns[survey->strongest[rank]];
            if (found->column->type == HBK_NUMBER && found->nature == HBK_ORDINARY &&
                !found->verdict && self->candidate_count < MOST_CANDIDATES)
                self->candidates[self->candidate_count++] = found;
        }
        reported = false;
        for (int logarithms = 0; logarithms < 2 && !reported; logarithms++) {
            self->logarithms = logarithms;
            HBK_TRY(find_and_report(job, self, &reported, error));
        }
    }
    hbk_arena_release(job->arena, self);
    return HBK_OK;
}
