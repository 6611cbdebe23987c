/* A chart is a <figure> whose numbers stand in an attribute, for charts.js to draw at the reader's
 * width. A slider is written out in full, with all but one of its stops hidden. */
#include "report/page/markup.h"

#include "base/buffer.h"
#include "base/number.h"

#include <math.h>

enum {
    MOST_POINTS = 5000,
    MOST_STOPS = 200
};

static void put_text(hbk_buffer *json, const char *key, const char *text) {
    if (!text)
        return;
    hbk_buffer_json_key(json, hbk_text_of(key));
    hbk_buffer_json_text(json, hbk_text_of(text));
}

static void put_flag(hbk_buffer *json, const char *key, bool flag) {
    hbk_buffer_json_key(json, hbk_text_of(key));
    hbk_buffer_put(json, flag ? "true" : "false");
}

/* Text, a number, or [estimate, low, high]. */
static void put_point(hbk_buffer *json, const hbk_value *value) {
    const hbk_estimate point = hbk_estimate_of(value);
    if (value && (value->text || value->type == HBK_VALUE_FLAG)) {
        hbk_buffer_json_text(json, hbk_text_of(hbk_cell_of(value).text));
    } else if (hbk_has_bounds(value)) {
        const double parts[] = {point.estimate, point.low, point.high};
        for (size_t i = 0; i < HBK_COUNT(parts); i++) {
            hbk_buffer_put(json, i ? "," : "[");
            hbk_buffer_json_number(json, parts[i]);
        }
        hbk_buffer_put(json, "]");
    } else {
        hbk_buffer_json_number(json, point.estimate);
    }
}

static void put_series(hbk_buffer *json, const hbk_value *array, const char *path) {
    const hbk_value *example = NULL;
    size_t count = 0;
    hbk_buffer_put(json, "{\"points\":[");
    for (const hbk_value *row = array->first; row && count < MOST_POINTS; row = row->next) {
        const hbk_value *value = hbk_value_at(row, path);
        example = example ? example : value;
        hbk_buffer_put(json, count++ ? "," : "");
        put_point(json, value);
    }
    hbk_buffer_put(json, "]");
    const hbk_cell name = example ? hbk_title_of(example) : hbk_cell_of(NULL);
    put_text(json, "name", name.text);
    hbk_buffer_put(json, "}");
}

static size_t length_of(const hbk_value *array) {
    size_t count = 0;
    for (const hbk_value *row = array->first; row; row = row->next)
        count++;
    return count;
}

static bool write_drawing(const hbk_value *array, const hbk_chart *chart, FILE *out) {
    static const char *const kinds[] = {[HBK_LINES] = "lines",
                                        [HBK_BARS] = "bars",
                                        [HBK_WATERFALL] = "waterfall",
                                        [HBK_HEAT_MAP] = "heatMap"};
    hbk_buffer json = {0};
    hbk_buffer_put(&json, "{\"start\":");
    hbk_buffer_json_number(&json, chart->start);
    put_text(&json, "kind", kinds[chart->kind]);
    put_text(&json, "yTitle", chart->y_title);
    put_text(&json, "mark", chart->mark);
    put_flag(&json, "logarithmic", chart->logarithmic);
    put_flag(&json, "steps", chart->steps);
    put_flag(&json, "diagonal", chart->diagonal);
    put_flag(&json, "slides", array->charts->kind == HBK_SLIDER);
    hbk_buffer_put(&json, ",\"x\":");
    put_series(&json, array, chart->x);
    hbk_buffer_put(&json, ",\"y\":[");
    for (size_t i = 0; i < HBK_MOST_SERIES && chart->y[i]; i++) {
        hbk_buffer_put(&json, i ? "," : "");
        put_series(&json, array, chart->y[i]);
    }
    hbk_buffer_put(&json, "]}");
    const bool whole = !json.failed;
    fputs("<div data-chart='", out);
    hbk_markup_text(whole ? json.bytes : "", out);
    fputs("'></div>", out);
    hbk_buffer_free(&json);
    if (length_of(array) > MOST_POINTS)
        fprintf(out, "<p class='note'>Only the first %d points are drawn.</p>", MOST_POINTS);
    return whole;
}

