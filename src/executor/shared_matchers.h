/*
 * A parallel leader copies its matchers into shared memory, back to back.  That spares each worker
 * the compiling, and the collation's tables.
 */
#ifndef GS_SHARED_MATCHERS_H
#define GS_SHARED_MATCHERS_H

#include "compiler/matcher.h"

/* Returns the offset after it.  With no shared memory, or no matcher, nothing is copied. */
static inline Size
gs_share_matcher(const GsMatcher *matcher, void *shared, Size offset)
{
    if (matcher && shared)
        memcpy((char *) shared + offset, matcher, matcher->size);
    return offset + (matcher ? MAXALIGN(matcher->size) : 0);
}

static inline void
gs_adopt_matchers(const void *shared, Size offset, Size end)
{
    while (offset < end)
    {
        const GsMatcher *matcher = (const GsMatcher *) ((const char *) shared + offset);

        gs_matcher_adopt(matcher);
        offset += MAXALIGN(matcher->size);
    }
}

#endif
