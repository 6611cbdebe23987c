/* The statistic is Python's, so the GIL stays held. */
#include "native.h"

typedef struct python_statistic {
    hbk_statistic statistic;
    PyObject *function; /* from the bytes of int64 rows to the bytes of float64 figures */
} python_statistic;

static bool compute(void *user, const int64_t *chosen, size_t count, double *figures) {
    const python_statistic *self = user;
    PyObject *answer = PyObject_CallFunction(self->function, "y#", (const char *)chosen,
                                             (Py_ssize_t)(count * sizeof *chosen));
    const char *bytes;
    Py_ssize_t length;
    bool fine = answer && PyArg_Parse(answer, "y#", &bytes, &length);
    if (fine && (size_t)length == self->statistic.figure_count * sizeof *figures)
        memcpy(figures, bytes, (size_t)length);
    else if (fine)
        fine = PyErr_Format(PyExc_ValueError, "the function must always give as many figures");
    Py_XDECREF(answer);
    return fine;
}

PyObject *native_bootstrap(PyObject *Py_UNUSED(module), PyObject *arguments) {
    python_statistic self = {.statistic = {.compute = compute, .user = &self}};
    PyObject *names, *pairs, *renderings = NULL;
    Py_ssize_t rows, group_bytes;
    const char *groups;
    if (!PyArg_ParseTuple(arguments, "Onz#OO", &self.function, &rows, &groups, &group_bytes, &names,
                          &pairs))
        return NULL;
    if (groups && (size_t)group_bytes != (size_t)rows * sizeof(uint32_t))
        return PyErr_Format(PyExc_ValueError, "group must have a value for each row");
    self.statistic.rows = (size_t)rows;
    self.statistic.groups = (const uint32_t *)groups;
    holdings held = {0};
    const hbk_argument *options = hold_arguments(&held, pairs);
    if (options && hold_texts(&held, names, &self.statistic.names, &self.statistic.figure_count)) {
        hbk_result *result;
        hbk_error error;
        const hbk_status status = hbk_bootstrap(&self.statistic, options, &result, &error);
        if (status == HBK_OK)
            renderings = render_result(result);
        else if (!PyErr_Occurred())
            raise_failure(status, &error);
    }
    let_go(&held);
    return renderings;
}
