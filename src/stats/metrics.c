#include "stats/metrics.h"

#include <math.h>

/* A formula over a section of fixed width. */
#define FORMULA(name) static double name(const double *sums, size_t width __attribute__((unused)))

/* A denominator can be below 0 with doubly robust masses. */
static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : NAN;
}

FORMULA(blocked_positives) {
    return sums[HBK_TRUE_POSITIVE];
}

FORMULA(missed_positives) {
    return sums[HBK_FALSE_NEGATIVE];
}

FORMULA(false_alarms) {
    return sums[HBK_FALSE_POSITIVE];
}

FORMULA(positives) {
    return sums[HBK_TRUE_POSITIVE] + sums[HBK_FALSE_NEGATIVE];
}

static double flagged(const double *sums) {
    return sums[HBK_TRUE_POSITIVE] + sums[HBK_FALSE_POSITIVE];
}

static double all_rows(const double *sums) {
    return flagged(sums) + sums[HBK_TRUE_NEGATIVE] + sums[HBK_FALSE_NEGATIVE];
}

FORMULA(precision) {
    return ratio(sums[HBK_TRUE_POSITIVE], flagged(sums));
}

FORMULA(recall) {
    return ratio(sums[HBK_TRUE_POSITIVE], positives(sums, width));
}

FORMULA(false_positive_rate) {
    return ratio(sums[HBK_FALSE_POSITIVE], sums[HBK_FALSE_POSITIVE] + sums[HBK_TRUE_NEGATIVE]);
}

FORMULA(f1) {
    return ratio(2 * sums[HBK_TRUE_POSITIVE], flagged(sums) + positives(sums, width));
}

FORMULA(accuracy) {
    return ratio(sums[HBK_TRUE_POSITIVE] + sums[HBK_TRUE_NEGATIVE], all_rows(sums));
}

FORMULA(error_rate) {
    return ratio(sums[HBK_FALSE_POSITIVE] + sums[HBK_FALSE_NEGATIVE], all_rows(sums));
}

FORMULA(block_rate) {
    return ratio(flagged(sums), all_rows(sums));
}

FORMULA(lift) {
    return ratio(recall(sums, width), block_rate(sums, width));
}

/* Ties count half. */
static double auc(const double *sums, size_t width) {
    double negatives = 0, above = 0, area = 0;
    for (const double *bin = sums; bin < sums + width; bin += 2) {
        area += bin[0] * (above + bin[1] / 2);
        negatives += bin[0];
        above += bin[1];
    }
    return ratio(area, negatives * above);
}

static double average_precision(const double *sums, size_t width) {
    double above = 0, found = 0, area = 0;
    for (const double *bin = sums; bin < sums + width; bin += 2) {
        above += bin[0] + bin[1];
        found += bin[1];
        area += above > 0 ? bin[1] * found / above : 0;
    }
    return ratio(area, found);
}

FORMULA(log_loss) {
    return ratio(sums[HBK_LOG_LOSS], sums[HBK_LOSS_MASS]);
}

FORMULA(brier) {
    return ratio(sums[HBK_SQUARE_LOSS], sums[HBK_LOSS_MASS]);
}

FORMULA(band_rate) {
    return ratio(sums[HBK_BAND_POSITIVES], sums[HBK_BAND_POSITIVES] + sums[HBK_BAND_NEGATIVES]);
}

FORMULA(band_score) {
    return ratio(sums[HBK_BAND_SCORES], sums[HBK_BAND_POSITIVES] + sums[HBK_BAND_NEGATIVES]);
}

/* By how much of all the mass each band's positives exceed what its scores promise. */
static void find_gaps(const double *sums, double gaps[HBK_BAND_COUNT]) {
    double mass = 0;
    for (size_t band = 0; band < HBK_BAND_COUNT; band++, sums += HBK_BAND_WIDTH) {
        mass += sums[HBK_BAND_POSITIVES] + sums[HBK_BAND_NEGATIVES];
        gaps[band] = sums[HBK_BAND_POSITIVES] - sums[HBK_BAND_SCORES];
    }
    for (size_t band = 0; band < HBK_BAND_COUNT; band++)
        gaps[band] = ratio(gaps[band], mass);
}

static double calibration_distance(const double *sums, const double *other) {
    double gaps[HBK_BAND_COUNT], other_gaps[HBK_BAND_COUNT] = {0}, distance = 0;
    find_gaps(sums, gaps);
    if (other)
        find_gaps(other, other_gaps);
    for (size_t band = 0; band < HBK_BAND_COUNT; band++)
        distance += fabs(gaps[band] - other_gaps[band]);
    return distance;
}

FORMULA(calibration_error) {
    return calibration_distance(sums, NULL);
}

/* The mean over the classes that occur or are predicted; as in scikit-learn, 0/0 counts as 0. */
static inline double over_classes(hbk_formula *formula, const double *sums, size_t width) {
    double total = 0, classes = 0;
    for (const double *class = sums; class < sums + width; class += HBK_CONFUSION_WIDTH) {
        const double value = formula(class, HBK_CONFUSION_WIDTH);
        total += isnan(value) ? 0 : value;
        classes += all_rows(class) > 0;
    }
    return ratio(total, classes);
}

static double macro_precision(const double *sums, size_t width) {
    return over_classes(precision, sums, width);
}

static double macro_recall(const double *sums, size_t width) {
    return over_classes(recall, sums, width);
}

static double macro_f1(const double *sums, size_t width) {
    return over_classes(f1, sums, width);
}

FORMULA(mse) {
    return ratio(sums[HBK_SQUARED_ERROR], sums[HBK_ERROR_MASS]);
}

