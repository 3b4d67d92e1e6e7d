/*
 * Writes text that only the GPU will read.  An ordinary store would first fetch each cache line of
 * the shared buffer from memory, so rows gather here, and go out in whole lines that bypass the
 * caches.
 *
 * "end" is where the text written so far ends, counting what is still here.  The text must start at
 * a cache line's boundary.
 */
#ifndef GS_WRITE_BUFFER_H
#define GS_WRITE_BUFFER_H

#define GS_WRITE_BUFFER_BYTES 1024

typedef struct GsWriteBuffer
{
    size_t used;
    char bytes[GS_WRITE_BUFFER_BYTES];
} GsWriteBuffer;

extern void gs_write_buffer_overflow(GsWriteBuffer *writes, uint8 *end, const char *value,
                                     size_t length);

/* Makes all of the text visible in its place. */
extern void gs_write_buffer_flush(const GsWriteBuffer *writes, uint8 *end);

/* Adds a row and its terminator. */
static inline void
gs_write_buffer_append(GsWriteBuffer *writes, uint8 *end, const char *value, size_t length)
{
    if (writes->used + length + 1 >= GS_WRITE_BUFFER_BYTES)
    {
        gs_write_buffer_overflow(writes, end, value, length);
        return;
    }
    memcpy(writes->bytes + writes->used, value, length);
    writes->used += length;
    writes->bytes[writes->used++] = 0;
}

#endif
