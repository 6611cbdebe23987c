/* Arrow's streams to and from Python, with no copy of any buffer. An array is the tuple
 *
 *     (format, name, length, null_count, offset, addresses, children, dictionary, owner)
 *
 * whose `owner` keeps the buffers at `addresses` alive, and a stream is a sequence of such batches.
 * It has at least one, which may have no rows and no buffers, so that its columns are known. */
#include "native.h"

#include <errno.h>

#define ARRAY_CAPSULE "arrow_array"

enum {
    MOST_NESTING = 64
};

static void free_array_capsule(PyObject *capsule) {
    struct ArrowArray *array = PyCapsule_GetPointer(capsule, ARRAY_CAPSULE);
    if (array->release)
        array->release(array);
    free(array);
}

/* `array` is NULL for a batch with no rows. */
static PyObject *describe(const struct ArrowSchema *schema, const struct ArrowArray *array,
                          PyObject *owner, int depth) {
    if (depth > MOST_NESTING)
        return PyErr_Format(PyExc_ValueError, "a column is nested over %d deep", MOST_NESTING);
    const struct ArrowArray none = {0}, *known = array ? array : &none;
    PyObject *addresses = PyList_New(0);
    for (int64_t i = 0; addresses && i < known->n_buffers; i++)
        if (!append_new(addresses, PyLong_FromVoidPtr((void *)known->buffers[i])))
            Py_CLEAR(addresses);
    PyObject *children = addresses ? PyList_New(0) : NULL;
    for (int64_t i = 0; children && i < schema->n_children; i++)
        if (!append_new(children, describe(schema->children[i], array ? array->children[i] : NULL,
                                           owner, depth + 1)))
            Py_CLEAR(children);
    PyObject *dictionary = !children ? NULL
                           : schema->dictionary
                               ? describe(schema->dictionary, known->dictionary, owner, depth + 1)
                               : Py_NewRef(Py_None);
    return Py_BuildValue("ssLLLNNNO", schema->format, schema->name ? schema->name : "",
                         (long long)known->length, (long long)known->null_count,
                         (long long)known->offset, addresses, children, dictionary, owner);
}

static bool check_stream(struct ArrowArrayStream *stream, int code) {
    if (code == 0)
        return true;
    const char *message = stream->get_last_error(stream);
    return PyErr_Format(PyExc_OSError, "cannot read the Arrow stream: %s",
                        message ? message : strerror(code));
}

/* `*ended` is set in place of appending, at the stream's end. */
static bool append_next(struct ArrowArrayStream *stream, const struct ArrowSchema *schema,
                        PyObject *batches, bool *ended) {
    struct ArrowArray *array = calloc(1, sizeof *array);
    PyObject *owner = array ? PyCapsule_New(array, ARRAY_CAPSULE, free_array_capsule) : NULL;
    if (!owner) {
        free(array);
        return PyErr_NoMemory();
    }
    PyThreadState *thread = PyEval_SaveThread();
    const int code = stream->get_next(stream, array);
    PyEval_RestoreThread(thread);
    *ended = !array->release;
    const bool fine = check_stream(stream, code) && PyErr_CheckSignals() == 0 &&
                      ((*ended && PyList_Size(batches) > 0) ||
                       append_new(batches, describe(schema, *ended ? NULL : array, owner, 0)));
    Py_DECREF(owner);
    return fine;
}

PyObject *drain_stream(struct ArrowArrayStream *stream) {
    struct ArrowSchema schema = {0};
    PyObject *batches =
        check_stream(stream, stream->get_schema(stream, &schema)) ? PyList_New(0) : NULL;
    for (bool ended = false; batches && !ended;)
        if (!append_next(stream, &schema, batches, &ended))
            Py_CLEAR(batches);
    if (schema.release)
        schema.release(&schema);
    stream->release(stream);
    return batches;
}

PyObject *native_import_stream(PyObject *Py_UNUSED(module), PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
    if (stream && !stream->release)
        return PyErr_Format(PyExc_ValueError, "the stream has been read");
    return stream ? drain_stream(stream) : NULL;
}

/* The other way. A consumer may call from any thread, and may move and release each child apart. */

typedef struct described {
    const char *format, *name;
    long long length, null_count, offset;
    PyObject *addresses, *children, *dictionary, *owner;
    Py_ssize_t buffer_count, child_count;
} described;

static bool parse(PyObject *tuple, described *array) {
    if (!PyArg_ParseTuple(tuple, "ssLLLO!O!OO", &array->format, &array->name, &array->length,
                          &array->null_count, &array->offset, &PyList_Type, &array->addresses,
                          &PyList_Type, &array->children, &array->dictionary, &array->owner))
        return false;
    array->buffer_count = PyList_Size(array->addresses);
    array->child_count = PyList_Size(array->children);
    return true;
}

static void drop_reference(PyObject *object) {
    if (!Py_IsInitialized())
        return;
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF(object);
    PyGILState_Release(state);
}

static void release_schema(struct ArrowSchema *schema) {
    struct ArrowSchema *parts = schema->private_data;
    for (int64_t i = 0; parts && i <= schema->n_children; i++)
        if (parts[i].release)
            parts[i].release(&parts[i]);
    free(parts);
    free(schema->children);
    free((void *)schema->format);
    free((void *)schema->name);
    schema->release = NULL;
}

