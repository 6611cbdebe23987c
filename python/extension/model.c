/* `_native.Model`: loading, saving and describing. */
#include "native.h"

#include <structmember.h>

static PyObject *list_of(const hbk_model *model, const char *text_at(const hbk_model *, size_t)) {
    PyObject *texts = PyList_New(0);
    for (size_t i = 0; texts && text_at(model, i); i++)
        if (!append_new(texts, text_or_none(text_at(model, i))))
            Py_CLEAR(texts);
    return texts;
}

PyObject *wrap_model(hbk_model *model) {
    model_object *self = (model_object *)PyType_GenericAlloc((PyTypeObject *)model_type, 0);
    if (!self) {
        hbk_model_free(model);
        return NULL;
    }
    self->model = model;
    PyObject *names = list_of(model, hbk_model_input_name);
    self->names = names ? PyList_AsTuple(names) : NULL;
    Py_XDECREF(names);
    if (!self->names)
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void model_free(PyObject *object) {
    model_object *self = (model_object *)object;
    hbk_scorer_free(self->scorer);
    hbk_model_free(self->model);
    Py_XDECREF(self->names);
    PyObject_Free(self);
    Py_DECREF(model_type);
}

PyObject *finish_loading(long_call *call, hbk_status status, hbk_model *model) {
    if (end_long_call(call, status))
        return wrap_model(model);
    if (status == HBK_OK)
        hbk_model_free(model);
    return NULL;
}

PyObject *native_load_model(PyObject *Py_UNUSED(module), PyObject *path) {
    const char *name;
    long_call call;
    if (!PyArg_Parse(path, "y", &name) || !begin_long_call(&call, 0))
        return NULL;
    hbk_model *model = NULL;
    const hbk_status status = hbk_model_load(name, &model, &call.error);
    return finish_loading(&call, status, model);
}

PyObject *native_model_from_bytes(PyObject *Py_UNUSED(module), PyObject *bytes) {
    const char *start;
    Py_ssize_t length;
    long_call call;
    if (!PyArg_Parse(bytes, "y#", &start, &length) || !begin_long_call(&call, 0))
        return NULL;
    hbk_model *model = NULL;
    const hbk_status status = hbk_model_from_bytes(start, (size_t)length, &model, &call.error);
    return finish_loading(&call, status, model);
}

static PyObject *model_with_classes(PyObject *self, PyObject *names) {
    PyObject *wrapped = NULL;
    holdings held = {0};
    const char *const *classes;
    size_t count;
    long_call call;
    if (hold_texts(&held, names, &classes, &count) && begin_long_call(&call, 0)) {
        hbk_model *model = NULL;
        const hbk_status status = hbk_model_with_classes(((model_object *)self)->model, classes,
                                                         count, &model, &call.error);
        wrapped = finish_loading(&call, status, model);
    }
    let_go(&held);
    return wrapped;
}

static PyObject *model_save(PyObject *self, PyObject *path) {
    const char *name;
    long_call call;
    if (!PyArg_Parse(path, "y", &name) || !begin_long_call(&call, 0))
        return NULL;
    const hbk_status status = hbk_model_save(((model_object *)self)->model, name, &call.error);
    return end_long_call(&call, status) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *model_to_bytes(PyObject *self, PyObject *Py_UNUSED(unused)) {
    long_call call;
    if (!begin_long_call(&call, 0))
        return NULL;
    void *start = NULL;
    size_t length = 0;
    const hbk_status status =
        hbk_model_to_bytes(((model_object *)self)->model, &start, &length, &call.error);
    PyObject *bytes =
        end_long_call(&call, status) ? PyBytes_FromStringAndSize(start, (Py_ssize_t)length) : NULL;
    if (status == HBK_OK)
        free(start);
    return bytes;
}

static PyObject *model_describe(PyObject *self, PyObject *Py_UNUSED(unused)) {
    const hbk_model *model = ((model_object *)self)->model;
    PyObject *classes = list_of(model, hbk_model_class);
    return Py_BuildValue("szNNn", hbk_model_task_name(model), hbk_model_label(model), classes,
                         classes ? list_of(model, hbk_model_input_type) : NULL,
                         (Py_ssize_t)hbk_score_width(model));
}

static PyMethodDef methods[] = {
    {"score_row", (PyCFunction)(void (*)(void))model_score_row, METH_FASTCALL},
    {"score_matrix", model_score_matrix, METH_VARARGS},
    {"with_classes", model_with_classes, METH_O},
    {"save", model_save, METH_O},
    {"to_bytes", model_to_bytes, METH_NOARGS},
    {"describe", model_describe, METH_NOARGS},
    {0},
};

static PyMemberDef members[] = {
    {"names", T_OBJECT, offsetof(model_object, names), READONLY},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, model_free},
    {Py_tp_methods, methods},
    {Py_tp_members, members},
    {0},
};

PyType_Spec model_spec = {"holdback._native.Model", sizeof(model_object), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
