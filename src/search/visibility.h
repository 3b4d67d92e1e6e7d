/* Tells a search which heap pages are all-visible, so that it can count their rows unseen. */
#ifndef GS_VISIBILITY_H
#define GS_VISIBILITY_H

#include "storage/block.h"
#include "utils/relcache.h"

#include "engine/hits.h"

/* In eight bytes of the map. */
#define GS_ALL_VISIBLE_BITS UINT64CONST(0x5555555555555555)

/* A copy of a heap's visibility map. */
extern GsVisibility gs_copy_visibility(Relation table);

/* The least part of such a copy that tells the same about these blocks, and no others. */
extern GsVisibility gs_slice_visibility(GsVisibility whole, BlockNumber first, BlockNumber last);

#endif
