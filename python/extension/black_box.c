/* A Python function as a black box. The library calls it without the GIL. */
#include "native.h"

typedef struct python_box {
    hbk_black_box box;
    PyObject *function; /* from the bytes of float64 cells to the bytes of float64 scores */
} python_box;

static bool score(void *user, const double *cells, size_t rows, double *scores) {
    const python_box *self = user;
    const size_t outputs = self->box.class_count > 2 ? self->box.class_count : 1;
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *answer =
        PyObject_CallFunction(self->function, "y#", (const char *)cells,
                              (Py_ssize_t)(rows * self->box.column_count * sizeof *cells));
    const char *bytes;
    Py_ssize_t length;
    bool fine = answer && PyArg_Parse(answer, "y#", &bytes, &length);
    if (fine && (size_t)length == rows * outputs * sizeof *scores)
        memcpy(scores, bytes, (size_t)length);
    else if (fine)
        fine = PyErr_Format(PyExc_ValueError, "the function must give %zu score%s for each row",
                            outputs, outputs == 1 ? "" : "s");
    Py_XDECREF(answer);
    PyGILState_Release(state);
    return fine;
}

const hbk_black_box *hold_black_box(holdings *held, PyObject *parts) {
    PyObject *function, *columns, *classes;
    if (!PyArg_Parse(parts, "(OO!O)", &function, &PyTuple_Type, &columns, &classes))
        return NULL;
    const size_t count = (size_t)PyTuple_Size(columns);
    python_box *self = hold_memory(held, 1, sizeof *self);
    hbk_black_box_column *own = self ? hold_memory(held, count, sizeof *own) : NULL;
    if (!own)
        return NULL;
    *self = (python_box){{count, own, .score = score, .user = self}, function};
    for (size_t i = 0; i < count; i++) {
        PyObject *levels;
        if (!PyArg_Parse(PyTuple_GetItem(columns, (Py_ssize_t)i), "(sO)", &own[i].name, &levels) ||
            !hold_texts(held, levels, &own[i].levels, &own[i].level_count))
            return NULL;
    }
    return hold_texts(held, classes, &self->box.classes, &self->box.class_count) ? &self->box
                                                                                 : NULL;
}
