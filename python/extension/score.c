/* Scoring a row or a matrix. A row takes less time than letting go of the GIL would. */
#include "native.h"

#include <math.h>
#include <stdio.h>

enum {
    CELLS_ON_STACK = 256,
    MOST_CLASSES = 1000,
};

/* What became of an attempt to read a row. */
typedef enum reading {
    READ,
    NOT_PLAIN, /* it holds something that the Python side must convert first */
    HAS_TEXT,
    FAILED,
} reading;

__attribute__((format(printf, 1, 2))) static void refuse(const char *format, ...) {
    hbk_error error;
    va_list values;
    va_start(values, format);
    vsnprintf(error.message, sizeof error.message, format, values);
    va_end(values);
    raise_failure(HBK_BAD_DATA, &error);
}

static reading check_length(Py_ssize_t given, size_t needed) {
    if ((size_t)given == needed)
        return READ;
    refuse("the row has %zd cells, and the model reads %zu columns", given, needed);
    return FAILED;
}

static reading read_buffer(PyObject *row, size_t count, double *numbers) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(row, &buffer, PyBUF_RECORDS_RO) < 0) {
        PyErr_Clear();
        return NOT_PLAIN;
    }
    const bool narrow = strcmp(buffer.format, "f") == 0;
    const reading outcome = buffer.ndim == 1 && (narrow || strcmp(buffer.format, "d") == 0)
                                ? check_length(buffer.shape[0], count)
                                : NOT_PLAIN;
    const char *cell = buffer.buf;
    for (size_t i = 0; outcome == READ && i < count; i++, cell += buffer.strides[0])
        numbers[i] = narrow ? *(const float *)cell : *(const double *)cell;
    PyBuffer_Release(&buffer);
    return outcome;
}

/* A borrowed reference, from a dict, a list or a tuple. */
static PyObject *cell_at(const model_object *self, PyObject *row, size_t index) {
    if (PyList_CheckExact(row))
        return PyList_GetItem(row, (Py_ssize_t)index);
    if (!PyDict_CheckExact(row))
        return PyTuple_GetItem(row, (Py_ssize_t)index);
    PyObject *cell = PyDict_GetItemWithError(row, PyTuple_GetItem(self->names, (Py_ssize_t)index));
    if (!cell && !PyErr_Occurred())
        refuse("the row has no column '%s'", hbk_model_input_name(self->model, index));
    return cell;
}

static bool is_number_column(const model_object *self, size_t index) {
    return strcmp(hbk_model_input_type(self->model, index), "number") == 0;
}

static reading read_numbers(const model_object *self, PyObject *row, size_t count,
                            double *numbers) {
    reading outcome = PyDict_CheckExact(row) ? READ : check_length(PyObject_Size(row), count);
    for (size_t i = 0; outcome != FAILED && i < count; i++) {
        PyObject *cell = cell_at(self, row, i);
        if (!cell)
            return FAILED;
        if (cell == Py_None) {
            numbers[i] = NAN;
        } else if (PyFloat_Check(cell)) {
            numbers[i] = PyFloat_AsDouble(cell);
        } else if (PyLong_CheckExact(cell) || PyBool_Check(cell)) {
            numbers[i] = PyLong_AsDouble(cell);
            if (numbers[i] == -1 && PyErr_Occurred())
                return FAILED;
            /* As a level, a long id keeps its digits, and True is not 1. */
            if ((PyBool_Check(cell) || fabs(numbers[i]) >= 0x1p53) && !is_number_column(self, i))
                outcome = HAS_TEXT;
        } else if (PyUnicode_CheckExact(cell)) {
            numbers[i] = NAN;
            outcome = HAS_TEXT;
        } else {
            return NOT_PLAIN;
        }
    }
    return outcome;
}

/* A new reference to the cell as a file would hold it, or to None if it is missing. `number` is its
 * value if it is no text. */
static PyObject *spell(const model_object *self, PyObject *cell, size_t index, double number) {
    if (PyUnicode_CheckExact(cell))
        return Py_NewRef(cell);
    if (isnan(number))
        return Py_NewRef(Py_None);
    PyObject *plain = PyFloat_Check(cell) || is_number_column(self, index)
                          ? PyFloat_FromDouble(number)
                          : Py_NewRef(cell);
    PyObject *text = plain ? PyObject_Str(plain) : NULL;
    Py_XDECREF(plain);
    return text;
}

