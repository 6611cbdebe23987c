/* A blueprint from tuples of bytes and str, laid out as `_blueprint.py` lays them out. */
#include "native.h"

/* A converter for "O&". Arrays come as bytes, and the C type says how they are read. */
typedef struct array {
    const void *start;
    size_t length;
} array;

static int to_array(PyObject *object, array *converted) {
    Py_ssize_t length = 0;
    converted->start = NULL;
    const int parsed = object == Py_None || PyArg_Parse(object, "y#", &converted->start, &length);
    converted->length = (size_t)length;
    return parsed;
}

static bool check_lengths(bool right) {
    return right || PyErr_Format(PyExc_ValueError, "a model's arrays disagree in length");
}

static bool fill_tree(PyObject *tuple, size_t leaf_width, hbk_blueprint_tree *tree) {
    array left, right, feature, threshold, missing, cover, values, set_start, set_size, codes;
    Py_ssize_t output;
    if (!PyArg_ParseTuple(tuple, "O&O&O&O&O&O&O&O&O&O&nd", to_array, &left, to_array, &right,
                          to_array, &feature, to_array, &threshold, to_array, &missing, to_array,
                          &cover, to_array, &values, to_array, &set_start, to_array, &set_size,
                          to_array, &codes, &output, &tree->scale))
        return false;
    *tree = (hbk_blueprint_tree){missing.length, left.start,      right.start,
                                 feature.start,  threshold.start, missing.start,
                                 cover.start,    values.start,    set_start.start,
                                 set_size.start, codes.start,     codes.length / sizeof(int32_t),
                                 (size_t)output, tree->scale};
    const size_t indices = tree->node_count * sizeof(int32_t);
    const size_t numbers = tree->node_count * sizeof(double);
    return check_lengths(
        left.length == indices && right.length == indices && feature.length == indices &&
        threshold.length == numbers && cover.length == numbers &&
        values.length == numbers * leaf_width &&
        (!set_size.start || (set_size.length == indices && set_start.length == indices)));
}

static bool fill_trees(holdings *held, PyObject *tuple, hbk_blueprint *blueprint) {
    blueprint->tree_count = (size_t)PyTuple_Size(tuple);
    hbk_blueprint_tree *trees = hold_memory(held, blueprint->tree_count, sizeof *trees);
    for (size_t i = 0; trees && i < blueprint->tree_count; i++)
        if (!fill_tree(PyTuple_GetItem(tuple, (Py_ssize_t)i), blueprint->leaf_width, &trees[i]))
            return false;
    return (blueprint->trees = trees);
}

static bool fill_features(holdings *held, PyObject *tuple, hbk_blueprint *blueprint) {
    blueprint->feature_count = (size_t)PyTuple_Size(tuple);
    hbk_blueprint_feature *features = hold_memory(held, blueprint->feature_count, sizeof *features);
    for (size_t i = 0; features && i < blueprint->feature_count; i++) {
        PyObject *levels;
        if (!PyArg_ParseTuple(PyTuple_GetItem(tuple, (Py_ssize_t)i), "zO", &features[i].name,
                              &levels) ||
            !hold_texts(held, levels, &features[i].levels, &features[i].level_count))
            return false;
    }
    return (blueprint->features = features);
}

static bool fill_blueprint(holdings *held, PyObject *arguments, hbk_blueprint *blueprint) {
    PyObject *classes, *features, *trees;
    array base, coefficients;
    Py_ssize_t leaf_width;
    int rounds_to_float32;
    if (!PyArg_ParseTuple(arguments, "ssssdOO!O&O!npO&", &blueprint->source, &blueprint->learner,
                          &blueprint->task, &blueprint->link, &blueprint->link_scale, &classes,
                          &PyTuple_Type, &features, to_array, &base, &PyTuple_Type, &trees,
                          &leaf_width, &rounds_to_float32, to_array, &coefficients))
        return false;
    blueprint->base = base.start;
    blueprint->coefficients = coefficients.start;
    blueprint->leaf_width = (size_t)leaf_width;
    blueprint->comparison = rounds_to_float32 ? HBK_FLOAT_AT_MOST : HBK_DOUBLE_AT_MOST;
    if (!hold_texts(held, classes, &blueprint->classes, &blueprint->class_count) ||
        !fill_features(held, features, blueprint) || !fill_trees(held, trees, blueprint))
        return false;
    const size_t outputs = strcmp(blueprint->task, "multiclass") == 0 ? blueprint->class_count : 1;
    return check_lengths(
        base.length == outputs * sizeof(double) &&
        (!coefficients.start || coefficients.length == base.length * blueprint->feature_count));
}

PyObject *native_model_from_blueprint(PyObject *Py_UNUSED(module), PyObject *arguments) {
    holdings held = {0};
    hbk_blueprint blueprint = {0};
    PyObject *wrapped = NULL;
    long_call call;
    if (fill_blueprint(&held, arguments, &blueprint) && begin_long_call(&call, 0)) {
        hbk_model *model = NULL;
        const hbk_status status = hbk_model_from_blueprint(&blueprint, &model, &call.error);
        wrapped = finish_loading(&call, status, model);
    }
    let_go(&held);
    return wrapped;
}
