#include "io/separator.h"

#include "io/cell.h"
#include "io/csv.h"

enum {
    ROWS_TRIED = 40
};

hbk_status hbk_parse_separator(const char *text, char *separator, hbk_error *error) {
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        text = "\t";
    else if (strcmp(text, "space") == 0)
        text = " ";
    if (strlen(text) != 1 || strchr("\"\r\n", text[0]) || (signed char)text[0] < 0)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "separator: '%s' is not 'tab', 'space' or one ASCII character other than a "
                        "quote",
                        text);
    *separator = text[0];
    return HBK_OK;
}

typedef struct trial {
    size_t rows;
    size_t agreeing; /* the most rows that have one number of cells, above 1 */
    bool first_agrees;
    size_t with_number;
} trial;

static hbk_status try_separator(hbk_chunk *chunk, char separator, trial *found, hbk_error *error) {
    const hbk_csv csv = {.separator = separator};
    hbk_csv_cursor cursor = {0, chunk->first_line};
    size_t counts[ROWS_TRIED];
    for (*found = (trial){0}; found->rows < ROWS_TRIED; found->rows++) {
        hbk_csv_row row;
        const hbk_status status = hbk_csv_next_row(&csv, chunk, &cursor, 0, &row, error);
        if (status == HBK_NO_MEMORY)
            return status;
        if (!row.count)
            break;
        counts[found->rows] = row.count;
        bool has_number = false;
        for (size_t i = 0; separator == ' ' && i < row.count && !has_number; i++)
            has_number = hbk_cell_number(NULL, hbk_chunk_cell(chunk, i), &(double){0});
        found->with_number += has_number;
    }
    for (size_t i = 0; i < found->rows; i++) {
        size_t agreeing = 0;
        for (size_t j = 0; j < found->rows; j++)
            agreeing += counts[j] == counts[i] && counts[i] > 1;
        if (agreeing > found->agreeing) {
            found->agreeing = agreeing;
            found->first_agrees = i == 0;
        }
    }
    return HBK_OK;
}

hbk_status hbk_find_separator(hbk_chunk *chunk, char *separator, hbk_error *error) {
    /* A tie goes to the rarer byte: commas also occur in text and in numbers. */
    static const char candidates[] = "\t;|,";
    double best = 0;
    trial found;
    *separator = ',';
    for (const char *candidate = candidates; *candidate; candidate++) {
        HBK_TRY(try_separator(chunk, *candidate, &found, error));
        const double share = found.rows ? (double)found.agreeing / (double)found.rows : 0;
        const double score = found.first_agrees ? share + 0.5 : share > 0.5 ? share : 0;
        if (score > best) {
            best = score;
            *separator = *candidate;
        }
    }
    if (best > 0)
        return HBK_OK;
    HBK_TRY(try_separator(chunk, ' ', &found, error));
    if (found.agreeing == found.rows && found.rows > 1 && found.with_number + 1 >= found.rows)
        *separator = ' ';
    return HBK_OK;
}
