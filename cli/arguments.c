#include "arguments.h"

#include "fail.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long returns this plus the option's index. */
enum {
    FIRST_LONG = 256
};

static size_t count_own(const hbk_option_info *own) {
    size_t count = 0;
    while (own[count].name)
        count++;
    return count;
}

/* The program's own options, then the operation's, then --help. */
static struct option *list_options(const hbk_operation_info *operation,
                                   const hbk_option_info *own) {
    const size_t own_count = count_own(own);
    hbk_option_info option;
    size_t count = own_count;
    while (hbk_operation_option(operation, count - own_count, &option))
        count++;
    struct option *options = calloc(count + 2, sizeof *options);
    for (size_t i = 0; options && i < count; i++) {
        if (i < own_count)
            option = own[i];
        else
            hbk_operation_option(operation, i - own_count, &option);
        const int value = option.type == HBK_OPTION_FLAG ? no_argument : required_argument;
        options[i] = (struct option){option.name, value, NULL, FIRST_LONG + (int)i};
    }
    if (options)
        options[count] = (struct option){"help", no_argument, NULL, 'h'};
    return options;
}

static hbk_status take_positionals(const hbk_operation_info *operation, int count, char **words,
                                   hbk_argument *next, hbk_error *error) {
    hbk_option_info option;
    int spare = count;
    for (size_t i = 0; hbk_operation_option(operation, i, &option); i++)
        spare -= option.positional && option.required;
    for (size_t i = 0; *words && hbk_operation_option(operation, i, &option); i++) {
        if (!option.positional || (!option.required && spare-- <= 0))
            continue;
        do
            *next++ = (hbk_argument){.name = option.name, .text = *words++};
        while (*words && option.type == HBK_OPTION_REPEATED);
    }
    return *words ? FAIL(HBK_BAD_USAGE, "'%s' is one word too many", *words) : HBK_OK;
}

static hbk_status take_words(const hbk_operation_info *operation, const struct option *options,
                             int own_count, int count, char **words, command_line *line,
                             hbk_error *error) {
    hbk_argument *next = line->arguments;
    for (int found; (found = getopt_long(count, words, ":o:h", options, NULL)) != -1;) {
        const int index = found - FIRST_LONG;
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
        const char *value = optarg ? optarg : "true";
        if (found == 'h') {
            line->asks_help = true;
        } else if (index >= 0 && index < own_count) {
            line->own[index] = value;
        } else {
            *next = (hbk_argument){found == 'o' ? "output" : options[index].name, value};
            line->has_output |= strcmp(next++->name, "output") == 0;
        }
    }
    return take_positionals(operation, count - optind, words + optind, next, error);
}

hbk_status parse_command_line(const hbk_operation_info *operation, const hbk_option_info *own,
                              int count, char **words, command_line *line, hbk_error *error) {
    *line = (command_line){.arguments = calloc((size_t)count, sizeof *line->arguments)};
    for (size_t i = 0; own[i].name; i++)
        line->own[i] = own[i].fallback;
    struct option *options = list_options(operation, own);
    const hbk_status status =
        options && line->arguments
            ? take_words(operation, options, (int)count_own(own), count, words, line, error)
            : FAIL(HBK_NO_MEMORY, "out of memory");
    free(options);
    return status;
}
