/* A result for a terminal. The shape of the document decides the layout: an object's cells are
 * lines of name and value, and objects side by side that hold cells are a table. */
#include "report/render.h"

#include "base/text.h"
#include "report/grid.h"

enum {
    INDENT = 2,
    GAP = 2
};

static void write_plainly(const char *text, FILE *out) {
    fputs(text, out);
}

static void widen(const hbk_grid *grid, const hbk_value *row, size_t *widths) {
    for (size_t c = 0; c < grid->count; c++) {
        const size_t width = hbk_display_width(hbk_grid_cell(grid, row, c).text);
        widths[c] = HBK_MAX(widths[c], width);
    }
}

static void write_row(const hbk_grid *grid, const size_t *widths, const hbk_value *row, int indent,
                      FILE *out) {
    int owed = indent; /* spaces are written only when something follows them */
    for (size_t c = 0; c < grid->count; c++) {
        const hbk_cell cell = hbk_grid_cell(grid, row, c);
        const int padding = (int)(widths[c] - hbk_display_width(cell.text));
        const bool right = hbk_grid_is_numeric(grid, c);
        owed += right ? padding : 0;
        if (cell.text[0]) {
            fprintf(out, "%*s%s", owed, "", cell.text);
            owed = 0;
        }
        owed += GAP + (right ? 0 : padding);
    }
    fputc('\n', out);
}

static void write_table(const hbk_value *parent, const hbk_grid *grid, int indent, FILE *out) {
    size_t widths[HBK_MOST_GRID_COLUMNS] = {0};
    widen(grid, NULL, widths);
    FOR_EACH_SHOWN (row, parent) {
        widen(grid, row, widths);
    }
    write_row(grid, widths, NULL, indent, out);
    FOR_EACH_SHOWN (row, parent) {
        write_row(grid, widths, row, indent, out);
    }
}

static void write_contents(const hbk_value *parent, int indent, bool spaced, FILE *out);

static void write_section(const hbk_value *section, int indent, FILE *out) {
    if (section->key || section->caption) {
        fprintf(out, "%*s%s\n", indent, "", hbk_title_of(section).text);
        indent += INDENT;
    }
    hbk_grid grid;
    if (hbk_grid_of(section, &grid))
        write_table(section, &grid, indent, out);
    else
        write_contents(section, indent, false, out);
}

/* `spaced` says that a blank line is due before the first thing written. */
static void write_contents(const hbk_value *parent, int indent, bool spaced, FILE *out) {
    size_t width = 0;
    FOR_EACH_SHOWN (child, parent) {
        if (hbk_is_cell(child) && hbk_display_width(hbk_title_of(child).text) > width)
            width = hbk_display_width(hbk_title_of(child).text);
    }
    FOR_EACH_SHOWN (child, parent) {
        const bool is_cell = hbk_is_cell(child);
        if (spaced || (!is_cell && child != hbk_shown_from(parent->first)))
            fputc('\n', out);
        spaced = !is_cell;
        if (is_cell) {
            const hbk_cell title = hbk_title_of(child);
            fprintf(out, "%*s%s%*s%s\n", indent, "", title.text,
                    (int)(width - hbk_display_width(title.text)) + GAP, "",
                    hbk_cell_of(child).text);
        } else {
            write_section(child, indent, out);
        }
    }
}

void hbk_render_text(const hbk_result *result, FILE *out) {
    FOR_EACH_SHOWN (sentence, &result->summary) {
        hbk_print_printable(sentence->text, write_plainly, out);
        fputc('\n', out);
    }
    write_contents(&result->root, 0, result->summary.first != NULL, out);
}

void hbk_render_findings(const hbk_result *result, FILE *out) {
    FOR_EACH_SHOWN (finding, &result->findings) {
        fprintf(out, "%s: ", hbk_member(finding, "severity")->text);
        hbk_print_printable(hbk_member(finding, "message")->text, write_plainly, out);
        fputc('\n', out);
    }
}
