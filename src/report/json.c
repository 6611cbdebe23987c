#include "report/render.h"

static void write_value(const hbk_value *value, hbk_buffer *out);

static void write_children(const hbk_value *parent, hbk_buffer *out) {
    for (const hbk_value *child = parent->first; child; child = child->next) {
        if (parent->type == HBK_VALUE_OBJECT) {
            hbk_buffer_json_text(out, hbk_text_of(child->key));
            hbk_buffer_put(out, ": ");
        }
        write_value(child, out);
        if (child->next)
            hbk_buffer_put(out, ", ");
    }
}

static void write_value(const hbk_value *value, hbk_buffer *out) {
    switch (value->type) {
    case HBK_VALUE_NULL:
        hbk_buffer_put(out, "null");
        break;
    case HBK_VALUE_FLAG:
        hbk_buffer_put(out, value->number != 0 ? "true" : "false");
        break;
    case HBK_VALUE_NUMBER:
        hbk_buffer_json_number(out, value->number);
        break;
    case HBK_VALUE_TEXT:
        hbk_buffer_json_text(out, hbk_text_of(value->text));
        break;
    case HBK_VALUE_OBJECT:
    case HBK_VALUE_ARRAY:
        hbk_buffer_put(out, value->type == HBK_VALUE_OBJECT ? "{" : "[");
        write_children(value, out);
        hbk_buffer_put(out, value->type == HBK_VALUE_OBJECT ? "}" : "]");
        break;
    }
}

void hbk_render_json(const hbk_result *result, hbk_buffer *out) {
    hbk_buffer_put(out, "{");
    write_children(&result->root, out);
    hbk_buffer_put(out, result->root.first ? ", \"summary\": " : "\"summary\": ");
    write_value(&result->summary, out);
    hbk_buffer_put(out, ", \"findings\": ");
    write_value(&result->findings, out);
    hbk_buffer_put(out, "}\n");
}
