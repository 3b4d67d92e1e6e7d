/*
 * Rows from a gpustr index, which come with their answers.  If the node counts, one hit can stand
 * for many rows, and its TID then means nothing.  Such a node fetches only rows that need a
 * recheck, and those are never counted together.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/predicate.h"
#include "utils/memutils.h"

#include "executor/heap_row.h"
#include "executor/source.h"
#include "executor/spec.h"
#include "index/entry.h"
#include "search/hit_list.h"

/* Few enough that a row's page is still in the processor's cache when it is fetched. */
#define BATCH_ROWS 256
#define COUNTED_BATCH_ROWS 8192

typedef struct IndexSource
{
    GsSource source;
    GsHeapRow row;
    Relation index;
    int column;
    ExprState *filter;
    ExprContext *filter_context;
    GsBatcher *batcher;
    pg_atomic_uint32 *next_slot;

    MemoryContext search_context;
    GsSearch *search;
    GsSearchCounters counters;
    const GsHitList *hits;
    uint32 nhits;
    uint32 next_hit;
} IndexSource;

static bool
fails_filter(const uint32 *result, bool is_null, void *context)
{
    IndexSource *source = context;
    TupleTableSlot *answers = source->row.node->ps.ps_ExprContext->ecxt_innertuple;
    uint8 state = is_null ? GS_ROW_NULL : 0;

    ResetExprContext(source->filter_context);
    source->filter_context->ecxt_innertuple = answers;

    MemoryContext caller = MemoryContextSwitchTo(source->filter_context->ecxt_per_tuple_memory);

    (void) gs_input_answer(source->batcher->inputs[0], &(GsResults){result, 0, &state}, 0,
                           answers->tts_values, answers->tts_isnull);
    MemoryContextSwitchTo(caller);
    return !ExecQual(source->filter, source->filter_context);
}

static void
begin_search(IndexSource *source, GsBatcher *batcher)
{
    Relation table = source->row.node->ss_currentRelation;
    Snapshot snapshot = source->row.node->ps.state->es_snapshot;

    if (!IsMVCCSnapshot(snapshot))
        elog(ERROR, "GpuStrIndexScan needs an MVCC snapshot");
    PredicateLockRelation(table, snapshot);
    PredicateLockRelation(source->index, snapshot);
    gs_batcher_bind(batcher);
    source->batcher = batcher;

    GsSearchPlan plan = {.index = source->index,
                         .column = source->column,
                         .table = batcher->flags & GS_COUNTS ? table : NULL,
                         .matcher = batcher->inputs[0]->matcher,
                         .rejects = source->filter ? fails_filter : NULL,
                         .context = source,
                         .is_drained = batcher->flags & GS_EXPECTS_ALL,
                         .next_slot = source->next_slot};
    MemoryContext caller = MemoryContextSwitchTo(source->search_context);

    source->search = gs_search_begin(&plan, &source->counters);
    MemoryContextSwitchTo(caller);
}

static bool
find_hits(IndexSource *source, GsBatcher *batcher)
{
    while (source->next_hit == source->nhits)
    {
        source->next_hit = source->nhits = 0;
        source->hits = gs_search_next(source->search);
        if (!source->hits)
            return false;
        source->nhits = source->hits->count;
        for (int engine = 0; engine < GS_ENGINES; engine++)
            batcher->counters[GS_NODE_BATCHES + engine] = source->counters.batches[engine];
        batcher->counters[GS_NODE_RESIDENT_SEGMENTS] = source->counters.resident_segments;
        batcher->counters[GS_NODE_READ_SEGMENTS] = source->counters.read_segments;
    }
    return true;
}

static void
unlock_page(Buffer *page)
{
    if (BufferIsValid(*page))
        UnlockReleaseBuffer(*page);
    *page = InvalidBuffer;
}

/* Each row's header is in another line of memory, and they are quicker to wait for all at once. */
static void
prefetch_rows(const IndexSource *source, Buffer buffer)
{
    Page page = BufferGetPage(buffer);
    BlockNumber block = BufferGetBlockNumber(buffer);

    for (uint32 i = source->next_hit; i < source->nhits; i++)
    {
        GsTid tid = gs_hit_list_get(source->hits, i)->tid;
        OffsetNumber offset = tid.offset & ~GS_ENTRY_FLAGS;

        if (gs_tid_block(tid) != block || offset < FirstOffsetNumber ||
            offset > PageGetMaxOffsetNumber(page))
            break;
        __builtin_prefetch(page + ItemIdGetOffset(PageGetItemId(page, offset)));
    }
}

