#include "stats/labels.h"

#include "base/number.h"
#include "table/canonical.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum {
    MOST_NUMBERED_CLASSES = 20,
    WIDEST_CODES = 1000
};

/* The labels that are in use. */
typedef struct census {
    const hbk_dictionary *levels;
    int32_t *used;
    size_t count;
    double *targets; /* by level; at first, each label as a number */
    bool numeric, whole;
    double least, most;
    bool one_class_allowed;
} census;

static const char *label_at(const census *found, size_t index) {
    return hbk_dictionary_level(found->levels, found->used[index]).bytes;
}

int32_t hbk_class_named(const char *const *names, size_t count, const char *name) {
    int32_t alike = -1;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0)
            return (int32_t)i;
        if (alike < 0 && strcasecmp(names[i], name) == 0)
            alike = (int32_t)i;
    }
    return alike;
}

int hbk_truth_of(const char *word) {
    static const char *const yes[] = {"1", "true", "yes", "y", "t"};
    static const char *const no[] = {"0", "false", "no", "n", "f"};
    return hbk_class_named(yes, HBK_COUNT(yes), word) >= 0 ? 1
           : hbk_class_named(no, HBK_COUNT(no), word) >= 0 ? 0
                                                           : -1;
}

int hbk_decision_of(const char *word, bool inverted) {
    static const char *const block[] = {"block",  "blocked", "decline",  "declined", "deny",
                                        "denied", "reject",  "rejected", "refuse",   "refused"};
    static const char *const allow[] = {"allow",  "allowed",  "approve", "approved",
                                        "accept", "accepted", "pass",    "passed"};
    if (hbk_class_named(block, HBK_COUNT(block), word) >= 0)
        return !inverted;
    if (hbk_class_named(allow, HBK_COUNT(allow), word) >= 0)
        return inverted;
    return hbk_truth_of(word);
}

/* Above 0 for a word that names the event, below 0 for one that names its absence. */
static int leaning(const char *word) {
    static const char *const event[] = {"positive", "pos",      "fraud",     "fraudulent", "spam",
                                        "churn",    "churned",  "default",   "defaulted",  "bad",
                                        "dispute",  "disputed", "chargeback"};
    static const char *const absence[] = {"negative",   "neg", "ok",     "good",    "legit",
                                          "legitimate", "ham", "normal", "genuine", "none"};
    const int truth = hbk_truth_of(word);
    if (truth >= 0)
        return truth ? 2 : -2;
    if (hbk_class_named(event, HBK_COUNT(event), word) >= 0)
        return 1;
    const bool denied = strncasecmp(word, "not", 3) == 0 || strncasecmp(word, "non", 3) == 0;
    return denied || hbk_class_named(absence, HBK_COUNT(absence), word) >= 0 ? -1 : 0;
}

static hbk_status take_census(const hbk_dictionary *levels, const double *uses, hbk_arena *arena,
                              census *found, hbk_error *error) {
    *found = (census){
        .levels = levels, .numeric = true, .whole = true, .least = INFINITY, .most = -INFINITY};
    HBK_TRY(HBK_NEW(arena, found->used, levels->count, error));
    HBK_TRY(HBK_NEW(arena, found->targets, levels->count, error));
    for (int32_t level = 0; (size_t)level < levels->count; level++) {
        double *value = &found->targets[level];
        *value = NAN;
        if (uses && !(uses[level] > 0))
            continue;
        found->used[found->count++] = level;
        if (!hbk_parse_number(hbk_dictionary_level(levels, level).bytes, value)) {
            *value = NAN;
            found->numeric = false;
        }
        found->whole &= *value == floor(*value);
        found->least = fmin(found->least, *value);
        found->most = fmax(found->most, *value);
    }
    return found->count ? HBK_OK : HBK_FAIL(error, HBK_BAD_DATA, "no row has a label");
}

/* How many labels differ by more than letter case, counted no further than three. */
static size_t count_folded(const census *found, const char *names[3]) {
    size_t count = 0;
    for (size_t i = 0; i < found->count && count < 3; i++) {
        const char *label = label_at(found, i);
        const int32_t same = hbk_class_named(names, count, label);
        if (same < 0)
            names[count++] = label;
        else if (strcmp(label, names[same]) < 0)
            names[same] = label;
    }
    return count;
}

static hbk_model_task task_of(const census *found, const hbk_label_rules *rules) {
    const char *names[3];
    if (rules->task != HBK_UNSET)
        return (hbk_model_task)rules->task;
    if (rules->positive || count_folded(found, names) <= 2)
        return HBK_BINARY;
    const bool like_codes = found->whole && found->count <= MOST_NUMBERED_CLASSES &&
                            found->most - found->least <= WIDEST_CODES;
    return found->numeric && !like_codes ? HBK_REGRESSION : HBK_MULTICLASS;
}

