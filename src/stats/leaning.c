#include "stats/leaning.h"

#include <math.h>

enum {
    SWEEPS = 4
};

/* A phantom in a stratum takes its share of the stratum's known total from the seen rows. */
static void add_phantom(const hbk_figure *figure, const hbk_phantom *phantom,
                        const hbk_replicate *replicate, double *inputs) {
    const hbk_layout *layout = replicate->layout;
    hbk_lanes *layers = replicate->sums->layers;
    double added[HBK_MOST_MEASURES] = {0}, taken[HBK_MOST_MEASURES] = {0};
    for (size_t measure = 0; measure < layout->trial->measures; measure++) {
        const double size = replicate->phantom_multiplier * phantom->sizes[measure];
        added[measure] = size * replicate->scale;
        if (!phantom->layer || size == 0)
            continue;
        hbk_lanes *head = layers + hbk_stratum_start(layout, phantom->layer - 1, measure);
        const double known = head[0][replicate->lane], seen = head[1][replicate->lane];
        added[measure] *= known / (seen + size);
        taken[measure] = seen > 0 ? -added[measure] / seen : 0;
    }
    hbk_figure_add(figure, phantom->line, 1, added, inputs);
    if (phantom->layer)
        hbk_figure_add(figure, layers[phantom->layer * layout->width] + replicate->lane,
                       HBK_REPLICATE_BLOCK, taken, inputs);
}

void hbk_lean_inputs(const hbk_figure *figure, const hbk_leaning *leaning,
                     const hbk_replicate *replicate, double *inputs) {
    for (size_t i = 0; i < figure->width; i++)
        inputs[i] = leaning->unknown ? leaning->unknown[i] * replicate->unknown_scale : 0;
    hbk_figure_add(figure, replicate->sums->totals[0] + replicate->lane, HBK_REPLICATE_BLOCK,
                   (const double[]){replicate->scale, replicate->scale}, inputs);
    if (leaning->phantom.line)
        add_phantom(figure, &leaning->phantom, replicate, inputs);
}

/* Higher is further; a figure that does not exist is furthest from the bound. */
static double reach(const hbk_figure *figure, const double *inputs, int direction) {
    const double value = hbk_figure_value(figure, inputs);
    return isnan(value) ? -INFINITY : value * direction;
}

static void add_unknown(const hbk_tally *tally, const hbk_figure *figure, const bool *positive,
                        double *inputs) {
    for (size_t band = 0; band < HBK_UNKNOWN_BANDS; band++)
        if (tally->unknown[band])
            hbk_figure_add(figure, tally->unknown[band] + positive[band] * tally->layout->width, 1,
                           (const double[]){1, 1}, inputs);
}

/* From the given labels, flips one band at a time for as long as that reaches further. For a ratio
 * of sums, that ends at the extreme. */
static double relabel(const hbk_tally *tally, const hbk_figure *figure, int direction,
                      bool *positive, double *inputs) {
    const size_t width = tally->layout->width;
    double *flipped = inputs + figure->width, furthest = reach(figure, inputs, direction);
    bool moved = true;
    for (size_t sweep = 0; moved && sweep < SWEEPS; sweep++) {
        moved = false;
        for (size_t band = 0; band < HBK_UNKNOWN_BANDS; band++) {
            const double *lines = tally->unknown[band];
            if (!lines)
                continue;
            memcpy(flipped, inputs, figure->width * sizeof *inputs);
            hbk_figure_add(figure, lines + positive[band] * width, 1, (const double[]){-1, -1},
                           flipped);
            hbk_figure_add(figure, lines + !positive[band] * width, 1, (const double[]){1, 1},
                           flipped);
            const double reached = reach(figure, flipped, direction);
            if (reached > furthest) {
                furthest = reached;
                positive[band] = !positive[band];
                memcpy(inputs, flipped, figure->width * sizeof *inputs);
                moved = true;
            }
        }
    }
    return furthest;
}

static void label_unknown(const hbk_tally *tally, const hbk_figure *figure,
                          const hbk_replicate *observed, int direction, double *scratch,
                          double *unknown) {
    bool positive[2][HBK_UNKNOWN_BANDS];
    double reached[2];
    for (size_t start = 0; start < 2; start++) {
        memset(positive[start], (int)start, sizeof positive[start]);
        hbk_lean_inputs(figure, &(hbk_leaning){0}, observed, scratch);
        add_unknown(tally, figure, positive[start], scratch);
        reached[start] = relabel(tally, figure, direction, positive[start], scratch);
    }
    memset(unknown, 0, figure->width * sizeof *unknown);
    add_unknown(tally, figure, positive[reached[1] > reached[0]], unknown);
}

static hbk_phantom sized_for(const hbk_phantoms *phantoms, hbk_phantom phantom,
                             const hbk_question *question) {
    const bool disputed =
        question->subject == HBK_DIFFERENCE && question->metric->section == HBK_CONFUSION;
    const hbk_crowd crowd =
        disputed ? HBK_DISPUTED_ROWS : question->metric->crowds[phantom.positive];
    if (!phantom.sized)
        memcpy(phantom.sizes, phantoms->crowd_sizes[crowd][question->subject == HBK_OTHER_MODEL],
               sizeof phantom.sizes);
    return phantom;
}

void hbk_choose_leaning(const hbk_tally *tally, const hbk_phantoms *phantoms,
                        const hbk_figure *figure, const hbk_replicate *observed, int direction,
                        double *scratch, hbk_leaning *leaning) {
    const hbk_question *question = &figure->question;
    if (leaning->unknown)
        label_unknown(tally, figure, observed, direction, scratch, leaning->unknown);
    const unsigned use =
        1U << (question->part ? question->within : question->metric->section) |
        (question->subject == HBK_DIFFERENCE ? HBK_FOR_DIFFERENCE : HBK_FOR_ONE_MODEL);
    double *plain = scratch + figure->width;
    hbk_lean_inputs(figure, leaning, observed, plain);
    double furthest = reach(figure, plain, direction);
    for (size_t i = 0; i < phantoms->count; i++) {
        if ((phantoms->items[i].uses & use) != use)
            continue;
        const hbk_phantom phantom = sized_for(phantoms, phantoms->items[i], question);
        memcpy(scratch, plain, figure->width * sizeof *plain);
        add_phantom(figure, &phantom, observed, scratch);
        const double reached = reach(figure, scratch, direction);
        if (reached > furthest) {
            furthest = reached;
            leaning->phantom = phantom;
        }
    }
}
