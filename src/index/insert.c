/*
 * Inserts append to the open tail, and seal it once it is full.  They hold its header's lock
 * exclusively, so one backend appends at a time.
 */
#include "postgres.h"

#include "access/xloginsert.h"
#include "miscadmin.h"
#include "storage/predicate.h"
#include "utils/memutils.h"

#include "index/am.h"
#include "index/entry.h"
#include "index/format1.h"
#include "index/space.h"
#include "index/writer.h"

/*
 * What a statement keeps from row to row.  Its copy of the metapage may be old: any tail that is
 * not sealed takes entries, and on finding one sealed we read the metapage again.
 */
typedef struct Inserter
{
    GsIndex index;
    MemoryContext row_context;
} Inserter;

typedef enum Attempt
{
    APPENDED,
    IS_SEALED,
    LACKS_PAGES
} Attempt;

/* In a generic WAL record, this header precedes each changed range of a page (generic_xlog.c). */
typedef struct Fragment
{
    OffsetNumber offset;
    OffsetNumber length;
} Fragment;

/*
 * The usual insert, which fits the last page.  GenericXLogFinish would compare the whole page to
 * find what changed, and that would triple the insert's time.  So this writes a generic record
 * directly, with the four ranges: pd_lower and pd_upper, the strings, the entry's record, and the
 * two checksums.
 */
static void
append_within_page(Relation index, Buffer buffer, GsPackedEntry *packed)
{
    Page page = BufferGetPage(buffer);
    PageHeader header = (PageHeader) page;
    const GsRecordLayout *layout = packed->layout;
    Fragment fragments[] = {{offsetof(PageHeaderData, pd_lower), 2 * sizeof(LocationIndex)},
                            {header->pd_lower, packed->length + (layout->nstrings > 0)},
                            {header->pd_upper - layout->size, layout->size},
                            {BLCKSZ - 2 * sizeof(uint32), 2 * sizeof(uint32)}};

    Assert(gs_page_has_room(page, packed));
    START_CRIT_SECTION();
    (void) gs_page_take(page, packed);
    gs_page_finish(page);
    MarkBufferDirty(buffer);
    if (RelationNeedsWAL(index))
    {
        XLogBeginInsert();
        XLogRegisterBuffer(0, buffer, REGBUF_STANDARD);
        for (size_t i = 0; i < lengthof(fragments); i++)
        {
            XLogRegisterBufData(0, (char *) &fragments[i], sizeof(Fragment));
            XLogRegisterBufData(0, page + fragments[i].offset, fragments[i].length);
        }

        XLogRecPtr lsn = XLogInsert(RM_GENERIC_ID, 0);

        PageSetLSN(page, lsn);
    }
    END_CRIT_SECTION();
}

/*
 * Puts what fits of the entry in the last page, and the rest in new pages.  Those are written
 * first, and one record for the header and the old last page then makes the entry visible.  "last"
 * is InvalidBuffer in an empty tail.
 */
static void
append_with_new_pages(GsHandle *tail, Buffer header, Buffer last, const GsEntry *entry,
                      GsPackedEntry *packed)
{
    GenericXLogState *record = GenericXLogStart(tail->index->relation);
    GsWriter writer = {tail};

    /* Replay locks pages in the record's order.  Readers lock the header first, so it must too. */
    (void) GenericXLogRegisterBuffer(record, header, GENERIC_XLOG_FULL_IMAGE);
    if (BufferIsValid(last))
    {
        Page page = GenericXLogRegisterBuffer(record, last, 0);

        (void) gs_page_take(page, packed);
        gs_page_finish(page);
    }
    gs_writer_start_page(&writer, packed);
    gs_writer_flush(&writer);
    gs_note_entry(tail->index, &tail->segment, entry);
    gs_header_store(record, header, tail);
    GenericXLogFinish(record);
}

