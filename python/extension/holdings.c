#include "native.h"

struct holding {
    struct holding *older;
    Py_buffer buffer; /* zeroed for plain memory */
    max_align_t memory[];
};

void *hold_memory(holdings *held, size_t count, size_t size) {
    struct holding *added = NULL;
    if (count < PY_SSIZE_T_MAX / 2 / size)
        added = PyMem_Calloc(1, sizeof *added + count * size);
    if (!added)
        return PyErr_NoMemory();
    added->older = held->newest;
    held->newest = added;
    return added->memory;
}

const Py_buffer *hold_buffer(holdings *held, PyObject *object, int flags) {
    if (!hold_memory(held, 0, 1) || PyObject_GetBuffer(object, &held->newest->buffer, flags) < 0)
        return NULL;
    return &held->newest->buffer;
}

void let_go(holdings *held) {
    while (held->newest) {
        struct holding *newest = held->newest;
        held->newest = newest->older;
        PyBuffer_Release(&newest->buffer);
        PyMem_Free(newest);
    }
}

bool hold_texts(holdings *held, PyObject *tuple, const char *const **texts, size_t *count) {
    *texts = NULL;
    *count = 0;
    if (tuple == Py_None)
        return true;
    const Py_ssize_t size = PyTuple_Size(tuple);
    const char **found = size < 0 ? NULL : hold_memory(held, (size_t)size, sizeof *found);
    if (!found)
        return false;
    for (Py_ssize_t i = 0; i < size; i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "z", &found[i]))
            return false;
    *texts = found;
    *count = (size_t)size;
    return true;
}

static bool is_matrix(const Py_buffer *buffer) {
    if (buffer->ndim != 2 || (strcmp(buffer->format, "f") != 0 && strcmp(buffer->format, "d") != 0))
        return false;
    for (int axis = 0; axis < 2; axis++)
        if (buffer->strides[axis] < 0 || buffer->strides[axis] % buffer->itemsize != 0)
            return false;
    return true;
}

static bool fill_matrix(holdings *held, PyObject *block, hbk_matrix *matrix) {
    PyObject *array, *names;
    if (!PyArg_ParseTuple(block, "OO", &array, &names))
        return false;
    const Py_buffer *buffer = hold_buffer(held, array, PyBUF_RECORDS_RO);
    size_t name_count;
    if (!buffer || !hold_texts(held, names, &matrix->names, &name_count))
        return false;
    if (!is_matrix(buffer) || (matrix->names && name_count != (size_t)buffer->shape[1])) {
        PyErr_SetString(PyExc_TypeError, "expected a matrix of floats, and a name for each column");
        return false;
    }
    matrix->values = buffer->buf;
    matrix->is_float32 = buffer->format[0] == 'f';
    matrix->rows = (size_t)buffer->shape[0];
    matrix->columns = (size_t)buffer->shape[1];
    matrix->row_stride = (size_t)(buffer->strides[0] / buffer->itemsize);
    matrix->column_stride = (size_t)(buffer->strides[1] / buffer->itemsize);
    return true;
}

const hbk_matrix *hold_matrix(holdings *held, PyObject *blocks) {
    const Py_ssize_t count = PyTuple_Size(blocks);
    hbk_matrix *matrices =
        count < 0 ? NULL : hold_memory(held, (size_t)count + 1, sizeof *matrices);
    for (Py_ssize_t i = 0; matrices && i < count; i++) {
        if (!fill_matrix(held, PyTuple_GetItem(blocks, i), &matrices[i]))
            return NULL;
        matrices[i].beside = i + 1 < count ? &matrices[i + 1] : NULL;
    }
    return matrices;
}
