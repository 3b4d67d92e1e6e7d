/* Gives each kind of aggregate its measures, and the expression that adds those up. */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "compat.h"
#include "panel/compile/measures.h"
#include "planner/panel/aggregates.h"

static FormData_pg_aggregate
describe_aggregate(Oid function)
{
    HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));
    FormData_pg_aggregate form;

    if (!tuple)
        elog(ERROR, "cache lookup failed for aggregate %u", function);
    memcpy(&form, GETSTRUCT(tuple), offsetof(FormData_pg_aggregate, aggmtransspace));
    ReleaseSysCache(tuple);
    return form;
}

/* The Agg node finds an aggregate's state by its numbers, which have to count up from 0. */
static Expr *
number(GsRewrittenAggregates *result, Aggref *call)
{
    call->aggno = call->aggtransno = result->count++;
    gs_forget_presorting(call);
    return (Expr *) call;
}

static List *
as_arguments(Expr *argument)
{
    return list_make1(makeTargetEntry(argument, 1, NULL, false));
}

/* Of the same rows as the query's aggregate. */
static Expr *
add_measure(GsRewrittenAggregates *result, const Aggref *call, Oid function, Oid type)
{
    Aggref *measure = copyObjectImpl(call);

    measure->aggfnoid = function;
    measure->aggtype = type;
    measure->aggtranstype = InvalidOid;
    measure->aggsplit = AGGSPLIT_INITIAL_SERIAL;
    measure->aggno = measure->aggtransno = -1;
    result->inputs = list_append_unique(result->inputs, measure);
    return (Expr *) measure;
}

static Expr *
aggregate_of(GsRewrittenAggregates *result, Oid function, Expr *measure)
{
    Aggref *call = makeNode(Aggref);

    call->aggfnoid = function;
    call->aggtype = get_func_rettype(function);
    call->aggtranstype = describe_aggregate(function).aggtranstype;
    call->aggargtypes = list_make1_oid(exprType((Node *) measure));
    call->args = as_arguments(measure);
    call->aggkind = AGGKIND_NORMAL;
    call->location = -1;
    return number(result, call);
}

static Expr *
call_function(Oid function, List *arguments, CoercionForm form)
{
    return (Expr *) makeFuncExpr(function, get_func_rettype(function), arguments, InvalidOid,
                                 InvalidOid, form);
}

static Expr *
cast(Oid function, Expr *value)
{
    return call_function(function, list_make1(value), COERCE_EXPLICIT_CAST);
}

/* "value" is a bigint or a double, and both have a zero with no bit set. */
static Expr *
zero_if_null(Expr *value)
{
    CoalesceExpr *choice = makeNode(CoalesceExpr);

    choice->coalescetype = exprType((Node *) value);
    choice->args = list_make2(value, makeConst(choice->coalescetype, -1, InvalidOid, sizeof(int64),
                                               Int64GetDatum(0), false, FLOAT8PASSBYVAL));
    choice->location = -1;
    return (Expr *) choice;
}

/* A numeric, and NULL if there are no rows. */
static Expr *
total_count(GsRewrittenAggregates *result, const Aggref *call)
{
    return aggregate_of(result, F_SUM_INT8,
                        add_measure(result, call, call->aggstar ? F_COUNT_ : F_COUNT_ANY, INT8OID));
}

typedef struct SumKind
{
    Oid sum;
    Oid mean;
    Oid measure_type;
    Oid total; /* the sum of such measures */
    Oid cast;  /* from that to the type of the sum */
} SumKind;

static const SumKind *
find_sum_kind(Oid function)
{
    static const SumKind kinds[] = {
        {F_SUM_INT2, F_AVG_INT2, INT8OID, F_SUM_INT8, F_INT8_NUMERIC},
        {F_SUM_INT4, F_AVG_INT4, INT8OID, F_SUM_INT8, F_INT8_NUMERIC},
        {F_SUM_INT8, F_AVG_INT8, NUMERICOID, F_SUM_NUMERIC},
        {F_SUM_NUMERIC, F_AVG_NUMERIC, NUMERICOID, F_SUM_NUMERIC},
        {F_SUM_FLOAT4, F_AVG_FLOAT4, FLOAT8OID, F_SUM_FLOAT8, F_FLOAT4_FLOAT8},
        {F_SUM_FLOAT8, F_AVG_FLOAT8, FLOAT8OID, F_SUM_FLOAT8}};

    for (size_t i = 0; i < lengthof(kinds); i++)
        if (kinds[i].sum == function || kinds[i].mean == function)
            return &kinds[i];
    return NULL;
}

