/* Keeps the winners of a top N.  The Sort above the node puts them in order. */
#include "postgres.h"

#include "executor/executor.h"
#include "lib/binaryheap.h"
#include "miscadmin.h"

#include "panel/run/reader.h"
#include "panel/run/top.h"

#define WINNERS_MAX 100000

/* In GsListedRow.flags: the row has been fetched, and found to pass. */
#define IS_WINNER 0x8000

typedef struct GsTop
{
    uint64 wanted;
    uint64 nwinners;
    char *winners; /* listed rows, whose "row" is their table */
    GsPanelJob bound;
} GsTop;

/* NULL means no limit, and no offset.  The Limit node has refused a negative one already. */
static uint64
count_of(const GsPanelScan *scan, Expr *expression, uint64 if_null)
{
    bool is_null = true;
    Datum count = expression ? ExecEvalExpr(ExecInitExpr(expression, NULL),
                                            scan->node->ps.ps_ExprContext, &is_null)
                             : 0;

    return is_null ? if_null : Min((uint64) DatumGetInt64(count), WINNERS_MAX + 1);
}

GsTop *
gs_top_create(const GsPanelScan *scan)
{
    uint64 wanted = count_of(scan, scan->limit, WINNERS_MAX + 1) + count_of(scan, scan->offset, 0);

    if (wanted > WINNERS_MAX)
        return NULL;

    GsTop *top = palloc0(sizeof(GsTop));

    top->wanted = Max(wanted, 1);
    return top;
}

const GsPanelJob *
gs_top_bound(const GsPanelScan *scan)
{
    return scan->top ? &scan->top->bound : NULL;
}

static int
compare_keys(const int64 *a, const int64 *b, uint32 nkeys)
{
    for (uint32 key = 0; key < nkeys; key++)
        if (a[key] != b[key])
            return a[key] < b[key] ? -1 : 1;
    return 0;
}

static const int64 *
keys_of(const GsListedRow *row)
{
    return (const int64 *) (row + 1);
}

/* A binaryheap gives its greatest element first, and we want the least. */
static int
compare_backwards(Datum a, Datum b, void *panel)
{
    return compare_keys(keys_of((GsListedRow *) DatumGetPointer(b)),
                        keys_of((GsListedRow *) DatumGetPointer(a)), ((GsPanel *) panel)->nkeys);
}

static GsRowRef
reference_to(const GsListedRow *row)
{
    return (GsRowRef){row->tid, (int32) row->row, (row->flags & GS_ROW_UNDECIDED) != 0};
}

static bool
passes(GsPanelScan *scan, GsListedRow *row)
{
    if (row->flags == IS_WINNER || (row->flags == 0 && !scan->compiled->residuals) ||
        gs_read_row(scan, reference_to(row)))
        row->flags = IS_WINNER;
    return row->flags == IS_WINNER;
}

/*
 * Collects the earlier winners and the job's rows.  Only the first few will be taken out, so a
 * binary heap is quicker than sorting them.
 */
static binaryheap *
gather_candidates(GsPanelScan *scan, const GsPiece *pieces, const GsPanelOutput *output)
{
    const GsTop *top = scan->top;
    uint64 size = gs_listed_row_size(scan->compiled->panel);
    binaryheap *heap = binaryheap_allocate((int) (top->nwinners + output->totals.listed),
                                           compare_backwards, scan->compiled->panel);

    for (uint64 i = 0; i < top->nwinners; i++)
        binaryheap_add_unordered(heap, PointerGetDatum(top->winners + i * size));
    for (uint64 i = 0; i < output->totals.listed; i++)
    {
        GsListedRow *row = (GsListedRow *) (output->list + i * size);

        row->row = pieces[row->part].table;
        if (row->flags & GS_ROW_UNRANKED)
            gs_panel_queue_row(scan, reference_to(row));
        else
            binaryheap_add_unordered(heap, PointerGetDatum(row));
    }
    binaryheap_build(heap);
    return heap;
}

void
gs_top_add(GsPanelScan *scan, const GsPiece *pieces, const GsPanelOutput *output)
{
    GsTop *top = scan->top;
    const GsPanel *panel = scan->compiled->panel;
    uint64 size = gs_listed_row_size(panel);

    if (output->totals.listed == 0)
        return;

    binaryheap *heap = gather_candidates(scan, pieces, output);
    char *winners =
        MemoryContextAlloc(scan->context, size * Min(top->wanted, (uint64) heap->bh_size));

    top->nwinners = 0;
    while (top->nwinners < top->wanted && !binaryheap_empty(heap))
    {
        GsListedRow *row = (GsListedRow *) DatumGetPointer(binaryheap_remove_first(heap));

        CHECK_FOR_INTERRUPTS();
        if (!passes(scan, row))
            continue;
        memcpy(winners + size * top->nwinners++, row, size);
        if (top->nwinners == top->wanted)
        {
            top->bound.has_bound = scan->compiled->keeps_ties ? 1 : 2;
            memcpy(top->bound.bound, keys_of(row), panel->nkeys * sizeof(int64));
        }
    }
    while (scan->compiled->keeps_ties && !binaryheap_empty(heap))
    {
        const GsListedRow *row = (GsListedRow *) DatumGetPointer(binaryheap_remove_first(heap));

        CHECK_FOR_INTERRUPTS();
        if (compare_keys(keys_of(row), top->bound.bound, panel->nkeys) != 0)
            break;
        gs_panel_queue_row(scan, reference_to(row));
    }
    binaryheap_free(heap);
    if (top->winners)
        pfree(top->winners);
    top->winners = winners;
}

void
gs_top_queue_winners(GsPanelScan *scan)
{
    uint64 size = gs_listed_row_size(scan->compiled->panel);

    for (uint64 i = 0; i < scan->top->nwinners; i++)
        gs_panel_queue_row(scan, reference_to((GsListedRow *) (scan->top->winners + i * size)));
}

/* This follows how compile.c makes two keys of a sort key. */
GsBestCase
gs_top_best_case(const GsPanelScan *scan, int table, const GsSegment *segment)
{
    int column = scan->top ? scan->compiled->sort_column : GS_NO_COLUMN;
    GsBestCase unknown = {{PG_INT64_MIN, PG_INT64_MIN}};

    if (column == GS_NO_COLUMN)
        return unknown;

    GsSummary summary = gs_segment_summary(segment, scan->tables[table].image_numbers[column]);
    int direction = linitial_int(scan->shape->directions);
    bool nulls_first = direction & GS_NULLS_FIRST;

    if (summary.has_undecided)
        return unknown;
    if (!summary.has_value || (summary.has_null && nulls_first))
        return (GsBestCase){{!nulls_first, 0}};
    return (GsBestCase){
        {nulls_first, direction & GS_DESCENDING ? -1 - summary.most : summary.least}};
}

int
gs_compare_best_cases(const GsBestCase *a, const GsBestCase *b)
{
    return compare_keys(a->keys, b->keys, lengthof(a->keys));
}

bool
gs_top_rules_out(const GsPanelScan *scan, const GsBestCase *best)
{
    return scan->top && scan->top->bound.has_bound &&
           compare_keys(best->keys, scan->top->bound.bound, lengthof(best->keys)) > 0;
}
