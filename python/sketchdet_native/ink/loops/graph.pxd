from libc cimport math

cimport cython

from .nearby cimport Nearby
from .shape cimport Measures

cdef Py_ssize_t NEAREST_FEATURES, MAX_SEARCH_WORK


@cython.final
cdef class Linker:
    cdef Nearby tree
    cdef Measures strokes
    cdef Py_ssize_t[:, ::1] neighbours
    cdef float[:, :, ::1] out
    cdef double[:, ::1] distances
    cdef float[::1] squares
    cdef Py_ssize_t row, slot, column, budget

    cdef void _link_all(self) noexcept
    cdef double _from_centres(self, Py_ssize_t node, Py_ssize_t i) noexcept
    @cython.locals(first=Py_ssize_t)
    cdef void _visit(self, Py_ssize_t node, Py_ssize_t i) noexcept
    @cython.locals(slot=Py_ssize_t)
    cdef inline Py_ssize_t _slot_of(self, Py_ssize_t i, Py_ssize_t j) noexcept
    @cython.locals(k=Py_ssize_t)
    cdef void _consider(self, Py_ssize_t i, Py_ssize_t j) noexcept
    @cython.locals(dx=cython.double, dy=cython.double, tie_break=cython.double)
    cdef double _distance(self, Py_ssize_t i, Py_ssize_t j, double most) noexcept
    @cython.locals(x=cython.float, y=cython.float, x0=cython.float, y0=cython.float, x1=cython.float)
    @cython.locals(y1=cython.float, x2=cython.float, y2=cython.float, least=cython.float, k=Py_ssize_t)
    @cython.locals(first=cython.float, middle=cython.float, end=cython.float)
    cdef inline float _square_gap(self, Py_ssize_t i, Py_ssize_t j) noexcept
    cdef inline void _put(self, float value) noexcept
    cdef inline void _put_squashed(self, float value, float unit) noexcept
    cdef void _put_boxes(self, Py_ssize_t i, Py_ssize_t j) noexcept
    cdef void _put_axis(self, float offset, float half, float other_half, float pad, float mean, float small) noexcept
    @cython.locals(step=Py_ssize_t, ends=Py_ssize_t, unit=cython.double)
    cdef void _put_contacts(self, Py_ssize_t i, Py_ssize_t j) noexcept
    @cython.locals(column=Py_ssize_t)
    cdef inline void _put_again(self, Py_ssize_t j, Py_ssize_t slot, Py_ssize_t first) noexcept
    @cython.locals(x=cython.float, y=cython.float, zero=cython.float, one=cython.float, least=cython.float)
    @cython.locals(dx=cython.float, dy=cython.float, along=cython.float, square=cython.float, tied=cython.float)
    @cython.locals(k=Py_ssize_t, segment=Py_ssize_t)
    cdef void _put_nearest(self, Py_ssize_t i, Py_ssize_t sample, Py_ssize_t j, double unit) noexcept
