/* Lets one header serve the C compiler and nvcc. */
#ifndef GS_PORTABLE_H
#define GS_PORTABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* GS_OUTLINE is for a function that is too large to be copied into each of its callers. */
#ifdef __CUDACC__
#define GS_INLINE static inline __host__ __device__
#define GS_OUTLINE static inline __host__ __device__ __noinline__
#else
#define GS_INLINE static inline __attribute__((always_inline))
#define GS_OUTLINE static __attribute__((noinline, unused))
#endif

#ifdef __cplusplus
#define GS_EXTERN extern "C"
#else
#define GS_EXTERN extern
#endif

GS_INLINE uint64_t
gs_divide_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit;
}

GS_INLINE uint64_t
gs_least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* "bits" is not 0. */
GS_INLINE uint32_t
gs_lowest_bit(uint64_t bits)
{
#ifdef __CUDA_ARCH__
    return __ffsll((long long) bits) - 1;
#else
    return __builtin_ctzll(bits);
#endif
}

GS_INLINE uint64_t
gs_align_up(uint64_t value, uint64_t unit)
{
    return gs_divide_up(value, unit) * unit;
}

#endif
