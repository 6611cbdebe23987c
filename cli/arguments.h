/* A command line, turned into the arguments of an operation. */
#ifndef HOLDBACK_CLI_ARGUMENTS_H
#define HOLDBACK_CLI_ARGUMENTS_H

#include <holdback/holdback.h>

/* The flags that concern the command and not the operation. */
typedef enum own_flag {
    FLAG_JSON,
    FLAG_QUIET,
    FLAG_HELP,
    OWN_FLAG_COUNT
} own_flag;

extern const hbk_option_info own_flags[OWN_FLAG_COUNT];

typedef struct command_line {
    hbk_argument *arguments; /* release with `free`, also after a failure */
    bool flags[OWN_FLAG_COUNT];
    bool has_output;
} command_line;

/* `words[0]` is the operation's name. */
hbk_status parse_command_line(const hbk_operation_info *operation, int count, char **words,
                              command_line *line, hbk_error *error);

#endif
