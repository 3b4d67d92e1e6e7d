/*
 * Twins are rows of one batch whose pattern results are the same.  Whatever follows from those
 * results alone need be worked out only for the first of them.
 */
#ifndef GS_TWINS_H
#define GS_TWINS_H

#include "executor/batch.h"

typedef struct GsTwins
{
    uint32 *first; /* for each row: an earlier twin that is its own "first", or else itself */
    uint32 *count; /* for each such first row: the rows that point to it, itself included */
} GsTwins;

/* The arrays live as long as the batch. */
extern GsTwins gs_find_twins(const GsBatcher *batcher, const GsBatch *batch);

#endif
