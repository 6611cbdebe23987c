/* From a syntax tree to steps. What each part is expected to be, in the letters of `hbk_function`,
 * flows down the tree and settles the type as which each column is read. */
#include "base/sort.h"
#include "expr/steps.h"
#include "io/cell.h"
#include "table/canonical.h"

#include <math.h>

typedef struct compiler {
    hbk_scope *scope;
    hbk_error *error;
} compiler;

static const struct {
    const char *name;
    hbk_step step;
} text_searches[] = {{"contains", HBK_STEP_CONTAINS},
                     {"starts_with", HBK_STEP_STARTS_WITH},
                     {"ends_with", HBK_STEP_ENDS_WITH}};

static hbk_status compile(const compiler *in, const hbk_syntax *syntax, char expected,
                          const hbk_formula **formula);

hbk_status hbk_scope_want(hbk_scope *scope, const char *name, hbk_type type, size_t *column,
                          hbk_error *error) {
    for (*column = 0; *column < scope->count; ++*column)
        if (scope->wants[*column].type == type && strcmp(scope->wants[*column].name, name) == 0)
            return HBK_OK;
    HBK_TRY(HBK_RESERVE(scope->arena, scope->wants, scope->capacity, scope->count + 1, error));
    scope->wants[scope->count++] = (hbk_want){.name = name, .type = type};
    return HBK_OK;
}

static const hbk_function *function_named(const char *name) {
    const hbk_function *function = hbk_functions;
    while (function->name && strcmp(function->name, name) != 0)
        function++;
    return function->name ? function : NULL;
}

static bool calls(const hbk_syntax *syntax, const char *name) {
    return syntax->kind == HBK_SYNTAX_CALL && strcmp(syntax->text, name) == 0;
}

static bool find_text_search(const hbk_syntax *syntax, hbk_step *step) {
    for (size_t i = 0; i < HBK_COUNT(text_searches); i++) {
        *step = text_searches[i].step;
        if (calls(syntax, text_searches[i].name))
            return true;
    }
    return false;
}

/* A date, as opposed to a plain number, which is a time too. */
static bool is_date(const hbk_syntax *syntax, double *seconds) {
    return syntax->kind == HBK_SYNTAX_TEXT &&
           !hbk_cell_number(NULL, hbk_text_of(syntax->text), seconds) &&
           hbk_cell_time(NULL, hbk_text_of(syntax->text), seconds);
}

static bool is_condition(const hbk_syntax *syntax) {
    hbk_step step;
    if (syntax->kind != HBK_SYNTAX_CALL)
        return syntax->kind == HBK_SYNTAX_TRUTH;
    const hbk_function *function = function_named(syntax->text);
    return function ? function->gives == 'c'
                    : calls(syntax, "in") || find_text_search(syntax, &step);
}

static bool is_time(const hbk_syntax *syntax);

static bool any_is_time(const hbk_syntax *arguments) {
    while (arguments && !is_time(arguments))
        arguments = arguments->next;
    return arguments != NULL;
}

/* Or a length of time. */
static bool is_time(const hbk_syntax *syntax) {
    double seconds;
    if (syntax->kind != HBK_SYNTAX_CALL)
        return syntax->kind == HBK_SYNTAX_DURATION || is_date(syntax, &seconds);
    const hbk_function *function = function_named(syntax->text);
    return function &&
           (function->gives == 't' || (function->gives == 'a' && any_is_time(syntax->first)));
}

static hbk_status finish(const compiler *in, hbk_formula step, const hbk_formula **formula) {
    for (size_t i = 0; i < HBK_MOST_OPERANDS && step.operands[i]; i++)
        step.height = HBK_MAX(step.height, i + step.operands[i]->height);
    hbk_formula *made;
    HBK_TRY(HBK_NEW(in->scope->arena, made, 1, in->error));
    *made = step;
    *formula = made;
    return HBK_OK;
}

