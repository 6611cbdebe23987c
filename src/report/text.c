/* A result for a terminal. The shape of the document decides the layout: an object's cells are
 * lines of name and value, and objects side by side that hold cells are a table. */
#include "report/render.h"

#include "base/text.h"
#include "report/cell.h"

enum {
    MOST_COLUMNS = 32,
    INDENT = 2,
    GAP = 2
};

#define FOR_EACH_SHOWN(child, parent)                                                              \
    for (const hbk_value *(child) = shown_from((parent)->first); (child);                          \
         (child) = shown_from((child)->next))

static const hbk_value *shown_from(const hbk_value *value) {
    while (value && value->detail)
        value = value->next;
    return value;
}

/* Writes text of any length, in pieces that end between characters. */
static void write_printable(const char *text, FILE *out) {
    while (*text) {
        char piece[256] = "";
        size_t length = strnlen(text, sizeof piece - 1);
        while (length > 4 && (text[length] & 0xc0) == 0x80)
            length--;
        hbk_make_printable(memcpy(piece, text, length));
        fputs(piece, out);
        text += length;
    }
}

typedef struct column {
    const hbk_value *example; /* NULL for the rows' own titles */
    size_t width;
} column;

typedef struct layout {
    column columns[MOST_COLUMNS];
    size_t count;
} layout;

static void add_column(layout *table, const hbk_value *example) {
    for (size_t c = 0; example && c < table->count; c++)
        if (table->columns[c].example && strcmp(table->columns[c].example->key, example->key) == 0)
            return;
    if (table->count < MOST_COLUMNS)
        table->columns[table->count++] = (column){.example = example};
}

/* False unless everything in `parent` is an object of cells. */
static bool find_columns(const hbk_value *parent, layout *table) {
    if (parent->type == HBK_VALUE_OBJECT)
        add_column(table, NULL);
    size_t rows = 0;
    FOR_EACH_SHOWN (row, parent) {
        if (row->type != HBK_VALUE_OBJECT || hbk_is_cell(row))
            return false;
        FOR_EACH_SHOWN (cell, row) {
            if (!hbk_is_cell(cell))
                return false;
            add_column(table, cell);
        }
        rows++;
    }
    return parent->type == HBK_VALUE_ARRAY || rows > 1;
}

/* A NULL row is the heading. */
static hbk_cell cell_at(const hbk_value *row, const column *at) {
    if (!at->example)
        return row ? hbk_title_of(row) : hbk_cell_of(NULL);
    return row ? hbk_cell_of(hbk_member(row, at->example->key)) : hbk_title_of(at->example);
}

static void widen(layout *table, const hbk_value *row) {
    for (column *at = table->columns; at < table->columns + table->count; at++) {
        const size_t width = hbk_display_width(cell_at(row, at).text);
        at->width = HBK_MAX(at->width, width);
    }
}

static void write_row(const layout *table, const hbk_value *row, int indent, FILE *out) {
    int owed = indent; /* spaces are written only when something follows them */
    for (const column *at = table->columns; at < table->columns + table->count; at++) {
        const hbk_cell cell = cell_at(row, at);
        const int padding = (int)(at->width - hbk_display_width(cell.text));
        const bool right = at->example && at->example->type <= HBK_VALUE_NUMBER;
        owed += right ? padding : 0;
        if (cell.text[0]) {
            fprintf(out, "%*s%s", owed, "", cell.text);
            owed = 0;
        }
        owed += GAP + (right ? 0 : padding);
    }
    fputc('\n', out);
}

static void write_table(const hbk_value *parent, layout *table, int indent, FILE *out) {
    widen(table, NULL);
    FOR_EACH_SHOWN (row, parent) {
        widen(table, row);
    }
    write_row(table, NULL, indent, out);
    FOR_EACH_SHOWN (row, parent) {
        write_row(table, row, indent, out);
    }
}

static void write_contents(const hbk_value *parent, int indent, bool spaced, FILE *out);

static void write_section(const hbk_value *section, int indent, FILE *out) {
    if (section->key || section->caption) {
        fprintf(out, "%*s%s\n", indent, "", hbk_title_of(section).text);
        indent += INDENT;
    }
    layout table = {0};
    if (find_columns(section, &table))
        write_table(section, &table, indent, out);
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
        if (spaced || (!is_cell && child != shown_from(parent->first)))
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
        write_printable(sentence->text, out);
        fputc('\n', out);
    }
    write_contents(&result->root, 0, result->summary.first != NULL, out);
}

void hbk_render_findings(const hbk_result *result, FILE *out) {
    FOR_EACH_SHOWN (finding, &result->findings) {
        fprintf(out, "%s: ", hbk_member(finding, "severity")->text);
        write_printable(hbk_member(finding, "message")->text, out);
        fputc('\n', out);
    }
}
