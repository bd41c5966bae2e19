from libc cimport math

cimport cython

from .shape cimport Measures


@cython.final
cdef class Nearby:
    cdef Measures strokes
    cdef Py_ssize_t[::1] order, edges, found
    cdef double[:, ::1] places, least, most
    cdef double[::1] remoteness
    cdef readonly unsigned char[::1] hidden
    cdef Py_ssize_t count
    cdef double reach, worst

    @cython.locals(least=cython.double, most=cython.double)
    cdef void _bound(self, Py_ssize_t leaves) noexcept
    cpdef void list_neighbours(self, double reach, Py_ssize_t[:, ::1] out)
    cpdef void surround(
        self, const Py_ssize_t[::1] starts, const Py_ssize_t[::1] members, const double[:, ::1] boxes,
        double reach, Py_ssize_t most, Py_ssize_t[::1] out_starts, Py_ssize_t[::1] out,
    )
    cdef void _search(self, double x, double y, double size, double reach, Py_ssize_t most) noexcept
    cdef double _lower_bound(self, Py_ssize_t node, double x, double y, double size) noexcept
    @cython.locals(count=Py_ssize_t)
    cdef void _visit(self, Py_ssize_t node, double x, double y, double size, Py_ssize_t most) noexcept
    @cython.locals(within=Py_ssize_t, kept=Py_ssize_t)
    cdef void _keep_nearest(self, Py_ssize_t most) noexcept


cdef double size_penalty(double ratio) noexcept
