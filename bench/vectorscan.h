#ifndef VECTORSCAN_H
#define VECTORSCAN_H

#include "engine/cases.h"
#include "engine/column.h"

GS_EXTERN bool vectorscan_accepts(const char *pattern);

typedef enum VectorscanMode
{
    VECTORSCAN_ANY,   /* leaves a row at its first match */
    VECTORSCAN_FIRST, /* reads on, since an earlier pattern may match later */
    VECTORSCAN_EACH   /* reads on, and reports each pattern at most once */
} VectorscanMode;

/* The seconds that Vectorscan takes to test each row, on 16 threads; 0 if it is not installed. */
GS_EXTERN double time_vectorscan(const char *const *patterns, int count, VectorscanMode mode,
                                 const GsColumn *column, uint64_t *hits);

#endif
