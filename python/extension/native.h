/* The extension `holdback._native`: conversions between Python's objects and the public C API. A
 * function here that fails has set a Python exception. `_native.pyi` says what Python sees. */
#ifndef HOLDBACK_NATIVE_H
#define HOLDBACK_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <holdback/holdback.h>

#include <stdlib.h>
#include <string.h>

/* Raises the exception that stands for `status`, and returns NULL. */
PyObject *raise_failure(hbk_status status, const hbk_error *error);

/* NULL gives None. */
PyObject *text_or_none(const char *text);

/* Appends `item`, which may be NULL after a failure, and gives up the reference to it. */
bool append_new(PyObject *list, PyObject *item);

/* Memory and buffers that one call needs, let go together. Starts zeroed. */
typedef struct holdings {
    struct holding *newest;
} holdings;

void *hold_memory(holdings *held, size_t count, size_t size);
const Py_buffer *hold_buffer(holdings *held, PyObject *object, int flags);
void let_go(holdings *held);

/* From a tuple of str or None. In place of the tuple, None gives NULL and a count of 0. */
bool hold_texts(holdings *held, PyObject *tuple, const char *const **texts, size_t *count);

/* A stretch of C that runs without the GIL, on a context of its own, and that Ctrl-C cancels. */
typedef struct long_call {
    hbk_context *context;
    int threads;
    PyThreadState *thread;
    double next_look; /* at Python's signals, in seconds */
    bool raised;
    hbk_error error;
} long_call;

bool begin_long_call(long_call *call, int threads);
bool end_long_call(long_call *call, hbk_status status);

/* `_native.Model`. */
typedef struct model_object {
    PyObject base;
    hbk_model *model;
    PyObject *names;    /* a tuple of its inputs' */
    hbk_scorer *scorer; /* made at first use, and guarded by the GIL */
} model_object;

extern PyObject *model_type;
extern PyType_Spec model_spec;

/* Takes `model`, even on failure. */
PyObject *wrap_model(hbk_model *model);

/* Ends a long call that has made a model, or failed to. */
PyObject *finish_loading(long_call *call, hbk_status status, hbk_model *model);

/* From a tuple of (two-dimensional array, names or None), each standing beside the one before. */
const hbk_matrix *hold_matrix(holdings *held, PyObject *blocks);

/* From a list of a function, a tuple of (name, levels or None), and the classes. */
const hbk_black_box *hold_black_box(holdings *held, PyObject *parts);

/* From a tuple of (name, value): bytes, a model, a stream in a capsule, blocks of a matrix, or the
 * parts of a black box. */
const hbk_argument *hold_arguments(holdings *held, PyObject *pairs);

/* Takes `result`, and gives its JSON, its text and its findings' text. */
PyObject *render_result(hbk_result *result);

/* Reads `stream` to its end, and releases it. */
PyObject *drain_stream(struct ArrowArrayStream *stream);

#define STREAM_CAPSULE "arrow_array_stream"

PyObject *model_score_row(PyObject *object, PyObject *const *arguments, Py_ssize_t count);
PyObject *model_score_matrix(PyObject *self, PyObject *arguments);

PyObject *native_operations(PyObject *module, PyObject *unused);
PyObject *native_run(PyObject *module, PyObject *arguments);
PyObject *native_load_model(PyObject *module, PyObject *path);
PyObject *native_model_from_bytes(PyObject *module, PyObject *bytes);
PyObject *native_model_from_blueprint(PyObject *module, PyObject *arguments);
PyObject *native_import_stream(PyObject *module, PyObject *capsule);
PyObject *native_export_stream(PyObject *module, PyObject *batches);
PyObject *native_pack_texts(PyObject *module, PyObject *cells);
PyObject *native_open_decider(PyObject *module, PyObject *pairs);
PyObject *native_ask_decider(PyObject *module, PyObject *arguments);
PyObject *native_describe_decider(PyObject *module, PyObject *arguments);
PyObject *native_bootstrap(PyObject *module, PyObject *arguments);

#endif
