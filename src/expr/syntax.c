/* Precedence climbing, straight over the characters. */
#include "expr/syntax.h"

#include "base/number.h"
#include "base/options.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

typedef enum binding {
    BINDS_OR,
    BINDS_AND,
    BINDS_NOT,
    BINDS_COMPARISON,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_SIGN,
    BINDS_POWER,
} binding;

typedef struct infix {
    const char *spelling, *name;
    binding binds;
} infix;

/* A spelling comes before any that it begins with. */
static const infix infixes[] = {
    {"or", "or", BINDS_OR},          {"||", "or", BINDS_OR},         {"|", "or", BINDS_OR},
    {"and", "and", BINDS_AND},       {"&&", "and", BINDS_AND},       {"&", "and", BINDS_AND},
    {"==", "==", BINDS_COMPARISON},  {"=", "==", BINDS_COMPARISON},  {"!=", "!=", BINDS_COMPARISON},
    {"<>", "!=", BINDS_COMPARISON},  {"<=", "<=", BINDS_COMPARISON}, {"<", "<", BINDS_COMPARISON},
    {">=", ">=", BINDS_COMPARISON},  {">", ">", BINDS_COMPARISON},   {"in", "in", BINDS_COMPARISON},
    {"not", "in", BINDS_COMPARISON}, {"is", "is", BINDS_COMPARISON}, {"**", "^", BINDS_POWER},
    {"^", "^", BINDS_POWER},         {"+", "+", BINDS_SUM},          {"-", "-", BINDS_SUM},
    {"*", "*", BINDS_PRODUCT},       {"/", "/", BINDS_PRODUCT},      {"%", "%", BINDS_PRODUCT},
};

typedef struct parser {
    const char *start, *at, *end;
    size_t depth;
    hbk_arena *arena;
    hbk_error *error;
} parser;

static hbk_status parse_from(parser *in, binding loosest, hbk_syntax **node);

static const char *past_spaces(const char *at) {
    return at + strspn(at, " \t\r\n");
}

static size_t word_length(const char *at) {
    size_t length = 0;
    for (unsigned char c; (c = at[length]) >= 0x80 || isalnum(c) || c == '_' || c == '.';)
        length++;
    return length;
}

static hbk_status fail_here(const parser *in, const char *expected) {
    const hbk_text rest = hbk_text_of(past_spaces(in->at));
    if (rest.length == 0)
        return HBK_FAIL(in->error, HBK_BAD_USAGE, "'%.*s' ends where %s is due",
                        HBK_QUOTE(hbk_text_of(in->start)), expected);
    return HBK_FAIL(in->error, HBK_BAD_USAGE, "at '%.*s' (byte %td): expected %s", HBK_QUOTE(rest),
                    rest.bytes - in->start + 1, expected);
}

static hbk_status fail_deep(const parser *in) {
    return HBK_FAIL(in->error, HBK_BAD_USAGE, "an expression may be nested %d deep at most",
                    HBK_DEEPEST_EXPRESSION);
}

/* Moves past a symbol, or a whole word in any letter case, if it comes next. */
static bool take(parser *in, const char *spelling) {
    const char *at = past_spaces(in->at);
    const size_t length = strlen(spelling);
    if (strncasecmp(at, spelling, length) != 0 ||
        (isalpha((unsigned char)*spelling) && word_length(at) != length))
        return false;
    in->at = at + length;
    return true;
}

static bool take_missing(parser *in) {
    return take(in, "missing") || take(in, "null");
}

/* The node covers what was read from `start` on. */
static hbk_status new_node(parser *in, const char *start, hbk_syntax contents, hbk_syntax **node) {
    contents.typed = (hbk_text){start, (size_t)(in->at - start)};
    for (const hbk_syntax *argument = contents.first; argument; argument = argument->next) {
        contents.argument_count++;
        contents.depth = HBK_MAX(contents.depth, argument->depth + 1);
    }
    if (contents.depth > HBK_DEEPEST_EXPRESSION)
        return fail_deep(in);
    HBK_TRY(HBK_NEW(in->arena, *node, 1, in->error));
    **node = contents;
    return HBK_OK;
}

