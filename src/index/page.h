/* Reading and writing single pages.  No page is believed until its checksum has been verified. */
#ifndef GS_PAGE_H
#define GS_PAGE_H

#include "access/generic_xlog.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "index/format.h"

typedef struct GsIndex
{
    Relation relation;
    GsMeta meta; /* as last read */
    BufferAccessStrategy strategy;
} GsIndex;

extern GsIndex gs_index_open(Relation relation, BufferAccessStrategy strategy);

/* As a large table's scan does, keeps a large index from pushing all else out of shared buffers. */
extern void gs_index_read_in_bulk(GsIndex *index);

/* Raises the error that names the index. */
extern void gs_index_damaged(const GsIndex *index, BlockNumber block, const char *what);

/* Returns the page locked, and not yet verified. */
extern Buffer gs_page_lock(const GsIndex *index, BlockNumber block, int mode);

/* Locks and verifies the metapage, and refreshes index->meta. */
extern Buffer gs_meta_lock(GsIndex *index, int mode);

/* Without "with_body" the body is not read.  Damage there still shows later, even if it grows. */
extern bool gs_page_is_sound(Buffer buffer, GsPageKind kind, bool with_body);

extern bool gs_page_belongs_to(Page page, GsSegmentId id);

/* Returns a page locked for overwriting, extending the file up to it if need be. */
extern Buffer gs_page_claim(const GsIndex *index, BlockNumber block);

extern void gs_page_init(Page page, GsPageKind kind, BlockNumber block, GsSegmentId id);
extern void gs_page_append(Page page, const void *bytes, size_t size);

/* Brings the checksum up to date. */
extern void gs_page_finish(Page page);

/* Rewrites a locked page, as part of a WAL record. */
extern void gs_page_replace(GenericXLogState *record, Buffer buffer, GsPageKind kind,
                            GsSegmentId id, const void *body, size_t size);
extern void gs_meta_store(GenericXLogState *record, Buffer buffer, const GsMeta *meta);

/* Writes a page from local memory, in a WAL record of its own. */
extern void gs_page_write(const GsIndex *index, Page page);

#endif