static hbk_status negate(const compiler *in, const hbk_formula **formula) {
    return finish(in, (hbk_formula){HBK_STEP_APPLY, function_named("not")->apply, {*formula}},
                  formula);
}

static hbk_status find_column(const compiler *in, const hbk_syntax *syntax, hbk_type type,
                              size_t *column) {
    hbk_scope *scope = in->scope;
    return scope->resolve ? scope->resolve(scope->owner, syntax, column, in->error)
                          : hbk_scope_want(scope, syntax->text, type, column, in->error);
}

/* Finishes a step that reads the column `syntax`. */
static hbk_status reading(const compiler *in, const hbk_syntax *syntax, hbk_type type,
                          hbk_formula step, const hbk_formula **formula) {
    HBK_TRY(find_column(in, syntax, type, &step.column));
    return finish(in, step, formula);
}

static uint64_t key_of(const char *text) {
    hbk_level_buffer buffer;
    return hbk_level_key(hbk_canonical(hbk_text_of(text), &buffer));
}

static hbk_status compile_constant(const compiler *in, const hbk_syntax *syntax,
                                   const hbk_formula **formula) {
    hbk_formula step = {HBK_STEP_CONSTANT, .constant = syntax->number};
    if (syntax->kind == HBK_SYNTAX_TEXT && !is_date(syntax, &step.constant))
        return HBK_FAIL(in->error, HBK_BAD_USAGE,
                        "%.*s is text where a number or a date such as '2024-03-01' is due; a "
                        "column's name goes in `backticks`",
                        HBK_QUOTE(syntax->typed));
    return finish(in, step, formula);
}

static bool is_plain_text(const hbk_syntax *syntax) {
    double seconds;
    return syntax->kind == HBK_SYNTAX_TEXT && !is_date(syntax, &seconds);
}

static hbk_status key_of_item(const compiler *in, const hbk_syntax *item, bool as_text,
                              uint64_t *key) {
    hbk_level_buffer buffer;
    double number = item->number;
    if (item->kind >= HBK_SYNTAX_COLUMN || item->keyword || isnan(number))
        return HBK_FAIL_IN(in->error, item, "a list holds only numbers, dates and text");
    if (as_text && item->kind == HBK_SYNTAX_TEXT && !item->text[0])
        return HBK_FAIL_IN(in->error, item, "an empty cell is missing; test it with 'is missing'");
    if (as_text)
        *key = item->kind == HBK_SYNTAX_TEXT ? key_of(item->text)
                                             : hbk_level_key(hbk_canonical_number(number, &buffer));
    else
        *key = hbk_sort_key(is_date(item, &number) ? number : item->number);
    return HBK_OK;
}

/* Whether `subject` is one of `count` items. One plain text among them makes all of them text. */
static hbk_status compile_among(const compiler *in, const hbk_syntax *subject,
                                const hbk_syntax *items, size_t count,
                                const hbk_formula **formula) {
    bool as_text = false;
    const hbk_syntax *item = items;
    for (size_t i = 0; i < count; i++, item = item->next)
        as_text |= is_plain_text(item);
    uint64_t *keys;
    HBK_TRY(HBK_NEW(in->scope->arena, keys, count, in->error));
    hbk_formula step = {as_text ? HBK_STEP_KEY_AMONG : HBK_STEP_NUMBER_AMONG, .keys = keys,
                        .key_count = count};
    item = items;
    for (size_t i = 0; i < count; i++, item = item->next)
        HBK_TRY(key_of_item(in, item, as_text, &keys[i]));
    HBK_TRY(hbk_sort_keys(keys, NULL, count, in->error));
    if (as_text && subject->kind != HBK_SYNTAX_COLUMN)
        return HBK_FAIL_IN(in->error, subject,
                           "only a column can be compared with text; its name goes in `backticks`");
    if (as_text)
        return reading(in, subject, HBK_KEY, step, formula);
    HBK_TRY(compile(in, subject, any_is_time(items) ? 't' : 'n', &step.operands[0]));
    return finish(in, step, formula);
}