static int by_bytes(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static int by_number(const void *left, const void *right) {
    double a, b;
    hbk_parse_number(*(const char *const *)left, &a);
    hbk_parse_number(*(const char *const *)right, &b);
    return a != b ? (a > b) - (a < b) : by_bytes(left, right);
}

/* Gives each label the class of its name; a label with none is negative if `others` allows. */
static hbk_status assign(census *found, const hbk_classes *classes, bool others, hbk_error *error) {
    bool several = false;
    for (size_t i = 0; i < found->count; i++) {
        const int32_t class = hbk_class_named(classes->names, classes->count, label_at(found, i));
        if (class < 0 && !others)
            return HBK_FAIL(error, HBK_BAD_DATA,
                            "the model has never seen the label '%.60s'; it knows '%.60s', "
                            "'%.60s'%s",
                            label_at(found, i), classes->names[0], classes->names[1],
                            classes->count > 2 ? " and more"
                                               : "; if the labels are only spelled otherwise, name "
                                                 "the positive one with --positive");
        found->targets[found->used[i]] = HBK_MAX(class, 0);
        several |= found->targets[found->used[i]] != found->targets[found->used[0]];
    }
    if (!several && !found->one_class_allowed)
        return HBK_FAIL(error, HBK_BAD_DATA, "every label is '%.60s', so there is only one class",
                        label_at(found, 0));
    return HBK_OK;
}

static hbk_status name_against_rest(const census *found, const char *positive, const char *names[3],
                                    size_t *merged, hbk_error *error) {
    hbk_level_buffer buffer;
    const hbk_text wanted = hbk_canonical(hbk_text_of(positive), &buffer);
    names[0] = names[1] = NULL;
    for (size_t i = 0; i < found->count; i++) {
        const char *label = label_at(found, i);
        if (strlen(label) == wanted.length && !strncasecmp(label, wanted.bytes, wanted.length)) {
            names[1] = label;
        } else if (!names[0] || strcasecmp(names[0], label) != 0) {
            names[0] = label;
            ++*merged;
        }
    }
    if (!names[1])
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "no label is '%.60s', which --positive names; one is '%.60s'", positive,
                        label_at(found, 0));
    if (!names[0] || *merged > 1)
        names[0] = strcasecmp(names[1], "other") ? "other" : "rest";
    *merged = *merged > 1 ? *merged : 0;
    return HBK_OK;
}

static hbk_status name_two(const census *found, const char *names[3], hbk_error *error) {
    const size_t count = count_folded(found, names);
    if (count > 2)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "there are more than two labels ('%.40s', '%.40s', '%.40s'); name the "
                        "positive one with --positive",
                        names[0], names[1], names[2]);
    if (count == 1)
        names[1] = names[0];
    const int order =
        found->numeric ? by_number(&names[0], &names[1]) : by_bytes(&names[0], &names[1]);
    const int lean = found->numeric ? 0 : leaning(names[0]) - leaning(names[1]);
    if (lean > 0 || (lean == 0 && order > 0)) {
        const char *positive = names[0];
        names[0] = names[1];
        names[1] = positive;
    }
    return HBK_OK;
}

static hbk_status name_classes(const census *found, const char *positive, hbk_arena *arena,
                               hbk_classes *classes, hbk_error *error) {
    const char **names;
    classes->count = classes->task == HBK_BINARY ? 2 : found->count;
    if (classes->count > HBK_MOST_CLASSES)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "there are %zu different labels; the most classes is %d", found->count,
                        HBK_MOST_CLASSES);
    HBK_TRY(HBK_NEW(arena, names, classes->count + 1, error));
    if (classes->task == HBK_MULTICLASS) {
        for (size_t i = 0; i < found->count; i++)
            names[i] = label_at(found, i);
        qsort(names, found->count, sizeof *names, found->numeric ? by_number : by_bytes);
    } else if (positive) {
        HBK_TRY(name_against_rest(found, positive, names, &classes->merged, error));
    } else {
        HBK_TRY(name_two(found, names, error));
    }
    for (size_t i = 0; i < classes->count; i++)
        if (!(names[i] = hbk_arena_text(arena, names[i], strlen(names[i]))))
            return HBK_OUT_OF_MEMORY(error);
    classes->names = names;
    return HBK_OK;
}

/* A model from another library may know its two classes only as 0 and 1. */
static bool keeps_known(const census *found, const hbk_label_rules *rules) {
    if (rules->known_count != 2)
        return rules->known_count > 0;
    if (rules->positive)
        return false;
    return found->numeric || strcmp(rules->known[0], "0") != 0 || strcmp(rules->known[1], "1") != 0;
}

hbk_status hbk_classes_find(const hbk_dictionary *levels, const double *uses,
                            const hbk_label_rules *rules, hbk_arena *arena, hbk_classes *classes,
                            hbk_error *error) {
    census found;
    HBK_TRY(take_census(levels, uses, arena, &found, error));
    *classes = (hbk_classes){
        .task = task_of(&found, rules), .numeric = found.numeric, .targets = found.targets};
    if (rules->positive && classes->task != HBK_BINARY)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--positive does not go with a %s task",
                        hbk_task_name(classes->task));
    if (classes->task == HBK_REGRESSION) {
        for (size_t i = 0; i < found.count; i++)
            if (isnan(found.targets[found.used[i]]))
                return HBK_FAIL(error, HBK_BAD_DATA, "the label '%.60s' is not a number",
                                label_at(&found, i));
        return HBK_OK;
    }
    if (keeps_known(&found, rules)) {
        classes->names = rules->known;
        classes->count = rules->known_count;
        const bool against_rest = classes->count == 2 && strcmp(classes->names[0], "other") == 0;
        found.one_class_allowed = rules->one_class_allowed;
        return assign(&found, classes, against_rest, error);
    }
    HBK_TRY(name_classes(&found, rules->positive, arena, classes, error));
    return assign(&found, classes, classes->merged > 0, error);
}