/* Replaces `*node`, the first of the arguments, by the call; but a negative number is a number. */
static hbk_status wrap_in_call(parser *in, const char *start, const char *name, hbk_syntax **node) {
    if (*node && !(*node)->next && (*node)->kind == HBK_SYNTAX_NUMBER &&
        strcmp(name, "negative") == 0)
        return new_node(in, start, (hbk_syntax){.number = -(*node)->number}, node);
    return new_node(in, start, (hbk_syntax){HBK_SYNTAX_CALL, name, .first = *node}, node);
}

static hbk_status take_bytes(parser *in, size_t length, char **copy) {
    *copy = hbk_arena_text(in->arena, in->at, length);
    in->at += length;
    return *copy ? HBK_OK : HBK_OUT_OF_MEMORY(in->error);
}

/* A quote within is written twice. */
static hbk_status parse_quoted(parser *in, hbk_syntax **node) {
    const char *start = in->at, quote = *start, *close = start + 1;
    while ((close = strchr(close, quote)) && close[1] == quote)
        close += 2;
    if (!close)
        return fail_here(in, "a closing quote");
    char *text;
    in->at++;
    HBK_TRY(take_bytes(in, (size_t)(close - in->at), &text));
    in->at++;
    char *out = text;
    for (const char *from = text; *from; from += *from == quote ? 2 : 1)
        *out++ = *from;
    *out = '\0';
    const hbk_syntax_kind kind = quote == '`' ? HBK_SYNTAX_COLUMN : HBK_SYNTAX_TEXT;
    return new_node(in, start, (hbk_syntax){kind, text}, node);
}

static hbk_status parse_number(parser *in, hbk_syntax **node) {
    const char *start = in->at;
    hbk_syntax contents = {HBK_SYNTAX_NUMBER};
    const char *digits_end = hbk_scan_number(start, in->end, &contents.number);
    const size_t unit = word_length(digits_end), whole = strspn(start, "0123456789");
    if (whole == 4 && start[4] == '-' && strspn(start + 5, "0123456789") == 2 && start[7] == '-')
        return fail_here(in, "quotes around a date");
    char *text;
    HBK_TRY(take_bytes(in, (size_t)(digits_end - start) + unit, &text));
    if (!text[whole] && contents.number >= 0x1p53)
        return new_node(in, start, (hbk_syntax){HBK_SYNTAX_TEXT, text}, node);
    if (unit)
        contents.kind = HBK_SYNTAX_DURATION;
    if (unit ? hbk_parse_duration(text, &contents.number, in->error) != HBK_OK
             : !isfinite(contents.number)) {
        in->at = start;
        return fail_here(in, "a number, a length of time such as 30d, or a name in `backticks`");
    }
    return new_node(in, start, contents, node);
}

static hbk_status take_keyword(parser *in, char **keyword) {
    in->at = past_spaces(in->at);
    const size_t length = word_length(in->at);
    const char *after = past_spaces(in->at + length);
    *keyword = NULL;
    if (length == 0 || after[0] != '=' || after[1] == '=')
        return HBK_OK;
    HBK_TRY(take_bytes(in, length, keyword));
    in->at = after + 1;
    return HBK_OK;
}

/* Reads up to and including `close`. `f(*)` has no arguments. */
static hbk_status parse_arguments(parser *in, const char *close, hbk_syntax **link) {
    if (take(in, "*") || *past_spaces(in->at) == *close)
        return take(in, close) ? HBK_OK : fail_here(in, "a closing bracket");
    do {
        char *keyword;
        HBK_TRY(take_keyword(in, &keyword));
        HBK_TRY(parse_from(in, BINDS_OR, link));
        (*link)->keyword = keyword;
        link = &(*link)->next;
    } while (take(in, ","));
    return take(in, close) ? HBK_OK : fail_here(in, "a comma or a closing bracket");
}

static hbk_status parse_name(parser *in, hbk_syntax **node) {
    const char *start = in->at;
    char *name;
    HBK_TRY(take_bytes(in, word_length(start), &name));
    if (!take(in, "("))
        return new_node(in, start, (hbk_syntax){HBK_SYNTAX_COLUMN, name}, node);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    *node = NULL;
    HBK_TRY(parse_arguments(in, ")", node));
    return wrap_in_call(in, start, name, node);
}

