/* How the programs fail. */
#ifndef HOLDBACK_CLI_FAIL_H
#define HOLDBACK_CLI_FAIL_H

#include <holdback/status.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    EXIT_BAD_USAGE = 2,
    EXIT_GATE_FAILED = 3,
};

/* Sets the message of the variable `error`, and gives `status`. */
#define FAIL(status, ...) (snprintf(error->message, sizeof error->message, __VA_ARGS__), (status))

/* Prints the error, if there was one. */
static inline int exit_status(hbk_status status, const hbk_error *error) {
    if (status == HBK_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "holdback: %s\n", error->message);
    return status == HBK_BAD_USAGE ? EXIT_BAD_USAGE : EXIT_FAILURE;
}

#endif
