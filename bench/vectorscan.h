#ifndef VECTORSCAN_H
#define VECTORSCAN_H

#include "engine/cases.h"
#include "engine/column.h"

/* The seconds that Vectorscan takes to test each row, on 16 threads; 0 if it is not installed. */
GS_EXTERN double time_vectorscan(const Case *test, const GsColumn *column, uint64_t *hits);

#endif
