/* Reading and writing single pages of an index.  A page's checksum is verified before use. */
#ifndef GS_PAGE_H
#define GS_PAGE_H

#include "access/generic_xlog.h"
#include "datatype/timestamp.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "index/record.h"

typedef struct GsIndex
{
    Relation relation;
    GsMeta meta;         /* as last read */
    GsSegmentId edition; /* likewise */
    BufferAccessStrategy strategy;
    bool is_being_built;     /* by this process, alone or with others */
    TimestampTz build_start; /* if so, when the leader began; births count from this */
    int ncolumns;
    GsStoredType types[GS_COLUMNS_MAX];
    GsRecordLayout records;
} GsIndex;

static inline bool
gs_is_format1(const GsIndex *index)
{
    return index->meta.version == 1;
}

static inline bool
gs_has_edition(const GsIndex *index)
{
    return !gs_is_same_id(index->edition, (GsSegmentId){{0}});
}

/*
 * The largest that one of an index's first segments may be, in the pages that a tail would take:
 * segment_pages for each string column, up to tail_pages.
 */
static inline uint32
gs_first_pages(const GsIndex *index)
{
    return Min(index->meta.segment_pages * Max(index->records.nstrings, 1), index->meta.tail_pages);
}

/*
 * The same for the segment that is being filled now.  A small index needs small segments, so that
 * it can be shared out among processes.  A large one needs large segments, because each costs a
 * search some time even if it is skipped.
 */
static inline uint32
gs_pages_wanted(const GsIndex *index)
{
    return index->meta.nslots < GS_SMALL_SEGMENTS ? gs_first_pages(index) : index->meta.tail_pages;
}

extern GsSegmentId gs_random_id(void);

extern GsIndex gs_index_open(Relation relation, BufferAccessStrategy strategy);

/* Has a large index use a ring of buffers, as a sequential scan does, so as not to evict others. */
extern void gs_index_read_in_bulk(GsIndex *index);

/* Raises ERRCODE_INDEX_CORRUPTED.  "what" completes a sentence that starts "Block 5". */
extern void gs_index_damaged(const GsIndex *index, BlockNumber block, const char *what)
    __attribute__((noreturn));

/* Raises an error about what only a later release writes, such as "format version" 3. */
extern void gs_index_too_new(const GsIndex *index, const char *what, uint32 number)
    __attribute__((noreturn));

/* Returns the page locked, and not yet verified. */
extern Buffer gs_page_lock(const GsIndex *index, BlockNumber block, int mode);

/* Locks and verifies the metapage, and refreshes index->meta and index->edition. */
extern Buffer gs_meta_lock(GsIndex *index, int mode);

/*
 * Verifies a page's bounds, kind, block number and checksums.  A caller that only counts entries or
 * appends can leave out the body, to save time.  An append cannot hide damage there, since it
 * extends the stored checksum and does not compute a new one.
 */
extern bool gs_page_is_sound(Buffer buffer, GsPageKind kind, bool with_body);

extern bool gs_page_belongs_to(Page page, GsSegmentId id);

/*
 * Returns a page that is not in use, locked for overwriting.  Extends the file up to it if need be.
 */
extern Buffer gs_page_claim(const GsIndex *index, BlockNumber block);

extern void gs_page_init(Page page, GsPageKind kind, BlockNumber block, GsSegmentId id);
extern void gs_page_append(Page page, const void *bytes, size_t size);

/* Updates the stamp's "crc".  Must follow any change to a page. */
extern void gs_page_finish(Page page);

/* Empties a locked page, as part of a WAL record.  The caller fills the copy and finishes it. */
extern Page gs_page_replace(GenericXLogState *record, Buffer buffer, GsPageKind kind,
                            GsSegmentId id);

/* Writes a page from local memory, in a WAL record of its own. */
extern void gs_page_write(const GsIndex *index, Page page);

#endif
