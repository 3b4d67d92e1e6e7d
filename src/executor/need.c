/* Counts the demands for a node's subjects, answers them, and decides by them what to batch. */
#include "postgres.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"

#include "executor/need.h"
#include "expression/cost.h"
#include "expression/privileges.h"
#include "interrupts.h"
#include "settings.h"

/* A subject is batched if at least one row in this many demands it. */
#define BATCHED_SHARE 3

/*
 * A batched subject hides its demands, so now and then a small batch defers them all.  The gaps
 * double.  A subject that is no longer needed then wastes no more rows than it has been of use for.
 */
#define PROBE_ROWS 128
#define PROBE_GAP_MIN 1024

/*
 * Batches that defer everything are given up if fewer than one row in this many demands anything.
 */
#define STEPPED_SHARE 64

/* What being in a batch costs a row, in nanoseconds. */
#define BATCHED_ROW_NS 60

/* Stepping takes the size of one value in this many, since that may mean computing it twice. */
#define SIZED_DEMANDS 16

Expr *
gs_demand_call(GsTermState *term)
{
    Oid function = gs_find_function("gpustr_demand", "gpustr_demand");
    Const *pointer =
        makeConst(INTERNALOID, -1, InvalidOid, sizeof(Datum), PointerGetDatum(term), false, true);
    FuncExpr *call = makeFuncExpr(function, BOOLOID, list_make1(pointer), InvalidOid, InvalidOid,
                                  COERCE_EXPLICIT_CALL);

    return OidIsValid(function) && gs_anyone_may_call((Node *) call, NIL) ? (Expr *) call : NULL;
}

static void
note_stock_call(GsBatcher *batcher, const GsTermState *term)
{
    GsInput *input = term->input;

    if (input->is_pending && input->demands++ % SIZED_DEMANDS == 0)
    {
        bool is_null;
        Datum value = ExecEvalExpr(input->subject_state, batcher->expression_context, &is_null);

        input->sampled_bytes = is_null ? 0 : toast_raw_datum_size(value) - VARHDRSZ;
    }
    input->is_pending = false;
    batcher->time_to_spend -=
        gs_stock_time(&term->term.predicate, term->expected_count, (double) input->sampled_bytes);
}

static void
answer_deferred(GsInput *input, ExprContext *context)
{
    const GsProgram *program = input->work.program;
    uint32 *words = palloc(gs_results_size(program->row_bits, 1));
    bool is_null;
    Datum value = ExecEvalExpr(input->subject_state, context, &is_null);
    uint8 state = is_null ? GS_ROW_NULL : 0;

    if (!is_null)
    {
        const text *string = DatumGetTextPP(value);

        gs_cpu_match_value(
            program, (const uint8 *) VARDATA_ANY(string),
            gs_matcher_clip(input->matcher, VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string)), words,
            gs_check_interrupts);
    }
    (void) gs_input_answer(input, &(GsResults){words, 0, &state}, 0,
                           context->ecxt_innertuple->tts_values,
                           context->ecxt_innertuple->tts_isnull);
}

bool
gs_demand(GsTermState *term)
{
    GsInput *input = term->input;
    GsBatcher *batcher = input->batcher;
    ExprContext *context = batcher->expression_context;

    if (batcher->is_stepping)
        note_stock_call(batcher, term);
    else if (input->is_pending)
    {
        input->is_pending = false;
        input->demands++;
        batcher->counters[GS_NODE_DEMANDS]++;
        answer_deferred(input, context);
    }
    return DatumGetBool(context->ecxt_innertuple->tts_values[GS_RECHECK_COLUMN(term->number)]);
}

bool
gs_may_need_nothing(const GsBatcher *batcher)
{
    for (int i = 0; i < batcher->ninputs; i++)
        if (!batcher->inputs[i]->is_guarded)
            return false;
    return true;
}

void
gs_begin_stepping(GsBatcher *batcher)
{
    double time_to_start = 0;

    for (int i = 0; i < batcher->ninputs; i++)
    {
        GsInput *input = batcher->inputs[i];

        input->demands = 0;
        for (int term = 0; term < input->nterms && !batcher->is_bound; term++)
            time_to_start += input->terms[term].expected_count *
                             gs_compile_time(&input->terms[term].term.predicate);
    }
    batcher->is_stepping = true;
    batcher->stepped_rows = 0;
    batcher->time_to_risk = gs_time_to_risk(GS_NODE_START_NS + time_to_start +
                                            (batcher->is_bound ? 0 : batcher->table_time));
    batcher->time_to_spend = batcher->time_to_risk;
}

static void
decide(GsInput *input, uint64 rows)
{
    input->is_seldom_needed = input->is_guarded && input->demands * BATCHED_SHARE < rows;
    input->demands = 0;
}

/* Rows that needed nothing earn no credit, or a long run of them would put batches off for ever. */
bool
gs_keep_stepping(GsBatcher *batcher)
{
    batcher->is_stepping = batcher->time_to_spend > 0;
    batcher->time_to_spend = Min(batcher->time_to_spend + BATCHED_ROW_NS, batcher->time_to_risk);
    for (int i = 0; i < batcher->ninputs; i++)
    {
        batcher->inputs[i]->is_pending = batcher->is_stepping;
        if (!batcher->is_stepping)
            decide(batcher->inputs[i], batcher->stepped_rows);
    }
    batcher->stepped_rows++;
    batcher->counters[GS_NODE_STEPPED_ROWS] += batcher->is_stepping;
    return batcher->is_stepping;
}

uint32
gs_plan_deferrals(GsBatcher *batcher, GsBatch *batch)
{
    bool is_due =
        batcher->rows_done >= batcher->next_probe && (batcher->rows_done > 0 || !gs_force);
    bool is_probe = false;

    for (int i = 0; i < batcher->ninputs; i++)
    {
        GsInput *input = batcher->inputs[i];

        input->is_deferred[batch->side] = input->is_seldom_needed || (input->is_guarded && is_due);
        is_probe |= input->is_deferred[batch->side] && !input->is_seldom_needed;
    }
    if (is_due)
        batcher->next_probe = 2 * batcher->rows_done + PROBE_GAP_MIN;
    return is_probe ? PROBE_ROWS : PG_UINT32_MAX;
}

bool
gs_review_deferrals(GsBatcher *batcher, const GsBatch *batch)
{
    bool is_idle = true;

    for (int i = 0; i < batcher->ninputs; i++)
    {
        GsInput *input = batcher->inputs[i];

        is_idle &= input->is_deferred[batch->side] && input->demands * STEPPED_SHARE < batch->rows;
        if (input->is_deferred[batch->side])
            decide(input, batch->rows);
        input->demands = 0;
    }
    return is_idle;
}
