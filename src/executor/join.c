/* Runs GpuStrJoin: reads the rules, and pairs each text row with those that it matches. */
#include "postgres.h"

#include "access/detoast.h"
#include "access/parallel.h"
#include "catalog/pg_type.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "lib/qunique.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/ruleutils.h"

#include "compat.h"
#include "executor/columns.h"
#include "executor/join.h"
#include "executor/node.h"
#include "executor/rule_store.h"
#include "expression/cost.h"
#include "settings.h"

/* The node's expressions read the text row, the rule and the text row's weight from these slots. */
#define TEXT_VAR OUTER_VAR
#define RULE_VAR INNER_VAR
#define WEIGHT_VAR INDEX_VAR

/*
 * The rows so far tell what the loop would take for all the text.  Where each stops at its first
 * match they may be unlike the rest, so they stand for at most this many times their number.
 */
#define PROJECTION_MAX 16

/* An estimate of the rules holds if there are no more than this many times as many. */
#define ESTIMATE_SLACK 4

/* A set, in memory. */
typedef struct Rules
{
    bool is_too_large; /* then it has no rows, and leaves every text row undecided */
    List *rows;        /* MinimalTuples */
    GsBoundPredicate bound;
    GsMatcher *matcher; /* for rows that need a recheck; compiled when the first one comes */
    bool *has_partner;
    int partnered;
} Rules;

typedef struct RuleJoin
{
    CustomScanState base;
    GsJoinSpec spec;
    GsRuleSupplier supplier;
    PlanState *text_side;
    PlanState *rule_side;
    TupleTableSlot *null_text;
    TupleTableSlot *null_rule;
    TupleTableSlot *rule_slot;
    ExprState *pattern;
    ExprState *alternatives;
    List *other_texts; /* ExprStates */
    ExprState *quals_before;
    ExprState *quals_after;
    ExprState *quals;
    ProjectionInfo *projection;

    GsRuleStore store;
    MemoryContext rules_context;
    Rules *rules; /* NULL until they are wanted as a set */

    /* The loop over the store. */
    GsBoundPredicate one_rule; /* its option is bound, and its pattern is not used */
    bool has_paid;             /* for compiling */
    double loop_time;          /* in nanoseconds */
    double loop_rows;

    /* The current text row. */
    MemoryContext row_context;
    bool has_text_row;
    bool text_has_partner;
    bool is_looping;        /* over the store */
    bool is_untested;       /* every rule has to be tried on it one by one */
    const text *value;      /* for that */
    const int32 *positions; /* otherwise the rules that it matches, from 1 */
    int ncandidates;
    int next; /* among those; once the text has ended, among all the rules */

    bool has_text_ended;
    const char *why_one_by_one;
} RuleJoin;

/* Whether a text row is done with once it has one partner. */
static bool
stops_at_first_rule(const RuleJoin *join)
{
    return !join->spec.rules_are_outer && !gs_join_emits_pairs(join->spec.type);
}

/* Whether an outer row that has no partner comes out by itself. */
static bool
keeps_unpartnered(const RuleJoin *join)
{
    return join->spec.type == JOIN_LEFT || join->spec.type == JOIN_ANTI;
}

static GsBoundPredicate
bind_rules(const RuleJoin *join, GsForm form, Datum patterns)
{
    const Const *option = (Const *) join->spec.option;
    GsPredicate predicate = join->spec.predicate;

    predicate.form = form;
    return gs_bind_predicate(&predicate, (NullableDatum){patterns},
                             (NullableDatum){option ? option->constvalue : 0});
}

/* Takes the store's next rules, as many as a set holds.  Returns whether those were the last. */
static bool
read_set(RuleJoin *join, List **rows, ArrayBuildState *patterns)
{
    ExprContext *context = join->base.ss.ps.ps_ExprContext;

    /* The patterns will be copied once more, into their array. */
    for (Size pattern_bytes = 0;
         list_length(*rows) < gs_set_limit(join->spec.predicate.syntax) &&
         MemoryContextMemAllocated(join->rules_context, true) + pattern_bytes < GS_RULE_BYTES_MAX;)
    {
        bool is_null;

        ResetExprContext(context);
        context->ecxt_innertuple = gs_rule_store_next(&join->store);
        if (!context->ecxt_innertuple)
            return true;

        Datum pattern = ExecEvalExprSwitchContext(join->pattern, context, &is_null);

        pattern_bytes += is_null ? 0 : toast_raw_datum_size(pattern);
        accumArrayResult(patterns, pattern, is_null, TEXTOID, join->rules_context);
        *rows = lappend(*rows, ExecCopySlotMinimalTuple(context->ecxt_innertuple));
    }
    return !join->spec.rules_are_outer && !gs_rule_store_next(&join->store);
}

