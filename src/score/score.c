#include "score/score.h"

#include "score/row.h"
#include "score/stretch.h"

enum {
    /* Laying a node out costs about as much as this many steps of a plain walk. */
    STEPS_TO_LAY_OUT = 4,
    /* From this many rows on, more are likely to follow, so a model that can keep an engine gets
     * one whatever its size. */
    ROWS_OF_A_STREAM = 256,
    /* With fewer rows than this, a block is mostly padding. */
    FEWEST_BLOCK_ROWS = 32,
};

typedef struct worker_room {
    hbk_arena arena;
    hbk_stretch stretch;
    hbk_column *columns;
    hbk_row_walker walker;
    double *row;
} worker_room;

typedef struct scoring {
    const hbk_predictor *predictor;
    const hbk_featurizer *featurizer; /* NULL if the table holds features */
    const hbk_model *responder;       /* NULL for margins */
    const hbk_table *table;
    double *scores;

    const hbk_engine *engine; /* NULL for plain walks */
    bool by_rows;
    hbk_isa isa;
    size_t blocks; /* in a task */
    worker_room *rooms;
} scoring;

static hbk_status prepare_room(const scoring *work, worker_room *room, hbk_error *error) {
    const size_t columns = work->table->column_count;
    HBK_TRY(HBK_NEW_UNSET(&room->arena, room->columns, columns, error));
    if (work->by_rows) {
        HBK_TRY(HBK_NEW_UNSET(&room->arena, room->row,
                              work->featurizer ? work->featurizer->feature_count : columns, error));
        return hbk_row_walker_new(work->predictor, work->engine, work->isa, &room->arena,
                                  &room->walker, error);
    }
    return work->engine ? hbk_stretch_new(work->engine, work->isa, work->predictor->outputs,
                                          work->blocks, &room->arena, &room->stretch, error)
                        : HBK_OK;
}

static void find_margins(const scoring *work, const worker_room *room, const hbk_table *features,
                         double *margins) {
    const hbk_predictor *predictor = work->predictor;
    const size_t outputs = predictor->outputs;
    if (work->by_rows) {
        for (size_t row = 0; row < features->rows; row++) {
            hbk_features_row(features, row, room->row);
            hbk_row_margins(&room->walker, room->row, margins + row * outputs);
        }
        return;
    }
    for (size_t output = 0; output < outputs; output++)
        for (size_t row = 0; row < features->rows; row++)
            margins[row * outputs + output] = predictor->base[output];
    if (work->engine)
        hbk_stretch_add(&room->stretch, features, margins);
    hbk_linear_add(&predictor->linear, features, 0, features->rows, margins);
}

static hbk_status score_stretch(void *shared, size_t index, size_t worker, hbk_error *error) {
    const scoring *work = shared;
    worker_room *room = &work->rooms[worker];
    if (!room->columns)
        HBK_TRY(prepare_room(work, room, error));
    const size_t most_rows = work->blocks * HBK_BLOCK_ROWS, start = index * most_rows;
    const hbk_table part = {.rows = HBK_MIN(most_rows, work->table->rows - start),
                            .column_count = work->table->column_count,
                            .columns = room->columns};
    for (size_t i = 0; i < part.column_count; i++)
        part.columns[i] = hbk_column_from(&work->table->columns[i], start);

    hbk_arena arena = {0};
    hbk_table features = part;
    const hbk_status status = work->featurizer
                                  ? hbk_featurize(work->featurizer, &part, &arena, &features, error)
                                  : HBK_OK;
    if (status == HBK_OK) {
        double *scores = work->scores + start * work->predictor->outputs;
        find_margins(work, room, &features, scores);
        if (work->responder)
            hbk_model_respond(work->responder, part.rows, scores);
    }
    hbk_arena_free(&arena);
    return status;
}

static size_t divide_up(size_t total, size_t part) {
    return (total + part - 1) / part;
}

