/*
 * Writes text that only the GPU will read.  An ordinary store would first fetch each line of the
 * buffer from memory, so rows gather here, and go out in whole lines that bypass the caches.
 *
 * "end" is where the text written so far ends, counting what is still here.  The text starts on a
 * line.
 */
#ifndef GS_SPOOL_H
#define GS_SPOOL_H

#define GS_SPOOL_BYTES 1024

typedef struct GsSpool
{
    size_t used;
    char bytes[GS_SPOOL_BYTES];
} GsSpool;

extern void gs_spool_overflow(GsSpool *spool, uint8 *end, const char *value, size_t length);

/* Makes all of the text visible in its place. */
extern void gs_spool_flush(const GsSpool *spool, uint8 *end);

/* Adds a row and its terminator. */
static inline void
gs_spool_append(GsSpool *spool, uint8 *end, const char *value, size_t length)
{
    if (spool->used + length + 1 >= GS_SPOOL_BYTES)
    {
        gs_spool_overflow(spool, end, value, length);
        return;
    }
    memcpy(spool->bytes + spool->used, value, length);
    spool->used += length;
    spool->bytes[spool->used++] = 0;
}

#endif