static Rules *
get_rules(RuleJoin *join)
{
    if (join->rules)
        return join->rules;

    MemoryContext caller = MemoryContextSwitchTo(join->rules_context);
    ArrayBuildState *patterns = initArrayResult(TEXTOID, join->rules_context, false);
    GsForm form = stops_at_first_rule(join) && !join->quals_before && !join->quals_after
                      ? GS_FORM_FIRST_RULE
                      : GS_FORM_RULES;
    List *rows = NIL;

    gs_rule_store_rewind(&join->store);

    bool is_too_large = !read_set(join, &rows, patterns) && !join->spec.rules_are_outer;

    if (is_too_large)
    {
        MemoryContextReset(join->rules_context);
        rows = NIL;
        patterns = initArrayResult(TEXTOID, join->rules_context, false);
        accumArrayResult(patterns, CStringGetTextDatum(""), false, TEXTOID, join->rules_context);
        join->why_one_by_one = "there are too many rules";
    }
    join->rules = palloc(sizeof(Rules));
    *join->rules = (Rules){is_too_large, rows,
                           bind_rules(join, form, makeArrayResult(patterns, join->rules_context)),
                           .has_partner = palloc0(sizeof(bool) * list_length(rows))};
    join->rules->bound.group.is_stock |= is_too_large;
    join->has_paid = true;
    MemoryContextSwitchTo(caller);
    return join->rules;
}

static void
forget_set(RuleJoin *join)
{
    join->has_text_row = join->has_text_ended = false;
    ExecClearTuple(join->rule_slot);
    MemoryContextReset(join->rules_context);
    join->rules = NULL;
}

static RuleJoin *
join_of(GsRuleSupplier *supplier)
{
    return (RuleJoin *) ((char *) supplier - offsetof(RuleJoin, supplier));
}

static GsBoundPredicate
supply_rules(GsRuleSupplier *supplier)
{
    return get_rules(join_of(supplier))->bound;
}

/*
 * Parameters that a parallel worker sets are not known when its leader starts it.  And the planner
 * found that compiling pays only for about as many rules as it expected.
 */
static bool
may_bind_early(GsRuleSupplier *supplier)
{
    RuleJoin *join = join_of(supplier);
    const Plan *rules = join->rule_side->plan;

    return join->spec.may_read_rules_early && bms_is_empty(rules->extParam) &&
           (join->has_paid ||
            !gs_rule_store_exceeds(&join->store, ESTIMATE_SLACK * rules->plan_rows));
}

/*
 * Whether the loop's time justifies compiling the rules.  How many there are is found out by
 * reading ahead, and no more of them than that time would pay for.  Little is at risk if all the
 * text is needed, and each row meets every rule.
 */
static bool
compiling_pays(RuleJoin *join)
{
    const GsPredicate *predicate = &join->spec.predicate;
    bool is_foreseeable = join->spec.text_rows > 0 && !stops_at_first_rule(join);
    double projection = Max(join->spec.text_rows / Max(join->loop_rows, 1), 1);
    double time = join->loop_time * (is_foreseeable ? projection : Min(projection, PROJECTION_MAX));
    double start = GS_NODE_START_NS + gs_table_time(predicate, NULL);

    for (;;)
    {
        double count = (double) join->store.count;
        double compiling = start + count * gs_compile_time(predicate);

        if (time <= (is_foreseeable ? GS_JOIN_MARGIN * compiling : gs_time_to_risk(compiling)))
            return false;
        if (count > gs_set_limit(predicate->syntax) || !gs_rule_store_exceeds(&join->store, count))
            return true;
    }
}

