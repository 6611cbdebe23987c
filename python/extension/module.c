#include "native.h"

PyObject *model_type;
static PyObject *base_error, *data_error, *usage_error, *file_error;

PyObject *raise_failure(hbk_status status, const hbk_error *error) {
    PyErr_Format(status == HBK_BAD_DATA || status == HBK_CONFLICT ? data_error
                 : status == HBK_BAD_USAGE                        ? usage_error
                 : status == HBK_IO_FAILED                        ? file_error
                 : status == HBK_NO_MEMORY                        ? PyExc_MemoryError
                                                                  : base_error,
                 "%s", error->message);
    return NULL;
}

PyObject *text_or_none(const char *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace")
                : Py_NewRef(Py_None);
}

bool append_new(PyObject *list, PyObject *item) {
    const bool appended = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return appended;
}

static PyMethodDef functions[] = {
    {"operations", native_operations, METH_NOARGS},
    {"run", native_run, METH_VARARGS},
    {"load_model", native_load_model, METH_O},
    {"model_from_bytes", native_model_from_bytes, METH_O},
    {"model_from_blueprint", native_model_from_blueprint, METH_VARARGS},
    {"import_stream", native_import_stream, METH_O},
    {"export_stream", native_export_stream, METH_O},
    {"pack_texts", native_pack_texts, METH_O},
    {"open_decider", native_open_decider, METH_O},
    {"ask_decider", native_ask_decider, METH_VARARGS},
    {"describe_decider", native_describe_decider, METH_VARARGS},
    {"bootstrap", native_bootstrap, METH_VARARGS},
    {0},
};

/* It also derives from `builtin`, unless that is NULL. */
static PyObject *add_error(PyObject *module, const char *name, PyObject *builtin, const char *doc) {
    PyObject *bases = builtin ? PyTuple_Pack(2, base_error, builtin) : Py_NewRef(PyExc_Exception);
    PyObject *type = bases ? PyErr_NewExceptionWithDoc(name, doc, bases, NULL) : NULL;
    Py_XDECREF(bases);
    return PyModule_AddObjectRef(module, strchr(name, '.') + 1, type) == 0 ? type : NULL;
}

static bool fill(PyObject *module) {
    return (base_error = add_error(module, "holdback.HoldbackError", NULL,
                                   "Any failure that the library reports.")) &&
           (data_error = add_error(module, "holdback.DataError", PyExc_ValueError,
                                   "A table or a model cannot be used as asked.")) &&
           (usage_error = add_error(module, "holdback.UsageError", PyExc_ValueError,
                                    "An option is out of range, or options contradict.")) &&
           (file_error = add_error(module, "holdback.FileError", PyExc_OSError,
                                   "A file cannot be read or written.")) &&
           (model_type = PyType_FromSpec(&model_spec)) &&
           PyModule_AddObjectRef(module, "Model", model_type) == 0 &&
           PyModule_AddStringConstant(module, "version", HBK_VERSION) == 0;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "holdback._native", NULL, -1,
                                     functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill(module))
        Py_CLEAR(module);
    return module;
}
