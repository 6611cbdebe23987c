/* cmocka, and the assertions that every test needs. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include <holdback/status.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* The `abort` is never reached; it tells the static analyser that a failed test ends. */
#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* These two expect an `hbk_error error` in scope, and pass it in `call`. */
#define assert_ok(call) REQUIRE((call) == HBK_OK, "%s", error.message)
#define assert_fails(call, status, words)                                                          \
    do {                                                                                           \
        assert_int_equal((call), (status));                                                        \
        assert_contains(error.message, (words));                                                   \
    } while (0)

#define assert_contains(text, words) REQUIRE(strstr(text, words), "'%s' lacks '%s'", text, words)

#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        const double got = (actual), wanted = (expected);                                          \
        REQUIRE(fabs(got - wanted) <= (tolerance), "%.17g is not %.17g", got, wanted);             \
    } while (0)

#endif
