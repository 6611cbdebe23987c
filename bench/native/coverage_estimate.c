/* How often the 95% intervals of `estimate` and `value` hold the truth, as a Markdown table.
 *
 *     bench_coverage_estimate [TABLES [INTERVAL...]]
 *
 * Fails if the default covers less than 93%, beyond simulation error, in any setting. */
#include "coverage_estimate.h"

#include <string.h>

static hbk_status print_setting(hbk_context *context, const setting *study, size_t tables,
                                const char *const *intervals, bool *short_of_target,
                                hbk_error *error) {
    const double least = 0.93 - 2 * sqrt(0.93 * 0.07 / (double)tables);
    printf("| %s |", study->name);
    for (; *intervals; intervals++) {
        coverage found;
        HBK_TRY(measure_coverage(context, study, *intervals, "1000", tables, &found, error));
        printf(" %.1f, %.3g |", 100 * found.covered, found.width);
        *short_of_target |= strcmp(*intervals, "bayesian") == 0 && found.covered < least;
    }
    putchar('\n');
    fflush(stdout);
    return HBK_OK;
}

int main(int count, char **words) {
    static const char *const usual[] = {"bayesian", "jackknife", NULL};
    const char *const *intervals = count > 2 ? (const char *const *)words + 2 : usual;
    const size_t tables = count > 1 ? strtoul(words[1], NULL, 10) : 2000;
    if (tables == 0) {
        fputs("usage: bench_coverage_estimate [TABLES [INTERVAL...]]\n", stderr);
        return 2;
    }
    printf("Coverage in percent and median width, over %zu tables\n\n| setting |", tables);
    for (size_t i = 0; intervals[i]; i++)
        printf(" %s |", intervals[i]);
    printf("\n| --- |");
    for (size_t i = 0; intervals[i]; i++)
        printf(" --- |");
    putchar('\n');

    hbk_error error;
    hbk_context *context = NULL;
    bool short_of_target = false;
    hbk_status status = hbk_context_new(1, &context, &error);
    for (size_t s = 0; status == HBK_OK && s < HBK_COUNT(settings); s++)
        status = print_setting(context, &settings[s], tables, intervals, &short_of_target, &error);
    hbk_context_free(context);
    if (status != HBK_OK)
        fprintf(stderr, "%s\n", error.message);
    return status != HBK_OK || short_of_target;
}
