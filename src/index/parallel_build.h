/* Builds an index with parallel workers. */
#ifndef GS_PARALLEL_BUILD_H
#define GS_PARALLEL_BUILD_H

#include "index/copier.h"

/*
 * Copies the whole table, and leaves the sums of all the processes in the leader's copier.  False,
 * with nothing done, if workers are not allowed or not worth it.
 */
extern bool gs_copy_in_parallel(GsCopier *leader);

#endif