FORMULA(rmse) {
    return sqrt(mse(sums, width));
}

FORMULA(mae) {
    return ratio(sums[HBK_ABSOLUTE_ERROR], sums[HBK_ERROR_MASS]);
}

FORMULA(bias) {
    return ratio(sums[HBK_ERROR], sums[HBK_ERROR_MASS]);
}

FORMULA(r2) {
    const double spread =
        sums[HBK_SQUARED_LABEL] - sums[HBK_LABEL] * ratio(sums[HBK_LABEL], sums[HBK_ERROR_MASS]);
    return 1 - ratio(sums[HBK_SQUARED_ERROR], spread);
}

enum {
    BINARY = 1 << HBK_BINARY,
    MULTICLASS = 1 << HBK_MULTICLASS,
    CLASSES = BINARY | MULTICLASS,
    REGRESSION = 1 << HBK_REGRESSION
};

/* clang-format off */
#define FLAGGED {HBK_FLAGGED_ROWS, HBK_FLAGGED_ROWS}
#define POSITIVE {HBK_POSITIVE_ROWS, HBK_POSITIVE_ROWS}
#define OWN_LABEL {HBK_NEGATIVE_ROWS, HBK_POSITIVE_ROWS}

static const hbk_metric metrics[] = {
    {"precision", "precision", BINARY, HBK_CONFUSION, precision, 0, 1, 1, FLAGGED},
    {"recall", "recall", BINARY, HBK_CONFUSION, recall, 0, 1, 1, POSITIVE},
    {"fpr", "false positive rate", BINARY, HBK_CONFUSION, false_positive_rate, 0, 1, -1, OWN_LABEL},
    {"accuracy", "accuracy", CLASSES, HBK_CONFUSION, accuracy, 0, 1, 1},
    {"error_rate", "error rate", CLASSES, HBK_CONFUSION, error_rate, 0, 1, -1, .detail = true},
    {"f1", "F1", BINARY, HBK_CONFUSION, f1, 0, 1, 1, {HBK_FLAGGED_ROWS, HBK_POSITIVE_ROWS}},
    {"precision", "mean precision of a class", MULTICLASS, HBK_CLASSES, macro_precision, 0, 1, 1},
    {"recall", "mean recall of a class", MULTICLASS, HBK_CLASSES, macro_recall, 0, 1, 1},
    {"f1", "mean F1 of a class", MULTICLASS, HBK_CLASSES, macro_f1, 0, 1, 1},
    {"auc", "AUC", BINARY, HBK_BINS, auc, 0, 1, 1, OWN_LABEL},
    {"average_precision", "average precision", BINARY, HBK_BINS, average_precision, 0, 1, 1,
     POSITIVE},
    {"log_loss", "log loss", CLASSES, HBK_LOSSES, log_loss, 0, INFINITY, -1},
    {"brier", "Brier score", CLASSES, HBK_LOSSES, brier, 0, 2, -1, .detail = true},
    {"calibration_error", "calibration error", CLASSES, HBK_RELIABILITY, calibration_error, 0, 1,
     -1, .distance = calibration_distance},
    {"block_rate", "share flagged", BINARY, HBK_CONFUSION, block_rate, 0, 1, 0, FLAGGED},
    {"positives", "positives in all", BINARY, HBK_CONFUSION, positives, 0, INFINITY, 0, POSITIVE},
    {"blocked_positives", "positives caught", BINARY, HBK_CONFUSION, blocked_positives, 0, INFINITY,
     1, POSITIVE},
    {"missed_positives", "positives missed", BINARY, HBK_CONFUSION, missed_positives, 0, INFINITY,
     -1, POSITIVE},
    {"false_alarms", "false alarms", BINARY, HBK_CONFUSION, false_alarms, 0, INFINITY, -1, FLAGGED},
    {"profit", "profit", BINARY, HBK_CONFUSION, NULL, -INFINITY, INFINITY, 1,
     {HBK_FLAGGED_ROWS, HBK_POSITIVE_ROWS}},
    {"rmse", "root mean squared error", REGRESSION, HBK_ERRORS, rmse, 0, INFINITY, -1},
    {"mse", "mean squared error", REGRESSION, HBK_ERRORS, mse, 0, INFINITY, -1, .detail = true},
    {"mae", "mean absolute error", REGRESSION, HBK_ERRORS, mae, 0, INFINITY, -1},
    {"r2", "R squared", REGRESSION, HBK_ERRORS, r2, -INFINITY, 1, 1},
    {"bias", "mean error (prediction less label)", REGRESSION, HBK_ERRORS, bias, -INFINITY,
     INFINITY, 0},
};

const hbk_metric
    hbk_lift = {"lift", "lift", BINARY, HBK_CONFUSION, lift, 0, INFINITY, 1, POSITIVE},
    hbk_band_rate = {"rate", "share positive", CLASSES, HBK_RELIABILITY, band_rate, 0, 1, 0},
    hbk_band_score = {"score", "mean score", CLASSES, HBK_RELIABILITY, band_score, 0, 1, 0};
/* clang-format on */

const hbk_metric *hbk_metric_at(hbk_model_task task, size_t index) {
    for (size_t i = 0; i < HBK_COUNT(metrics); i++)
        if (metrics[i].tasks >> task & 1 && index-- == 0)
            return &metrics[i];
    return NULL;
}

const hbk_metric *hbk_metric_named(hbk_model_task task, const char *name) {
    for (size_t i = 0; i < HBK_COUNT(metrics); i++)
        if (metrics[i].tasks >> task & 1 && strcmp(metrics[i].name, name) == 0)
            return &metrics[i];
    return NULL;
}
