/* How often the 95% intervals of `evaluate` hold the truth, as a Markdown table.
 *
 *     bench_coverage [LOGS [WORDS]]
 *
 * WORDS picks the settings whose name has them. Fails if the default covers less than 93%, beyond
 * simulation error, in any setting that is not a known limit. */
#include "coverage.h"

#include "report/cell.h"

#include <stdlib.h>

static void print_figure(const setting *asked, size_t figure, const measured *found) {
    printf("| %s | `%s` |", figure ? "" : asked->name, asked->figures[figure]);
    for (size_t size = 0; size < MOST_SIZES; size++) {
        const coverage *ours = found[size].figures[figure], *textbook = ours + 1;
        if (asked->sizes[size])
            printf(" %.1f, %.2g / **%.1f, %.2g**", 100 * textbook->covered, textbook->width,
                   100 * ours->covered, ours->width);
        printf(" |");
    }
    for (size_t size = 0; !figure && size < MOST_SIZES && asked->sizes[size]; size++) {
        const bool explored = found[size].let_through > 0;
        printf("%s %s%s", size ? ";" : "",
               hbk_readable(explored ? round(found[size].let_through) : (double)asked->sizes[size])
                   .text,
               explored ? "" : " rows");
    }
    puts(" |");
}

static hbk_status print_setting(hbk_context *context, const setting *asked, size_t logs,
                                bool *short_of_target, hbk_error *error) {
    const double least = 0.93 - 2 * sqrt(0.93 * 0.07 / (double)logs);
    measured found[MOST_SIZES] = {0};
    for (size_t size = 0; size < MOST_SIZES && asked->sizes[size]; size++) {
        HBK_TRY(measure(context, asked, asked->sizes[size], logs, &found[size], error));
        for (size_t f = 0; f < MOST_FIGURES && asked->figures[f]; f++)
            *short_of_target |= !asked->known_limit && found[size].figures[f][0].covered < least;
    }
    for (size_t f = 0; f < MOST_FIGURES && asked->figures[f]; f++)
        print_figure(asked, f, found);
    fflush(stdout);
    return HBK_OK;
}

int main(int count, char **words) {
    const size_t logs = count > 1 ? strtoul(words[1], NULL, 10) : 2000;
    if (logs == 0) {
        fputs("usage: bench_coverage [LOGS [WORDS]]\n", stderr);
        return 2;
    }
    printf("Coverage in percent and mean width, textbook / **default**, over %zu logs\n\n"
           "| setting | figure | small | medium | large | let through |\n"
           "| --- | --- | --- | --- | --- | --- |\n",
           logs);
    hbk_error error;
    hbk_context *context = NULL;
    bool short_of_target = false;
    hbk_status status = hbk_context_new(0, &context, &error);
    for (size_t s = 0; status == HBK_OK && s < HBK_COUNT(settings); s++)
        if (count < 3 || strstr(settings[s].name, words[2]))
            status = print_setting(context, &settings[s], logs, &short_of_target, &error);
    hbk_context_free(context);
    if (status != HBK_OK)
        fprintf(stderr, "%s\n", error.message);
    return status != HBK_OK || short_of_target;
}
