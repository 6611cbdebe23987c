#include "explain/flip.h"

#include "score/score.h"

enum {
    BEAM = 4,
    COARSE_VALUES = 16, /* of a number, in extending an edit */
    ROWS_AT_ONCE = 1024,
    ROWS_FOR_A_BOX = 1 << 14, /* whose calls may be slow to start */
    SHRINKING_ROUNDS = 3,
    MOST_EXAMPLES = 16,
};

static const double LENGTH_OF_A_SWAP = 0.5;

typedef struct searcher {
    const hbk_flip_search *search;
    hbk_move *moves; /* all that there are, input by input */
    size_t *starts;  /* where each input's begin, and the last one's end */
    hbk_move *tried;
    size_t room; /* rows in `cells` and `scores` */
    double *cells, *scores;
    hbk_edit *nearest; /* for each input, the extension by it that comes nearest */
} searcher;

static double length_of(const hbk_domain *domain, double from, double to) {
    return domain->quantiles && !isnan(from)
               ? fabs(hbk_domain_rank(domain, to) - hbk_domain_rank(domain, from))
               : LENGTH_OF_A_SWAP;
}

static size_t list_moves(const hbk_domain *domain, size_t input, double now, hbk_move *moves) {
    size_t count = 0;
    for (const hbk_span *span = domain->spans; span < domain->spans + domain->count; span++) {
        if (now >= span->low && now <= span->high)
            continue;
        const double value = now > span->high ? span->high : span->low;
        moves[count++] = (hbk_move){input, value, length_of(domain, now, value)};
    }
    return count;
}

static hbk_status start_searcher(const hbk_flip_search *search, hbk_arena *arena, searcher *self,
                                 hbk_error *error) {
    const hbk_subject *subject = search->subject;
    size_t most = MOST_EXAMPLES;
    for (size_t i = 0; i < subject->inputs; i++)
        most += search->domains[i].count;
    *self = (searcher){search, .room = HBK_MIN(most, subject->box ? ROWS_FOR_A_BOX : ROWS_AT_ONCE)};
    HBK_TRY(HBK_NEW_UNSET(arena, self->moves, most, error));
    HBK_TRY(HBK_NEW_UNSET(arena, self->tried, most, error));
    HBK_TRY(HBK_NEW(arena, self->starts, subject->inputs + 1, error));
    HBK_TRY(HBK_NEW(arena, self->nearest, subject->inputs, error));
    for (size_t i = 0; i < subject->inputs; i++)
        self->starts[i + 1] = self->starts[i] + list_moves(&search->domains[i], i, search->row[i],
                                                           self->moves + self->starts[i]);
    HBK_TRY(HBK_NEW_UNSET(arena, self->cells, self->room * subject->inputs, error));
    return HBK_NEW_UNSET(arena, self->scores, self->room * subject->outputs, error);
}

static bool is_smaller(const hbk_edit *one, const hbk_edit *other) {
    return !other->flips || one->count < other->count ||
           (one->count == other->count && one->length < other->length);
}

static void consider(const searcher *self, const hbk_edit *base, hbk_move move,
                     const double *scores, hbk_edit *best) {
    const hbk_flip_search *search = self->search;
    const size_t outputs = search->subject->outputs;
    const double lead = hbk_verdict_lead(search->verdict, scores, outputs);
    const bool flips = (lead >= 0) != search->flagged;
    hbk_edit *nearest = &self->nearest[move.input];
    if (!flips && nearest->count && fabs(lead) >= nearest->way)
        return;
    hbk_edit edit = *base;
    edit.moves[edit.count++] = move;
    edit.length += move.length;
    edit.score = scores[search->verdict.output];
    edit.output = hbk_likeliest_class(scores, outputs);
    edit.way = fabs(lead);
    edit.flips = flips;
    if (!flips)
        *nearest = edit;
    else if (is_smaller(&edit, best))
        *best = edit;
}

/* Scores `base` with each of `moves`, and updates `best` and the nearest misses. */
static hbk_status try_moves(const searcher *self, const hbk_edit *base, const hbk_move *moves,
                            size_t count, hbk_edit *best, hbk_error *error) {
    const hbk_subject *subject = self->search->subject;
    for (size_t start = 0; start < count; start += self->room) {
        const size_t rows = HBK_MIN(self->room, count - start);
        for (size_t i = 0; i < rows; i++) {
            double *row = self->cells + i * subject->inputs;
            memcpy(row, self->search->row, subject->inputs * sizeof *row);
            for (size_t m = 0; m < base->count; m++)
                row[base->moves[m].input] = base->moves[m].value;
            row[moves[start + i].input] = moves[start + i].value;
        }
        HBK_TRY(hbk_subject_score(subject, self->cells, rows, self->scores, error));
        for (size_t i = 0; i < rows; i++)
            consider(self, base, moves[start + i], self->scores + i * subject->outputs, best);
    }
    return HBK_OK;
}

static bool moves_input(const hbk_edit *edit, size_t input) {
    for (size_t m = 0; m < edit->count; m++)
        if (edit->moves[m].input == input)
            return true;
    return false;
}

static hbk_status extend(const searcher *self, const hbk_edit *base, hbk_edit *best,
                         hbk_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < self->search->subject->inputs; i++) {
        const size_t all = moves_input(base, i) ? 0 : self->starts[i + 1] - self->starts[i];
        const bool coarse = base->count && self->search->domains[i].quantiles;
        const size_t picks = coarse ? HBK_MIN(all, COARSE_VALUES) : all;
        for (size_t pick = 0; pick < picks; pick++)
            self->tried[count++] = self->moves[self->starts[i] + hbk_spaced(pick, picks, all)];
    }
    return try_moves(self, base, self->tried, count, best, error);
}

