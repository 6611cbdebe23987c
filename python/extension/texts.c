/* Python's strings laid out as an Arrow column, for tables that did not come through Arrow. */
#include "native.h"

#include <math.h>

static bool is_missing(PyObject *cell) {
    return cell == Py_None || (PyFloat_Check(cell) && isnan(PyFloat_AsDouble(cell)));
}

/* False at a cell that is neither text nor missing, or with an exception set. */
static bool measure(PyObject *cells, Py_ssize_t count, int64_t *offsets, char *missing) {
    offsets[0] = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *cell = PyList_GetItem(cells, i);
        Py_ssize_t length = 0;
        missing[i] = !PyUnicode_Check(cell);
        if (missing[i] ? !is_missing(cell) : !PyUnicode_AsUTF8AndSize(cell, &length))
            return false;
        offsets[i + 1] = offsets[i] + length;
    }
    return true;
}

static PyObject *join(PyObject *cells, Py_ssize_t count, const int64_t *offsets) {
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, offsets[count]);
    char *joined = bytes ? PyBytes_AsString(bytes) : NULL;
    for (Py_ssize_t i = 0; joined && i < count; i++)
        if (offsets[i + 1] > offsets[i])
            memcpy(joined + offsets[i], PyUnicode_AsUTF8AndSize(PyList_GetItem(cells, i), NULL),
                   (size_t)(offsets[i + 1] - offsets[i]));
    return bytes;
}

PyObject *native_pack_texts(PyObject *Py_UNUSED(module), PyObject *cells) {
    const Py_ssize_t count = PyList_Size(cells);
    PyObject *missing = count < 0 ? NULL : PyBytes_FromStringAndSize(NULL, count);
    PyObject *offsets =
        missing ? PyBytes_FromStringAndSize(NULL, (count + 1) * (Py_ssize_t)sizeof(int64_t)) : NULL;
    int64_t *starts = offsets ? (int64_t *)PyBytes_AsString(offsets) : NULL;
    if (starts && measure(cells, count, starts, PyBytes_AsString(missing)))
        return Py_BuildValue("NNN", offsets, join(cells, count, starts), missing);
    Py_XDECREF(missing);
    Py_XDECREF(offsets);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}