/* A worker gets its leader's compiled set for nothing. */
static bool
keeps_looping(GsRuleSupplier *supplier, double time)
{
    RuleJoin *join = join_of(supplier);

    join->has_paid =
        join->has_paid || (join->loop_time == 0 ? IsParallelWorker() && may_bind_early(supplier)
                                                : compiling_pays(join));
    join->loop_time += time;
    return !join->has_paid;
}

static const GsMatcher *
get_matcher(RuleJoin *join)
{
    Rules *rules = join->rules;
    MemoryContext caller = MemoryContextSwitchTo(join->rules_context);

    if (!rules->matcher)
        rules->matcher = gs_matcher_compile(&rules->bound.group, 1);
    MemoryContextSwitchTo(caller);
    return rules->matcher;
}

static int
compare_positions(const void *a, const void *b)
{
    return *(const int32 *) a - *(const int32 *) b;
}

/* Adds these rules to the current row's candidates, which stay in order. */
static void
add_candidates(RuleJoin *join, const ArrayType *matches)
{
    const int32 *added = (const int32 *) ARR_DATA_PTR(matches);
    int count = ARR_DIMS(matches)[0];

    if (join->ncandidates == 0)
    {
        join->positions = added;
        join->ncandidates = count;
        return;
    }

    int32 *all = MemoryContextAlloc(join->row_context, sizeof(int32) * (join->ncandidates + count));

    memcpy(all, join->positions, sizeof(int32) * join->ncandidates);
    memcpy(all + join->ncandidates, added, sizeof(int32) * count);
    count += join->ncandidates;
    qsort(all, count, sizeof(int32), compare_positions);
    join->ncandidates = (int) qunique(all, count, sizeof(int32), compare_positions);
    join->positions = all;
}

/* For a value that the engine could only filter, or has not seen. */
static void
match_value(RuleJoin *join, const text *value)
{
    MemoryContext caller = MemoryContextSwitchTo(join->row_context);
    NullableDatum matches = gs_answer_by_matcher(&join->rules->bound, get_matcher(join), value);

    if (!matches.isnull)
        add_candidates(join, DatumGetArrayTypeP(matches.value));
    MemoryContextSwitchTo(caller);
}

static void
match_other_texts(RuleJoin *join)
{
    ExprContext *context = join->base.ss.ps.ps_ExprContext;
    MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
    ListCell *cell;

    foreach(cell, join->other_texts)
    {
        bool is_null;
        Datum value = ExecEvalExpr(lfirst(cell), context, &is_null);

        if (!is_null)
            match_value(join, DatumGetTextPP(value));
    }
    MemoryContextSwitchTo(caller);
}

static void
set_weight(RuleJoin *join, int64 weight)
{
    join->base.ss.ps.ps_ExprContext->ecxt_scantuple->tts_values[0] = Int64GetDatum(weight);
}

/* A stock loop over the rules reads no more text than they need, and none if there are none. */
static bool
needs_more_text(RuleJoin *join)
{
    if (!join->spec.rules_are_outer)
        return keeps_unpartnered(join) ||
               !(join->store.has_ended || join->spec.may_read_rules_early) ||
               gs_rule_store_exceeds(&join->store, 0);

    const Rules *rules = get_rules(join);

    return list_length(rules->rows) > (gs_join_emits_pairs(join->spec.type) ? 0 : rules->partnered);
}

/* A one-time filter on the text's relation puts a Result above its batch node. */
static PlanState *
matching_node(const RuleJoin *join)
{
    return IsA(join->text_side, ResultState) ? outerPlanState(join->text_side) : join->text_side;
}