static hbk_edit without_move(const hbk_edit *edit, size_t dropped) {
    hbk_edit rest = {0};
    for (size_t m = 0; m < edit->count; m++) {
        if (m != dropped) {
            rest.moves[rest.count++] = edit->moves[m];
            rest.length += edit->moves[m].length;
        }
    }
    return rest;
}

/* Takes each move in turn back as far as the others allow, or away. */
static hbk_status shrink(const searcher *self, hbk_edit *edit, hbk_error *error) {
    const hbk_edit found = *edit;
    for (size_t step = 0; step < found.count * SHRINKING_ROUNDS && edit->count > 1; step++) {
        const size_t input = found.moves[step % found.count].input;
        size_t m = 0, count = 0;
        while (m < edit->count && edit->moves[m].input != input)
            m++;
        if (m == edit->count)
            continue;
        const hbk_edit rest = without_move(edit, m), shorter = without_move(&rest, 0);
        for (size_t i = self->starts[input]; i < self->starts[input + 1]; i++)
            if (self->moves[i].length < edit->moves[m].length)
                self->tried[count++] = self->moves[i];
        HBK_TRY(try_moves(self, &rest, self->tried, count, edit, error));
        HBK_TRY(try_moves(self, &shorter, rest.moves, 1, edit, error));
    }
    return HBK_OK;
}

/* Moves the nearest misses into the beam, and returns how many it holds. */
static size_t fill_beam(const searcher *self, hbk_edit beam[BEAM]) {
    const size_t inputs = self->search->subject->inputs;
    size_t count = 0;
    for (; count < BEAM; count++) {
        hbk_edit *next = NULL;
        for (hbk_edit *edit = self->nearest; edit < self->nearest + inputs; edit++)
            if (edit->count && (!next || edit->way < next->way))
                next = edit;
        if (!next)
            break;
        beam[count] = *next;
        next->count = 0;
    }
    memset(self->nearest, 0, inputs * sizeof *self->nearest);
    return count;
}

static bool is_flipped(const hbk_flip_search *search, const double *scores) {
    return (hbk_verdict_lead(search->verdict, scores, search->subject->outputs) >= 0) !=
           search->flagged;
}

/* Makes rows that take all they may from examples on the other side, and returns how many. */
static size_t borrow(const hbk_flip_search *search, double *rows) {
    const size_t inputs = search->subject->inputs;
    size_t count = 0;
    for (size_t e = 0; e < search->example_count && count < MOST_EXAMPLES; e++) {
        if (!is_flipped(search, search->example_scores + e * search->subject->outputs))
            continue;
        for (size_t i = 0; i < inputs; i++) {
            const double theirs = search->examples[e * inputs + i];
            *rows++ = search->domains[i].count && !isnan(theirs) ? theirs : search->row[i];
        }
        count++;
    }
    return count;
}

static hbk_status give_back(const searcher *self, double *rows, size_t count, hbk_error *error) {
    const hbk_flip_search *search = self->search;
    const size_t inputs = search->subject->inputs;
    for (size_t i = 0; count && i < inputs; i++) {
        double borrowed[MOST_EXAMPLES];
        for (size_t e = 0; e < count; e++) {
            borrowed[e] = rows[e * inputs + i];
            rows[e * inputs + i] = search->row[i];
        }
        HBK_TRY(hbk_subject_score(search->subject, rows, count, self->scores, error));
        for (size_t e = 0; e < count; e++)
            if (!is_flipped(search, self->scores + e * search->subject->outputs))
                rows[e * inputs + i] = borrowed[e];
    }
    return HBK_OK;
}

/* The edit that makes `row`; of no moves if it would take too many. */
static hbk_edit edit_to(const hbk_flip_search *search, const double *row) {
    hbk_edit edit = {0};
    for (size_t i = 0; i < search->subject->inputs; i++) {
        if (row[i] == search->row[i] || isnan(row[i]))
            continue;
        if (edit.count == search->most_moves)
            return (hbk_edit){0};
        edit.moves[edit.count++] =
            (hbk_move){i, row[i], length_of(&search->domains[i], search->row[i], row[i])};
    }
    return edit;
}

static hbk_status follow_examples(const searcher *self, hbk_arena *arena, hbk_edit *best,
                                  hbk_error *error) {
    const size_t inputs = self->search->subject->inputs;
    double *rows;
    HBK_TRY(HBK_NEW_UNSET(arena, rows, MOST_EXAMPLES * inputs, error));
    const size_t count = borrow(self->search, rows);
    HBK_TRY(give_back(self, rows, count, error));
    for (size_t e = 0; e < count; e++) {
        const hbk_edit edit = edit_to(self->search, rows + e * inputs);
        const hbk_edit rest = without_move(&edit, 0);
        HBK_TRY(try_moves(self, &rest, edit.moves, edit.count > 0, best, error));
    }
    return shrink(self, best, error);
}

hbk_status hbk_find_flip(const hbk_flip_search *search, hbk_arena *arena, hbk_edit *edit,
                         hbk_error *error) {
    searcher self;
    hbk_edit beam[BEAM] = {{0}};
    *edit = (hbk_edit){0};
    HBK_TRY(start_searcher(search, arena, &self, error));
    for (size_t moves = 1, count = 1; moves <= search->most_moves && !edit->flips; moves++) {
        for (size_t i = 0; i < count; i++) {
            hbk_edit found = {0};
            HBK_TRY(extend(&self, &beam[i], &found, error));
            HBK_TRY(shrink(&self, &found, error));
            if (found.flips && is_smaller(&found, edit))
                *edit = found;
        }
        count = fill_beam(&self, beam);
    }
    return edit->flips ? HBK_OK : follow_examples(&self, arena, edit, error);
}
