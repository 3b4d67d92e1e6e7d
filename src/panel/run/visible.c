/* Sorts rows by their pages, and visits each page once. */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"

#include "panel/run/visible.h"
#include "search/heap_scan.h"

#define CACHE_LINE_BYTES 64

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

/* The listed rows of one page. */
typedef struct Visit
{
    Relation heap;
    Buffer buffer; /* pinned; InvalidBuffer if there are no rows */
    const GsListedRow *rows;
    const GsListedRow *end;
} Visit;

/* Pins the page of the next rows, and has the processor fetch its line pointers. */
static Visit
pin_page(const GsPanelScan *scan, const GsPiece *pieces, const GsListedRow *rows,
         const GsListedRow *end)
{
    Visit visit = {NULL, InvalidBuffer, rows, rows};

    if (rows == end)
        return visit;
    while (visit.end < end && page_of(visit.end) == page_of(rows))
        visit.end++;
    visit.heap = scan->tables[pieces[rows->part].table].heap;
    visit.buffer = ReadBuffer(visit.heap, (BlockNumber) (rows->tid >> 16));
    __builtin_prefetch(BufferGetPage(visit.buffer));
    __builtin_prefetch(BufferGetPage(visit.buffer) + CACHE_LINE_BYTES);
    return visit;
}

/* The page is not locked, so a line pointer may be changing.  That can only waste a prefetch. */
static void
prefetch_rows(const Visit *visit)
{
    for (const GsListedRow *row = visit->rows; row < visit->end; row++)
    {
        Page page = BufferGetPage(visit->buffer);
        ItemId item = item_of(page, row);

        if (item)
            __builtin_prefetch(page + ItemIdGetOffset(item));
    }
}

/* Copies the visible rows to "kept", and returns the end of those. */
static GsListedRow *
check_rows(const Visit *visit, Snapshot snapshot, GsListedRow *kept)
{
    heap_page_prune_opt(visit->heap, visit->buffer);
    LockBuffer(visit->buffer, BUFFER_LOCK_SHARE);
    for (const GsListedRow *row = visit->rows; row < visit->end; row++)
        if (is_visible(visit->heap, visit->buffer, snapshot, row))
            *kept++ = *row;
    UnlockReleaseBuffer(visit->buffer);
    return kept;
}

/* Most of the time goes in waiting for memory, so three pages are under way at once. */
uint64
gs_keep_visible(const GsPanelScan *scan, const GsPiece *pieces, GsListedRow *rows, uint64 count,
                GsListedRow *scratch)
{
    const GsListedRow *sorted = sort_by_page(rows, scratch, count);
    Visit first = pin_page(scan, pieces, sorted, sorted + count);
    Visit second = pin_page(scan, pieces, first.end, sorted + count);
    GsListedRow *kept = rows;

    while (BufferIsValid(first.buffer))
    {
        CHECK_FOR_INTERRUPTS();
        prefetch_rows(&second);

        Visit third = pin_page(scan, pieces, second.end, sorted + count);

        kept = check_rows(&first, scan->node->ps.state->es_snapshot, kept);
        first = second;
        second = third;
    }
    return kept - rows;
}