/* Moves the TID along its HOT chain to the version that we see.  Leaves *page locked. */
static bool
find_visible(IndexSource *source, Buffer *page, ItemPointer tid)
{
    Relation table = source->row.node->ss_currentRelation;
    HeapTupleData tuple;

    if (!BufferIsValid(*page) || BufferGetBlockNumber(*page) != ItemPointerGetBlockNumber(tid))
    {
        unlock_page(page);
        CHECK_FOR_INTERRUPTS();
        *page = ReadBuffer(table, ItemPointerGetBlockNumber(tid));
        heap_page_prune_opt(table, *page);
        LockBuffer(*page, BUFFER_LOCK_SHARE);
        prefetch_rows(source, *page);
    }
    pgstat_count_index_tuples(source->index, 1);
    if (!heap_hot_search_buffer(tid, table, *page, source->row.node->ps.state->es_snapshot, &tuple,
                                NULL, true))
        return false;
    pgstat_count_heap_fetch(source->index);
    return true;
}

static void
take_hits(IndexSource *source, GsBatcher *batcher, GsBatch *batch, uint32 *words)
{
    GsResults *results = &batcher->inputs[0]->results[batch->side];
    size_t nwords = results->row_bits / 32;
    Buffer page = InvalidBuffer;

    while (source->next_hit < source->nhits && batch->rows < batch->max_rows)
    {
        GsHit *hit = gs_hit_list_get(source->hits, source->next_hit++);
        ItemPointer tid = &batch->tids[batch->rows];

        *tid = gs_row_of_tid(hit->tid);
        batcher->counters[GS_NODE_HEAP_FETCHES] += hit->count == 0;
        if (hit->count == 0 && !find_visible(source, &page, tid))
            continue;
        memcpy(words + batch->rows * nwords, gs_hit_words(hit), nwords * sizeof(uint32));
        results->states[batch->rows] = hit->tid.offset & GS_ENTRY_NULL       ? GS_ROW_NULL
                                       : hit->tid.offset & GS_ENTRY_OVERSIZE ? GS_ROW_UNREAD
                                                                             : 0;
        batch->weights[batch->rows++] = Max(hit->count, 1);
    }
    unlock_page(&page);
}

static bool
fill(GsSource *base, GsBatcher *batcher, GsBatch *batch)
{
    IndexSource *source = (IndexSource *) base;

    if (!source->search)
        begin_search(source, batcher);

    uint32 nwords = gs_matcher_words(batcher->inputs[0]->matcher);
    uint32 most = batcher->flags & GS_COUNTS ? COUNTED_BATCH_ROWS : BATCH_ROWS;

    if (!find_hits(source, batcher))
        return false;

    uint32 ramp = gs_batcher_ramp(batcher);

    batch->max_rows = Min(Min(ramp, most), source->nhits - source->next_hit);
    gs_batch_keep_tids(batch);
    batch->weights = MemoryContextAlloc(batch->context, sizeof(uint32) * batch->max_rows);
    batch->engine = source->counters.batches[GS_GPU] > 0 ? GS_GPU : GS_CPU;

    uint32 *words = MemoryContextAlloc(batch->context, sizeof(uint32) * nwords * batch->max_rows);

    batcher->inputs[0]->results[batch->side] =
        (GsResults){words, nwords * 32, MemoryContextAlloc(batch->context, batch->max_rows)};

    do
        take_hits(source, batcher, batch, words);
    while (batch->rows == 0 && find_hits(source, batcher));
    return batch->rows > 0;
}

static void
fetch(GsSource *base, const GsBatch *batch, uint32 row)
{
    gs_heap_row_fetch(&((IndexSource *) base)->row, &batch->tids[row], NULL);
}

/* The search holds memory, and a connection to the GPU server. */
static void
release_search(GsSource *base)
{
    IndexSource *source = (IndexSource *) base;

    gs_heap_row_release(&source->row);
    MemoryContextReset(source->search_context);
    source->search = NULL;
    source->next_hit = source->nhits = 0;
}

static void
end(GsSource *base)
{
    release_search(base);
    index_close(((IndexSource *) base)->index, NoLock);
}

static Size
shared_size(GsSource *base)
{
    return sizeof(pg_atomic_uint32);
}

static void
share(GsSource *base, void *memory, GsSharing step)
{
    ((IndexSource *) base)->next_slot = memory;
    if (step != GS_SHARING_JOIN)
        pg_atomic_init_u32(memory, 0);
}

GsSource *
gs_index_source_create(ScanState *node, Oid index, int column, List *filter)
{
    IndexSource *source = palloc0(sizeof(IndexSource));

    source->source = (GsSource){fill, fetch,       NULL,  release_search,     release_search,
                                end,  shared_size, share, .has_answers = true};
    source->row = gs_heap_row_create(node);
    source->index = index_open(index, AccessShareLock);
    source->column = column;
    source->filter = ExecInitQual(filter, &node->ps);
    source->filter_context = CreateExprContext(node->ps.state);
    source->search_context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr search", ALLOCSET_DEFAULT_SIZES);
    return &source->source;
}
