/* A command line, turned into the arguments of an operation. */
#ifndef HOLDBACK_CLI_ARGUMENTS_H
#define HOLDBACK_CLI_ARGUMENTS_H

#include <holdback/holdback.h>

enum {
    MOST_OWN_OPTIONS = 8
};

typedef struct command_line {
    hbk_argument *arguments;           /* release with `free`, also after a failure */
    const char *own[MOST_OWN_OPTIONS]; /* each value, its fallback, or NULL */
    bool asks_help, has_output;
} command_line;

/* `own` lists the options that concern the program and not the operation, and ends with a NULL
 * name. `words[0]` is the operation's name. */
hbk_status parse_command_line(const hbk_operation_info *operation, const hbk_option_info *own,
                              int count, char **words, command_line *line, hbk_error *error);

#endif
