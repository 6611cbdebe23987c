/* Effects found only by scoring: an unknown input takes its value from a background row.
 *
 * Shapley values are sampled by turning each background row into the explained one an input at a
 * time, in a random order and then in its reverse (Štrumbelj and Kononenko 2014). Every background
 * row takes part equally, so the effects add up exactly. */
#ifndef HBK_EXPLAIN_DRAWS_H
#define HBK_EXPLAIN_DRAWS_H

#include "explain/cases.h"
#include "explain/explainer.h"
#include "explain/subject.h"

typedef struct hbk_drawer {
    const hbk_subject *subject;
    hbk_question question;
    size_t rows, turns;              /* of the background, and orders for each */
    double *cells, *scores, *shares; /* of the background */
    double *bases;                   /* for each output */
    uint32_t *orders;
} hbk_drawer;

/* The question needs a background. `orders` is how many pairs of orders each of its rows gets. */
HBK_MUST_USE hbk_status hbk_drawer_new(const hbk_subject *subject, hbk_question question,
                                       size_t orders, hbk_drawer *drawer, hbk_error *error);

/* As `hbk_explain`. For each row it scores turns * inputs rows for each of the background's. */
HBK_MUST_USE hbk_status hbk_explain_by_draws(const hbk_drawer *drawer, const hbk_table *inputs,
                                             hbk_arena *arena, hbk_explanation *explanation,
                                             hbk_error *error);

#endif
