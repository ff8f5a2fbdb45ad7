from libc.stdint cimport uint64_t

cdef extern from *:
    """
    #ifndef CLICKSTREAM_INTRINSICS
    #define CLICKSTREAM_INTRINSICS
    #if defined(_MSC_VER)
    #include <intrin.h>
    static __inline int lowest_bit(unsigned long long x) { unsigned long at; _BitScanForward64(&at, x); return at; }
    #define prefetch(address) ((void)0)
    #else
    #define lowest_bit(x) __builtin_ctzll(x)
    #define prefetch(address) __builtin_prefetch(address)
    #endif
    #endif
    """
    int lowest_bit(uint64_t x) noexcept nogil
    void prefetch(const void* address) noexcept nogil


cdef inline void* allocated(void* memory) except NULL:
    if memory == NULL:
        raise MemoryError
    return memory
