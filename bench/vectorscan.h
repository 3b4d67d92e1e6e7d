#ifndef VECTORSCAN_H
#define VECTORSCAN_H

#include "engine/cases.h"
#include "engine/column.h"

GS_EXTERN bool vectorscan_accepts(const char *pattern);

/*
 * The seconds that Vectorscan takes to test each row, on 16 threads; 0 if it is not installed.
 * Without "needs_all" it leaves a row at its first match.
 */
GS_EXTERN double time_vectorscan(const char *const *patterns, int count, bool needs_all,
                                 const GsColumn *column, uint64_t *hits);

#endif
