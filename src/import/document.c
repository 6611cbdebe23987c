#include "import/document.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

hbk_status hbk_json_parse(hbk_text bytes, json_object **root, hbk_error *error) {
    if (bytes.length >= INT_MAX)
        return HBK_FAIL(error, HBK_BAD_DATA, "JSON is read up to 2 GB; save the model as .ubj");
    json_tokener *tokener = json_tokener_new_ex(HBK_MOST_NESTING);
    if (!tokener)
        return HBK_OUT_OF_MEMORY(error);
    *root = json_tokener_parse_ex(tokener, bytes.bytes, (int)bytes.length);
    const enum json_tokener_error fault = json_tokener_get_error(tokener);
    const size_t place = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (fault == json_tokener_continue)
        return HBK_FAIL(error, HBK_BAD_DATA, "the JSON is cut short at byte %zu", place);
    if (fault != json_tokener_success)
        return HBK_FAIL(error, HBK_BAD_DATA, "the JSON is damaged at byte %zu: %s", place,
                        json_tokener_error_desc(fault));
    return HBK_OK;
}

/* UBJSON (ubjson.org, draft 12), as far as XGBoost writes it. */

typedef struct reader {
    const char *start, *at, *end;
    hbk_error *error;
} reader;

static size_t packed_size(char type) {
    static const char types[] = "iUIlLdD";
    static const size_t sizes[] = {1, 1, 2, 4, 8, 4, 8};
    const char *found = type ? strchr(types, type) : NULL;
    return found ? sizes[found - types] : 0;
}

static bool is_real(char type) {
    return type == 'd' || type == 'D';
}

/* The bits of a real; the value of an integer. */
static int64_t unpack(char type, const char *bytes) {
    uint64_t bits = type != 'U' && (bytes[0] & 0x80) ? UINT64_MAX : 0;
    for (size_t i = 0, size = packed_size(type); i < size; i++)
        bits = bits << 8 | (uint8_t)bytes[i];
    return (int64_t)bits;
}

static double unpack_number(char type, const char *bytes) {
    const int64_t bits = unpack(type, bytes);
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    const union {
        int64_t bits;
        double value;
    } wide = {bits};
    return type == 'd' ? narrow.value : type == 'D' ? wide.value : (double)bits;
}

static hbk_status damaged(const reader *in, const char *cause) {
    return HBK_FAIL(in->error, HBK_BAD_DATA, "the UBJSON is damaged at byte %td: %s",
                    in->at - in->start, cause);
}

/* Lengths are below INT_MAX, so the product cannot overflow. */
static hbk_status take(reader *in, size_t count, size_t size, const char **bytes) {
    if (count * size > (size_t)(in->end - in->at))
        return HBK_FAIL(in->error, HBK_BAD_DATA, "the UBJSON is cut short at byte %td",
                        in->end - in->start);
    *bytes = in->at;
    in->at += count * size;
    return HBK_OK;
}

static bool skip_mark(reader *in, char mark) {
    const bool found = in->at < in->end && *in->at == mark;
    in->at += found;
    return found;
}

static hbk_status read_length(reader *in, size_t *length) {
    const char *type, *bytes;
    HBK_TRY(take(in, 1, 1, &type));
    if (!packed_size(*type) || is_real(*type))
        return damaged(in, "a length is not an integer");
    HBK_TRY(take(in, 1, packed_size(*type), &bytes));
    *length = (size_t)unpack(*type, bytes);
    return *length < INT_MAX ? HBK_OK : damaged(in, "a length is out of range");
}

static hbk_status read_text(reader *in, hbk_text *text) {
    HBK_TRY(read_length(in, &text->length));
    return take(in, text->length, 1, &text->bytes);
}

static hbk_status read_packed(reader *in, json_object *array) {
    hbk_number_list list = {0};
    const char *type;
    HBK_TRY(take(in, 1, 1, &type));
    list.type = *type;
    if (!packed_size(*type) || !skip_mark(in, '#'))
        return damaged(in, "a typed array has no type of number, or no length");
    HBK_TRY(read_length(in, &list.count));
    HBK_TRY(take(in, list.count, packed_size(*type), &list.packed));
    hbk_number_list *kept = malloc(sizeof *kept);
    if (!kept)
        return HBK_OUT_OF_MEMORY(in->error);
    *kept = list;
    json_object_set_userdata(array, kept, json_object_free_userdata);
    return HBK_OK;
}

static hbk_status read_value(reader *in, int depth, json_object **value);

