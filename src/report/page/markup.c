/* Text, estimates and tables as HTML. */
#include "report/page/markup.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ROWS = 500,
    LONG_TEXT = 24
};

void hbk_markup_text(const char *text, FILE *out) {
    for (; *text; text++) {
        const char *entity = *text == '<'    ? "&lt;"
                             : *text == '>'  ? "&gt;"
                             : *text == '&'  ? "&amp;"
                             : *text == '\'' ? "&#39;"
                                             : NULL;
        if (entity)
            fputs(entity, out);
        else
            fputc(*text, out);
    }
}

void hbk_markup_element(const char *tag, const char *text, FILE *out) {
    if (!text || !*text)
        return;
    fprintf(out, "<%s>", tag);
    hbk_print_printable(text, hbk_markup_text, out);
    fprintf(out, "</%s>", tag);
}

/* The ends of the line on which an interval is drawn. */
typedef struct scale {
    double least, most;
} scale;

static scale widened(scale range, hbk_estimate value) {
    return (scale){fmin(range.least, fmin(value.low, value.estimate)),
                   fmax(range.most, fmax(value.high, value.estimate))};
}

/* 0 to 1 for what may be a share; else from 0, or around it. */
static scale scale_for(scale range, bool around_zero) {
    const double reach = 1.25 * fmax(-range.least, range.most);
    if (around_zero || range.least < 0)
        return (scale){-reach, reach};
    return (scale){0, range.most <= 1 ? 1 : reach};
}

static double percent_along(scale range, double value) {
    return 100 * (value - range.least) / (range.most - range.least);
}

static void draw_interval(hbk_estimate value, scale range, FILE *out) {
    const double low = percent_along(range, value.low), high = percent_along(range, value.high);
    if (!isfinite(low) || !isfinite(high))
        return;
    fputs("<svg class='interval' aria-hidden='true'>", out);
    if (range.least < 0 && range.most > 0)
        fprintf(out, "<rect class='zero' x='%.1f%%' width='1' height='12'/>",
                percent_along(range, 0));
    fprintf(out, "<rect x='%.1f%%' y='2' width='%.1f%%' height='8' rx='2'/>", low,
            fmax(high - low, 0));
    if (!isnan(value.estimate))
        fprintf(out, "<circle cx='%.1f%%' cy='6' r='3'/>", percent_along(range, value.estimate));
    fputs("</svg>", out);
}

static void write_estimate(hbk_estimate value, FILE *out) {
    hbk_cell interval;
    hbk_markup_element("b", hbk_readable_estimate(value, &interval).text, out);
    fputc(' ', out);
    hbk_markup_element("small", interval.text, out);
}

/* Text is shown whole, where a terminal's cell would cut it. */
static void write_cell(const char *tag, const hbk_value *value, FILE *out) {
    const hbk_cell cell = hbk_cell_of(value);
    hbk_markup_element(tag, value && value->text ? value->text : cell.text, out);
}

void hbk_markup_tile(const hbk_value *value, bool drawn, FILE *out) {
    const bool bounded = hbk_has_bounds(value);
    const bool is_long = !bounded && strlen(hbk_cell_of(value).text) > LONG_TEXT;
    fputs(is_long       ? "<div class='words long'>"
          : value->text ? "<div class='words'>"
                        : "<div>",
          out);
    hbk_markup_element("dt", hbk_title_of(value).text, out);
    fputs("<dd>", out);
    if (bounded) {
        const hbk_estimate estimate = hbk_estimate_of(value);
        write_estimate(estimate, out);
        if (drawn)
            draw_interval(estimate, scale_for(widened((scale){0, 0}, estimate), false), out);
        for (const hbk_value *extra = hbk_beyond_bounds(value); extra;
             extra = hbk_shown_from(extra->next)) {
            fputs("<small>", out);
            hbk_markup_text(hbk_title_of(extra).text, out);
            fputc(' ', out);
            write_cell("span", extra, out);
            fputs("</small>", out);
        }
    } else {
        write_cell("b", value, out);
    }
    fputs("</dd></div>", out);
}

/* Like is drawn with like: down a column of an array, whose rows are slices or the like, and along
 * a row of an object, whose rows are different figures. A column with signs stands apart there. */
static scale scale_in_table(const hbk_value *parent, const hbk_value *row, const hbk_grid *grid,
                            const scale *columns, size_t column) {
    const bool is_array = parent->type == HBK_VALUE_ARRAY, has_signs = columns[column].least < 0;
    if (is_array && parent->first != parent->last)
        return columns[column];
    scale range = {0, 0};
    for (size_t c = 0; c < grid->count; c++)
        if (c == column || (!is_array && !has_signs && columns[c].least >= 0))
            range = widened(range, hbk_estimate_of(hbk_member(row, grid->examples[c]->key)));
    return scale_for(range, has_signs);
}

/* A NULL row is the heading. */
static void write_row(const hbk_value *parent, const hbk_value *row, const hbk_grid *grid,
                      const scale *columns, FILE *out) {
    fputs("<tr>", out);
    for (size_t c = 0; c < grid->count; c++) {
        const hbk_value *example = grid->examples[c];
        const hbk_value *value = row && example ? hbk_member(row, example->key) : NULL;
        const hbk_cell cell = hbk_grid_cell(grid, row, c);
        const char *look = hbk_grid_is_numeric(grid, c)    ? " class='number'"
                           : hbk_has_bounds(value)         ? " class='estimate'"
                           : strlen(cell.text) > LONG_TEXT ? " class='prose'"
                                                           : "";
        fprintf(out, "<%s%s>", row && example ? "td" : "th", look);
        if (hbk_has_bounds(value)) {
            write_estimate(hbk_estimate_of(value), out);
            draw_interval(hbk_estimate_of(value), scale_in_table(parent, row, grid, columns, c),
                          out);
        } else {
            hbk_print_printable(value && value->text ? value->text : cell.text, hbk_markup_text,
                                out);
        }
    }
    fputc('\n', out);
}

void hbk_markup_table(const hbk_value *parent, const hbk_grid *grid, FILE *out) {
    scale ranges[HBK_MOST_GRID_COLUMNS];
    for (size_t c = 0; c < grid->count; c++) {
        ranges[c] = (scale){NAN, NAN};
        FOR_EACH_SHOWN (row, parent) {
            if (hbk_has_bounds(grid->examples[c]))
                ranges[c] =
                    widened(ranges[c], hbk_estimate_of(hbk_member(row, grid->examples[c]->key)));
        }
    }
    fputs("<div class='table' tabindex='0'><table><thead>", out);
    write_row(parent, NULL, grid, ranges, out);
    fputs("<tbody>", out);
    size_t rows = 0;
    FOR_EACH_SHOWN (row, parent) {
        if (rows++ < MOST_ROWS)
            write_row(parent, row, grid, ranges, out);
    }
    fputs("</table></div>", out);
    if (rows > MOST_ROWS)
        fprintf(out, "<p class='note'>The first %d of %s rows; --json has them all.</p>", MOST_ROWS,
                hbk_readable((double)rows).text);
}