static bool score_texts(const model_object *self, PyObject *row, const double *numbers,
                        size_t count, hbk_scale scale, double *scores) {
    PyObject *spelled = PyTuple_New((Py_ssize_t)count);
    bool fine = spelled;
    for (size_t i = 0; fine && i < count; i++) {
        PyObject *cell = cell_at(self, row, i);
        PyObject *text = cell ? spell(self, cell, i, numbers[i]) : NULL;
        fine = text && PyTuple_SetItem(spelled, (Py_ssize_t)i, text) == 0;
    }
    holdings held = {0};
    const char *const *texts;
    size_t text_count;
    if ((fine = fine && hold_texts(&held, spelled, &texts, &text_count))) {
        hbk_error error;
        const hbk_status status = hbk_score_cells(self->scorer, texts, scale, scores, &error);
        fine = status == HBK_OK;
        if (!fine)
            raise_failure(status, &error);
    }
    let_go(&held);
    Py_XDECREF(spelled);
    return fine;
}

static PyObject *deliver(const double *scores, size_t width) {
    if (width == 1)
        return PyFloat_FromDouble(scores[0]);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < width; i++)
        if (!append_new(list, PyFloat_FromDouble(scores[i])))
            Py_CLEAR(list);
    return list;
}

static PyObject *score_row(const model_object *self, PyObject *row, hbk_scale scale,
                           double *numbers) {
    const size_t count = hbk_model_input_count(self->model);
    const reading outcome =
        PyList_CheckExact(row) || PyTuple_CheckExact(row) || PyDict_CheckExact(row)
            ? read_numbers(self, row, count, numbers)
            : read_buffer(row, count, numbers);
    if (outcome == NOT_PLAIN)
        Py_RETURN_NONE;
    double scores[MOST_CLASSES];
    if (outcome == FAILED ||
        (outcome == HAS_TEXT && !score_texts(self, row, numbers, count, scale, scores)))
        return NULL;
    hbk_error error;
    const hbk_status status =
        outcome == READ ? hbk_score_numbers(self->scorer, numbers, scale, scores, &error) : HBK_OK;
    return status == HBK_OK ? deliver(scores, hbk_score_width(self->model))
                            : raise_failure(status, &error);
}

PyObject *model_score_row(PyObject *object, PyObject *const *arguments, Py_ssize_t count) {
    model_object *self = (model_object *)object;
    if (count != 2)
        return PyErr_Format(PyExc_TypeError, "expected a row and a scale");
    const int raw = PyObject_IsTrue(arguments[1]);
    if (raw < 0)
        return NULL;
    hbk_error error;
    const hbk_status status =
        self->scorer ? HBK_OK : hbk_scorer_new(self->model, &self->scorer, &error);
    if (status != HBK_OK)
        return raise_failure(status, &error);
    holdings held = {0};
    double on_stack[CELLS_ON_STACK];
    const size_t cells = hbk_model_input_count(self->model);
    double *numbers =
        cells <= CELLS_ON_STACK ? on_stack : hold_memory(&held, cells, sizeof *numbers);
    PyObject *scores =
        numbers ? score_row(self, arguments[0], raw ? HBK_SCALE_MARGIN : HBK_SCALE_SCORE, numbers)
                : NULL;
    let_go(&held);
    return scores;
}

static bool score_into(const hbk_model *model, const hbk_matrix *matrix, const Py_buffer *scores,
                       hbk_scale scale, int threads) {
    if ((size_t)scores->len != matrix->rows * hbk_score_width(model) * sizeof(double))
        return PyErr_Format(PyExc_TypeError, "expected room for every row's scores");
    long_call call;
    if (!begin_long_call(&call, threads))
        return false;
    return end_long_call(
        &call, hbk_score_matrix(call.context, model, matrix, scale, scores->buf, &call.error));
}

PyObject *model_score_matrix(PyObject *self, PyObject *arguments) {
    PyObject *blocks, *array;
    int raw, threads;
    if (!PyArg_ParseTuple(arguments, "OOpi", &blocks, &array, &raw, &threads))
        return NULL;
    holdings held = {0};
    const hbk_matrix *matrix = hold_matrix(&held, blocks);
    const Py_buffer *scores = matrix ? hold_buffer(&held, array, PyBUF_CONTIG) : NULL;
    const bool scored = scores && score_into(((model_object *)self)->model, matrix, scores,
                                             raw ? HBK_SCALE_MARGIN : HBK_SCALE_SCORE, threads);
    let_go(&held);
    return scored ? Py_NewRef(Py_None) : NULL;
}