/* Even on failure, `schema` is left fit to be released. Its dictionary follows its children. */
static bool export_schema(PyObject *tuple, struct ArrowSchema *schema) {
    described from;
    *schema = (struct ArrowSchema){.flags = ARROW_FLAG_NULLABLE, .release = release_schema};
    if (!parse(tuple, &from))
        return false;
    struct ArrowSchema *parts = calloc((size_t)from.child_count + 1, sizeof *parts);
    schema->private_data = parts;
    schema->n_children = from.child_count;
    schema->children = calloc((size_t)from.child_count + 1, sizeof(struct ArrowSchema *));
    schema->format = strdup(from.format);
    schema->name = strdup(from.name);
    if (!parts || !schema->children || !schema->format || !schema->name)
        return false;
    for (Py_ssize_t i = 0; i < from.child_count; i++)
        if (!export_schema(PyList_GetItem(from.children, i), schema->children[i] = &parts[i]))
            return false;
    return from.dictionary == Py_None ||
           export_schema(from.dictionary, schema->dictionary = &parts[from.child_count]);
}

typedef struct exported_array {
    PyObject *owner;
    struct ArrowArray parts[];
} exported_array;

static void release_array(struct ArrowArray *array) {
    exported_array *exported = array->private_data;
    for (int64_t i = 0; i <= array->n_children; i++)
        if (exported->parts[i].release)
            exported->parts[i].release(&exported->parts[i]);
    drop_reference(exported->owner);
    free(exported);
    free(array->children);
    free(array->buffers);
    array->release = NULL;
}

/* On failure, `array` is still to be released unless its `release` is NULL. */
static bool export_array(PyObject *tuple, struct ArrowArray *array) {
    described from;
    if (!parse(tuple, &from))
        return false;
    const size_t part_count = (size_t)from.child_count + 1;
    exported_array *exported = calloc(1, sizeof *exported + part_count * sizeof *array);
    if (!exported)
        return false;
    exported->owner = Py_NewRef(from.owner);
    *array = (struct ArrowArray){from.length,
                                 from.null_count,
                                 from.offset,
                                 from.buffer_count,
                                 from.child_count,
                                 .release = release_array,
                                 .private_data = exported};
    array->buffers = calloc((size_t)from.buffer_count + 1, sizeof *array->buffers);
    array->children = calloc(part_count, sizeof(struct ArrowArray *));
    if (!array->buffers || !array->children)
        return false;
    for (Py_ssize_t i = 0; i < from.buffer_count; i++)
        array->buffers[i] = PyLong_AsVoidPtr(PyList_GetItem(from.addresses, i));
    for (Py_ssize_t i = 0; i < from.child_count; i++)
        if (!export_array(PyList_GetItem(from.children, i),
                          array->children[i] = &exported->parts[i]))
            return false;
    return from.dictionary == Py_None ||
           export_array(from.dictionary, array->dictionary = &exported->parts[from.child_count]);
}

typedef struct exported_stream {
    PyObject *batches;
    Py_ssize_t next;
} exported_stream;

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    const exported_stream *exported = stream->private_data;
    const PyGILState_STATE state = PyGILState_Ensure();
    const bool fine = export_schema(PyTuple_GetItem(exported->batches, 0), schema);
    if (!fine) {
        PyErr_Clear();
        schema->release(schema);
    }
    PyGILState_Release(state);
    return fine ? 0 : ENOMEM;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    exported_stream *exported = stream->private_data;
    const PyGILState_STATE state = PyGILState_Ensure();
    array->release = NULL;
    bool fine = true;
    while (fine && !array->release && exported->next < PyTuple_Size(exported->batches)) {
        fine = export_array(PyTuple_GetItem(exported->batches, exported->next++), array);
        if (!fine)
            PyErr_Clear();
        if (array->release && (!fine || array->length == 0))
            array->release(array);
    }
    PyGILState_Release(state);
    return fine ? 0 : ENOMEM;
}

static const char *get_last_error(struct ArrowArrayStream *Py_UNUSED(stream)) {
    return "out of memory";
}

static void release_stream(struct ArrowArrayStream *stream) {
    exported_stream *exported = stream->private_data;
    drop_reference(exported->batches);
    free(exported);
    stream->release = NULL;
}

static void free_stream_capsule(PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
    if (stream->release)
        stream->release(stream);
    free(stream);
}

PyObject *native_export_stream(PyObject *Py_UNUSED(module), PyObject *batches) {
    if (!PyTuple_Check(batches) || PyTuple_Size(batches) == 0)
        return PyErr_Format(PyExc_TypeError, "expected a tuple of at least one batch");
    struct ArrowArrayStream *stream = malloc(sizeof *stream);
    exported_stream *exported = malloc(sizeof *exported);
    PyObject *capsule =
        stream && exported ? PyCapsule_New(stream, STREAM_CAPSULE, free_stream_capsule) : NULL;
    if (!capsule) {
        free(stream);
        free(exported);
        return PyErr_NoMemory();
    }
    *exported = (exported_stream){Py_NewRef(batches), 0};
    *stream =
        (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, exported};
    return capsule;
}