/* Stretches as long as pays, but in equal numbers for each thread. */
static size_t blocks_in_task(const hbk_engine *engine, size_t rows, size_t threads) {
    const size_t blocks = divide_up(rows, HBK_BLOCK_ROWS);
    const size_t rounds = divide_up(blocks, (engine ? hbk_stretch_blocks(engine) : 1) * threads);
    return divide_up(blocks, rounds * threads);
}

static hbk_status share_rows(hbk_context *context, scoring *work, hbk_error *error) {
    const size_t rows = work->table->rows, threads = hbk_threads(context);
    hbk_arena arena = {0};
    HBK_TRY(HBK_NEW(&arena, work->rooms, threads, error));
    work->isa = hbk_context_isa(context);
    work->blocks = blocks_in_task(work->engine, rows, threads);
    const hbk_status status = hbk_parallel(
        context, NULL, divide_up(rows, work->blocks * HBK_BLOCK_ROWS), score_stretch, work, error);
    for (size_t i = 0; i < threads; i++)
        hbk_arena_free(&work->rooms[i].arena);
    hbk_arena_free(&arena);
    return status;
}

static bool engine_pays(const hbk_trees *trees, size_t rows) {
    size_t steps = 0;
    for (size_t tree = 0; tree < trees->count; tree++)
        steps += trees->trees[tree].depth + 1;
    return rows * steps > trees->node_count * STEPS_TO_LAY_OUT;
}

/* `keeper` is the model whose predictor it is, or NULL. */
static hbk_status score(hbk_context *context, const hbk_model *keeper, scoring *work,
                        hbk_error *error) {
    const hbk_trees *trees = &work->predictor->trees;
    const size_t rows = work->table->rows;
    if (rows == 0)
        return HBK_OK;
    hbk_engine *own = NULL;
    const bool pays = engine_pays(trees, rows);
    if (trees->count && keeper && keeper->arena.newest) {
        if (pays || rows >= ROWS_OF_A_STREAM || hbk_has_engine(keeper))
            HBK_TRY(hbk_engine_of(keeper, &work->engine, error));
    } else if (pays) {
        HBK_TRY(hbk_engine_new(trees, &own, error));
        work->engine = own;
    }
    work->by_rows = trees->count && (!work->engine || rows < FEWEST_BLOCK_ROWS);
    const hbk_status status = share_rows(context, work, error);
    hbk_engine_free(own);
    return status;
}

hbk_status hbk_score_predictor(hbk_context *context, const hbk_predictor *predictor,
                               const hbk_table *features, double *margins, hbk_error *error) {
    scoring work = {.predictor = predictor, .table = features, .scores = margins};
    return score(context, NULL, &work, error);
}

static scoring scoring_of(const hbk_model *model, const hbk_table *table, hbk_scale scale,
                          double *scores) {
    return (scoring){.predictor = &model->predictor,
                     .responder = scale == HBK_SCALE_SCORE ? model : NULL,
                     .table = table,
                     .scores = scores};
}

hbk_status hbk_score_features(hbk_context *context, const hbk_model *model,
                              const hbk_table *features, hbk_scale scale, double *scores,
                              hbk_error *error) {
    scoring work = scoring_of(model, features, scale, scores);
    return score(context, model, &work, error);
}

hbk_status hbk_score_inputs(hbk_context *context, const hbk_model *model, const hbk_table *inputs,
                            hbk_scale scale, double *scores, hbk_error *error) {
    scoring work = scoring_of(model, inputs, scale, scores);
    work.featurizer = &model->featurizer;
    return score(context, model, &work, error);
}

const char *hbk_scale_unit(const hbk_model *model, hbk_scale scale) {
    static const char *const margin_units[] = {[HBK_LINK_LOGISTIC] = "log-odds",
                                               [HBK_LINK_SOFTMAX] = "logit",
                                               [HBK_LINK_EXP] = "log of the value"};
    if (scale == HBK_SCALE_MARGIN && model->predictor.link != HBK_LINK_IDENTITY)
        return margin_units[model->predictor.link];
    return model->task == HBK_REGRESSION ? "value" : "probability";
}
