/* The one-number steps as plain CPython functions, (the filter's address, x). cffi's own calls
 * build a tuple of arguments, which costs a fifth of a cheap step. Only extension.py includes it. */
#include "api.h"

static bool take_step(PyObject *const *arguments, Py_ssize_t count, double *outcome) {
    if (count != 2) return PyErr_BadArgument();
    bocpd_filter *f = PyLong_AsVoidPtr(arguments[0]);
    const double x = f ? PyFloat_AsDouble(arguments[1]) : -1;
    if (x == -1 && PyErr_Occurred()) return false;
    /* Handing over the GIL would cost a fifth of a step of ordinary size. */
    PyThreadState *thread = bocpd_count(f) > 1024 ? PyEval_SaveThread() : NULL;
    *outcome = bocpd_update(f, x);
    if (thread) PyEval_RestoreThread(thread);
    return true;
}

static PyObject *update(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    double outcome;
    return take_step(arguments, count, &outcome) ? PyFloat_FromDouble(outcome) : NULL;
}

/* For an armed filter, whose result is a small int, which is cheaper to box. */
static PyObject *watch(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    double outcome;
    return take_step(arguments, count, &outcome) ? PyLong_FromLong((long)outcome) : NULL;
}

/* Adds them to the module. cffi calls this, as anything, without the GIL. */
static void add_steps(void) {
    static PyMethodDef steps[] = {
        {"update", (PyCFunction)(void (*)(void))update, METH_FASTCALL, NULL},
        {"watch", (PyCFunction)(void (*)(void))watch, METH_FASTCALL, NULL},
        {NULL, NULL, 0, NULL},
    };
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *module = PyImport_AddModule("bocpd_kernels._native");
    if (module) PyModule_AddFunctions(module, steps);
    PyGILState_Release(state);
}
