/* A batch node's lines in EXPLAIN. */
#include "postgres.h"

#include "commands/explain.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "compat.h"
#include "compiler/cache.h"
#include "compiler/describe.h"
#include "executor/state.h"

static bool
is_constant(const Expr *expression)
{
    return !expression || IsA(expression, Const);
}

static NullableDatum
constant_value(const Expr *expression)
{
    const Const *constant = (const Const *) expression;

    return constant ? (NullableDatum){constant->constvalue, constant->constisnull}
                    : (NullableDatum){.isnull = true};
}

static char *
describe_term(const GsTerm *term)
{
    if (!term->operand)
        return "the join's rules";
    if (term->kind == GS_TERM_SPLIT)
        return "delimiters";
    if (term->kind == GS_TERM_ROUNDING)
        return term->half_even ? "bround" : "round";
    if (!is_constant(term->operand) || !is_constant(term->option))
        return "compiled at run time";

    GsBoundPredicate bound = gs_bind_predicate(&term->predicate, constant_value(term->operand),
                                               constant_value(term->option));

    if (bound.group.is_stock)
        return "stock because the escape or flags are invalid";
    if (term->predicate.form != GS_FORM_ONE || bound.is_null)
        return psprintf("set of %d", bound.count);
    gs_cache_trim();
    return gs_pattern_describe(gs_pattern_compile(bound.group.dialect, bound.group.sources[0]));
}

/* The terms on each subject share one program. */
static void
explain_inputs(const GsNodeState *state, List *context, ExplainState *es)
{
    static const char *const foldings[] = {
        [GS_FOLD_NONE] = "", [GS_FOLD_LOWER] = "lower: ", [GS_FOLD_UPPER] = "upper: "};

    ExplainOpenGroup("Inputs", "Inputs", false, es);
    for (int i = 0; i < state->batcher.ninputs; i++)
    {
        const GsInput *input = state->batcher.inputs[i];
        char *subject = deparse_expression((Node *) input->subject, context, es->verbose, false);

        ExplainOpenGroup("Input", NULL, true, es);
        ExplainPropertyText("Batched", subject, es);
        if (es->verbose)
        {
            List *terms = NIL;

            for (int j = 0; j < input->nterms; j++)
            {
                const GsTerm *term = &input->terms[j].term;

                terms = lappend(terms, psprintf("(%s%s)", foldings[term->predicate.folding.kind],
                                                describe_term(term)));
            }
            ExplainPropertyList("Terms", terms, es);
        }
        ExplainCloseGroup("Input", NULL, true, es);
    }
    ExplainCloseGroup("Inputs", "Inputs", false, es);
}

static void
explain_work(const GsNodeState *state, ExplainState *es)
{
    const uint64 *batches = &state->batcher.counters[GS_NODE_BATCHES];
    uint64 rechecks = state->batcher.counters[GS_NODE_RECHECKS];
    uint64 stepped = state->batcher.counters[GS_NODE_STEPPED_ROWS];
    uint64 demands = state->batcher.counters[GS_NODE_DEMANDS];
    bool is_text = es->format == EXPLAIN_FORMAT_TEXT;

    ExplainPropertyText("Engine", gs_engine_name(batches[GS_GPU] > 0 ? GS_GPU : GS_CPU), es);
    if (!is_text || es->verbose || (batches[GS_GPU] > 0 && batches[GS_CPU] > 0))
    {
        ExplainPropertyUInteger("GPU Batches", NULL, batches[GS_GPU], es);
        ExplainPropertyUInteger("CPU Batches", NULL, batches[GS_CPU], es);
    }
    if (OidIsValid(state->spec.index))
    {
        const uint64 *counters = state->batcher.counters;

        ExplainPropertyUInteger("Resident Segments", NULL, counters[GS_NODE_RESIDENT_SEGMENTS], es);
        ExplainPropertyUInteger("Segments Read", NULL, counters[GS_NODE_READ_SEGMENTS], es);
        ExplainPropertyUInteger("Heap Fetches", NULL, counters[GS_NODE_HEAP_FETCHES], es);
    }
    if (!is_text || stepped > 0)
        ExplainPropertyUInteger("Rows Not Batched", NULL, stepped, es);
    if (!is_text || demands > 0)
        ExplainPropertyUInteger("Values Read on Demand", NULL, demands, es);
    if (!is_text || rechecks > 0)
        ExplainPropertyUInteger("Rows Rechecked", NULL, rechecks, es);
}

void
gs_node_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
    const GsNodeState *state = (GsNodeState *) node;
    CustomScan *scan = (CustomScan *) node->ss.ps.plan;
    const Instrumentation *run = es->analyze ? node->ss.ps.instrument : NULL;
    List *context = set_deparse_context_plan(es->deparse_cxt, &scan->scan.plan, ancestors);

    if (OidIsValid(state->spec.index))
        ExplainPropertyText("Index Name", get_rel_name(state->spec.index), es);
    if (state->why_row_by_row)
    {
        ExplainPropertyText("Row by Row", state->why_row_by_row, es);
        return;
    }
    explain_inputs(state, context, es);
    if (state->spec.flags & GS_COUNTS)
        ExplainPropertyBool("Counts in Node", true, es);
    if (run && run->nloops > 0)
        explain_work(state, es);
}
