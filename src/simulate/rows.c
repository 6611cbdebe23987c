#include "simulate/rows.h"

#include "base/number.h"

enum {
    MOST_COLUMNS = 32,
    LONGEST_NAME = 2 * HBK_NUMBER_SIZE
};

static const char *const action_names[] = {"allow", "block", NULL};

/* A batch that is built column by column. */
typedef struct builder {
    const hbk_payment *payments;
    hbk_table table;
    hbk_arena arena;
    hbk_error *error;
} builder;

static hbk_status add_column(builder *out, const char *name, hbk_type type, hbk_column **added) {
    const size_t rows = out->table.rows;
    hbk_column *column = *added = &out->table.columns[out->table.column_count++];
    *column = (hbk_column){name, type};
    if (type != HBK_TEXT)
        return HBK_NEW_UNSET(&out->arena, column->numbers, rows, out->error);
    HBK_TRY(HBK_NEW(&out->arena, column->offsets, rows + 1, out->error));
    return HBK_NEW_UNSET(&out->arena, column->bytes, rows * LONGEST_NAME, out->error);
}

static char *print_after(char *text, const char *prefix, uint64_t number) {
    text = stpcpy(text, prefix);
    return text + hbk_print_number((double)number, text);
}

static char *print_id(char *text, const hbk_charge *charge) {
    text = print_after(text, "ch_", charge->number);
    return charge->retry ? print_after(text, "_retry", charge->retry) : text;
}

static char *print_address(char *text, uint32_t address) {
    for (int shift = 24; shift >= 0; shift -= 8)
        text = print_after(text, shift == 24 ? "" : ".", address >> shift & 0xff);
    return text;
}

/* Each adds a column whose cells are an expression of `payment` and `charge`. A text's is the end
 * of what it printed at `text`. */
#define FILL(name, type, statement)                                                                \
    do {                                                                                           \
        hbk_column *column;                                                                        \
        HBK_TRY(add_column(out, name, type, &column));                                             \
        for (size_t row = 0; row < out->table.rows; row++) {                                       \
            const hbk_payment *payment = &out->payments[row];                                      \
            __attribute__((unused)) const hbk_charge *charge = &payment->charge;                   \
            statement;                                                                             \
        }                                                                                          \
    } while (0)
#define NUMBERS(name, value) FILL(name, HBK_NUMBER, column->numbers[row] = (value))
#define TIMES(name, value) FILL(name, HBK_TIME, column->numbers[row] = (value))
#define TEXTS(name, end)                                                                           \
    FILL(name, HBK_TEXT, char *text = column->bytes + column->offsets[row];                        \
         column->offsets[row + 1] = (end)-column->bytes)
#define NAMES(name, names, code) TEXTS(name, stpcpy(text, (names)[code]))

static hbk_status add_features(builder *out) {
    TEXTS("id", print_id(text, charge));
    TIMES("time", charge->time);
    TEXTS("card", print_after(text, "card_", charge->card));
    TEXTS("customer", print_after(text, "cus_", charge->customer));
    TEXTS("merchant", print_after(text, "shop_", charge->merchant));
    NAMES("category", hbk_category_names, charge->category);
    TEXTS("ip", print_address(text, charge->address));
    NAMES("card_country", hbk_country_names, charge->card_country);
    NAMES("ip_country", hbk_country_names, charge->address_country);
    NAMES("device", hbk_device_names, charge->device);
    NAMES("cvc", hbk_cvc_names, charge->cvc);
    NUMBERS("account_days", charge->account_days);
    NUMBERS("amount", charge->amount);
    return HBK_OK;
}

static hbk_status add_policy(builder *out) {
    NUMBERS("score", charge->score);
    NUMBERS("candidate", charge->candidate);
    NAMES("intended", action_names, payment->flagged);
    NAMES("action", action_names, !payment->allowed);
    NUMBERS("propensity", payment->propensity);
    TEXTS("draw", print_after(text, "draw_", charge->draw));
    return HBK_OK;
}

static hbk_status add_truth(builder *out) {
    NUMBERS("true_fraud", charge->cause != HBK_HONEST);
    NAMES("cause", hbk_cause_names, charge->cause);
    TIMES("disputed_at", charge->disputed_at);
    NUMBERS("retry", charge->retry);
    return HBK_OK;
}

static hbk_status add_columns(builder *out, hbk_payment_columns columns) {
    HBK_TRY(add_features(out));
    if (columns.policy)
        HBK_TRY(add_policy(out));
    NUMBERS("fraud", payment->label);
    return columns.truth ? add_truth(out) : HBK_OK;
}

hbk_status hbk_write_payments(const hbk_payment *payments, size_t count,
                              hbk_payment_columns columns, hbk_sink *sink, hbk_error *error) {
    hbk_column room[MOST_COLUMNS];
    builder out = {payments, {count, .columns = room}, .error = error};
    hbk_status status = add_columns(&out, columns);
    if (status == HBK_OK)
        status = sink->write(sink, &out.table, error);
    hbk_arena_free(&out.arena);
    return status;
}
