/* Substring search, with the best instructions that this processor has. */
#ifndef GS_FIND_H
#define GS_FIND_H

#include "engine/portable.h"

/* The first occurrence, or NULL.  The needle has 1 to GS_LITERAL_MAX bytes. */
GS_EXTERN const uint8_t *gs_find(const uint8_t *text, size_t size, const uint8_t *needle,
                                 size_t length);

#endif
