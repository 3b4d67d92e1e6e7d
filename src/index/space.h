/*
 * Hands out the slots and blocks of an index, and takes them back.
 *
 * The metapage has the free list, and one WAL record moves blocks between that and a header, so a
 * crash leaks none.  The exception is a frozen segment, whose pages are written before a header
 * names them.  Meanwhile the metapage has GS_UNPUBLISHED set, so that if the writer fails, the next
 * VACUUM looks for the blocks that have no owner.
 */
#ifndef GS_SPACE_H
#define GS_SPACE_H

#include "index/segment.h"

/* Makes sure that meta.open_slot has a tail that is not sealed, as of now. */
extern void gs_open_tail(GsIndex *index);

/* Gives the tail in this slot room for at least so many pages, unless it has been sealed. */
extern void gs_grow_tail(GsIndex *index, uint32 slot, uint32 pages);

/*
 * For VACUUM: gives a frozen segment its extents.  They have no owner until gs_publish_segment, so
 * only one segment at a time may be in that state.
 */
extern void gs_reserve_pages(GsIndex *index, GsHandle *handle);

/*
 * Puts a frozen or empty segment in its slot, and frees the blocks of the sealed segment that was
 * there.  If its slot is GS_NO_SLOT, it is given one.
 */
extern void gs_publish_segment(GsIndex *index, GsHandle *handle);

/* Writes a page of a segment's tombstones, of which "added" are new. */
extern void gs_store_tombstones(GsIndex *index, uint32 slot, uint32 page, const uint8 *bitmap,
                                uint32 added);

/* For VACUUM, before it frees anything: puts any blocks that no one has on the free list. */
extern void gs_recover_space(GsIndex *index);

/* Raises an error if a block has two owners, or has been lost with no note of it. */
extern void gs_check_space(GsIndex *index);

#endif
