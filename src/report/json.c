#include "report/render.h"

#include "base/number.h"

#include <string.h>
#include <utf8proc.h>

static void write_string(const char *text, FILE *out) {
    fputc('"', out);
    for (const char *end = text + strlen(text); text < end;) {
        utf8proc_int32_t code;
        const utf8proc_ssize_t length =
            utf8proc_iterate((const utf8proc_uint8_t *)text, end - text, &code);
        if (code == '"' || code == '\\')
            fprintf(out, "\\%c", code);
        else if (code < ' ' || (code >= 0x7f && code < 0xa0))
            fprintf(out, "\\u%04x", code < 0 ? 0xfffdU : (unsigned)code);
        else
            fwrite(text, 1, (size_t)length, out);
        text += length > 0 ? length : 1;
    }
    fputc('"', out);
}

static void write_value(const hbk_value *value, FILE *out);

static void write_children(const hbk_value *parent, FILE *out) {
    for (const hbk_value *child = parent->first; child; child = child->next) {
        if (parent->type == HBK_VALUE_OBJECT) {
            write_string(child->key, out);
            fputs(": ", out);
        }
        write_value(child, out);
        if (child->next)
            fputs(", ", out);
    }
}

static void write_value(const hbk_value *value, FILE *out) {
    char number[HBK_NUMBER_SIZE];
    switch (value->type) {
    case HBK_VALUE_NULL:
        fputs("null", out);
        break;
    case HBK_VALUE_FLAG:
        fputs(value->number != 0 ? "true" : "false", out);
        break;
    case HBK_VALUE_NUMBER:
        fwrite(number, 1, hbk_print_number(value->number, number), out);
        break;
    case HBK_VALUE_TEXT:
        write_string(value->text, out);
        break;
    case HBK_VALUE_OBJECT:
    case HBK_VALUE_ARRAY:
        fputc(value->type == HBK_VALUE_OBJECT ? '{' : '[', out);
        write_children(value, out);
        fputc(value->type == HBK_VALUE_OBJECT ? '}' : ']', out);
        break;
    }
}

void hbk_render_json(const hbk_result *result, FILE *out) {
    fputc('{', out);
    write_children(&result->root, out);
    fputs(result->root.first ? ", \"summary\": " : "\"summary\": ", out);
    write_value(&result->summary, out);
    fputs(", \"findings\": ", out);
    write_value(&result->findings, out);
    fputs("}\n", out);
}
