/* What a run needs from its surroundings: threads, an instruction set, and a way to be stopped. */
#ifndef HOLDBACK_CONTEXT_H
#define HOLDBACK_CONTEXT_H

#include <holdback/status.h>

#include <stdbool.h>

/* Serves one call at a time, and keeps its threads between calls. It survives `fork`. */
typedef struct hbk_context hbk_context;

/* Called often during long calls, always on the thread that made the call. `fraction` is how much
 * of `stage` is done, or negative if that is unknown. Return false to cancel the call. */
typedef bool hbk_progress_callback(void *user, const char *stage, double fraction);

/* `threads` is the most that a call may use; 0 means every core that the process may run on.
 * Fails if the variable HOLDBACK_ISA names an instruction set that this processor lacks. */
HBK_API HBK_MUST_USE hbk_status hbk_context_new(int threads, hbk_context **context,
                                                hbk_error *error);
HBK_API void hbk_context_free(hbk_context *context);
HBK_API void hbk_context_on_progress(hbk_context *context, hbk_progress_callback *callback,
                                     void *user);

#endif
