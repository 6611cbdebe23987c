/* A decider, held in a capsule. */
#include "native.h"

#define DECIDER_CAPSULE "holdback_decider"

static void free_decider(PyObject *capsule) {
    hbk_decider_free(PyCapsule_GetPointer(capsule, DECIDER_CAPSULE));
}

PyObject *native_open_decider(PyObject *Py_UNUSED(module), PyObject *pairs) {
    holdings held = {0};
    const hbk_argument *given = hold_arguments(&held, pairs);
    hbk_decider *decider = NULL;
    PyObject *capsule = NULL;
    long_call call;
    if (given && begin_long_call(&call, 0) &&
        end_long_call(&call, hbk_decider_open(given, &decider, &call.error)))
        capsule = PyCapsule_New(decider, DECIDER_CAPSULE, free_decider);
    if (!capsule)
        hbk_decider_free(decider);
    let_go(&held);
    return capsule;
}

PyObject *native_ask_decider(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    int kind;
    const char *json, *answer;
    Py_ssize_t length;
    hbk_decider *decider;
    long_call call;
    if (!PyArg_ParseTuple(arguments, "Oiy#", &capsule, &kind, &json, &length) ||
        !(decider = PyCapsule_GetPointer(capsule, DECIDER_CAPSULE)) || !begin_long_call(&call, 0))
        return NULL;
    hbk_request *request;
    hbk_status status = hbk_request_prepare(decider, (hbk_request_kind)kind, json, (size_t)length,
                                            &request, &call.error);
    if (status == HBK_OK) {
        hbk_requests_commit(decider, &request, 1);
        status = hbk_request_answer(request, &answer, &call.error);
    }
    PyObject *text = end_long_call(&call, status) && status == HBK_OK ? text_or_none(answer) : NULL;
    hbk_request_free(request);
    return text;
}

PyObject *native_describe_decider(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    int reload_first;
    hbk_decider *decider;
    long_call call;
    if (!PyArg_ParseTuple(arguments, "Op", &capsule, &reload_first) ||
        !(decider = PyCapsule_GetPointer(capsule, DECIDER_CAPSULE)) || !begin_long_call(&call, 0))
        return NULL;
    hbk_result *result = NULL;
    hbk_status status = reload_first ? hbk_decider_reload(decider, &call.error) : HBK_OK;
    if (status == HBK_OK)
        status = hbk_decider_describe(decider, &result, &call.error);
    if (end_long_call(&call, status))
        return render_result(result);
    hbk_result_free(result);
    return NULL;
}
