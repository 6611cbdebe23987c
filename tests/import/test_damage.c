/* Whatever is done to a foreign file, it is refused or gives a model that is safe to score. */
#include "import/import.h"
#include "model/model.h"
#include "support/check.h"

#include <stdio.h>

enum {
    LARGEST_FILE = 1 << 16
};

static size_t read_sample(const char *name, char *bytes) {
    char path[4096];
    snprintf(path, sizeof path, "%.*s/models/%s", (int)(strrchr(__FILE__, '/') - __FILE__),
             __FILE__, name);
    FILE *file = fopen(path, "rb");
    REQUIRE(file, "cannot open %s", path);
    const size_t length = fread(bytes, 1, LARGEST_FILE, file);
    fclose(file);
    return length;
}

/* The copy is of just the right size, so that a sanitizer sees any read past its end. */
static bool imports(const char *bytes, size_t length) {
    char *copy = malloc(HBK_MAX(length, 1));
    REQUIRE(copy, "out of memory");
    hbk_model *model;
    hbk_error error;
    const hbk_status status =
        hbk_import((hbk_text){memcpy(copy, bytes, length), length}, NULL, &model, &error);
    free(copy);
    if (status != HBK_OK) {
        assert_int_equal(status, HBK_BAD_DATA);
        return false;
    }
    double margins[HBK_MOST_CLASSES];
    const double features[10] = {NAN, 4, 1.7e9};
    hbk_predictor_margins(&model->predictor, features, margins);
    assert_true(isfinite(margins[0]));
    hbk_model_free(model);
    return true;
}

static void check_damage(const char *name, const char *last_needed) {
    static char bytes[LARGEST_FILE];
    static const char replacements[] = "9-0\"[ \n\377";
    const size_t length = read_sample(name, bytes);
    assert_true(imports(bytes, length));
    const char *needed = memmem(bytes, length, last_needed, strlen(last_needed));
    assert_non_null(needed);
    for (size_t cut = 0; cut < (size_t)(needed - bytes); cut += 13)
        assert_false(imports(bytes, cut));
    for (size_t at = 0; at < length; at += 2) {
        const char kept = bytes[at];
        bytes[at] = replacements[at / 2 % (sizeof replacements - 1)];
        imports(bytes, length);
        bytes[at] = kept;
    }
}

TEST(json) {
    check_damage("xgboost-1.7.6.json", "version");
}

TEST(ubjson) {
    check_damage("xgboost-2.1.4.ubj", "version");
}

TEST(lightgbm) {
    check_damage("lightgbm-3.3.5.txt", "end of parameters");
}

TEST(deep_nesting) {
    char bytes[4096];
    hbk_model *model;
    hbk_error error;
    const char *const starts[] = {"{\"learner\":{\"a\":", "{i\7learner{i\1a"};
    for (size_t i = 0; i < HBK_COUNT(starts); i++) {
        memset(bytes, '[', sizeof bytes);
        memcpy(bytes, starts[i], strlen(starts[i]));
        assert_fails(hbk_import((hbk_text){bytes, sizeof bytes}, NULL, &model, &error),
                     HBK_BAD_DATA, "nesting too deep");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json),
        cmocka_unit_test(ubjson),
        cmocka_unit_test(lightgbm),
        cmocka_unit_test(deep_nesting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
