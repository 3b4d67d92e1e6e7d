/* Fills batches from a source, submits them, and hands them back in order. */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/memutils.h"

#include "executor/need.h"
#include "executor/spec.h"
#include "settings.h"

/* Room for the value that fills a batch.  A longer one makes the runner's buffer grow. */
#define SLACK_BYTES (64 << 10)

/* Where the parent may stop early, batches start small and grow. */
#define FIRST_BATCH_ROWS 16
#define RAMP_FACTOR 2

/* A scan that was expected to be short moves to the GPU once it has read this much. */
#define BULK_BYTES (8 << 20)

/* Each input on the GPU has two connections, with buffers of megabytes. */
#define GPU_INPUTS_MAX 8

/* Past this, as with many partitions, a node does not keep its buffers for the next rescan. */
#define KEPT_CONNECTIONS_MAX 16
#define KEPT_BYTES_MAX (32 << 20)

/* By all of this process's nodes. */
static Size kept_bytes;

void
gs_batcher_init(GsBatcher *batcher, List *inputs, ExprContext *context, int flags)
{
    batcher->expression_context = context;
    batcher->flags = flags;
    batcher->ninputs = list_length(inputs);
    batcher->inputs = palloc(sizeof(GsInput *) * batcher->ninputs);
    for (int i = 0; i < batcher->ninputs; i++)
    {
        batcher->inputs[i] = list_nth(inputs, i);
        batcher->inputs[i]->batcher = batcher;
    }
    batcher->bound_context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr patterns", ALLOCSET_START_SMALL_SIZES);
    for (int side = 0; side < GS_SIDES; side++)
    {
        batcher->batches[side].side = side;
        batcher->batches[side].context =
            AllocSetContextCreate(CurrentMemoryContext, "gpustr batch", ALLOCSET_DEFAULT_SIZES);
    }
    gs_batcher_rescan(batcher);
}

void
gs_batcher_release(GsBatcher *batcher)
{
    for (int i = 0; i < batcher->ninputs; i++)
        for (int side = 0; side < GS_SIDES; side++)
            gs_runner_release(batcher->inputs[i]->runners[side]);
    for (int side = 0; side < GS_SIDES; side++)
        MemoryContextReset(batcher->batches[side].context);
    MemoryContextReset(batcher->bound_context);
    batcher->is_bound = false;
}

static void
stop_keeping(void *argument)
{
    GsBatcher *batcher = argument;

    kept_bytes -= batcher->kept_bytes;
    batcher->kept_bytes = 0;
}

/* One node may always keep what it has, however much that is. */
static bool
may_keep(GsBatcher *batcher)
{
    if (batcher->kept_bytes > 0 || !batcher->is_bound)
        return true;

    Size bytes = MemoryContextMemAllocated(batcher->bound_context, true) +
                 MemoryContextMemAllocated(batcher->batches[0].context, true) +
                 (batcher->source->has_answers ? 0 : (Size) batcher->ninputs * GS_CPU_BATCH_BYTES);

    if (kept_bytes > 0 && kept_bytes + bytes > KEPT_BYTES_MAX)
        return false;
    kept_bytes += bytes;
    batcher->kept_bytes = bytes;
    batcher->on_unbinding = (MemoryContextCallback){stop_keeping, batcher};
    MemoryContextRegisterResetCallback(batcher->bound_context, &batcher->on_unbinding);
    return true;
}

void
gs_batcher_finish(GsBatcher *batcher)
{
    if (batcher->source->finish)
        batcher->source->finish(batcher->source);
    if (!batcher->was_rescanned || gs_open_connections() > KEPT_CONNECTIONS_MAX ||
        !may_keep(batcher))
        gs_batcher_release(batcher);
}

bool
gs_batcher_may_change(const GsBatcher *batcher)
{
    for (int i = 0; i < batcher->ninputs; i++)
        if (gs_input_may_change(batcher->inputs[i]))
            return true;
    return false;
}

void
gs_batcher_rescan(GsBatcher *batcher)
{
    batcher->was_rescanned |= batcher->is_exhausted;
    batcher->is_bound = batcher->is_bound && !gs_batcher_may_change(batcher);
    batcher->in_flight = NULL;
    batcher->is_exhausted = false;
    batcher->ramp_rows = batcher->flags & GS_EXPECTS_ALL ? GS_GPU_BATCH_ROWS : FIRST_BATCH_ROWS;
}

void
gs_batcher_bind(GsBatcher *batcher)
{
    if (batcher->is_bound)
        return;
    MemoryContextReset(batcher->bound_context);

    MemoryContext caller = MemoryContextSwitchTo(batcher->bound_context);

    batcher->may_recheck = false;
    for (int i = 0; i < batcher->ninputs; i++)
        batcher->may_recheck |= gs_input_bind(batcher->inputs[i], batcher->expression_context);
    batcher->is_bound = true;
    MemoryContextSwitchTo(caller);
}

