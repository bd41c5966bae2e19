from libc cimport math

cimport cython

from .shape cimport Measures


cpdef void enclose(
    Measures strokes, const Py_ssize_t[::1] starts, const Py_ssize_t[::1] members, double[:, ::1] out
)


@cython.final
cdef class Context:
    cdef Measures strokes
    cdef float[:, ::1] out
    cdef Py_ssize_t[::1] peers
    cdef double[:, ::1] gaps
    cdef Py_ssize_t row, column, peer_count
    cdef double x, y, width, height, size, per_size, total_length

    cpdef void describe(
        self, const Py_ssize_t[::1] starts, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] member_counts,
        const double[:, ::1] boxes,
    )
    cdef inline void _put(self, double value) noexcept
    cdef void _add_peer(self, Py_ssize_t i) noexcept
    @cython.locals(trust=cython.float)
    cdef void _put_appearance(self, Py_ssize_t i) noexcept
    cdef void _put_place(self, Py_ssize_t i) noexcept
    @cython.locals(left=Py_ssize_t, top=Py_ssize_t)
    cdef void _put_grid(self, Py_ssize_t i, double u, double v, double per_x, double per_y) noexcept
    cdef double _gap(self, Py_ssize_t i, Py_ssize_t sample, Py_ssize_t j) noexcept
    @cython.locals(first_gap=cython.double, last_gap=cython.double, middle_gap=cython.double, first_joint=cython.double)
    @cython.locals(last_joint=cython.double, touching=cython.double, touched=cython.double)
    cdef void _put_contacts(self, Py_ssize_t i) noexcept
    cdef inline double _joint(self, Py_ssize_t i, Py_ssize_t sample, Py_ssize_t j) noexcept
    @cython.locals(along=cython.float, across=cython.float, before=cython.int, after=cython.int)
    @cython.locals(crosses=cython.int)
    cdef void _put_crossings(self, Py_ssize_t i) noexcept
    @cython.locals(alike=cython.double, best=cython.double, differ=cython.double, likeness=cython.double)
    cdef void _put_likeness(self, Py_ssize_t i) noexcept
    cdef inline double _share_within(self, Py_ssize_t i, Py_ssize_t j) noexcept
    @cython.locals(least=cython.double, next_least=cython.double, gap=cython.double)
    cdef void _put_partners(self, Py_ssize_t i) noexcept
    cdef void _put_partner(self, Py_ssize_t i, Py_ssize_t p) noexcept


cdef double clip(double value, double bound) noexcept
cdef double closeness(double gap) noexcept
