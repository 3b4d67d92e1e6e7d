/*
 * Hands out the slots and blocks of an index, and takes them back.
 *
 * The metapage has the free list, and one WAL record moves blocks between that and a header.  Only
 * a frozen segment is written before a header names its blocks.  The metapage notes that, so that
 * if the writer fails, the next VACUUM looks for the blocks that no one has.
 */
#ifndef GS_SPACE_H
#define GS_SPACE_H

#include "index/segment.h"

/* Makes sure that meta.open_slot has a tail that is not sealed, as of now. */
extern void gs_open_tail(GsIndex *index);

/* Gives the tail in this slot room for at least so many pages, unless it has been sealed. */
extern void gs_grow_tail(GsIndex *index, uint32 slot, uint32 pages);

/* For VACUUM: gives a frozen segment its extents, which only its publishing makes safe. */
extern void gs_reserve_pages(GsIndex *index, GsHandle *handle);

/*
 * Puts a frozen or empty segment in its slot, and frees the blocks of the sealed one that was
 * there. One that has no slot gets a new one.
 */
extern void gs_publish_segment(GsIndex *index, GsHandle *handle);

/* Writes a page of a segment's tombstones, of which this many are new. */
extern void gs_store_tombstones(GsIndex *index, uint32 slot, uint32 page, const uint8 *bitmap,
                                uint32 added);

/* For VACUUM, before it frees anything: puts any blocks that no one has on the free list. */
extern void gs_recover_space(GsIndex *index);

/* Raises an error if a block has two owners, or has been lost with no note of it. */
extern void gs_check_space(GsIndex *index);

#endif
