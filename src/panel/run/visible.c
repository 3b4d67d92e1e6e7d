/* Sorts rows by their pages, and visits each page once. */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"

#include "panel/run/visible.h"
#include "search/heap_scan.h"

static inline uint64
page_of(const GsListedRow *row)
{
    return (uint64) row->part << 32 | (uint64) row->tid >> 16;
}

/* A radix sort on the bytes that differ, which are few.  Returns the array that has the result. */
static const GsListedRow *
sort_by_page(GsListedRow *from, GsListedRow *to, uint64 count)
{
    uint64 differences = 0;

    for (uint64 i = 1; i < count; i++)
        differences |= page_of(&from[i]) ^ page_of(from);
    for (int shift = 0; differences >> shift != 0; shift += BITS_PER_BYTE)
    {
        uint64 starts[UINT8_MAX + 2] = {0};
        GsListedRow *sorted = to;

        if ((uint8) (differences >> shift) == 0)
            continue;
        CHECK_FOR_INTERRUPTS();
        for (uint64 i = 0; i < count; i++)
            starts[(uint8) (page_of(&from[i]) >> shift) + 1]++;
        for (int byte = 0; byte < UINT8_MAX; byte++)
            starts[byte + 1] += starts[byte];
        for (uint64 i = 0; i < count; i++)
            sorted[starts[(uint8) (page_of(&from[i]) >> shift)]++] = from[i];
        to = from;
        from = sorted;
    }
    return from;
}

/* NULL unless the row's own line pointer has a tuple. */
static ItemId
item_of(Page page, const GsListedRow *row)
{
    OffsetNumber offset = (OffsetNumber) row->tid;

    if (offset < FirstOffsetNumber || offset > PageGetMaxOffsetNumber(page))
        return NULL;
    return ItemIdIsNormal(PageGetItemId(page, offset)) ? PageGetItemId(page, offset) : NULL;
}

/*
 * Most rows are the first of their HOT chains and visible, which takes one call to find out.  Only
 * a serializable transaction has more to do for those.
 */
static bool
is_visible(Relation heap, Buffer buffer, Snapshot snapshot, const GsListedRow *row)
{
    ItemPointerData tid = gs_tid_of_number(row->tid);
    HeapTupleData tuple = {.t_tableOid = RelationGetRelid(heap)};

    if (!IsolationIsSerializable() && item_of(BufferGetPage(buffer), row))
    {
        gs_point_at_row(&tuple, buffer, (BlockNumber) (row->tid >> 16), (OffsetNumber) row->tid);
        if (!HeapTupleIsHeapOnly(&tuple) && HeapTupleSatisfiesVisibility(&tuple, snapshot, buffer))
            return true;
    }
    return heap_hot_search_buffer(&tid, heap, buffer, snapshot, &tuple, NULL, true);
}

/* Copies the visible rows of one page to "kept", and returns the end of those. */
static GsListedRow *
visit_page(Relation heap, Snapshot snapshot, const GsListedRow *rows, const GsListedRow *end,
           GsListedRow *kept)
{
    Buffer buffer = ReadBuffer(heap, (BlockNumber) (rows->tid >> 16));
    Page page = BufferGetPage(buffer);

    heap_page_prune_opt(heap, buffer);
    LockBuffer(buffer, BUFFER_LOCK_SHARE);

    /* Each row's header is in another line of memory, and they are quicker to wait for together. */
    for (const GsListedRow *row = rows; row < end; row++)
        if (item_of(page, row))
            __builtin_prefetch(PageGetItem(page, item_of(page, row)));
    for (const GsListedRow *row = rows; row < end; row++)
        if (is_visible(heap, buffer, snapshot, row))
            *kept++ = *row;
    UnlockReleaseBuffer(buffer);
    return kept;
}

uint64
gs_keep_visible(const GsPanelScan *scan, const GsPiece *pieces, GsListedRow *rows, uint64 count,
                GsListedRow *scratch)
{
    const GsListedRow *next = sort_by_page(rows, scratch, count);
    const GsListedRow *end = next + count;
    GsListedRow *kept = rows;

    while (next < end)
    {
        const GsListedRow *first = next;

        CHECK_FOR_INTERRUPTS();
        while (next < end && page_of(next) == page_of(first))
            next++;
        kept = visit_page(scan->tables[pieces[first->part].table].heap,
                          scan->node->ps.state->es_snapshot, first, next, kept);
    }
    return kept - rows;
}
