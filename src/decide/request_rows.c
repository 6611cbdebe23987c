/* A request's JSON as rows. */
#include "decide/request.h"

#include "io/json_row.h"

#include <stdio.h>

hbk_status hbk_within_row(const hbk_request *request, size_t row, hbk_status status,
                          hbk_error *error) {
    if (status == HBK_OK || !request->is_list)
        return status;
    char place[32];
    snprintf(place, sizeof place, "row %zu", row + 1);
    return hbk_error_within(error, status, place);
}

/* The text ends with a terminator, which this stops at. */
static bool take(char **at, char byte) {
    *at += strspn(*at, " \t\r\n");
    const bool found = **at == byte;
    *at += found;
    return found;
}

static hbk_status parse_row(hbk_json_row *json, hbk_arena *arena, hbk_flat_row *row,
                            hbk_error *error) {
    *row = (hbk_flat_row){0};
    for (;;) {
        hbk_flat_field field;
        HBK_TRY(hbk_json_row_next(json, &field.name, &field.value, error));
        if (!field.name.bytes)
            return HBK_OK;
        if (row->count == HBK_MOST_ROW_FIELDS)
            return HBK_FAIL(error, HBK_BAD_DATA, "a row may have %d columns", HBK_MOST_ROW_FIELDS);
        HBK_TRY(HBK_RESERVE(arena, row->fields, row->capacity, HBK_MAX(row->count + 1, 48), error));
        row->fields[row->count++] = field;
    }
}

hbk_status hbk_request_parse(hbk_request *request, hbk_text json, hbk_error *error) {
    char *at = hbk_arena_text(&request->arena, json.bytes, json.length);
    if (!at)
        return HBK_OUT_OF_MEMORY(error);
    char *const end = at + json.length;
    request->is_list = take(&at, '[');
    for (bool more = !request->is_list || !take(&at, ']'); more;) {
        if (request->count == HBK_MOST_REQUEST_ROWS)
            return HBK_FAIL(error, HBK_BAD_DATA, "a request may have %d rows",
                            HBK_MOST_REQUEST_ROWS);
        HBK_TRY(HBK_RESERVE(&request->arena, request->rows, request->capacity, request->count + 1,
                            error));
        hbk_json_row row = {.at = at, .end = end, .more_follows = true};
        const hbk_status status =
            parse_row(&row, &request->arena, &request->rows[request->count], error);
        HBK_TRY(hbk_within_row(request, request->count++, status, error));
        at = row.at;
        more = request->is_list && take(&at, ',');
        if (request->is_list && !more && !take(&at, ']'))
            return HBK_FAIL(error, HBK_BAD_DATA, "',' or ']' should follow row %zu",
                            request->count);
    }
    return take(&at, '\0') && at == end + 1
               ? HBK_OK
               : HBK_FAIL(error, HBK_BAD_DATA, "there is more after the end of the JSON");
}
