/*
 * Format 1, which release 0.1 wrote.  It has one text column, and only tails, each in a fixed area.
 *
 *     metapage | area 0 | area 1 | ...
 *     area:      header of slot n | its tombstone pages | data pages, which any slot may be using
 *
 * Its data and tombstone pages are the same as format 2's.  Its metapage and headers are translated
 * as they are read and written, so only adding slots and compacting need code of their own.
 */
#ifndef GS_FORMAT1_H
#define GS_FORMAT1_H

#include "index/segment.h"

#define GS_FORMAT1_META_SIZE offsetof(GsMeta, tail_pages)

/* Fills in the fields that its metapage lacks. */
extern void gs_format1_complete_meta(GsMeta *meta);

extern BlockNumber gs_format1_header_block(const GsMeta *meta, uint32 slot);
extern BlockNumber gs_format1_tombstone_block(const GsMeta *meta, uint32 slot, uint32 page);

/* False if the header is not valid. */
extern bool gs_format1_load_header(GsHandle *handle, Page page);
extern void gs_format1_append_header(Page page, const GsHandle *handle);

/* Format 1 stores no summaries, so this sets the widest that the segment's counts allow. */
extern void gs_format1_summarize(GsSegment *segment);

/* In place of gs_open_tail.  It moves on by one slot, which may be sealed too. */
extern void gs_format1_open_tail(GsIndex *index);

/* Replaces a sealed segment by an open tail that has its live entries. */
extern void gs_format1_compact(GsIndex *index, const GsSegment *segment);

/* In place of gs_check_space. */
extern void gs_format1_check_areas(GsIndex *index);

#endif
