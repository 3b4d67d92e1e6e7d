#include "engine/find.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx2"))) static inline __m256i
bytes_equal(const uint8_t *text, __m256i byte)
{
    return _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *) text), byte);
}

/* Tests 32 positions at once on three of the needle's bytes, and compares those that pass. */
__attribute__((target("avx2"))) static const uint8_t *
find_avx2(const uint8_t *text, size_t size, const uint8_t *needle, size_t length)
{
    const __m256i first = _mm256_set1_epi8((char) needle[0]);
    const __m256i middle = _mm256_set1_epi8((char) needle[length / 2]);
    const __m256i last = _mm256_set1_epi8((char) needle[length - 1]);
    size_t done = 0;

    for (; done + length + 31 <= size; done += 32)
    {
        const uint8_t *block = text + done;
        __m256i ends =
            _mm256_and_si256(bytes_equal(block, first), bytes_equal(block + length - 1, last));
        uint32_t candidates = (uint32_t) _mm256_movemask_epi8(
            _mm256_and_si256(ends, bytes_equal(block + length / 2, middle)));

        for (; candidates != 0; candidates &= candidates - 1)
        {
            const uint8_t *candidate = block + __builtin_ctz(candidates);

            if (memcmp(candidate, needle, length) == 0)
                return candidate;
        }
    }
    return memmem(text + done, size - done, needle, length);
}
#endif

const uint8_t *
gs_find(const uint8_t *text, size_t size, const uint8_t *needle, size_t length)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return find_avx2(text, size, needle, length);
#endif
    return memmem(text, size, needle, length);
}