static hbk_status read_member(reader *in, int depth, json_object *container) {
    const bool keyed = json_object_is_type(container, json_type_object);
    char key[128];
    if (keyed) {
        hbk_text text;
        HBK_TRY(read_text(in, &text));
        snprintf(key, sizeof key, "%.*s", (int)text.length, text.bytes);
    }
    json_object *member = NULL;
    hbk_status status = read_value(in, depth, &member);
    if (status == HBK_OK && (keyed ? json_object_object_add(container, key, member)
                                   : json_object_array_add(container, member)) != 0)
        status = HBK_OUT_OF_MEMORY(in->error);
    if (status != HBK_OK)
        json_object_put(member);
    return status;
}

static hbk_status read_members(reader *in, int depth, char closer, json_object *container) {
    if (depth > HBK_MOST_NESTING)
        return damaged(in, "nesting too deep");
    if (closer == ']' && skip_mark(in, '$'))
        return read_packed(in, container);
    const bool counted = skip_mark(in, '#');
    size_t count = 0;
    if (counted)
        HBK_TRY(read_length(in, &count));
    for (size_t i = 0; counted ? i < count : !skip_mark(in, closer); i++)
        HBK_TRY(read_member(in, depth, container));
    return HBK_OK;
}

/* `*value` is the caller's to free, even on failure. */
static hbk_status read_value(reader *in, int depth, json_object **value) {
    const char *mark;
    HBK_TRY(take(in, 1, 1, &mark));
    hbk_text text;
    switch (*mark) {
    case 'Z':
        return HBK_OK;
    case 'T':
    case 'F':
        *value = json_object_new_boolean(*mark == 'T');
        break;
    case 'S':
        HBK_TRY(read_text(in, &text));
        *value = json_object_new_string_len(text.bytes, (int)text.length);
        break;
    case '[':
    case '{':
        *value = *mark == '[' ? json_object_new_array() : json_object_new_object();
        if (*value)
            return read_members(in, depth + 1, *mark == '[' ? ']' : '}', *value);
        break;
    default:
        if (!packed_size(*mark))
            return damaged(in, "a value has no known type");
        HBK_TRY(take(in, 1, packed_size(*mark), &text.bytes));
        *value = is_real(*mark) ? json_object_new_double(unpack_number(*mark, text.bytes))
                                : json_object_new_int64(unpack(*mark, text.bytes));
    }
    return *value ? HBK_OK : HBK_OUT_OF_MEMORY(in->error);
}

hbk_status hbk_ubjson_parse(hbk_text bytes, json_object **root, hbk_error *error) {
    reader in = {bytes.bytes, bytes.bytes, bytes.bytes + bytes.length, error};
    *root = NULL;
    const hbk_status status = read_value(&in, 0, root);
    if (status != HBK_OK) {
        json_object_put(*root);
        *root = NULL;
    }
    return status;
}

json_object *hbk_document_at(json_object *object, const char *path) {
    while (object && *path) {
        char key[64];
        const size_t length = strcspn(path, ".");
        snprintf(key, sizeof key, "%.*s", (int)length, path);
        object = json_object_object_get(object, key);
        path += length + (path[length] == '.');
    }
    return object;
}

const char *hbk_document_text(json_object *object, const char *path, const char *fallback) {
    json_object *found = hbk_document_at(object, path);
    return json_object_is_type(found, json_type_string) ? json_object_get_string(found) : fallback;
}

size_t hbk_document_count(json_object *array) {
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

hbk_number_list hbk_document_numbers(json_object *array) {
    const hbk_number_list *packed =
        json_object_is_type(array, json_type_array) ? json_object_get_userdata(array) : NULL;
    return packed ? *packed : (hbk_number_list){hbk_document_count(array), array};
}

double hbk_listed_number(const hbk_number_list *list, size_t index) {
    if (list->packed)
        return unpack_number(list->type, list->packed + index * packed_size(list->type));
    json_object *item = json_object_array_get_idx(list->array, index);
    const json_type type = json_object_get_type(item);
    return type == json_type_double || type == json_type_int || type == json_type_boolean
               ? json_object_get_double(item)
               : NAN;
}

bool hbk_listed_integer(const hbk_number_list *list, size_t index, int64_t *integer) {
    if (list->packed) {
        *integer = unpack(list->type, list->packed + index * packed_size(list->type));
        return !is_real(list->type);
    }
    json_object *item = json_object_array_get_idx(list->array, index);
    *integer = json_object_get_int64(item);
    return json_object_is_type(item, json_type_int) || json_object_is_type(item, json_type_boolean);
}
