/* Inserts append to the open segment, under its header's lock, and seal it once it is full. */
#include "postgres.h"

#include "access/xloginsert.h"
#include "miscadmin.h"
#include "storage/predicate.h"
#include "utils/memutils.h"

#include "index/am.h"
#include "index/writer.h"

/* A fragment of a generic WAL record: two numbers, and then that part of the page. */
typedef struct Fragment
{
    OffsetNumber offset;
    OffsetNumber length;
} Fragment;

/*
 * The usual insert.  GenericXLogFinish would compare the whole page, byte by byte, to find what we
 * know, and that would triple the insert's time.  So this writes the same record directly.
 */
static void
append_within_page(Relation index, Buffer buffer, GsEntry entry)
{
    Page page = BufferGetPage(buffer);
    PageHeader header = (PageHeader) page;
    Fragment fragments[] = {{offsetof(PageHeaderData, pd_lower), 2 * sizeof(LocationIndex)},
                            {header->pd_lower, entry.length + 1},
                            {header->pd_upper - sizeof(GsTid), sizeof(GsTid)},
                            {BLCKSZ - 2 * sizeof(uint32), 2 * sizeof(uint32)}};

    START_CRIT_SECTION();
    (void) gs_page_take(page, &entry);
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

/* "last" is InvalidBuffer in an empty segment. */
static void
append_with_new_pages(const GsIndex *index, const GsSegment *segment, Buffer header, Buffer last,
                      GsEntry entry)
{
    GenericXLogState *record = GenericXLogStart(index->relation);
    GsWriter writer = {index, *segment};

    /* Replay locks pages in the order of the record, so the header has to come first. */
    (void) GenericXLogRegisterBuffer(record, header, GENERIC_XLOG_FULL_IMAGE);
    if (BufferIsValid(last))
    {
        Page page = GenericXLogRegisterBuffer(record, last, 0);

        (void) gs_page_take(page, &entry);
        gs_page_finish(page);
    }
    gs_writer_add_on_new_page(&writer, entry);
    gs_writer_flush(&writer);
    gs_header_store(record, header, &writer.segment);
    GenericXLogFinish(record);
}

static bool
append_or_seal(const GsIndex *index, uint32 slot, GsEntry entry)
{
    GsSegment segment;
    Buffer header = gs_header_lock(index, slot, BUFFER_LOCK_EXCLUSIVE, &segment);
    Buffer last = InvalidBuffer;
    bool fits = false;

    if (!segment.header.is_sealed)
    {
        if (segment.header.pages > 0)
            last = gs_last_page_lock(index, &segment, BUFFER_LOCK_EXCLUSIVE);
        fits = gs_segment_has_room(index, &segment,
                                   BufferIsValid(last) ? BufferGetPage(last) : NULL, &entry);
        if (!fits)
            gs_segment_seal(index, header, &segment);
        else if (BufferIsValid(last) && gs_page_has_room(BufferGetPage(last), &entry))
            append_within_page(index->relation, last, entry);
        else
            append_with_new_pages(index, &segment, header, last, entry);
    }
    if (BufferIsValid(last))
        UnlockReleaseBuffer(last);
    UnlockReleaseBuffer(header);
    return fits;
}

/* Unless another backend has, opens the slot after this full one, or makes the first. */
static void
open_next_slot(GsIndex *index)
{
    GsMeta seen = index->meta;
    Buffer buffer = gs_meta_lock(index, BUFFER_LOCK_EXCLUSIVE);
    GsMeta *meta = &index->meta;

    if (meta->open_slot == seen.open_slot && meta->nslots == seen.nslots)
    {
        meta->open_slot = Min(meta->open_slot + 1, meta->nslots);
        if (meta->open_slot == meta->nslots)
        {
            GsSegment segment = gs_segment_create(meta->nslots, meta->nslots);

            gs_add_slot(index, buffer, &segment);
        }
        else
        {
            GenericXLogState *record = GenericXLogStart(index->relation);

            gs_meta_store(record, buffer, meta);
            GenericXLogFinish(record);
        }
    }
    UnlockReleaseBuffer(buffer);
}

bool
gs_insert(Relation relation, Datum *values, bool *nulls, ItemPointer row, Relation table,
          IndexUniqueCheck unique, bool is_unchanged, IndexInfo *info)
{
    GsIndex index = gs_index_open(relation, NULL);

    if (!info->ii_AmCache)
        info->ii_AmCache =
            AllocSetContextCreate(info->ii_Context, "gpustr insert", ALLOCSET_SMALL_SIZES);

    MemoryContext caller = MemoryContextSwitchTo(info->ii_AmCache);
    GsEntry entry = gs_entry_of_row(&index, row, values[0], nulls[0]);

    MemoryContextSwitchTo(caller);
    while (index.meta.nslots == 0 || !append_or_seal(&index, index.meta.open_slot, entry))
    {
        CHECK_FOR_INTERRUPTS();
        open_next_slot(&index);
    }
    MemoryContextReset(info->ii_AmCache);

    /* A reader may have locked the index, and missed this entry, since our caller checked. */
    CheckForSerializableConflictIn(relation, NULL, InvalidBlockNumber);
    return false;
}