static void write_matrix(const hbk_value *stop, const hbk_chart *chart, FILE *out) {
    static const struct {
        const char *before, *look;
        size_t series;
    } cells[] = {{"<tr><th>positive", "right", 0},
                 {"", "wrong", 2},
                 {"<tr><th>negative", "wrong", 1},
                 {"", "right", 3}};
    fputs("<table class='matrix'><tr><th><th>flagged<th>not flagged", out);
    for (size_t i = 0; i < HBK_COUNT(cells); i++) {
        const hbk_value *count = hbk_member(stop, chart->y[cells[i].series]);
        const double number = hbk_estimate_of(count).estimate;
        fprintf(out, "%s<td class='%s'><b>%s</b>", cells[i].before, cells[i].look,
                hbk_readable(fabs(number) < 100 ? number : round(number)).text);
        if (count)
            hbk_markup_element("small", hbk_title_of(count).text, out);
    }
    fputs("</table>", out);
}

static bool is_plotted(const hbk_chart *chart, const char *key) {
    bool plotted = strcmp(key, chart->x) == 0;
    for (size_t i = 0; i < HBK_MOST_SERIES && chart->y[i]; i++)
        plotted |= strcmp(key, chart->y[i]) == 0;
    return plotted;
}

static double place_of(const hbk_value *stop, const hbk_chart *chart) {
    return hbk_estimate_of(hbk_member(stop, chart->x)).estimate;
}

static void write_stop(const hbk_value *stop, const hbk_chart *chart, bool shown, FILE *out) {
    char exact[HBK_NUMBER_SIZE];
    const int length = (int)hbk_print_number(place_of(stop, chart), exact);
    fprintf(out, "<div class='stop' data-at='%.*s'%s><p>Flag scores of <b>%.*s</b> and above</p>",
            length, exact, shown ? "" : " hidden", length, exact);
    write_matrix(stop, chart, out);
    fputs("<dl>", out);
    FOR_EACH_SHOWN (member, stop) {
        if (!is_plotted(chart, member->key))
            hbk_markup_tile(member, false, out);
    }
    fputs("</dl></div>\n", out);
}

static void write_slider(const hbk_value *array, const hbk_chart *chart, FILE *out) {
    size_t count = 0, first = 0;
    const hbk_value *nearest = array->first;
    for (const hbk_value *stop = nearest; stop && count < MOST_STOPS; stop = stop->next, count++) {
        if (fabs(place_of(stop, chart) - chart->start) <
            fabs(place_of(nearest, chart) - chart->start)) {
            nearest = stop;
            first = count;
        }
    }
    fprintf(
        out,
        "<input type='range' aria-label='threshold' autocomplete='off' max='%zu' value='%zu'>\n",
        count - 1, first);
    for (const hbk_value *stop = array->first; stop && count--; stop = stop->next)
        write_stop(stop, chart, stop == nearest, out);
}

bool hbk_markup_charts(const hbk_value *array, const char *title, FILE *out) {
    bool whole = true;
    for (const hbk_chart *chart = array->first ? array->charts : NULL; chart; chart = chart->next) {
        fputs(chart->kind == HBK_SLIDER  ? "<figure class='slider'>"
              : chart->kind == HBK_LINES ? "<figure>"
                                         : "<figure class='wide'>",
              out);
        hbk_markup_element("figcaption", chart->title ? chart->title : title, out);
        hbk_markup_element("small", chart->note, out);
        if (chart->kind == HBK_SLIDER)
            write_slider(array, chart, out);
        else
            whole &= write_drawing(array, chart, out);
        fputs("</figure>\n", out);
    }
    return whole;
}
