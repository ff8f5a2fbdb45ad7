from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t

ctypedef fused code_t:
    int8_t
    int16_t
    int32_t
    int64_t


cdef class Columns:
    cdef Py_buffer* views
    cdef int count

    cdef void shift_in(self, int column, int bits, Py_ssize_t start, Py_ssize_t size, uint32_t* words) noexcept nogil
    cdef void look_up(self, int column, const int32_t* table, int shift, const int32_t* rows, Py_ssize_t size,
                      uint64_t* out) noexcept nogil
