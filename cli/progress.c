#include "progress.h"

#include "clock.h"

#include <signal.h>
#include <stdio.h>

static const double FIRST_DRAW_SECONDS = 0.3, REDRAW_SECONDS = 0.1;

static volatile sig_atomic_t caught;

static void catch_signal(int number) {
    caught = number;
}

static bool on_progress(void *user, const char *stage, double fraction) {
    static const char full[] = "####################";
    const int width = sizeof full - 1;
    progress_bar *bar = user;
    if (bar->enabled && steady_now() >= bar->next_draw) {
        /* Without wrapping, or a narrow terminal would keep every line. */
        if (fraction < 0)
            fprintf(stderr, "\r\033[?7l%s...\033[K\033[?7h", stage);
        else
            fprintf(stderr, "\r\033[?7l[%-*.*s] %3.0f%% %s\033[K\033[?7h", width,
                    (int)(fraction * width), full, fraction * 100, stage);
        bar->drawn = true;
        bar->next_draw = steady_now() + REDRAW_SECONDS;
    }
    return !caught;
}

void progress_start(progress_bar *bar, hbk_context *context, bool enabled) {
    *bar = (progress_bar){.enabled = enabled, .next_draw = steady_now() + FIRST_DRAW_SECONDS};
    hbk_context_on_progress(context, on_progress, bar);
    /* No SA_RESTART, so that a read from an idle pipe ends too. */
    const struct sigaction action = {.sa_handler = catch_signal};
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction inherited;
        if (sigaction(signals[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
}

void progress_finish(progress_bar *bar) {
    if (bar->drawn)
        fputs("\r\033[K", stderr);
    if (caught) {
        signal(caught, SIG_DFL);
        raise(caught);
    }
}
