#include "report/cell.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>

static void append(hbk_cell *cell, const char *text) {
    const size_t used = strlen(cell->text);
    snprintf(cell->text + used, sizeof cell->text - used, "%s", text);
}

/* Decimals that show four significant digits. */
static int decimals_for(double size) {
    return size > 0 ? HBK_MAX(0, 3 - (int)floor(log10(size))) : 0;
}

static hbk_cell rounded(double number, int decimals) {
    hbk_cell plain, cell = {""};
    if (!isfinite(number))
        return (hbk_cell){"-"};
    if (decimals > 8 || fabs(number) >= 1e15) {
        snprintf(cell.text, sizeof cell.text, "%.4g", number);
        return cell;
    }
    snprintf(plain.text, sizeof plain.text, "%.*f", decimals, fabs(number));
    const size_t whole = strcspn(plain.text, ".");
    char *out = cell.text;
    if (number < 0)
        *out++ = '-';
    for (size_t i = 0; plain.text[i]; i++) {
        if (i > 0 && i < whole && (whole - i) % 3 == 0)
            *out++ = ',';
        *out++ = plain.text[i];
    }
    return cell;
}

hbk_cell hbk_readable(double number) {
    return rounded(number,
                   !isfinite(number) || number == floor(number) ? 0 : decimals_for(fabs(number)));
}

bool hbk_has_bounds(const hbk_value *value) {
    static const char *const keys[] = {"estimate", "low", "high"};
    const hbk_value *child = value && value->type == HBK_VALUE_OBJECT ? value->first : NULL;
    for (size_t i = 0; i < HBK_COUNT(keys); i++, child = child->next)
        if (!child || strcmp(child->key, keys[i]) != 0)
            return false;
    return true;
}

hbk_estimate hbk_estimate_of(const hbk_value *value) {
    if (!hbk_has_bounds(value))
        return (hbk_estimate){value ? value->number : NAN, NAN, NAN};
    const hbk_value *first = value->first;
    return (hbk_estimate){first->number, first->next->number, first->next->next->number};
}

const hbk_value *hbk_shown_from(const hbk_value *value) {
    while (value && value->detail)
        value = value->next;
    return value;
}

const hbk_value *hbk_beyond_bounds(const hbk_value *value) {
    return hbk_shown_from(value->first->next->next->next);
}

bool hbk_is_cell(const hbk_value *value) {
    if (value->type == HBK_VALUE_ARRAY)
        return !value->first || value->first->type < HBK_VALUE_OBJECT;
    return value->type != HBK_VALUE_OBJECT || (hbk_has_bounds(value) && !hbk_beyond_bounds(value));
}

hbk_cell hbk_readable_estimate(hbk_estimate value, hbk_cell *interval) {
    interval->text[0] = '\0';
    if (isnan(value.low) && isnan(value.high))
        return hbk_readable(value.estimate);
    const int decimals =
        decimals_for(fmax(fabs(value.estimate), fmax(fabs(value.low), fabs(value.high))));
    append(interval, rounded(value.low, decimals).text);
    append(interval, " to ");
    append(interval, rounded(value.high, decimals).text);
    return rounded(value.estimate, decimals);
}

static hbk_cell estimate_cell(const hbk_value *value) {
    hbk_cell interval, cell = hbk_readable_estimate(hbk_estimate_of(value), &interval);
    if (interval.text[0]) {
        append(&cell, "  (");
        append(&cell, interval.text);
        append(&cell, ")");
    }
    return cell;
}

static hbk_cell printable(const char *text) {
    hbk_cell cell = {""};
    append(&cell, text ? text : "");
    hbk_make_printable(cell.text);
    return cell;
}

hbk_cell hbk_cell_of(const hbk_value *value) {
    hbk_cell cell = {""};
    if (!value || !hbk_is_cell(value))
        return cell;
    switch (value->type) {
    case HBK_VALUE_FLAG:
        return printable(value->number != 0 ? "yes" : "no");
    case HBK_VALUE_TEXT:
        return printable(value->text);
    case HBK_VALUE_OBJECT:
        return estimate_cell(value);
    case HBK_VALUE_ARRAY:
        for (const hbk_value *child = value->first; child; child = child->next) {
            append(&cell, hbk_cell_of(child).text);
            append(&cell, child->next ? ", " : "");
        }
        return printable(cell.text);
    default:
        return hbk_readable(value->number);
    }
}

hbk_cell hbk_title_of(const hbk_value *value) {
    return printable(value->caption ? value->caption : value->key);
}

void hbk_print_printable(const char *text, void (*write)(const char *piece, FILE *out), FILE *out) {
    while (*text) {
        char piece[256] = "";
        size_t length = strnlen(text, sizeof piece - 1);
        while (length > 4 && (text[length] & 0xc0) == 0x80)
            length--;
        hbk_make_printable(memcpy(piece, text, length));
        write(piece, out);
        text += length;
    }
}
