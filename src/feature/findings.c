/* What a featurizer has to tell its user. */
#include "feature/featurizer.h"

#include "report/cell.h"

void hbk_count_unseen(const hbk_featurizer *featurizer, const hbk_table *inputs, size_t *unseen) {
    for (size_t i = 0; i < featurizer->input_count; i++) {
        if (featurizer->inputs[i].type != HBK_CATEGORY)
            continue;
        size_t count = 0;
        for (size_t row = 0; row < inputs->rows; row++)
            count += inputs->columns[i].codes[row] == HBK_UNSEEN_CODE;
        unseen[i] += count;
    }
}

void hbk_report_unseen(const hbk_featurizer *featurizer, const size_t *unseen, hbk_result *result) {
    for (size_t i = 0; i < featurizer->input_count; i++) {
        const char *name = featurizer->inputs[i].name;
        if (unseen[i])
            hbk_finding(result, "unseen_levels", HBK_WARNING, name,
                        "in %s row%s, '%s' has a value that the model never saw in training, which "
                        "is treated as missing",
                        hbk_readable((double)unseen[i]).text, unseen[i] == 1 ? "" : "s", name);
    }
}

void hbk_report_left_out(const hbk_featurizer *featurizer, hbk_result *result) {
    hbk_value *constants = NULL;
    size_t constant_count = 0;
    for (size_t i = 0; i < featurizer->left_out_count; i++)
        constant_count += !featurizer->left_out[i].identifier;
    for (size_t i = 0; i < featurizer->left_out_count; i++) {
        const char *name = featurizer->left_out[i].name;
        if (featurizer->left_out[i].identifier)
            hbk_finding(result, "identifier", HBK_NOTE, name,
                        "'%s' is left out, because it looks like an identifier: nearly every row "
                        "has its own value (--set 'use=%s' keeps it)",
                        name, name);
        else if (constants)
            hbk_put_text(constants, NULL, name);
        else if (constant_count == 1)
            hbk_finding(result, "constant", HBK_NOTE, name,
                        "'%s' is left out, because it never varies", name);
        else
            constants = hbk_finding(result, "constant", HBK_NOTE, name,
                                    "%zu columns, such as '%s', are left out, because they never "
                                    "vary",
                                    constant_count, name);
    }
}
