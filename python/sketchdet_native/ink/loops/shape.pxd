from libc cimport math

cimport cython

cdef double MAX_JITTER_SHARE, MAX_SMOOTHED_LENGTH_RATIO


@cython.final
cdef class Measures:
    cdef readonly double[::1] x, y, width, height, size, length, rectangularity, angle
    cdef readonly float[:, :, ::1] samples
    cdef readonly float[:, ::1] appearance

    cdef void _measure(self, const double[:, ::1] points, const Py_ssize_t[::1] starts, const Py_ssize_t[::1] ends)
    @cython.locals(left=cython.double, right=cython.double, top=cython.double, bottom=cython.double)
    cdef void _enclose(self, Py_ssize_t i, const double[:, ::1] points, Py_ssize_t start, Py_ssize_t end) noexcept
    cdef void _resample(self, Py_ssize_t i, const double[:, ::1] points, Py_ssize_t start, Py_ssize_t end) noexcept
    cdef void _describe(self, Py_ssize_t i) noexcept
    cdef void _add_moments(self, Py_ssize_t i, double per_x, double per_y) noexcept
    @cython.locals(mean_x=cython.double, mean_y=cython.double, xx=cython.double, yy=cython.double)
    @cython.locals(xy=cython.double, area=cython.double, least_u=cython.double, least_v=cython.double)
    @cython.locals(most_u=cython.double, most_v=cython.double)
    cdef void _add_axes(self, Py_ssize_t i) noexcept
    @cython.locals(net=cython.double, total=cython.double, before=cython.double)
    cdef void _add_turns(self, Py_ssize_t i) noexcept
    @cython.locals(x=cython.float, y=cython.float, zero=cython.float, one=cython.float, least=cython.float)
    @cython.locals(dx=cython.float, dy=cython.float, along=cython.float)
    cpdef double gap(self, Py_ssize_t i, Py_ssize_t sample, Py_ssize_t j, double most) noexcept


@cython.locals(left=cython.double, right=cython.double, top=cython.double, bottom=cython.double)
@cython.locals(across=cython.longlong, down=cython.longlong)
@cython.locals(low=Py_ssize_t, high=Py_ssize_t, axis=Py_ssize_t)
cpdef void normalise(
    double[:, ::1] points, const Py_ssize_t[::1] starts, const Py_ssize_t[::1] ends, double[:, ::1] keys
)

@cython.locals(left=cython.double, right=cython.double, top=cython.double, bottom=cython.double)
@cython.locals(trial=cython.double[:, ::1], half=Py_ssize_t, block=Py_ssize_t)
cpdef void remove_jitter(double[:, ::1] points, const Py_ssize_t[::1] starts, const Py_ssize_t[::1] ends)

@cython.locals(x=cython.double, y=cython.double)
cdef void _merge_halves(double[:, ::1] points, Py_ssize_t first, Py_ssize_t half, double reach) noexcept
@cython.locals(length=cython.double)
cdef double path_length(const double[:, ::1] points, Py_ssize_t start, Py_ssize_t end) noexcept
cdef double norm(double x, double y) noexcept