static void
take_text_row(RuleJoin *join)
{
    TupleTableSlot *slot = needs_more_text(join) ? ExecProcNode(join->text_side) : NULL;

    join->next = 0;
    join->text_has_partner = false;
    join->has_text_ended = TupIsNull(slot);
    join->has_text_row = !join->has_text_ended;
    join->base.ss.ps.ps_ExprContext->ecxt_outertuple = join->has_text_row ? slot : join->null_text;
    set_weight(join, 1);
    if (!join->has_text_row)
        return;

    const Rules *rules = join->rules;
    GsTextRow row = gs_node_text_row(matching_node(join));

    set_weight(join, row.weight);
    join->value = row.unmatched;
    join->positions = NULL;
    join->ncandidates = 0;
    join->is_looping = !rules || rules->is_too_large;
    if (join->is_looping)
    {
        gs_rule_store_rewind(&join->store);
        return;
    }

    /* An invalid rule must raise its error only if the stock join would get to that pair. */
    join->is_untested = (row.has_unusable_rule && row.unmatched) ||
                        (join->other_texts && get_matcher(join)->has_stock);
    if (join->is_untested)
    {
        join->why_one_by_one = "a rule is invalid or cannot be compiled";
        join->ncandidates = list_length(rules->rows);
        return;
    }
    MemoryContextReset(join->row_context);
    if (row.matches)
        add_candidates(join, row.matches);
    else if (row.unmatched)
        match_value(join, row.unmatched);
    match_other_texts(join);
}

static void
take_rule(RuleJoin *join, int rule)
{
    join->base.ss.ps.ps_ExprContext->ecxt_innertuple =
        ExecStoreMinimalTuple(list_nth(join->rules->rows, rule), join->rule_slot, false);
}

static bool
matches_untested(RuleJoin *join, int rule)
{
    if (join->alternatives)
        return ExecQual(join->alternatives, join->base.ss.ps.ps_ExprContext);

    MemoryContext caller =
        MemoryContextSwitchTo(join->base.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);
    bool matches = gs_one_matches_by_stock(&join->rules->bound, join->value, rule);

    MemoryContextSwitchTo(caller);
    return matches;
}

static bool
matches_stored_rule(RuleJoin *join)
{
    ExprContext *context = join->base.ss.ps.ps_ExprContext;

    if (join->alternatives)
        return ExecQual(join->alternatives, context);

    MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
    bool is_null;
    Datum pattern = ExecEvalExpr(join->pattern, context, &is_null);
    bool matches = !is_null && join->value &&
                   gs_pattern_matches_by_stock(&join->one_rule, join->value,
                                               DatumGetTextPP(pattern), join->next - 1);

    MemoryContextSwitchTo(caller);
    return matches;
}

/*
 * Moves on through the store to the current text row's next partner.  False if there is none.
 *
 * One regex can take a thousand times as long as another, so those are timed.  The first row is
 * not, since most of its time goes to PostgreSQL's compiler.
 */
static bool
loop_to_partner(RuleJoin *join)
{
    ExprContext *context = join->base.ss.ps.ps_ExprContext;
    bool is_timed = join->spec.predicate.syntax == GS_SYNTAX_REGEX && join->loop_rows > 0;
    bool is_found = false;
    double tests = 0;
    instr_time started = {0};

    if (is_timed)
        INSTR_TIME_SET_CURRENT(started);
    while (!is_found && (context->ecxt_innertuple = gs_rule_store_next(&join->store)) != NULL)
    {
        ResetExprContext(context);
        join->next++;
        tests += 1 + list_length(join->other_texts);
        is_found = ExecQual(join->quals_before, context) && matches_stored_rule(join) &&
                   ExecQual(join->quals_after, context);
    }
    join->text_has_partner |= is_found;
    join->is_looping = is_found && !stops_at_first_rule(join);
    join->loop_rows += !join->is_looping;
    join->loop_time +=
        is_timed ? gs_time_since(started)
                 : tests * gs_stock_time(&join->spec.predicate, 1,
                                         join->value ? VARSIZE_ANY_EXHDR(join->value) : 0);
    return is_found;
}

/* Returns whether the current text row and its next rule are partners. */
static bool
try_next_rule(RuleJoin *join)
{
    ExprContext *context = join->base.ss.ps.ps_ExprContext;
    Rules *rules = join->rules;
    int rule = join->positions ? join->positions[join->next] - 1 : join->next;

    join->next++;
    if (join->spec.rules_are_outer && !gs_join_emits_pairs(join->spec.type) &&
        rules->has_partner[rule])
        return false;

    take_rule(join, rule);
    if (!ExecQual(join->quals_before, context) ||
        (join->is_untested && !matches_untested(join, rule)) ||
        !ExecQual(join->quals_after, context))
        return false;

    rules->partnered += !rules->has_partner[rule];
    rules->has_partner[rule] = join->text_has_partner = true;
    if (stops_at_first_rule(join))
        join->next = join->ncandidates;
    return true;
}

