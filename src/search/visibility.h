/* Tells a search which heap pages are all-visible, and so need not be visited. */
#ifndef GS_VISIBILITY_H
#define GS_VISIBILITY_H

#include "storage/block.h"
#include "utils/relcache.h"

#include "engine/hits.h"

/* The all-visible bits in eight bytes of the map. */
#define GS_ALL_VISIBLE_BITS UINT64CONST(0x5555555555555555)

/* A copy of a heap's visibility map. */
extern GsVisibility gs_copy_visibility(Relation table);

/*
 * The part of such a copy that a search of these blocks needs.  It leaves out any all-visible
 * blocks at the start (see GsVisibility.start), and says nothing reliable about blocks outside the
 * range.
 */
extern GsVisibility gs_slice_visibility(GsVisibility whole, BlockNumber first, BlockNumber last);

#endif
