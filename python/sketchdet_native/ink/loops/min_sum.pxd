from libc cimport math

cimport cython

from .shape cimport Measures


cpdef void relate(
    Measures strokes, const Py_ssize_t[::1] parents, const Py_ssize_t[:, ::1] children, float[:, :, ::1] out
)


@cython.final
cdef class MinSum:
    cdef const Py_ssize_t[::1] parent, counts
    cdef const Py_ssize_t[:, ::1] neighbours
    cdef const float[:, ::1] mean, weight
    cdef const float[::1] missing
    cdef const float[:, :, ::1] relations
    cdef float[:, ::1] cost
    cdef float[::1] offers

    cdef void _pass_messages(self) noexcept
    @cython.locals(half_turn=cython.float, turn=cython.float)
    cdef void _price(self, Py_ssize_t node, Py_ssize_t i) noexcept
    @cython.locals(is_free=cython.bint)
    cpdef void trace(
        self, const Py_ssize_t[::1] roots, const Py_ssize_t[::1] strokes, bint distinct, Py_ssize_t[:, ::1] out
    )
