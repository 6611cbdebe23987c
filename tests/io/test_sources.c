/* A known table is written in many forms, and must come back from every source and sink. */
#include "support/check.h"
#include "support/job.h"

#include "base/random.h"
#include "io/arrow_sink.h"
#include "io/arrow_source.h"
#include "io/csv_sink.h"
#include "io/memory_source.h"
#include "io/text_source.h"
#include "table/canonical.h"

#include <float.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LONGEST_NOTE = 24
};

static const hbk_want wants[] = {
    {"note", HBK_TEXT}, {"amount", HBK_NUMBER}, {"shop", HBK_CATEGORY}, {"shop", HBK_KEY}};

typedef struct row {
    char note[LONGEST_NOTE + 2], shop[24];
    double amount;
} row;

static row row_at(size_t index, const char *alphabet) {
    hbk_random random = hbk_random_stream(0, "rows", index);
    row made = {.note = "n", .amount = index % 11 ? hbk_random_normal(&random) * 100 : NAN};
    /* Later rows are shorter, so that the room for them is underestimated. */
    const size_t length = hbk_random_below(&random, index < 3000 ? LONGEST_NOTE : 4);
    for (size_t i = 1; i <= length; i++)
        made.note[i] = alphabet[hbk_random_below(&random, strlen(alphabet))];
    if (index % 13)
        snprintf(made.shop, sizeof made.shop, index % 5 ? "s%d" : "a longer shop no. %d",
                 (int)hbk_random_below(&random, index / 4 + 1));
    return made;
}

typedef struct form {
    const char *line_end, *alphabet;
    char separator;
    bool quotes_all, trailing_separator, blank_rows;
} form;

static void write_cell(FILE *out, const form *style, const char *text, bool is_last) {
    const bool quoted = style->quotes_all || strpbrk(text, ",;\r\n");
    fputs(quoted ? "\"" : "", out);
    for (; *text; text++)
        fprintf(out, "%c%s", *text, quoted && *text == '"' ? "\"" : "");
    fputs(quoted ? "\"" : "", out);
    if (!is_last || style->trailing_separator)
        fputc(style->separator, out);
    fputs(is_last ? style->line_end : "", out);
}

/* A file in memory, with a path. */
typedef struct scratch {
    int descriptor;
    char path[32];
} scratch;