/*
 * Calls the final function of PostgreSQL's own avg on {count, sum, anything}.  The last is the mean
 * of the cells, only so that values whose squares overflow raise the error that they always do. The
 * sum starts from 0 there, and so is never -0.
 */
static Expr *
mean_of_floats(GsRewrittenAggregates *result, const Aggref *call, Expr *measure)
{
    ArrayExpr *state = makeNode(ArrayExpr);
    Expr *sum = zero_if_null(aggregate_of(result, F_SUM_FLOAT8, measure));
    Expr *zero = lsecond(((CoalesceExpr *) sum)->args);

    state->array_typeid = FLOAT8ARRAYOID;
    state->element_typeid = FLOAT8OID;
    state->elements =
        list_make3(zero_if_null(cast(F_FLOAT8_NUMERIC, total_count(result, call))),
                   call_function(F_FLOAT8PL, list_make2(zero, sum), COERCE_EXPLICIT_CALL),
                   zero_if_null(aggregate_of(result, F_AVG_FLOAT8, measure)));
    state->location = -1;
    return call_function(F_FLOAT8_AVG, list_make1(state), COERCE_EXPLICIT_CALL);
}

static Expr *
rewrite_sum(GsRewrittenAggregates *result, const Aggref *call, const SumKind *kind)
{
    Expr *measure = add_measure(result, call, kind->sum, kind->measure_type);

    if (call->aggfnoid == kind->mean && kind->measure_type == FLOAT8OID)
        return mean_of_floats(result, call, measure);

    Expr *total = aggregate_of(result, kind->total, measure);

    if (call->aggfnoid == kind->mean)
        return call_function(F_NUMERIC_DIV, list_make2(total, total_count(result, call)),
                             COERCE_EXPLICIT_CALL);
    return OidIsValid(kind->cast) ? cast(kind->cast, total) : total;
}

static Expr *
rewrite_extreme(GsRewrittenAggregates *result, const Aggref *call)
{
    Aggref *outer = copyObjectImpl(call);

    outer->args = as_arguments(add_measure(result, call, call->aggfnoid, call->aggtype));
    outer->aggfilter = NULL;
    return number(result, outer);
}

/* The cells compute its arguments, but as the aggregate would: only where its filter holds. */
static Expr *
keep_aggregate(GsRewrittenAggregates *result, const Aggref *call)
{
    Aggref *kept = copyObjectImpl(call);
    ListCell *cell;

    if (kept->aggfilter && !gs_is_constant((Node *) kept->aggfilter))
        result->inputs = list_append_unique(result->inputs, kept->aggfilter);
    foreach(cell, kept->args)
    {
        TargetEntry *argument = lfirst(cell);

        if (gs_is_constant((Node *) argument->expr))
            continue;
        if (!IsA(argument->expr, Var))
            argument->expr = gs_only_where(kept->aggfilter, argument->expr);
        result->inputs = list_append_unique(result->inputs, argument->expr);
    }
    result->repeats_cells |= !kept->aggdistinct;
    return number(result, kept);
}

/*
 * One that a parallel plan can split takes its rows in any order.  From version 16 on that includes
 * array_agg and string_agg, but people count on those to follow a serial scan.
 */
static bool
ignores_row_order(const Aggref *call, const FormData_pg_aggregate *form)
{
    return call->aggdistinct || call->aggorder ||
           (OidIsValid(form->aggcombinefn) && call->aggtype != TEXTOID &&
            call->aggtype != BYTEAOID && !type_is_array(call->aggtype));
}

static Expr *
rewrite(GsRewrittenAggregates *result, const Aggref *call)
{
    FormData_pg_aggregate form = describe_aggregate(call->aggfnoid);
    const SumKind *kind = find_sum_kind(call->aggfnoid);

    if (!call->aggdistinct && !call->aggorder)
    {
        if (call->aggfnoid == F_COUNT_ || call->aggfnoid == F_COUNT_ANY)
            return zero_if_null(cast(F_INT8_NUMERIC, total_count(result, call)));
        if (kind)
            return rewrite_sum(result, call, kind);
        if (OidIsValid(form.aggsortop) &&
            call->aggtype == exprType((Node *) linitial_node(TargetEntry, call->args)->expr))
            return rewrite_extreme(result, call);
    }
    return ignores_row_order(call, &form) ? keep_aggregate(result, call) : NULL;
}

bool
gs_rewrite_aggregates(List *aggregates, GsRewrittenAggregates *result)
{
    ListCell *cell;

    *result = (GsRewrittenAggregates){0};
    foreach(cell, aggregates)
    {
        result->results = lappend(result->results, rewrite(result, lfirst(cell)));
        if (!llast(result->results))
            return false;
    }
    return true;
}
