"""What the processor can run."""

cdef extern from *:
    """
    #ifdef __x86_64__
    #define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    #else
    #define HAS_AVX2 0
    #endif
    """
    const bint HAS_AVX2


def has_avx2():
    """Whether AVX2 and the bit instructions that came with it are available."""
    return HAS_AVX2
