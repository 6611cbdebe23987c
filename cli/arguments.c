#include "arguments.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const hbk_option_info own_flags[OWN_FLAG_COUNT] = {
    [FLAG_JSON] = {.name = "json", .help = "print the result as one JSON object"},
    [FLAG_QUIET] = {.name = "quiet", .help = "print no progress, findings or text result"},
    [FLAG_HELP] = {.name = "help", .help = "print this help"},
};

/* getopt_long returns this plus the option's index. */
enum {
    FIRST_LONG = 256
};

#define FAIL(status, ...) (snprintf(error->message, sizeof error->message, __VA_ARGS__), (status))

static struct option *list_options(const hbk_operation_info *operation) {
    hbk_option_info option;
    size_t count = OWN_FLAG_COUNT;
    while (hbk_operation_option(operation, count - OWN_FLAG_COUNT, &option))
        count++;
    struct option *options = calloc(count + 1, sizeof *options);
    for (size_t i = 0; options && i < count; i++) {
        if (i < OWN_FLAG_COUNT)
            option = own_flags[i];
        else
            hbk_operation_option(operation, i - OWN_FLAG_COUNT, &option);
        const int value = option.type == HBK_OPTION_FLAG ? no_argument : required_argument;
        options[i] = (struct option){option.name, value, NULL, FIRST_LONG + (int)i};
    }
    return options;
}

static hbk_status take_positionals(const hbk_operation_info *operation, char **words,
                                   hbk_argument *next, hbk_error *error) {
    hbk_option_info option;
    for (size_t i = 0; *words && hbk_operation_option(operation, i, &option); i++) {
        if (!option.positional)
            continue;
        do
            *next++ = (hbk_argument){.name = option.name, .text = *words++};
        while (*words && option.type == HBK_OPTION_REPEATED);
    }
    return *words ? FAIL(HBK_BAD_USAGE, "'%s' is one word too many", *words) : HBK_OK;
}

static hbk_status take_words(const hbk_operation_info *operation, const struct option *options,
                             int count, char **words, command_line *line, hbk_error *error) {
    hbk_argument *next = line->arguments;
    for (int found; (found = getopt_long(count, words, ":o:h", options, NULL)) != -1;) {
        const int index = found == 'h' ? FLAG_HELP : found - FIRST_LONG;
        char *word = words[optind - 1];
        if (found == ':')
            return FAIL(HBK_BAD_USAGE, "%s needs a value", word);
        if (found == '?' && optopt >= FIRST_LONG)
            return FAIL(HBK_BAD_USAGE, "--%s takes no value", options[optopt - FIRST_LONG].name);
        if (found == '?' && optopt)
            return FAIL(HBK_BAD_USAGE, "there is no option -%c", optopt);
        if (found == '?') {
            /* The library says what is wrong with it, and what may have been meant. */
            word[strcspn(word, "=")] = '\0';
            *next = (hbk_argument){.name = word + 2};
            return HBK_OK;
        }
        if (index >= 0 && index < OWN_FLAG_COUNT) {
            line->flags[index] = true;
            continue;
        }
        *next = (hbk_argument){.name = found == 'o' ? "output" : options[index].name,
                               .text = optarg ? optarg : "true"};
        line->has_output |= strcmp(next++->name, "output") == 0;
    }
    return take_positionals(operation, words + optind, next, error);
}

hbk_status parse_command_line(const hbk_operation_info *operation, int count, char **words,
                              command_line *line, hbk_error *error) {
    *line = (command_line){.arguments = calloc((size_t)count, sizeof *line->arguments)};
    struct option *options = list_options(operation);
    const hbk_status status = options && line->arguments
                                  ? take_words(operation, options, count, words, line, error)
                                  : FAIL(HBK_NO_MEMORY, "out of memory");
    free(options);
    return status;
}
