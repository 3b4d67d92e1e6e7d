/*
 * Turns a batch node's batches into output rows.
 *
 * Most rows of a batch have one of a few pattern results.  So the quals that follow from those
 * results alone are evaluated for only the first row with each, and its duplicates share the
 * verdict.  A node that counts goes further, and adds such rows up in counts.c.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/rel.h"

#include "executor/need.h"
#include "executor/state.h"

/* WHERE CURRENT OF looks in a scan's slot for the TID of the row that it last returned. */
static inline void
set_position(ScanState *node, const ItemPointerData *tid)
{
    TupleTableSlot *slot = node->ss_ScanTupleSlot;

    if (TTS_EMPTY(slot))
        ExecStoreAllNullTuple(slot);
    slot->tts_tableOid = RelationGetRelid(node->ss_currentRelation);
    slot->tts_tid = *tid;
}

static void
set_weight(GsNodeState *state, int64 weight)
{
    state->answers->tts_values[GS_WEIGHT_COLUMN] = Int64GetDatum(weight);
}

static inline bool
keep_stepping(GsNodeState *state)
{
    if (!state->steps_for_join)
        return gs_keep_stepping(&state->batcher);

    GsRuleSupplier *join = state->batcher.inputs[0]->terms[0].rules;

    state->steps_for_join = join->keeps_looping(join, state->time_of_terms);
    state->batcher.counters[GS_NODE_STEPPED_ROWS] += state->steps_for_join;
    for (int i = 0; i < state->batcher.ninputs; i++)
        state->batcher.inputs[i]->is_pending = false;
    return state->steps_for_join;
}

/* Leaves every term to its own expression, until the node has had a batch. */
static pg_noinline void
forget_answers(GsNodeState *state)
{
    set_weight(state, 1);
    for (int term = 0; term < list_length(state->terms); term++)
        state->answers->tts_values[GS_RECHECK_COLUMN(term)] = BoolGetDatum(true);
    state->has_no_answers = true;
}

/* NULL at the end, or when the node stops stepping.  Stock is as quick, so this must be lean. */
static pg_attribute_always_inline TupleTableSlot *
next_without_batches(GsNodeState *state)
{
    ScanState *node = &state->base.ss;
    GsSource *source = state->batcher.source;
    ItemPointerData tid;

    if (!state->has_no_answers)
        forget_answers(state);
    while (state->why_row_by_row || keep_stepping(state))
    {
        if (!source->step(source, &tid))
        {
            ExecClearTuple(node->ss_ScanTupleSlot);
            break;
        }
        if (ExecQual(state->rechecked.quals, node->ps.ps_ExprContext))
        {
            if (node->ss_currentRelation)
                set_position(node, &tid);
            return ExecProject(state->rechecked.projection);
        }
        InstrCountFiltered1(node, 1);
    }
    return NULL;
}

void
gs_node_close_batch(GsNodeState *state)
{
    if (state->batch && state->rechecks > 0)
        gs_count(state->batch->engine, GS_RECHECKS, state->rechecks);
    state->rechecks = 0;
    state->batch = NULL;
}

/* False at the end.  If the node takes to stepping instead, it has no batch. */
static bool
open_next_batch(GsNodeState *state)
{
    GsBatcher *batcher = &state->batcher;
    bool is_idle = state->batch && gs_review_deferrals(batcher, state->batch);

    gs_node_close_batch(state);
    if (is_idle && state->may_step && !batcher->in_flight && !batcher->is_exhausted)
    {
        gs_begin_stepping(batcher);
        return true;
    }
    state->batch = gs_batcher_next(&state->batcher);
    state->next_row = 0;
    if (state->batch && (state->pattern_quals || state->counts))
    {
        state->duplicates = gs_find_duplicates(&state->batcher, state->batch);
        state->verdicts = MemoryContextAllocZero(state->batch->context, state->batch->rows);
    }
    return state->batch != NULL;
}

/* Moves past rows that were rejected or counted with an earlier duplicate.  False at the end. */
static bool
find_unsettled_row(GsNodeState *state)
{
    const uint32 *first = state->duplicates.first;
    uint32 rows = state->batch ? state->batch->rows : 0;
    uint32 row = state->next_row;
    uint32 rejected = 0;

    for (; state->verdicts && row < rows; row++)
    {
        GsVerdict verdict = state->verdicts[first[row]];

        if (verdict != GS_REJECTED && verdict != GS_COUNTED)
            break;
        rejected += verdict == GS_REJECTED;
    }
    InstrCountFiltered1(state, rejected);
    state->next_row = row;
    return row < rows;
}

/* Returns whether any needs a recheck. */
static bool
load_answers(GsNodeState *state, uint32 row, bool *has_deferred)
{
    MemoryContext caller =
        MemoryContextSwitchTo(state->base.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);
    bool needs_recheck = false;

    for (int i = 0; i < state->batcher.ninputs; i++)
    {
        GsInput *input = state->batcher.inputs[i];
        const GsResults *results = &input->results[state->batch->side];

        needs_recheck |= gs_input_answer(input, results, row, state->answers->tts_values,
                                         state->answers->tts_isnull);
        input->is_pending = results->states[row] == GS_ROW_DEFERRED;
        *has_deferred |= input->is_pending;
    }
    MemoryContextSwitchTo(caller);
    return needs_recheck;
}

