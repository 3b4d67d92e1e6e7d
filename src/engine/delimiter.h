/*
 * Finding where delimiters may start.  The result has a bit for each byte of text, so the work is
 * the same however the rows divide it.  Whoever splits the text confirms each place, and so
 * settles long literals, characters outside ASCII, and delimiters that overlap.
 */
#ifndef GS_DELIMITER_H
#define GS_DELIMITER_H

#include "engine/cpu.h"

typedef struct GsDelimiter
{
    uint32_t length;                /* of the bytes; 0 for a class of characters */
    uint8_t bytes[GS_LITERAL_MAX];  /* the start of a literal */
    uint32_t first_bytes[256 / 32]; /* a bit for each byte that starts a member of the class */
} GsDelimiter;

GS_INLINE uint64_t
gs_places_size(uint64_t text_size)
{
    return gs_divide_up(text_size, 64) * sizeof(uint64_t);
}

/* The first place in the text where a delimiter may start, or NULL. */
GS_EXTERN const uint8_t *gs_find_delimiter(const GsDelimiter *delimiter, const uint8_t *text,
                                           uint64_t size);

/* Bits past "size" are not defined, here or on a GPU. */
GS_EXTERN void gs_cpu_delimit(const GsDelimiter *delimiter, const uint8_t *text, uint64_t size,
                              uint64_t *places, GsPoll poll);

#endif
