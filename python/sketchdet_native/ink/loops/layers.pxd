from libc cimport math

cimport cython

cpdef void pool(
    const float[:, ::1] rows, const Py_ssize_t[::1] starts, const float[::1] shares, float[:, ::1] out
)

@cython.locals(zero=cython.float, total=cython.float)
cpdef void unpool(
    const float[:, ::1] rows, const Py_ssize_t[::1] starts, const float[::1] shares,
    const float[:, ::1] pooled, const float[:, ::1] pooled_grad, float[:, ::1] grad,
)

@cython.locals(zero=cython.float)
cpdef void rectify(float[:, ::1] rows, const Py_ssize_t[::1] starts, const float[:, ::1] offsets)

cpdef void add_up(const float[:, ::1] rows, const Py_ssize_t[::1] starts, float[:, ::1] out)

@cython.locals(zero=cython.float, message=cython.float)
cpdef void send(
    const float[:, :, ::1] ends, const Py_ssize_t[:, ::1] neighbours, float[:, :, ::1] links,
    float[:, :, ::1] messages,
)

cpdef void add_to_rows(const float[:, ::1] rows, const Py_ssize_t[::1] places, float[:, ::1] out)

@cython.locals(mean_rate=cython.float, square_rate=cython.float, tiny=cython.float, spread=cython.float)
cpdef void adam(float[::1] weights, const float[::1] grad, float[:, ::1] moments, float rate, float keep)
