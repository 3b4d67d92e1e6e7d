/*
 * Divides a table's blocks among the processes of a parallel build.
 *
 * A segment must cover consecutive blocks, or its rows would be of all ages, and a condition on a
 * time column could skip few segments.  So a process ends a segment, full or not, wherever its
 * blocks stop being consecutive, and that must be rare.  Each process therefore has one long share
 * of the table, and reads it from the front.  When that is done it takes over a share whose worker
 * has not started, or else the latter half of the longest, if that is worth one more short segment.
 */
#ifndef GS_SHARES_H
#define GS_SHARES_H

#include "index/format.h"

/* It has no pointers, and so can be in shared memory. */
typedef struct GsShares GsShares;

extern Size gs_shares_size(int count);

/* No share is split that has fewer than "split_min" blocks left. */
extern void gs_shares_init(GsShares *shares, int count, BlockNumber blocks, BlockNumber split_min);

/* The next few blocks for this process, numbered from 0.  False if there are no more for it. */
extern bool gs_shares_take(GsShares *shares, int process, GsExtent *blocks);

#endif
