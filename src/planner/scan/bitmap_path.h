/* Bitmap scans for an OR of tests under lower() or upper(), whose columns have separate indexes. */
#ifndef GS_BITMAP_PATH_H
#define GS_BITMAP_PATH_H

#include "nodes/pathnodes.h"

/* The caller adds them to the relation. */
extern List *gs_bitmap_paths(PlannerInfo *root, RelOptInfo *rel);

#endif
