/* What the processes of a parallel query share: the source, the counters, and the matchers. */
#include "postgres.h"

#include "access/parallel.h"
#include "common/hashfn.h"

#include "executor/shared_matchers.h"
#include "executor/state.h"

/* The matchers follow, and then the source's part, each MAXALIGNed. */
typedef struct GsSharedNode
{
    pg_atomic_uint64 counters[GS_NODE_COUNTERS];
    Size source_offset;
} GsSharedNode;

#define FIRST_MATCHER_OFFSET MAXALIGN(sizeof(GsSharedNode))

/*
 * Of the last node whose matchers will be exported.  The nodes of many partitions have the same
 * ones, and a worker needs them only once.  If this misleads, a worker compiles them itself.
 */
static uint32 last_signature;

static bool
binds_anything_new(GsBatcher *batcher)
{
    uint32 signature = 0;

    gs_batcher_bind(batcher);
    for (int i = 0; i < batcher->ninputs; i++)
        if (batcher->inputs[i]->matcher)
            signature = hash_combine(signature, gs_matcher_hash(batcher->inputs[i]->matcher));

    bool is_new = signature != last_signature;

    last_signature = signature;
    if (!is_new)
        gs_batcher_release(batcher);
    return is_new;
}

static bool
may_bind_early(const GsNodeState *state)
{
    for (int i = 0; i < state->batcher.ninputs; i++)
        if (!gs_input_may_bind_early(state->batcher.inputs[i]))
            return false;
    return !state->why_row_by_row && !(state->spec.flags & GS_MAY_NEED_FEW && state->may_step);
}

/* Copies them unless "shared" is NULL, and returns the offset after them. */
static Size
export_matchers(const GsNodeState *state, GsSharedNode *shared)
{
    Size offset = FIRST_MATCHER_OFFSET;

    for (int i = 0; state->exports_matchers && i < state->batcher.ninputs; i++)
        offset = gs_share_matcher(state->batcher.inputs[i]->matcher, shared, offset);
    return offset;
}

Size
gs_node_estimate_shared(CustomScanState *node, ParallelContext *parallel)
{
    GsNodeState *state = (GsNodeState *) node;
    GsSource *source = state->batcher.source;

    state->exports_matchers = may_bind_early(state) && binds_anything_new(&state->batcher);
    return export_matchers(state, NULL) + (source->share ? source->shared_size(source) : 0);
}

static void
share(CustomScanState *node, GsSharedNode *shared, GsSharing step)
{
    GsNodeState *state = (GsNodeState *) node;
    GsSource *source = state->batcher.source;

    if (step != GS_SHARING_RESET)
        state->shared = shared;
    if (source->share)
        source->share(source, (char *) shared + shared->source_offset, step);
}

void
gs_node_initialize_shared(CustomScanState *node, ParallelContext *parallel, void *memory)
{
    GsSharedNode *shared = memory;

    last_signature = 0;
    for (int i = 0; i < GS_NODE_COUNTERS; i++)
        pg_atomic_init_u64(&shared->counters[i], 0);
    shared->source_offset = export_matchers((GsNodeState *) node, shared);
    share(node, shared, GS_SHARING_BEGIN);
}

void
gs_node_reinitialize_shared(CustomScanState *node, ParallelContext *parallel, void *memory)
{
    share(node, memory, GS_SHARING_RESET);
}

void
gs_node_attach_shared(CustomScanState *node, shm_toc *toc, void *memory)
{
    GsSharedNode *shared = memory;

    gs_adopt_matchers(shared, FIRST_MATCHER_OFFSET, shared->source_offset);
    share(node, shared, GS_SHARING_JOIN);
}

/* A worker gets here before the leader sees the end of its rows, unless the leader stops early. */
void
gs_node_detach_shared(CustomScanState *node)
{
    GsNodeState *state = (GsNodeState *) node;

    for (int i = 0; state->shared && i < GS_NODE_COUNTERS; i++)
    {
        if (IsParallelWorker())
            pg_atomic_fetch_add_u64(&state->shared->counters[i],
                                    (int64) state->batcher.counters[i]);
        else
            state->batcher.counters[i] += pg_atomic_read_u64(&state->shared->counters[i]);
    }
    state->shared = NULL;
}
