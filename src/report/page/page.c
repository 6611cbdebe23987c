/* A result as one HTML file: the verdict, the findings, and a section for each part of the
 * document. It shows what terminal text shows, and every array that has a chart. */
#include "report/page/markup.h"
#include "report/render.h"

#include <string.h>

/* The build makes these from the files beside this one. */
/* clang-format off */
static const unsigned char style[] = {
#include "page.css.inc"
#include "charts.css.inc"
    0};
static const unsigned char script[] = {
#include "drawing.js.inc"
#include "charts.js.inc"
#include "page.js.inc"
    0};
/* clang-format on */

typedef struct page {
    FILE *out;
    bool whole; /* false once memory has run out */
} page;

static bool has_chart(const hbk_value *value) {
    bool found = value->charts && value->first;
    for (const hbk_value *child = value->first; child && !found; child = child->next)
        found = has_chart(child);
    return found;
}

static bool is_tile(const hbk_value *value) {
    if (!hbk_has_bounds(value))
        return hbk_is_cell(value);
    for (const hbk_value *extra = hbk_beyond_bounds(value); extra; extra = extra->next)
        if (!extra->detail && !hbk_is_cell(extra))
            return false;
    return true;
}

static bool holds_only_tiles(const hbk_value *parent) {
    FOR_EACH_SHOWN (child, parent) {
        if (!is_tile(child))
            return false;
    }
    return true;
}

/* All that is shown of a detail. */
static void write_charts_within(page *to, const hbk_value *parent) {
    for (const hbk_value *child = parent->first; child; child = child->next) {
        to->whole &= hbk_markup_charts(child, child->caption, to->out);
        write_charts_within(to, child);
    }
}

/* Writes the tiles from `value` on, and returns the first value that is not one. */
static const hbk_value *write_tiles(const hbk_value *value, FILE *out) {
    fputs("<dl class='tiles'>", out);
    for (; value && (value->detail ? !has_chart(value) : is_tile(value)); value = value->next)
        if (!value->detail)
            hbk_markup_tile(value, true, out);
    fputs("</dl>\n", out);
    return value;
}

static void write_children(page *to, const hbk_value *parent, int depth);

static void write_body(page *to, const hbk_value *section, int depth) {
    hbk_grid grid;
    to->whole &= hbk_markup_charts(section, NULL, to->out);
    if (section->detail) {
        write_charts_within(to, section);
    } else if (!holds_only_tiles(section) && hbk_grid_of(section, &grid)) {
        /* A chart of a table's every column says it all. */
        const bool folded = section->charts && grid.count <= 2 + (section->charts->y[1] != NULL);
        fputs(folded ? "<details><summary>As a table</summary>" : "", to->out);
        hbk_markup_table(section, &grid, to->out);
        fputs(folded ? "</details>\n" : "\n", to->out);
        write_charts_within(to, section);
    } else {
        write_children(to, section, depth + 1);
    }
}

/* A bare key says nothing above a chart that has a title, or above all that a section holds. */
static bool needs_heading(const hbk_value *part, const hbk_value *parent) {
    const bool alone = part == hbk_shown_from(parent->first) && !hbk_shown_from(part->next);
    return part->caption || !(alone || (part->charts && part->charts->title));
}

/* The document's own parts are sections; what lies deeper has a lesser heading, or none. */
static void write_part(page *to, const hbk_value *part, const hbk_value *parent, int depth) {
    if (part->detail && depth > 0) {
        to->whole &= hbk_markup_charts(part, part->caption, to->out);
        write_charts_within(to, part);
        return;
    }
    fputs(depth ? "" : "<section>", to->out);
    if (depth == 0 ? part->caption || !part->detail : needs_heading(part, parent))
        hbk_markup_element(depth ? "h3" : "h2", hbk_title_of(part).text, to->out);
    write_body(to, part, depth);
    fputs(depth ? "" : "</section>\n", to->out);
}

static void write_children(page *to, const hbk_value *parent, int depth) {
    for (const hbk_value *child = parent->first; child;) {
        if (!child->detail && is_tile(child)) {
            fputs(depth ? "" : "<section>", to->out);
            child = write_tiles(child, to->out);
            fputs(depth ? "" : "</section>\n", to->out);
        } else {
            if (!child->detail || has_chart(child))
                write_part(to, child, parent, depth);
            child = child->next;
        }
    }
}

static void write_head(const char *title, FILE *out) {
    fputs("<!doctype html>\n<html lang='en'><meta charset='utf-8'>\n"
          "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
          "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; "
          "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
          "<link rel='icon' href='data:,'>\n",
          out);
    hbk_markup_element("title", title, out);
    fprintf(out, "\n<style>\n%s</style>\n", (const char *)style);
}

static void write_verdict(const hbk_result *result, const char *title, FILE *out) {
    fputs("<header>", out);
    hbk_markup_element("h1", title, out);
    const hbk_value *headline = result->headline ? result->headline : result->summary.first;
    hbk_markup_element("p", headline ? headline->text : NULL, out);
    FOR_EACH_SHOWN (sentence, &result->summary) {
        if (sentence != headline)
            hbk_markup_element("p", sentence->text, out);
    }
    fputs("</header>\n", out);
}

static void write_findings(const hbk_result *result, FILE *out) {
    static const char *const gravest_first[] = {"serious", "warning", "note"};
    fputs("<ul class='findings'>", out);
    for (size_t i = 0; i < HBK_COUNT(gravest_first); i++) {
        FOR_EACH_SHOWN (finding, &result->findings) {
            if (strcmp(hbk_member(finding, "severity")->text, gravest_first[i]) != 0)
                continue;
            fprintf(out, "<li class='%s'><b>%s</b> ", gravest_first[i], gravest_first[i]);
            hbk_markup_element("span", hbk_member(finding, "message")->text, out);
            fputs("</li>", out);
        }
    }
    fputs("</ul>\n", out);
}

/* The document's lesser facts: its method, and its counts of rows. */
static void write_footer(const hbk_result *result, FILE *out) {
    fputs("<footer><dl>", out);
    for (const hbk_value *fact = result->root.first; fact; fact = fact->next)
        if (fact->detail && fact->type > HBK_VALUE_NULL && fact->type < HBK_VALUE_OBJECT)
            hbk_markup_tile(fact, false, out);
    fputs("</dl><p>Made by Holdback " HBK_VERSION ".<noscript> Its charts need JavaScript."
          "</noscript></p></footer>\n",
          out);
}

bool hbk_render_page(const hbk_result *result, FILE *out) {
    page to = {out, true};
    const char *title = result->title ? result->title : "holdback";
    write_head(title, out);
    fputs("<main>\n", out);
    write_verdict(result, title, out);
    write_findings(result, out);
    write_children(&to, &result->root, 0);
    write_footer(result, out);
    fprintf(out, "</main>\n<script>\n%s</script>\n</html>\n", (const char *)script);
    return to.whole;
}