static scratch new_scratch(void) {
    scratch file = {memfd_create("table", 0)};
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

static scratch write_table(const form *style, size_t rows) {
    const scratch file = new_scratch();
    FILE *out = fopen(file.path, "w");
    for (size_t c = 0; c < 3; c++)
        write_cell(out, style, wants[c].name, c == 2);
    for (size_t i = 0; i < rows; i++) {
        const row made = row_at(i, style->alphabet);
        char amount[32] = "";
        if (!isnan(made.amount))
            snprintf(amount, sizeof amount, "%.17g", made.amount);
        write_cell(out, style, made.note, false);
        write_cell(out, style, amount, false);
        write_cell(out, style, made.shop, true);
        if (style->blank_rows && i % 7001 == 5)
            fprintf(out, "%s%c %c%s", style->line_end, style->separator, style->separator,
                    style->line_end);
    }
    fclose(out);
    return file;
}

static void assert_text(hbk_text actual, const char *expected) {
    REQUIRE(actual.length == strlen(expected) && !memcmp(actual.bytes, expected, actual.length),
            "'%.*s' is not '%s'", HBK_QUOTE(actual), expected);
}

/* `*levels` counts those met so far: a new level must have the next code. */
static void check_rows(const hbk_table *table, const char *alphabet, int32_t *levels) {
    const hbk_column *columns = table->columns;
    for (size_t r = 0; r < table->rows; r++) {
        const row made = row_at(table->first_row + r, alphabet);
        assert_text(hbk_text_at(&columns[0], r), made.note);
        const double amount = hbk_number_at(&columns[1], r);
        assert_true(isnan(made.amount) ? isnan(amount) : amount == made.amount);
        assert_text(hbk_text_at(&columns[2], r), made.shop);
        assert_true(columns[2].codes[r] <= *levels);
        *levels += columns[2].codes[r] == *levels;
        assert_int_equal(columns[3].keys[r],
                         *made.shop ? hbk_level_key(hbk_text_of(made.shop)) : 0);
    }
}

static void check_whole(hbk_source *source, size_t rows, const char *alphabet, hbk_table *table) {
    hbk_error error;
    assert_ok(hbk_source_read_all(source, wants, HBK_COUNT(wants), table, &error));
    assert_int_equal(table->rows, rows);
    check_rows(table, alphabet, &(int32_t){0});
}

/* It selects again before each batch, and copies the rows to `sink` if there is one. */
static size_t check_batches(hbk_source *source, size_t rows, const char *alphabet, hbk_sink *sink) {
    hbk_error error;
    int32_t levels = 0;
    for (size_t seen = 0, batches = 0;; batches++) {
        const hbk_table *batch;
        assert_ok(hbk_source_select(source, wants, HBK_COUNT(wants), &error));
        assert_ok(hbk_source_next(source, &batch, &error));
        if (!batch) {
            assert_int_equal(seen, rows);
            return batches;
        }
        assert_int_equal(batch->first_row, seen);
        check_rows(batch, alphabet, &levels);
        seen += batch->rows;
        hbk_table without_keys = *batch;
        without_keys.column_count--;
        if (sink)
            assert_ok(sink->write(sink, &without_keys, &error));
    }
}

static hbk_source *open_text(const hbk_job *job, const scratch *file) {
    hbk_error error;
    hbk_source *source;
    assert_ok(hbk_text_source_open(job, file->path, &(hbk_read_options){0}, &source, &error));
    return source;
}

TEST(every_form_reads_alike_on_every_kernel) {
    static const form forms[] = {
        {"\n", "abc", ','},
        {"\r\n", "ab,\"\n\r; ", ',', .quotes_all = true},
        {"\r\n", "ab,\n", ';', .trailing_separator = true},
        {"\r", "ab,\n", '\t'},
        {"\n", "ab\"", '|', .blank_rows = true},
    };
    const size_t rows = 20000;
    for (const form *style = forms; style < forms + HBK_COUNT(forms); style++) {
        const scratch file = write_table(style, rows);
        for (hbk_isa isa = HBK_ISA_BASELINE; isa <= hbk_isa_best(); isa++) {
            hbk_job job = start_job(3 - (int)isa);
            hbk_context_force_isa(job.context, isa);
            hbk_source *source = open_text(&job, &file);
            hbk_table table;
            check_whole(source, rows, style->alphabet, &table);
            int64_t line = 2;
            for (size_t r = 0; r < rows; r++) {
                assert_int_equal(table.lines[r], line);
                const row made = row_at(r, style->alphabet);
                for (const char *at = made.note; *at; at++)
                    line += *at == '\n';
                line += style->blank_rows && r % 7001 == 5 ? 3 : 1;
            }
            hbk_source_close(source);
            finish_job(&job);
        }
        close(file.descriptor);
    }
}

TEST(rows_survive_batches_arrow_memory_and_csv) {
    hbk_error error;
    hbk_job job = start_job(3);
    const form style = {"\n", "a,\"\n'=;", ',', .quotes_all = true};
    const size_t rows = 150000;
    const scratch file = write_table(&style, rows), copy = new_scratch();

    struct ArrowArrayStream stream;
    hbk_sink *sink;
    hbk_source *source = open_text(&job, &file);
    assert_ok(hbk_arrow_sink_open(&stream, &sink, &error));
    assert_true(check_batches(source, rows, style.alphabet, sink) > 1);
    assert_ok(sink->commit(sink, &error));
    sink->close(sink);
    hbk_source_close(source);

    hbk_table table;
    hbk_source *arrow;
    assert_ok(hbk_arrow_source_open(&job, &stream, "data", true, &arrow, &error));
    check_whole(arrow, rows, style.alphabet, &table);
    table.column_count--;

    hbk_file out = hbk_file_borrow(copy.descriptor, "copy");
    assert_ok(hbk_memory_source_open(&job, &table, &source, &error));
    assert_ok(hbk_csv_sink_open(job.context, &out, &sink, &error));
    assert_true(check_batches(source, rows, style.alphabet, sink) > 1);
    sink->close(sink);
    hbk_source_close(source);
    hbk_source_close(arrow);

    source = open_text(&job, &copy);
    check_whole(source, rows, style.alphabet, &table);
    hbk_source_close(source);
    close(file.descriptor);
    close(copy.descriptor);
    finish_job(&job);
}

TEST(formulas_are_neutralised_and_read_back) {
    hbk_error error;
    hbk_job job = start_job(1);
    char bytes[] = "=1+1'=x-5-A1@a'b";
    hbk_column column = {"=c", HBK_TEXT, .bytes = bytes,
                         .offsets = (int64_t[]){0, 4, 7, 7, 9, 12, 14, 16}};
    const hbk_table written = {7, 1, &column};
    const scratch file = new_scratch();
    hbk_file out = hbk_file_borrow(file.descriptor, "out");
    hbk_sink *sink;
    assert_ok(hbk_csv_sink_open(job.context, &out, &sink, &error));
    assert_ok(sink->write(sink, &written, &error));
    sink->close(sink);
    char text[64] = "";
    assert_true(pread(file.descriptor, text, sizeof text - 1, 0) > 0);
    assert_string_equal(text, "'=c\n'=1+1\n''=x\n\"\"\n-5\n'-A1\n'@a\n'b\n");

    hbk_source *source = open_text(&job, &file);
    hbk_table read;
    assert_ok(hbk_source_read_all(source, &(hbk_want){"=c", HBK_TEXT}, 1, &read, &error));
    assert_int_equal(read.rows, written.rows);
    assert_memory_equal(read.columns->offsets, column.offsets,
                        (written.rows + 1) * sizeof(int64_t));
    assert_memory_equal(read.columns->bytes, bytes, strlen(bytes));
    hbk_source_close(source);
    close(file.descriptor);
    finish_job(&job);
}

TEST(a_matrix_is_lent_unless_it_must_be_converted) {
    hbk_error error;
    hbk_job job = start_job(2);
    const float values[] = {1, 0.1F, 2, INFINITY, NAN, 0.1F};
    const double labels[] = {1, 0, 1};
    const hbk_matrix beside = {labels, false, 3, 1, 1, 1, (const char *[]){"y"}};
    const hbk_matrix matrix = {values, true, 3, 2, 2, 1, .beside = &beside};
    const hbk_want asked[] = {{"c1", HBK_ANY, true}, {"c2", HBK_NUMBER, true}, {"y", HBK_NUMBER},
                              {"c2", HBK_CATEGORY},  {"y", HBK_CATEGORY},      {"c1", HBK_KEY}};
    hbk_source *source;
    hbk_table table;
    assert_ok(hbk_matrix_source_open(&job, &matrix, &source, &error));
    assert_ok(hbk_source_read_all(source, asked, HBK_COUNT(asked), &table, &error));
    assert_ptr_equal(table.columns[0].floats, values);
    assert_true(isnan(hbk_number_at(&table.columns[1], 1)));
    assert_string_equal(hbk_result_text(job.result, "findings.0.kind"), "infinite_values");
    assert_ptr_equal(table.columns[2].numbers, labels);
    assert_text(hbk_text_at(&table.columns[3], 2), "0.1");
    assert_int_equal(table.columns[3].codes[1], HBK_MISSING_CODE);
    assert_text(hbk_text_at(&table.columns[4], 1), "0");
    assert_int_equal(table.columns[5].keys[1], hbk_level_key(hbk_text_of("2")));
    assert_int_equal(table.columns[5].keys[2], 0);
    hbk_source_close(source);
    finish_job(&job);
}

TEST(a_model_may_want_infinity_and_an_empty_level) {
    hbk_error error;
    hbk_job job = start_job(1);
    hbk_dictionary levels = {0};
    int32_t empty;
    assert_ok(hbk_dictionary_add(&levels, job.arena, hbk_text_of(""), &empty, &error));
    hbk_column columns[] = {
        {"text", HBK_TEXT, .bytes = "-inf", .offsets = (int64_t[]){0, 4, 4}},
        {"level", HBK_CATEGORY, .codes = (int32_t[]){0, -1}, .levels = &levels}};
    const hbk_dictionary known = levels;
    const hbk_want asked[] = {{"text", HBK_NUMBER, .saturates = true},
                              {"text", HBK_CATEGORY, .levels = &known},
                              {"level", HBK_CATEGORY, .levels = &known}};
    hbk_source *source;
    hbk_table table;
    assert_ok(hbk_memory_source_open(&job, &(hbk_table){2, 2, columns}, &source, &error));
    assert_ok(hbk_source_read_all(source, asked, HBK_COUNT(asked), &table, &error));
    assert_true(table.columns[0].numbers[0] == -DBL_MAX && isnan(table.columns[0].numbers[1]));
    assert_int_equal(table.columns[1].codes[1], empty);
    assert_int_equal(table.columns[2].codes[0], empty);
    assert_int_equal(table.columns[2].codes[1], HBK_MISSING_CODE);
    hbk_source_close(source);
    finish_job(&job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_reads_alike_on_every_kernel),
        cmocka_unit_test(rows_survive_batches_arrow_memory_and_csv),
        cmocka_unit_test(formulas_are_neutralised_and_read_back),
        cmocka_unit_test(a_matrix_is_lent_unless_it_must_be_converted),
        cmocka_unit_test(a_model_may_want_infinity_and_an_empty_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
