#include "postgres.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "client/spool.h"

static void
send_full(const GsSpool *spool, uint8 *target)
{
#ifdef __x86_64__
#pragma GCC unroll 4
    for (size_t i = 0; i < GS_SPOOL_BYTES; i += sizeof(__m128i))
        _mm_stream_si128((__m128i *) (target + i),
                         _mm_loadu_si128((const __m128i *) (spool->bytes + i)));
#else
    memcpy(target, spool->bytes, GS_SPOOL_BYTES);
#endif
}

static void
add_bytes(GsSpool *spool, uint8 *end, const char *bytes, size_t length)
{
    uint8 *target = end - spool->used;

    for (; spool->used + length >= GS_SPOOL_BYTES; target += GS_SPOOL_BYTES)
    {
        size_t room = GS_SPOOL_BYTES - spool->used;

        memcpy(spool->bytes + spool->used, bytes, room);
        send_full(spool, target);
        spool->used = 0;
        bytes += room;
        length -= room;
    }
    memcpy(spool->bytes + spool->used, bytes, length);
    spool->used += length;
}

void
gs_spool_overflow(GsSpool *spool, uint8 *end, const char *value, size_t length)
{
    add_bytes(spool, end, value, length);
    add_bytes(spool, end + length, "", 1);
}

void
gs_spool_flush(const GsSpool *spool, uint8 *end)
{
    memcpy(end - spool->used, spool->bytes, spool->used);
#ifdef __x86_64__
    _mm_sfence();
#endif
}