static hbk_status compile_text_search(const compiler *in, const hbk_syntax *call, hbk_step search,
                                      const hbk_formula **formula) {
    const hbk_syntax *column = call->first;
    if (call->argument_count != 2 || !column || !column->next ||
        column->kind != HBK_SYNTAX_COLUMN || column->next->kind != HBK_SYNTAX_TEXT)
        return HBK_FAIL_IN(in->error, call, "%s takes a column and a text in quotes", call->text);
    return reading(in, column, HBK_TEXT,
                   (hbk_formula){search, .text = hbk_text_of(column->next->text)}, formula);
}

/* What the operands marked 'a' are expected to be. */
static char shared_expectation(const hbk_syntax *call, const hbk_function *function,
                               char expected) {
    if (function->gives == 'a' && expected != 'n')
        return expected;
    if (function->gives == 'c' && call->argument_count == 2) {
        const hbk_syntax *left = call->first, *right = left->next;
        if ((left->kind == HBK_SYNTAX_COLUMN && is_condition(right)) ||
            (right->kind == HBK_SYNTAX_COLUMN && is_condition(left)))
            return 'c';
        /* Plain numbers are times too, so this suits two columns of either kind. */
        if (left->kind == HBK_SYNTAX_COLUMN && right->kind == HBK_SYNTAX_COLUMN)
            return 't';
    }
    return any_is_time(call->first) ? 't' : 'n';
}

static hbk_status compile_function(const compiler *in, const hbk_syntax *call,
                                   const hbk_function *function, char expected,
                                   const hbk_formula **formula) {
    const size_t count = strlen(function->takes);
    if (call->argument_count != count)
        return HBK_FAIL_IN(in->error, call, "%s takes %zu argument%s", call->text, count,
                           count == 1 ? "" : "s");
    const char shared = shared_expectation(call, function, expected);
    hbk_formula step = {HBK_STEP_APPLY, function->apply};
    const hbk_syntax *argument = call->first;
    for (size_t i = 0; i < count; i++, argument = argument->next) {
        const char takes = function->takes[i];
        HBK_TRY(compile(in, argument, takes == 'a' ? shared : takes, &step.operands[i]));
    }
    return finish(in, step, formula);
}

static hbk_status compile_equality(const compiler *in, const hbk_syntax *call,
                                   const hbk_formula **formula) {
    const hbk_syntax *left = call->first, *right = left->next;
    if (isnan(left->number) || isnan(right->number))
        return HBK_FAIL_IN(in->error, call, "nothing equals a missing value; write 'is missing'");
    if (is_plain_text(right)) {
        HBK_TRY(compile_among(in, left, right, 1, formula));
    } else if (is_plain_text(left) && right->kind == HBK_SYNTAX_COLUMN) {
        HBK_TRY(compile_among(in, right, left, 1, formula));
    } else if (left->kind == HBK_SYNTAX_COLUMN && right->kind == HBK_SYNTAX_COLUMN) {
        hbk_formula step = {HBK_STEP_SAME_KEY};
        HBK_TRY(find_column(in, right, HBK_KEY, &step.other_column));
        HBK_TRY(reading(in, left, HBK_KEY, step, formula));
    } else {
        return compile_function(in, call, function_named(call->text), 'c', formula);
    }
    return calls(call, "!=") ? negate(in, formula) : HBK_OK;
}

static hbk_status fail_unknown(const compiler *in, const hbk_syntax *call) {
    hbk_suggestion suggestion = {.typed = call->text};
    for (const hbk_function *function = hbk_functions; function->name; function++)
        hbk_suggestion_offer(&suggestion, function->name);
    for (size_t i = 0; i < HBK_COUNT(text_searches); i++)
        hbk_suggestion_offer(&suggestion, text_searches[i].name);
    if (suggestion.best && strlen(suggestion.best) > 3)
        return HBK_FAIL_IN(in->error, call, "there is no function '%.40s'; did you mean '%s'?",
                           call->text, suggestion.best);
    return HBK_FAIL_IN(in->error, call, "there is no function '%.40s' of one row", call->text);
}

