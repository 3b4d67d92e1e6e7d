/*
 * Batching: a source reads rows and adds their subjects to the inputs, and the engines answer.
 * Rows keep their order, and a source can bring any row of a live batch back.
 */
#ifndef GS_BATCH_H
#define GS_BATCH_H

#include "executor/input.h"

typedef struct GsBatch
{
    int side; /* which of the two batches it is */
    uint32 rows;
    uint32 max_rows;
    uint64 other_bytes; /* that the source keeps */
    uint64 max_bytes;
    GsEngine engine;
    MemoryContext context; /* reset when the batch is reused */
    ItemPointerData *tids; /* NULL unless the rows are a table's */
    Datum **copies;        /* of a child's rows, or NULL */
    uint32 *weights;       /* how many rows each stands for; NULL if one */
} GsBatch;

/* What one node has done, for EXPLAIN. */
typedef enum GsNodeCounter
{
    GS_NODE_BATCHES, /* GS_ENGINES of them */
    GS_NODE_RECHECKS = GS_NODE_BATCHES + GS_ENGINES,
    GS_NODE_RESIDENT_SEGMENTS,
    GS_NODE_READ_SEGMENTS,
    GS_NODE_HEAP_FETCHES,
    GS_NODE_STEPPED_ROWS,
    GS_NODE_DEMANDS,
    GS_NODE_COUNTERS
} GsNodeCounter;

typedef struct GsBatcher GsBatcher;
typedef struct GsSource GsSource;

typedef enum GsSharing
{
    GS_SHARING_BEGIN, /* in the leader, which then joins too */
    GS_SHARING_JOIN,
    GS_SHARING_RESET
} GsSharing;

struct GsSource
{
    /* Adds rows until the batch is full.  Returns false once there are no more. */
    bool (*fill)(GsSource *source, GsBatcher *batcher, GsBatch *batch);

    /* Makes a row the one that the node's expressions see. */
    void (*fetch)(GsSource *source, const GsBatch *batch, uint32 row);

    /*
     * The same for the next row, with no batch.  Sets its TID, if it has one, and frees the memory
     * of the last row's expressions.  False at the end.
     */
    bool (*step)(GsSource *source, ItemPointer tid);

    /* Optional: gives back what it holds, after the last batch has been used. */
    void (*finish)(GsSource *source);

    void (*rescan)(GsSource *source);
    void (*end)(GsSource *source);

    /* For a source that processes can divide among them. */
    Size (*shared_size)(GsSource *source);
    void (*share)(GsSource *source, void *memory, GsSharing step);

    /* It fills in its one input's results itself, and uses no runner. */
    bool has_answers;
};

struct GsBatcher
{
    GsSource *source;
    ExprContext *expression_context;
    int flags; /* GsSpecFlag */
    int ninputs;
    GsInput **inputs;

    bool is_bound;
    bool may_recheck;
    MemoryContext bound_context;

    GsBatch batches[GS_SIDES];
    GsBatch *in_flight;
    bool is_exhausted;
    bool was_rescanned; /* after its last row, which is likely to happen again */
    Size kept_bytes;    /* that it holds for that */
    MemoryContextCallback on_unbinding;
    uint32 ramp_rows;
    uint64 bytes_done;
    uint64 rows_done;

    /* See need.h.  Times are in nanoseconds. */
    bool is_stepping;
    uint64 stepped_rows;
    double table_time;
    double time_to_risk;
    double time_to_spend;
    uint64 next_probe;

    uint64 counters[GS_NODE_COUNTERS];
};

extern void gs_batcher_init(GsBatcher *batcher, List *inputs, ExprContext *context, int flags);
extern void gs_batcher_bind(GsBatcher *batcher);

/* The next batch, with its results; NULL at the end.  The one before is no longer live. */
extern GsBatch *gs_batcher_next(GsBatcher *batcher);

/* Frees what binding and batches took, so that the nodes of many partitions do not add up. */
extern void gs_batcher_release(GsBatcher *batcher);

/* Call this once the last batch has been used.  It releases, unless a rescan is likely. */
extern void gs_batcher_finish(GsBatcher *batcher);

/* Whether a rescan can change any of the patterns. */
extern bool gs_batcher_may_change(const GsBatcher *batcher);
extern void gs_batcher_rescan(GsBatcher *batcher);

/* For sources: the most rows that the next batch should have. */
extern uint32 gs_batcher_ramp(GsBatcher *batcher);

/*
 * For sources: call this when a batch has its first row in hand, and before adding it.  Patterns
 * are evaluated here, so a query with no rows raises none of their errors.
 */
extern void gs_batch_open(GsBatcher *batcher, GsBatch *batch);

/* For sources: makes room for the TIDs, once max_rows is set. */
extern void gs_batch_keep_tids(GsBatch *batch);

/* For sources: adds the row that the expression context holds. */
extern void gs_batch_add_row(GsBatcher *batcher, GsBatch *batch);

/* Whether the last batch has been handed out. */
static inline bool
gs_batcher_has_ended(const GsBatcher *batcher)
{
    return batcher->is_exhausted && !batcher->in_flight;
}

static inline bool
gs_batch_is_full(const GsBatcher *batcher, const GsBatch *batch)
{
    uint64 bytes = batch->other_bytes;

    for (int i = 0; i < batcher->ninputs; i++)
        bytes = Max(bytes, batcher->inputs[i]->runners[batch->side]->column.size);
    return batch->rows == batch->max_rows || bytes >= batch->max_bytes;
}

#endif