/*
 * Takes one step, and returns whether the expression context now holds a row to emit.
 *
 * A semi join emits its outer row together with the partner, as the stock one does.  The inner
 * side's columns are used: by EvalPlanQual, and by later joins on a column that equals one of them.
 */
static bool
step(RuleJoin *join)
{
    if (join->has_text_ended)
    {
        take_rule(join, join->next);
        return !join->rules->has_partner[join->next++];
    }
    if (!join->has_text_row)
    {
        take_text_row(join);
        return false;
    }
    if (join->is_looping)
        return loop_to_partner(join) && join->spec.type != JOIN_ANTI;
    if (join->next < join->ncandidates)
        return try_next_rule(join) && join->spec.type != JOIN_ANTI;

    join->has_text_row = false;
    join->base.ss.ps.ps_ExprContext->ecxt_innertuple = join->null_rule;
    return !join->spec.rules_are_outer && keeps_unpartnered(join) && !join->text_has_partner;
}

/* Where the rules are outer and a set is done with, starts the text again for the next set. */
static bool
has_more_steps(RuleJoin *join)
{
    if (!join->has_text_ended || !join->spec.rules_are_outer)
        return !join->has_text_ended;
    if (keeps_unpartnered(join) && join->next < list_length(join->rules->rows))
        return true;
    if (join->store.has_ended)
        return false;
    ExecReScan(join->text_side);
    forget_set(join);
    return true;
}

static TupleTableSlot *
next_output(CustomScanState *node)
{
    RuleJoin *join = (RuleJoin *) node;

    while (has_more_steps(join))
    {
        CHECK_FOR_INTERRUPTS();
        ResetExprContext(node->ss.ps.ps_ExprContext);
        if (!step(join))
            continue;
        if (ExecQual(join->quals, node->ss.ps.ps_ExprContext))
            return ExecProject(join->projection);
        InstrCountFiltered1(node, 1);
    }
    return NULL;
}

static void
init_expressions(RuleJoin *join)
{
    PlanState *node = &join->base.ss.ps;
    const GsJoinSpec *spec = &join->spec;
    Var *weight = makeVar(WEIGHT_VAR, 1, INT8OID, -1, InvalidOid, 0);
    List *columns =
        gs_add_count_columns(list_concat(gs_child_columns(join->text_side->plan, TEXT_VAR),
                                         gs_child_columns(join->rule_side->plan, RULE_VAR)),
                             spec->counted, (Expr *) weight);
    TupleTableSlot *weight_slot = ExecInitExtraTupleSlot(
        node->state, ExecTypeFromExprList(list_make1(weight)), &TTSOpsVirtual);

    /*
     * EXPLAIN prints the first state that is made of a SubPlan, and can name its arguments only in
     * the plan's own columns.  PostgreSQL has made such states for the quals and the target list.
     */
    if (contain_subplans((Node *) list_make2(spec->quals_before, spec->quals_after)))
        (void) ExecInitQual(list_concat_copy(spec->quals_before, spec->quals_after), node);

    weight_slot->tts_isnull[0] = false;
    node->ps_ExprContext->ecxt_scantuple = ExecStoreVirtualTuple(weight_slot);
    gs_accept_any_slots(node);
    join->pattern = ExecInitExpr(gs_resolve_columns(spec->pattern, columns), node);
    if (spec->alternatives)
        join->alternatives =
            ExecInitQual(gs_resolve_columns(list_make1(spec->alternatives), columns), node);
    join->other_texts = ExecInitExprList(gs_resolve_columns(spec->other_texts, columns), node);
    join->quals_before = ExecInitQual(gs_resolve_columns(spec->quals_before, columns), node);
    join->quals_after = ExecInitQual(gs_resolve_columns(spec->quals_after, columns), node);
    join->quals = ExecInitQual(gs_resolve_columns(node->plan->qual, columns), node);
    join->projection =
        ExecBuildProjectionInfo(gs_resolve_columns(node->plan->targetlist, columns),
                                node->ps_ExprContext, node->ps_ResultTupleSlot, node, NULL);
}

