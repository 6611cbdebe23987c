/* Listing and running operations. */
#include "native.h"

static PyObject *describe_option(const hbk_option_info *option) {
    static const char *const types[] = {
        [HBK_OPTION_FLAG] = "flag",     [HBK_OPTION_INTEGER] = "integer",
        [HBK_OPTION_NUMBER] = "number", [HBK_OPTION_DURATION] = "duration",
        [HBK_OPTION_TEXT] = "text",     [HBK_OPTION_CHOICE] = "choice",
        [HBK_OPTION_LIST] = "list",     [HBK_OPTION_REPEATED] = "repeated",
        [HBK_OPTION_INPUT] = "input"};
    PyObject *choices = PyList_New(0);
    for (size_t i = 0; choices && option->choices && option->choices[i]; i++)
        if (!append_new(choices, text_or_none(option->choices[i])))
            Py_CLEAR(choices);
    return Py_BuildValue("sszszNNN", option->name, types[option->type], option->placeholder,
                         option->help, option->fallback, choices,
                         PyBool_FromLong(option->positional), PyBool_FromLong(option->required));
}

static PyObject *describe_operation(const hbk_operation_info *operation) {
    static const char *const products[] = {
        [HBK_MAKES_RESULT] = "result", [HBK_MAKES_ROWS] = "rows", [HBK_MAKES_MODEL] = "model"};
    PyObject *options = PyList_New(0);
    hbk_option_info option;
    for (size_t i = 0; options && hbk_operation_option(operation, i, &option); i++)
        if (!append_new(options, describe_option(&option)))
            Py_CLEAR(options);
    return Py_BuildValue("sssN", operation->name, operation->summary, products[operation->product],
                         options);
}

PyObject *native_operations(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    PyObject *operations = PyList_New(0);
    for (size_t i = 0; operations && hbk_operation_at(i); i++)
        if (!append_new(operations, describe_operation(hbk_operation_at(i))))
            Py_CLEAR(operations);
    return operations;
}

static PyObject *render(const hbk_result *result, hbk_format format) {
    char *text;
    hbk_error error;
    const hbk_status status = hbk_result_render(result, format, &text, &error);
    if (status != HBK_OK)
        return raise_failure(status, &error);
    PyObject *rendering = text_or_none(text);
    free(text);
    return rendering;
}

PyObject *render_result(hbk_result *result) {
    PyObject *json = render(result, HBK_FORMAT_JSON);
    PyObject *text = json ? render(result, HBK_FORMAT_TEXT) : NULL;
    PyObject *findings = text ? render(result, HBK_FORMAT_FINDINGS) : NULL;
    PyObject *page = findings ? render(result, HBK_FORMAT_HTML) : NULL;
    hbk_result_free(result);
    return Py_BuildValue("NNNN", json, text, findings, page);
}

static bool fill_argument(holdings *held, PyObject *pair, hbk_argument *argument) {
    PyObject *value;
    if (!PyArg_ParseTuple(pair, "sO", &argument->name, &value))
        return false;
    if (PyBytes_Check(value))
        return PyArg_Parse(value, "y", &argument->text);
    if (PyTuple_Check(value))
        return (argument->matrix = hold_matrix(held, value));
    if (PyList_Check(value))
        return (argument->black_box = hold_black_box(held, value));
    if (PyObject_TypeCheck(value, (PyTypeObject *)model_type))
        return (argument->model = ((model_object *)value)->model);
    argument->stream = PyCapsule_GetPointer(value, STREAM_CAPSULE);
    if (argument->stream && !argument->stream->release)
        return PyErr_Format(PyExc_ValueError, "%s: the stream has been read", argument->name);
    return argument->stream;
}

const hbk_argument *hold_arguments(holdings *held, PyObject *pairs) {
    const Py_ssize_t count = PyTuple_Size(pairs);
    hbk_argument *arguments =
        count < 0 ? NULL : hold_memory(held, (size_t)count + 1, sizeof *arguments);
    for (Py_ssize_t i = 0; arguments && i < count; i++)
        if (!fill_argument(held, PyTuple_GetItem(pairs, i), &arguments[i]))
            return NULL;
    return arguments;
}

/* Takes what is in `outputs`, even where the call has failed. */
static PyObject *deliver(bool succeeded, const hbk_outputs *outputs,
                         struct ArrowArrayStream *rows) {
    PyObject *renderings = succeeded ? render_result(outputs->result) : NULL;
    if (!succeeded)
        hbk_result_free(outputs->result);
    PyObject *batches = !renderings     ? NULL
                        : rows->release ? drain_stream(rows)
                                        : Py_NewRef(Py_None);
    if (rows->release)
        rows->release(rows);
    PyObject *model = !batches         ? NULL
                      : outputs->model ? wrap_model(outputs->model)
                                       : Py_NewRef(Py_None);
    if (!batches)
        hbk_model_free(outputs->model);
    return Py_BuildValue("NNN", renderings, batches, model);
}

PyObject *native_run(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *operation;
    PyObject *pairs, *delivered = NULL;
    int wants_rows, for_page;
    if (!PyArg_ParseTuple(arguments, "sOpp", &operation, &pairs, &wants_rows, &for_page))
        return NULL;
    holdings held = {0};
    const hbk_argument *given = hold_arguments(&held, pairs);
    long_call call;
    if (given && begin_long_call(&call, 0)) {
        struct ArrowArrayStream rows = {0};
        hbk_outputs outputs = {.rows = wants_rows ? &rows : NULL, .for_page = for_page};
        const hbk_status status = hbk_run(call.context, operation, given, &outputs, &call.error);
        delivered = deliver(end_long_call(&call, status), &outputs, &rows);
    }
    let_go(&held);
    return delivered;
}