/* What holds for the row's duplicates too, if it can be told without their deferred values. */
static GsVerdict
find_verdict(GsNodeState *state, uint32 row, bool has_deferred)
{
    const uint64 demands = state->batcher.counters[GS_NODE_DEMANDS];

    if (has_deferred)
        state->batcher.source->fetch(state->batcher.source, state->batch, row);

    bool passes = ExecQual(has_deferred ? state->demanding_quals : state->pattern_quals,
                           state->base.ss.ps.ps_ExprContext);

    if (passes && has_deferred && state->counts)
        (void) ExecProject(state->rechecked.projection);
    if (state->batcher.counters[GS_NODE_DEMANDS] != demands)
        return GS_UNSHARED;
    return !passes ? GS_REJECTED : state->counts ? GS_COUNTED : GS_PASSED;
}

/* NULL if that settles the row, by its being rejected or counted. */
static const GsRoute *
choose_route(GsNodeState *state, uint32 row)
{
    bool has_deferred = false;

    set_weight(state, 1);
    if (load_answers(state, row, &has_deferred))
    {
        /* An index never counts an entry that needs a recheck. */
        Assert(!state->batch->weights || state->batch->weights[row] == 1);
        state->rechecks++;
        state->batcher.counters[GS_NODE_RECHECKS]++;
        return &state->rechecked;
    }

    const GsRoute *route = has_deferred ? &state->rechecked : &state->answered;

    if (!state->verdicts)
        return route;

    /* The first of the duplicates leaves no verdict if a rounding or a split had it rechecked. */
    uint8 *verdict = &state->verdicts[state->duplicates.first[row]];

    if (*verdict == GS_UNTESTED)
        *verdict = find_verdict(state, row, has_deferred);
    if (*verdict == GS_REJECTED)
        InstrCountFiltered1(state, 1);
    else if (*verdict == GS_COUNTED)
    {
        Assert(state->duplicates.first[row] == row);
        gs_counts_add(state->counts, state->batch, row, state->duplicates.count[row]);
    }
    return *verdict == GS_REJECTED || *verdict == GS_COUNTED ? NULL : route;
}

/* NULL if the row is dropped, or kept for later. */
static TupleTableSlot *
take_row(GsNodeState *state, uint32 row)
{
    ScanState *node = &state->base.ss;
    const GsRoute *route = choose_route(state, row);

    if (!route)
        return NULL;
    if (route->reads_row)
        state->batcher.source->fetch(state->batcher.source, state->batch, row);
    if (!ExecQual(route->quals, node->ps.ps_ExprContext))
    {
        InstrCountFiltered1(node, 1);
        return NULL;
    }
    if (state->batch->tids)
        set_position(node, &state->batch->tids[row]);
    return ExecProject(route->projection);
}

/* The next of the counts as a row; NULL at the end.  Its rows have passed the quals already. */
static TupleTableSlot *
take_count(GsNodeState *state)
{
    MemoryContext caller =
        MemoryContextSwitchTo(state->base.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);
    int64 weight =
        gs_counts_take(state->counts, state->answers->tts_values, state->answers->tts_isnull);

    MemoryContextSwitchTo(caller);
    set_weight(state, weight);
    return weight > 0 ? ExecProject(state->answered.projection) : NULL;
}

/*
 * Batches only go forwards, and the source has read past the row that was last returned.  So when
 * a cursor first turns back, the source steps back to that row, and batches end there.
 */
static pg_noinline void
stop_batching(GsNodeState *state)
{
    GsBatcher *batcher = &state->batcher;
    uint64 ahead = 0;
    ItemPointerData tid;

    /* An exhausted source stands one step past its last row. */
    if (state->batch)
        ahead = state->batch->rows - state->next_row +
                (batcher->in_flight ? batcher->in_flight->rows : 0) + batcher->is_exhausted;
    gs_node_close_batch(state);
    gs_batcher_release(batcher);
    batcher->is_stepping = false;
    for (int i = 0; i < batcher->ninputs; i++)
        batcher->inputs[i]->is_pending = false;
    state->why_row_by_row = "the cursor has moved backwards";
    while (ahead > 0 && batcher->source->step(batcher->source, &tid))
        ahead--;
}

static inline bool
is_stepping(const GsNodeState *state)
{
    return state->why_row_by_row || state->batcher.is_stepping || state->steps_for_join;
}

/* NULL at the end, or when the node takes to stepping. */
static pg_noinline TupleTableSlot *
next_from_batches(GsNodeState *state)
{
    ScanState *node = &state->base.ss;
    TupleTableSlot *output = NULL;

    state->has_no_answers = false;
    while (!output && !state->batcher.is_stepping)
    {
        CHECK_FOR_INTERRUPTS();
        ResetExprContext(node->ps.ps_ExprContext);
        if (find_unsettled_row(state))
            output = take_row(state, state->next_row++);
        else if (state->counts && gs_counts_are_due(state->counts))
            output = take_count(state);
        else if (!open_next_batch(state) && !(state->counts && gs_counts_are_due(state->counts)))
        {
            ExecClearTuple(node->ss_ScanTupleSlot);
            gs_batcher_finish(&state->batcher);
            break;
        }
    }
    return output;
}

TupleTableSlot *
gs_node_next_row(CustomScanState *node)
{
    GsNodeState *state = (GsNodeState *) node;

    if (unlikely(ScanDirectionIsBackward(node->ss.ps.state->es_direction)) &&
        !state->why_row_by_row)
        stop_batching(state);
    for (;;)
    {
        bool steps = is_stepping(state);
        TupleTableSlot *output = steps ? next_without_batches(state) : next_from_batches(state);

        if (output || steps == is_stepping(state))
            return output;
    }
}
