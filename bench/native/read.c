/* Times a whole read of a text file, with every column's type inferred.
 *
 *     bench_read FILE [THREADS] [RUNS]      prints the rows, and the median in seconds
 */
#include "base/clock.h"
#include "base/sort.h"
#include "io/text_source.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_RUNS = 99
};

static hbk_status read_file(const hbk_job *job, const char *path, size_t *rows, hbk_error *error) {
    hbk_source *source;
    hbk_want *wants;
    hbk_table table;
    hbk_status status;
    HBK_TRY(hbk_text_source_open(job, path, &(hbk_read_options){0}, &source, error));
    HBK_TRY_OR_CLEANUP(HBK_NEW(&source->arena, wants, source->column_count, error));
    for (size_t c = 0; c < source->column_count; c++)
        wants[c] = (hbk_want){.name = source->names[c], .type = HBK_ANY};
    HBK_TRY_OR_CLEANUP(hbk_source_read_all(source, wants, source->column_count, &table, error));
    *rows = table.rows;
cleanup:
    hbk_source_close(source);
    return status;
}

static hbk_status measure(const char *path, int threads, size_t runs, hbk_error *error) {
    hbk_job job = {0};
    double seconds[MOST_RUNS];
    size_t rows = 0;
    hbk_status status;
    HBK_TRY_OR_CLEANUP(hbk_context_new(threads, &job.context, error));
    HBK_TRY_OR_CLEANUP(hbk_result_new(&job.result, error));
    for (size_t run = 0; run < runs; run++) {
        const double start = hbk_steady_seconds();
        HBK_TRY_OR_CLEANUP(read_file(&job, path, &rows, error));
        seconds[run] = hbk_steady_seconds() - start;
    }
    HBK_TRY_OR_CLEANUP(hbk_sort_numbers(seconds, runs, error));
    printf("%zu %.4f\n", rows, seconds[runs / 2]);
cleanup:
    hbk_result_free(job.result);
    hbk_context_free(job.context);
    return status;
}

int main(int count, char **words) {
    const long threads = count > 2 ? strtol(words[2], NULL, 10) : 0;
    const long runs = count > 3 ? strtol(words[3], NULL, 10) : 9;
    hbk_error error = {"usage: bench_read FILE [THREADS] [RUNS, up to 99]"};
    if (count > 1 && runs >= 1 && runs <= MOST_RUNS &&
        measure(words[1], (int)threads, (size_t)runs, &error) == HBK_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error.message);
    return EXIT_FAILURE;
}