static hbk_status parse_operand(parser *in, hbk_syntax **node) {
    const char *start = in->at = past_spaces(in->at);
    if (take(in, "not") || take(in, "!")) {
        HBK_TRY(parse_from(in, BINDS_NOT, node));
        return wrap_in_call(in, start, "not", node);
    }
    if (take(in, "-")) {
        HBK_TRY(parse_from(in, BINDS_SIGN, node));
        return wrap_in_call(in, start, "negative", node);
    }
    if (take(in, "(")) {
        HBK_TRY(parse_from(in, BINDS_OR, node));
        return take(in, ")") ? HBK_OK : fail_here(in, "a closing bracket");
    }
    const bool is_true = take(in, "true");
    if (is_true || take(in, "false"))
        return new_node(in, start, (hbk_syntax){HBK_SYNTAX_TRUTH, .number = is_true}, node);
    if (take_missing(in))
        return new_node(in, start, (hbk_syntax){HBK_SYNTAX_NUMBER, .number = NAN}, node);
    if (*start && strchr("'\"`", *start))
        return parse_quoted(in, node);
    if (isdigit((unsigned char)start[*start == '.']))
        return parse_number(in, node);
    return word_length(start) ? parse_name(in, node) : fail_here(in, "a value");
}

/* These three follow the operator, and replace `*node`, its left side, by the whole. */

static hbk_status parse_in(parser *in, const char *start, bool negated, hbk_syntax **node) {
    if (negated && !take(in, "in"))
        return fail_here(in, "'in'");
    const char *close = take(in, "(") ? ")" : take(in, "[") ? "]" : NULL;
    if (!close)
        return fail_here(in, "a list in brackets");
    HBK_TRY(parse_arguments(in, close, &(*node)->next));
    HBK_TRY(wrap_in_call(in, start, "in", node));
    return negated ? wrap_in_call(in, start, "not", node) : HBK_OK;
}

static hbk_status parse_is(parser *in, const char *start, hbk_syntax **node) {
    const bool negated = take(in, "not");
    if (!take_missing(in))
        return fail_here(in, "'missing'");
    HBK_TRY(wrap_in_call(in, start, "is", node));
    return negated ? wrap_in_call(in, start, "not", node) : HBK_OK;
}

static hbk_status parse_right_side(parser *in, const char *start, const infix *found,
                                   hbk_syntax **node) {
    if (strcmp(found->name, "in") == 0)
        return parse_in(in, start, strcmp(found->spelling, "not") == 0, node);
    if (strcmp(found->name, "is") == 0)
        return parse_is(in, start, node);
    const binding right = found->binds == BINDS_POWER ? BINDS_SIGN : found->binds + 1;
    HBK_TRY(parse_from(in, right, &(*node)->next));
    return wrap_in_call(in, start, found->name, node);
}

static hbk_status parse_from(parser *in, binding loosest, hbk_syntax **node) {
    if (in->depth++ > HBK_DEEPEST_EXPRESSION)
        return fail_deep(in);
    const char *start = past_spaces(in->at);
    HBK_TRY(parse_operand(in, node));
    for (bool compared = false;;) {
        const char *before = in->at;
        const infix *found = infixes, *const end = infixes + HBK_COUNT(infixes);
        while (found < end && !take(in, found->spelling))
            found++;
        if (found == end || found->binds < loosest) {
            in->at = before;
            in->depth--;
            return HBK_OK;
        }
        if (compared && found->binds == BINDS_COMPARISON) {
            in->at = before;
            return fail_here(in, "'and' or 'or' between two comparisons");
        }
        compared = found->binds == BINDS_COMPARISON;
        HBK_TRY(parse_right_side(in, start, found, node));
    }
}

hbk_status hbk_parse_expression(const char *expression, hbk_arena *arena, const hbk_syntax **tree,
                                hbk_error *error) {
    const size_t length = strnlen(expression, HBK_LONGEST_EXPRESSION + 1);
    if (length > HBK_LONGEST_EXPRESSION)
        return HBK_FAIL(error, HBK_BAD_USAGE, "an expression may be %d bytes long at most",
                        HBK_LONGEST_EXPRESSION);
    parser in = {expression, expression, expression + length, .arena = arena, .error = error};
    hbk_syntax *root = NULL;
    HBK_TRY(parse_from(&in, BINDS_OR, &root));
    *tree = root;
    return *past_spaces(in.at)
               ? fail_here(&in, "an operator; a name with spaces goes in `backticks`")
               : HBK_OK;
}
