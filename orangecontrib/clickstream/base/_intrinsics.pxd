from libc.stdint cimport uint64_t
from libc.string cimport memcpy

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
    #if PY_BIG_ENDIAN
    #define little_endian(x) __builtin_bswap64(x)
    #else
    #define little_endian(x) (x)
    #endif
    #endif
    """
    int lowest_bit(uint64_t x) noexcept nogil
    uint64_t little_endian(uint64_t x) noexcept nogil
    void prefetch(const void* address) noexcept nogil


cdef enum:
    # Neighbouring rows often add to the same sum, and would each wait for the one before. So sums are kept in lanes.
    LANES = 4


cdef inline uint64_t word_at(const char* at) noexcept nogil:
    """Read eight bytes as one word, the first lowest."""
    cdef uint64_t word
    memcpy(&word, at, 8)
    return little_endian(word)


cdef inline void* allocated(void* memory) except NULL:
    """Pass on what an allocation gave, or raise `MemoryError`."""
    if memory == NULL:
        raise MemoryError
    return memory