static void
begin(CustomScanState *node, EState *estate, int eflags)
{
    RuleJoin *join = (RuleJoin *) node;
    List *children = ((CustomScan *) node->ss.ps.plan)->custom_plans;

    Assert(!(eflags & (EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)));
    join->text_side = ExecInitNode(linitial(children), estate, eflags);
    join->rule_side = ExecInitNode(lsecond(children), estate, eflags);
    node->custom_ps = list_make2(join->text_side, join->rule_side);

    join->store = gs_rule_store_create(join->rule_side, !join->spec.rules_are_outer);
    join->one_rule = bind_rules(join, GS_FORM_ONE, CStringGetTextDatum(""));
    join->one_rule.predicate.form = GS_FORM_RULES; /* so that an error names its rule */
    join->has_paid = gs_force || join->spec.rules_are_outer;
    join->supplier = (GsRuleSupplier){supply_rules, may_bind_early, keeps_looping};
    gs_node_take_rules(matching_node(join), &join->supplier);

    TupleDesc rule_columns = ExecGetResultType(join->rule_side);

    join->null_text =
        ExecInitNullTupleSlot(estate, ExecGetResultType(join->text_side), &TTSOpsVirtual);
    join->null_rule = ExecInitNullTupleSlot(estate, rule_columns, &TTSOpsVirtual);
    join->rule_slot = ExecInitExtraTupleSlot(estate, rule_columns, &TTSOpsMinimalTuple);
    join->rules_context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr rules", ALLOCSET_DEFAULT_SIZES);
    join->row_context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr text row", ALLOCSET_START_SMALL_SIZES);
    init_expressions(join);
}

static void
rescan(CustomScanState *node)
{
    RuleJoin *join = (RuleJoin *) node;

    forget_set(join);
    gs_rule_store_reset(&join->store);
    gs_rescan_child(&node->ss.ps, join->rule_side);

    /* Short scans add up while the rules stay the same, and a set is compiled only once. */
    if (join->rule_side->chgParam)
    {
        join->has_paid = gs_force || join->spec.rules_are_outer;
        join->loop_time = join->loop_rows = 0;
    }
    gs_rescan_child(&node->ss.ps, join->text_side);
}

static void
end(CustomScanState *node)
{
    gs_rule_store_end(&((RuleJoin *) node)->store);
    ExecEndNode(((RuleJoin *) node)->text_side);
    ExecEndNode(((RuleJoin *) node)->rule_side);
}

static void
explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
    static const char *const types[][2] = {[JOIN_INNER] = {"Inner", "Inner"},
                                           [JOIN_LEFT] = {"Left", "Right"},
                                           [JOIN_SEMI] = {"Semi", "Right Semi"},
                                           [JOIN_ANTI] = {"Anti", "Right Anti"}};
    const RuleJoin *join = (RuleJoin *) node;
    const GsJoinSpec *spec = &join->spec;
    List *context = set_deparse_context_plan(es->deparse_cxt, node->ss.ps.plan, ancestors);
    List *others = list_concat_copy(spec->quals_before, spec->quals_after);

    ExplainPropertyText("Join Type", types[spec->type][spec->rules_are_outer], es);
    ExplainPropertyText("Rules", deparse_expression((Node *) spec->pattern, context, true, false),
                        es);
    if (spec->alternatives)
        ExplainPropertyText("Also Matched",
                            deparse_expression((Node *) spec->other_texts, context, true, false),
                            es);
    if (others)
        ExplainPropertyText(
            "Join Filter",
            deparse_expression((Node *) make_ands_explicit(others), context, true, false), es);
    if (join->why_one_by_one)
        ExplainPropertyText("Tried One by One", join->why_one_by_one, es);
}

static Node *
create_state(CustomScan *scan)
{
    static const CustomExecMethods methods = {.CustomName = "GpuStrJoin",
                                              .BeginCustomScan = begin,
                                              .ExecCustomScan = next_output,
                                              .EndCustomScan = end,
                                              .ReScanCustomScan = rescan,
                                              .ExplainCustomScan = explain};
    RuleJoin *join = (RuleJoin *) newNode(sizeof(RuleJoin), T_CustomScanState);

    join->base.methods = &methods;
    join->spec = gs_join_spec_load(scan);
    return (Node *) join;
}

const CustomScanMethods gs_join_methods = {"GpuStrJoin", create_state};
