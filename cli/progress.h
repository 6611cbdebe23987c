/* The progress bar, and stopping cleanly on Ctrl-C. */
#ifndef HOLDBACK_CLI_PROGRESS_H
#define HOLDBACK_CLI_PROGRESS_H

#include <holdback/holdback.h>

typedef struct progress_bar {
    bool enabled, drawn;
    double next_draw;
} progress_bar;

/* From here on a signal to stop cancels the run, so that it removes its unfinished files. */
void progress_start(progress_bar *bar, hbk_context *context, bool enabled);

/* Erases the bar. If a signal came, the process dies of it here, as its parent expects. */
void progress_finish(progress_bar *bar);

#endif