/* Seals the tail if it is full.  With LACKS_PAGES, sets *pages to how many it needs in all. */
static Attempt
append_to_locked(GsHandle *tail, Buffer header, Buffer last, const GsEntry *entry,
                 GsPackedEntry *packed, uint32 *pages)
{
    const GsIndex *index = tail->index;
    Page page = BufferIsValid(last) ? BufferGetPage(last) : NULL;
    bool has_most_entries =
        page && gs_page_stamp(page)->first_entry + gs_page_entries(&index->records, page) ==
                    index->meta.entries_max;

    if (page && !has_most_entries && gs_page_has_room(page, packed))
    {
        append_within_page(index->relation, last, packed);
        return APPENDED;
    }
    if (page)
        gs_catch_up(tail, page);
    *pages = tail->segment.header.pages + gs_pages_needed(page, packed);
    if (has_most_entries || *pages > gs_pages_wanted(index))
    {
        Assert(page);
        gs_tail_seal(tail, header);
        return IS_SEALED;
    }
    if (*pages > gs_reserved_pages(tail))
        return LACKS_PAGES;
    append_with_new_pages(tail, header, last, entry, packed);
    return APPENDED;
}

static Attempt
try_append(const GsIndex *index, const GsEntry *entry, GsPackedEntry *packed, uint32 *pages)
{
    if (index->meta.nslots == 0 || index->meta.open_slot == GS_NO_SLOT)
        return IS_SEALED;

    GsHandle tail;
    Buffer header = gs_header_lock(&tail, index, index->meta.open_slot, BUFFER_LOCK_EXCLUSIVE);
    Attempt attempt = IS_SEALED;

    if (!tail.segment.header.is_sealed)
    {
        Buffer last = tail.segment.header.pages > 0
                          ? gs_last_page_lock(&tail, BUFFER_LOCK_EXCLUSIVE)
                          : InvalidBuffer;

        attempt = append_to_locked(&tail, header, last, entry, packed, pages);
        if (BufferIsValid(last))
            UnlockReleaseBuffer(last);
    }
    UnlockReleaseBuffer(header);
    return attempt;
}

/* The metapage's lock comes before a header's, so room is made between attempts. */
static void
append(GsIndex *index, const GsEntry *entry)
{
    GsPackedEntry packed;
    Attempt attempt;
    uint32 pages = 0;

    gs_pack_entry(index, entry, &packed);
    while ((attempt = try_append(index, entry, &packed, &pages)) != APPENDED)
    {
        CHECK_FOR_INTERRUPTS();
        if (gs_is_format1(index))
            gs_format1_open_tail(index);
        else if (attempt == LACKS_PAGES)
            gs_grow_tail(index, index->meta.open_slot, pages);
        else
            gs_open_tail(index);
    }
}

static Inserter *
get_inserter(Relation relation, IndexInfo *info)
{
    if (!info->ii_AmCache)
    {
        Inserter *inserter = MemoryContextAlloc(info->ii_Context, sizeof(Inserter));

        inserter->index = gs_index_open(relation, NULL);
        inserter->row_context =
            AllocSetContextCreate(info->ii_Context, "gpustr insert", ALLOCSET_SMALL_SIZES);
        info->ii_AmCache = inserter;
    }
    Assert(((Inserter *) info->ii_AmCache)->index.relation == relation);
    return info->ii_AmCache;
}

bool
gs_insert(Relation relation, Datum *values, bool *nulls, ItemPointer row, Relation table,
          IndexUniqueCheck unique, bool is_unchanged, IndexInfo *info)
{
    Inserter *inserter = get_inserter(relation, info);
    MemoryContext caller = MemoryContextSwitchTo(inserter->row_context);
    GsEntry entry;

    gs_entry_of_row(&inserter->index, row, values, nulls, &entry);
    append(&inserter->index, &entry);
    MemoryContextSwitchTo(caller);
    MemoryContextReset(inserter->row_context);

    /*
     * index_insert has checked already, but a serializable reader may since have taken its
     * predicate lock and read the segment without this entry.
     */
    CheckForSerializableConflictIn(relation, NULL, InvalidBlockNumber);
    return false;
}
