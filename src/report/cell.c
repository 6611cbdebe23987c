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

/* An object that begins with an estimate and its bounds, and shows nothing more. */
static bool is_estimate(const hbk_value *value) {
    static const char *const keys[] = {"estimate", "low", "high"};
    const hbk_value *child = value->type == HBK_VALUE_OBJECT ? value->first : NULL;
    for (size_t i = 0; i < HBK_COUNT(keys); i++, child = child->next)
        if (!child || strcmp(child->key, keys[i]) != 0)
            return false;
    while (child && child->detail)
        child = child->next;
    return !child;
}

bool hbk_is_cell(const hbk_value *value) {
    if (value->type == HBK_VALUE_ARRAY)
        return !value->first || value->first->type < HBK_VALUE_OBJECT;
    return value->type != HBK_VALUE_OBJECT || is_estimate(value);
}

static hbk_cell estimate_cell(const hbk_value *value) {
    const double estimate = value->first->number, low = value->first->next->number,
                 high = value->first->next->next->number;
    if (isnan(low) && isnan(high))
        return hbk_readable(estimate);
    const int decimals = decimals_for(fmax(fabs(estimate), fmax(fabs(low), fabs(high))));
    hbk_cell cell = rounded(estimate, decimals);
    append(&cell, "  (");
    append(&cell, rounded(low, decimals).text);
    append(&cell, " to ");
    append(&cell, rounded(high, decimals).text);
    append(&cell, ")");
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