static hbk_status compile_call(const compiler *in, const hbk_syntax *call, char expected,
                               const hbk_formula **formula) {
    hbk_step search;
    const hbk_syntax *first = call->first;
    if (first && calls(call, "in"))
        return compile_among(in, first, first->next, call->argument_count - 1, formula);
    if (first && (calls(call, "==") || calls(call, "!=")))
        return compile_equality(in, call, formula);
    if (first && !first->next && calls(call, "is") && first->kind == HBK_SYNTAX_COLUMN)
        return reading(in, first, HBK_KEY, (hbk_formula){HBK_STEP_KEY_MISSING}, formula);
    if (find_text_search(call, &search))
        return compile_text_search(in, call, search, formula);
    const hbk_function *function = function_named(call->text);
    if (function)
        return compile_function(in, call, function, expected, formula);
    return in->scope->resolve
               ? reading(in, call, HBK_NUMBER, (hbk_formula){HBK_STEP_NUMBER}, formula)
               : fail_unknown(in, call);
}

static bool can_be_condition(const hbk_syntax *syntax) {
    return is_condition(syntax) || syntax->kind == HBK_SYNTAX_COLUMN || isnan(syntax->number) ||
           calls(syntax, "if") || calls(syntax, "coalesce");
}

static hbk_status check_unnamed(const compiler *in, const hbk_syntax *syntax) {
    return syntax->keyword
               ? HBK_FAIL(in->error, HBK_BAD_USAGE,
                          "'%.40s=' names an argument; to compare, write ==", syntax->keyword)
               : HBK_OK;
}

static hbk_status compile(const compiler *in, const hbk_syntax *syntax, char expected,
                          const hbk_formula **formula) {
    HBK_TRY(check_unnamed(in, syntax));
    if (expected == 'c' && !can_be_condition(syntax))
        return HBK_FAIL(in->error, HBK_BAD_USAGE,
                        "'%.*s' is not a condition, such as amount > 0 or country == 'US'",
                        HBK_QUOTE(syntax->typed));
    if (syntax->kind == HBK_SYNTAX_CALL)
        return compile_call(in, syntax, expected, formula);
    if (syntax->kind != HBK_SYNTAX_COLUMN)
        return compile_constant(in, syntax, formula);
    if (expected == 'c')
        return reading(in, syntax, HBK_CATEGORY, (hbk_formula){HBK_STEP_TRUTH}, formula);
    return reading(in, syntax, expected == 't' ? HBK_TIME : HBK_NUMBER,
                   (hbk_formula){HBK_STEP_NUMBER}, formula);
}

hbk_status hbk_formula_compile(const hbk_syntax *syntax, hbk_formula_use use, hbk_scope *scope,
                               const hbk_formula **formula, hbk_error *error) {
    const compiler in = {scope, error};
    if (use != HBK_FORMULA_COUNTED || is_condition(syntax))
        return compile(&in, syntax, use == HBK_FORMULA_NUMBER ? 'n' : 'c', formula);
    HBK_TRY(check_unnamed(&in, syntax));
    const hbk_syntax test = {HBK_SYNTAX_CALL, "is", .first = (hbk_syntax *)syntax,
                             .argument_count = 1, .typed = syntax->typed};
    HBK_TRY(compile(&in, &test, 'c', formula));
    return negate(&in, formula);
}

hbk_status hbk_formula_of_option(const char *option, const char *expression, hbk_formula_use use,
                                 hbk_scope *scope, const hbk_formula **formula, hbk_error *error) {
    const hbk_syntax *syntax;
    hbk_status status = hbk_parse_expression(expression, scope->arena, &syntax, error);
    if (status == HBK_OK)
        status = hbk_formula_compile(syntax, use, scope, formula, error);
    return hbk_error_within(error, status, option);
}
