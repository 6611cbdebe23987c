/* Python's strings laid out as an Arrow column, for tables that did not come through Arrow. */
#include "native.h"

#include <math.h>

/* 0 for a missing cell; -1 for what is neither that nor text, or with an exception set. */
static Py_ssize_t text_in(PyObject *cell, const char **text) {
    Py_ssize_t length = 0;
    *text = "";
    if (PyUnicode_Check(cell))
        return (*text = PyUnicode_AsUTF8AndSize(cell, &length)) ? length : -1;
    return cell == Py_None || (PyFloat_Check(cell) && isnan(PyFloat_AsDouble(cell))) ? 0 : -1;
}

PyObject *native_pack_texts(PyObject *Py_UNUSED(module), PyObject *cells) {
    const Py_ssize_t count = PyList_Size(cells);
    PyObject *offsets =
        count < 0 ? NULL
                  : PyBytes_FromStringAndSize(NULL, (count + 1) * (Py_ssize_t)sizeof(int64_t));
    if (!offsets)
        return NULL;
    int64_t *starts = (int64_t *)PyBytes_AsString(offsets);
    const char *text;
    starts[0] = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        const Py_ssize_t length = text_in(PyList_GetItem(cells, i), &text);
        if (length < 0) {
            Py_DECREF(offsets);
            return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
        }
        starts[i + 1] = starts[i] + length;
    }
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, starts[count]);
    char *packed = bytes ? PyBytes_AsString(bytes) : NULL;
    for (Py_ssize_t i = 0; packed && i < count; i++) {
        text_in(PyList_GetItem(cells, i), &text);
        memcpy(packed + starts[i], text, (size_t)(starts[i + 1] - starts[i]));
    }
    return Py_BuildValue("NN", offsets, bytes);
}
