#include "help.h"

#include <string.h>

enum {
    HELP_COLUMN = 28,
    LINE_WIDTH = 100
};

void print_overview(FILE *out) {
    fputs("Holdback trains, explains and honestly evaluates models whose actions hide their "
          "outcomes.\n\nUsage: holdback COMMAND [OPTIONS]\n\nCommands:\n",
          out);
    const hbk_operation_info *operation;
    for (size_t i = 0; (operation = hbk_operation_at(i)); i++)
        fprintf(out, "  %-12s %s\n", operation->name, operation->summary);
    fprintf(out, "  %-12s %s\n", hbk_decider_options()->name, hbk_decider_options()->summary);
    fputs("\n'holdback COMMAND --help' lists a command's options.\n", out);
}

/* Returns how many characters it printed. */
static int print_syntax(const hbk_option_info *option) {
    if (option->positional)
        return printf("%s%s", option->placeholder,
                      option->type == HBK_OPTION_REPEATED ? "..." : "");
    int width = printf("--%s", option->name);
    if (option->placeholder && !option->choices)
        width += printf(" %s", option->placeholder);
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        width += printf("%c%s", i ? '|' : ' ', option->choices[i]);
    return width;
}

/* Continues the help column from `column`, and returns where it got to. */
static int print_wrapped(const char *text, int column) {
    while (*text) {
        const int length = (int)strcspn(text, " ");
        if (column + length >= LINE_WIDTH)
            column = printf("\n%*s", HELP_COLUMN - 1, "") - 1;
        column += printf(" %.*s", length, text);
        text += length + (text[length] == ' ');
    }
    return column;
}

static void print_option(const hbk_option_info *option) {
    int column = printf(strcmp(option->name, "output") == 0 ? "  -o, " : "  ");
    column += print_syntax(option);
    column = column < HELP_COLUMN - 1 ? column + printf("%*s", HELP_COLUMN - 1 - column, "")
                                      : LINE_WIDTH;
    column = print_wrapped(option->help, column);
    if (option->fallback) {
        char note[128];
        snprintf(note, sizeof note, "(default %s)", option->fallback);
        print_wrapped(note, column);
    }
    putchar('\n');
}

static void print_usage(const hbk_operation_info *operation) {
    hbk_option_info option;
    printf("Usage: holdback %s", operation->name);
    for (size_t i = 0; hbk_operation_option(operation, i, &option); i++) {
        if (!option.positional && !option.required)
            continue;
        fputs(option.required ? " " : " [", stdout);
        print_syntax(&option);
        fputs(option.required ? "" : "]", stdout);
    }
    printf(" [OPTIONS]\n\n%s\n", operation->summary);
}

/* The index of the first option under a heading. */
static size_t first_under(const hbk_operation_info *operation, const char *section) {
    hbk_option_info option;
    size_t i = 0;
    while (hbk_operation_option(operation, i, &option) && strcmp(option.section, section) != 0)
        i++;
    return i;
}

void print_help(const hbk_operation_info *operation, const hbk_option_info *own) {
    print_usage(operation);
    hbk_option_info leader, option;
    for (size_t i = 0; hbk_operation_option(operation, i, &leader); i++) {
        if (first_under(operation, leader.section) != i)
            continue;
        printf("\n%s:\n", leader.section);
        for (size_t j = i; hbk_operation_option(operation, j, &option); j++)
            if (strcmp(option.section, leader.section) == 0)
                print_option(&option);
    }
    for (; own->name; own++)
        print_option(own);
    puts("\nExamples:");
    for (const char *line = operation->examples; *line;) {
        const int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length + (line[length] == '\n');
    }
}
