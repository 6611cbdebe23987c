/* Times a call of the public C API on a float32 matrix, and prints the median in seconds.
 *
 *     bench_time_call FILE COLUMNS CALL [NAME=VALUE]...
 *
 * FILE holds the rows one after another. CALL is an operation, `score` for hbk_score_matrix, or
 * `score_row` for hbk_score_numbers on each row in turn. A model is loaded before the clock starts.
 */
#include "base/arena.h"
#include "base/clock.h"
#include "base/sort.h"

#include <holdback/holdback.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MOST_RUNS = 999,
    MOST_ARGUMENTS = 32
};

typedef struct trial {
    const char *call;
    hbk_context *context;
    hbk_matrix matrix;
    hbk_model *model;
    hbk_scorer *scorer;
    hbk_argument arguments[MOST_ARGUMENTS + 2];
    double *scores, *rows;
    hbk_arena arena;
} trial;

static hbk_status read_matrix(trial *on, const char *path, size_t columns, hbk_error *error) {
    struct stat about;
    float *values;
    if (stat(path, &about) != 0 || columns == 0)
        return HBK_FAIL_ERRNO(error, path, "read");
    const size_t count = (size_t)about.st_size / sizeof *values;
    HBK_TRY(HBK_NEW(&on->arena, values, count, error));
    HBK_TRY(HBK_NEW(&on->arena, on->rows, count, error));
    HBK_TRY(HBK_NEW(&on->arena, on->scores, count, error));
    FILE *file = fopen(path, "rb");
    if (!file)
        return HBK_FAIL_ERRNO(error, path, "read");
    on->matrix = (hbk_matrix){
        values, true, fread(values, sizeof *values, count, file) / columns, columns, columns, 1};
    fclose(file);
    for (size_t i = 0; i < count; i++)
        on->rows[i] = values[i];
    return HBK_OK;
}

static hbk_status call_once(const trial *on, hbk_error *error) {
    if (strcmp(on->call, "score") == 0)
        return hbk_score_matrix(on->context, on->model, &on->matrix, HBK_SCALE_SCORE, on->scores,
                                error);
    if (strcmp(on->call, "score_row") == 0) {
        for (size_t row = 0; row < on->matrix.rows; row++)
            HBK_TRY(hbk_score_numbers(on->scorer, on->rows + row * on->matrix.columns,
                                      HBK_SCALE_SCORE, on->scores, error));
        return HBK_OK;
    }
    struct ArrowArrayStream rows = {0};
    hbk_outputs outputs = {.rows = on->model ? &rows : NULL};
    HBK_TRY(hbk_run(on->context, on->call, on->arguments, &outputs, error));
    if (rows.release)
        rows.release(&rows);
    hbk_result_free(outputs.result);
    hbk_model_free(outputs.model);
    return HBK_OK;
}

static hbk_status measure(trial *on, int count, char **words, hbk_error *error) {
    if (count < 4 || count > MOST_ARGUMENTS)
        return HBK_FAIL(error, HBK_BAD_USAGE, "usage: FILE COLUMNS CALL [NAME=VALUE]...");
    HBK_TRY(hbk_context_new(0, &on->context, error));
    HBK_TRY(read_matrix(on, words[1], strtoul(words[2], NULL, 10), error));
    on->call = words[3];
    on->arguments[0] = (hbk_argument){"data", .matrix = &on->matrix};
    for (int i = 4; i < count; i++) {
        hbk_argument *argument = &on->arguments[i - 3];
        argument->name = strsep(&words[i], "=");
        argument->text = words[i];
        if (strcmp(argument->name, "model") == 0) {
            HBK_TRY(hbk_model_load(argument->text, &on->model, error));
            HBK_TRY(hbk_scorer_new(on->model, &on->scorer, error));
            *argument = (hbk_argument){"model", .model = on->model};
        }
    }
    double seconds[MOST_RUNS];
    size_t runs = 0;
    for (const double begun = hbk_steady_seconds();
         runs < MOST_RUNS && (!runs || hbk_steady_seconds() - begun < 0.2); runs++) {
        const double start = hbk_steady_seconds();
        HBK_TRY(call_once(on, error));
        seconds[runs] = hbk_steady_seconds() - start;
    }
    HBK_TRY(hbk_sort_numbers(seconds, runs, error));
    printf("%.6f\n", seconds[runs / 2]);
    return HBK_OK;
}

int main(int count, char **words) {
    trial on = {0};
    hbk_error error;
    const hbk_status status = measure(&on, count, words, &error);
    if (status != HBK_OK)
        fprintf(stderr, "%s\n", error.message);
    hbk_scorer_free(on.scorer);
    hbk_model_free(on.model);
    hbk_context_free(on.context);
    hbk_arena_free(&on.arena);
    return status != HBK_OK;
}