/* The CPU rounds, or finds one needle, in less time than it takes to hand the values over. */
static GsEngine
choose_engine(const GsBatcher *batcher, const GsBatch *batch, int number)
{
    const GsInput *input = batcher->inputs[number];

    if (input->is_deferred[batch->side] ||
        (gs_engine == GS_ENGINE_GPU ? number + 1 : batcher->ninputs) > GPU_INPUTS_MAX)
        return GS_CPU;
    if (gs_engine != GS_ENGINE_AUTO)
        return gs_engine == GS_ENGINE_GPU ? GS_GPU : GS_CPU;

    bool is_bulk = batcher->bytes_done >= BULK_BYTES || (batcher->flags & GS_EXPECTS_BULK);
    bool is_heavy =
        input->matcher && input->matcher->has_automaton && input->matcher->reach == GS_WHOLE_VALUE;

    return is_bulk && is_heavy && batcher->ramp_rows >= GS_CPU_BATCH_ROWS ? GS_GPU : GS_CPU;
}

static uint64
bytes_allowed(GsEngine engine)
{
    return engine == GS_GPU ? GS_GPU_BATCH_BYTES : GS_CPU_BATCH_BYTES;
}

uint32
gs_batcher_ramp(GsBatcher *batcher)
{
    uint32 rows = batcher->ramp_rows;

    batcher->ramp_rows = Min(rows * RAMP_FACTOR, GS_GPU_BATCH_ROWS);
    return rows;
}

/* Any input may end up on the GPU, and the batch is then as large as suits that. */
void
gs_batch_open(GsBatcher *batcher, GsBatch *batch)
{
    GsEngine wanted = GS_CPU;
    uint32 most_rows = gs_plan_deferrals(batcher, batch);

    gs_batcher_bind(batcher);
    for (int i = 0; i < batcher->ninputs; i++)
        wanted = Max(wanted, choose_engine(batcher, batch, i));

    batch->engine = GS_CPU;
    for (int i = 0; i < batcher->ninputs; i++)
    {
        GsInput *input = batcher->inputs[i];
        GsEngine engine = gs_runner_begin(
            input->runners[batch->side], &input->work, choose_engine(batcher, batch, i),
            bytes_allowed(wanted) + SLACK_BYTES, gs_runner_rows_allowed(&input->work, wanted));

        batch->engine = Max(batch->engine, engine);
    }

    batch->max_bytes = bytes_allowed(batch->engine);
    batch->max_rows = gs_batcher_ramp(batcher);
    batch->max_rows = Min(batch->max_rows, most_rows);
    for (int i = 0; i < batcher->ninputs; i++)
        batch->max_rows =
            Min(batch->max_rows, gs_runner_rows_allowed(&batcher->inputs[i]->work, batch->engine));
    for (int i = 0; i < batcher->ninputs; i++)
        batcher->inputs[i]->results[batch->side].states =
            MemoryContextAlloc(batch->context, batch->max_rows);
}

void
gs_batch_keep_tids(GsBatch *batch)
{
    batch->tids = MemoryContextAlloc(batch->context, sizeof(ItemPointerData) * batch->max_rows);
}

void
gs_batch_add_row(GsBatcher *batcher, GsBatch *batch)
{
    for (int i = 0; i < batcher->ninputs; i++)
    {
        GsInput *input = batcher->inputs[i];
        bool is_null;

        if (input->is_deferred[batch->side])
        {
            gs_input_defer(input, batch->side);
            continue;
        }

        Datum value =
            ExecEvalExprSwitchContext(input->subject_state, batcher->expression_context, &is_null);

        gs_input_add(input, batch->side, value, is_null);
    }
    batch->rows++;
}

/* NULL if there are no more rows. */
static GsBatch *
fill_and_submit(GsBatcher *batcher, int side)
{
    GsBatch *batch = &batcher->batches[side];

    if (batcher->is_exhausted)
        return NULL;
    MemoryContextReset(batch->context);
    *batch = (GsBatch){.side = side, .context = batch->context};
    batcher->is_exhausted = !batcher->source->fill(batcher->source, batcher, batch);
    if (batch->rows == 0)
        return NULL;
    batcher->rows_done += batch->rows;
    for (int i = 0; i < batcher->ninputs && !batcher->source->has_answers; i++)
        gs_runner_submit(batcher->inputs[i]->runners[side]);
    return batch;
}

GsBatch *
gs_batcher_next(GsBatcher *batcher)
{
    GsBatch *batch = batcher->in_flight ? batcher->in_flight : fill_and_submit(batcher, 0);

    if (!batch || batcher->source->has_answers)
        return batch;

    /* Reading the next batch is what hides the GPU's time for this one. */
    batcher->in_flight = batch->engine == GS_GPU ? fill_and_submit(batcher, 1 - batch->side) : NULL;
    batch->engine = GS_CPU;
    for (int i = 0; i < batcher->ninputs; i++)
    {
        GsInput *input = batcher->inputs[i];
        GsRunner *runner = input->runners[batch->side];
        GsEngine engine = gs_runner_finish(runner);

        gs_input_take_results(input, batch->side);
        batch->engine = Max(batch->engine, engine);
        batcher->bytes_done += runner->column.size;
    }
    batcher->counters[GS_NODE_BATCHES + batch->engine]++;
    return batch;
}
