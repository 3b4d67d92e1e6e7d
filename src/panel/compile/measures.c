/* Gives each kind of measure its steps and accumulators, and reads its value back from those. */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "panel/compile/measures.h"
#include "panel/compile/translate.h"

/*
 * Larger floats are left for PostgreSQL to add, so that it raises any overflow.  No sum of smaller
 * ones can overflow, and nor can the sum of squares that avg keeps.
 */
#define MODERATE_FLOAT32 1e25
#define MODERATE_FLOAT64 1e100

static Expr *
bigint_constant(int64 value)
{
    return (Expr *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(value), false,
                              FLOAT8PASSBYVAL);
}

static Expr *
call_function(Oid function, List *arguments)
{
    return (Expr *) makeFuncExpr(function, get_func_rettype(function), arguments, InvalidOid,
                                 InvalidOid, COERCE_EXPLICIT_CALL);
}

Expr *
gs_only_where(Expr *condition, Expr *value)
{
    if (!condition)
        return value;

    CaseWhen *arm = makeNode(CaseWhen);
    CaseExpr *choice = makeNode(CaseExpr);

    *arm = (CaseWhen){arm->xpr, condition, value, -1};
    choice->casetype = exprType((Node *) value);
    choice->casecollid = exprCollation((Node *) value);
    choice->args = list_make1(arm);
    choice->defresult =
        (Expr *) makeNullConst(choice->casetype, exprTypmod((Node *) value), choice->casecollid);
    choice->location = -1;
    return (Expr *) choice;
}

static bool
is_count(const Aggref *call)
{
    return call->aggfnoid == F_COUNT_ || call->aggfnoid == F_COUNT_ANY;
}

/* The operator by which min or max picks its value; InvalidOid for a count or a sum. */
static Oid
sort_operator(const Aggref *call)
{
    return GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggsortop, ObjectIdGetDatum(call->aggfnoid));
}

static Expr *
argument_of(const Aggref *call)
{
    return linitial_node(TargetEntry, call->args)->expr;
}

/* "each" for a row that the count takes in, and otherwise NULL.  The filter is not applied. */
static Expr *
if_counted(const Aggref *call, Expr *each)
{
    if (call->aggstar ||
        (IsA(argument_of(call), Const) && !((Const *) argument_of(call))->constisnull))
        return each;

    NullTest *has_value = makeNode(NullTest);

    has_value->arg = argument_of(call);
    has_value->nulltesttype = IS_NOT_NULL;
    return gs_only_where((Expr *) has_value, each);
}

GsMeasure *
gs_describe_measure(const GsBuilder *builder, const Aggref *call)
{
    GsMeasure *measure = palloc0(sizeof(GsMeasure));
    Oid order = sort_operator(call);

    measure->kind = is_count(call) ? GS_MEASURE_COUNT : GS_MEASURE_SUM;
    measure->value = is_count(call) ? if_counted(call, bigint_constant(1)) : argument_of(call);
    measure->type = gs_can_translate(builder, measure->value);
    if (measure->type.kind == GS_STORED_NONE ||
        (call->aggfilter && gs_can_translate(builder, call->aggfilter).kind == GS_STORED_NONE))
        return NULL;
    measure->filter = call->aggfilter;
    if (!OidIsValid(order))
        return measure;

    const TypeCacheEntry *type = lookup_type_cache(getBaseType(exprType((Node *) measure->value)),
                                                   TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);

    measure->kind = order == type->lt_opr ? GS_MEASURE_LEAST : GS_MEASURE_GREATEST;
    return measure->type.kind != GS_STORED_ENUM && (order == type->lt_opr || order == type->gt_opr)
               ? measure
               : NULL;
}

/* A sum of such values can overflow 64 bits, so their low and high halves are summed apart. */
static bool
is_wide(GsStoredType type)
{
    return type.kind == GS_STORED_INT64 || type.kind == GS_STORED_DECIMAL;
}

static void
push_value(GsBuilder *builder, const GsMeasure *measure)
{
    if (measure->filter)
    {
        gs_push_state(builder, GS_VALUE_NULL);
        (void) gs_translate(builder, measure->filter);
    }
    (void) gs_translate(builder, measure->value);
    if (measure->filter)
        gs_add_plain_step(builder, GS_STEP_SELECT);
    if (!gs_is_stored_as_float(measure->type))
        return;
    if (measure->kind == GS_MEASURE_SUM)
        gs_add_step(builder, (GsStep){GS_STEP_MODERATE,
                                      .value = gs_float_bits(measure->type.kind == GS_STORED_FLOAT32
                                                                 ? MODERATE_FLOAT32
                                                                 : MODERATE_FLOAT64)});
    else
        gs_add_step(builder, (GsStep){GS_STEP_ORDER, .a = true});
}

static void
accumulate(GsPanel *header, GsAccumulatorKind kind, uint32 output)
{
    header->accumulators[header->naccumulators++] = (GsAccumulator){kind, output};
}

bool
gs_add_measure(GsBuilder *builder, GsPanel *header, GsMeasure *measure, uint32 output)
{
    if (output >= GS_PANEL_OUTPUTS_MAX || header->naccumulators + 3 > GS_PANEL_ACCUMULATORS_MAX)
        return false;
    push_value(builder, measure);
    gs_add_plain_step(builder, GS_STEP_OUTPUT);
    measure->first = (int) header->naccumulators;
    accumulate(header, GS_COUNT_VALUES, output);
    if (measure->kind == GS_MEASURE_LEAST || measure->kind == GS_MEASURE_GREATEST)
        accumulate(header, measure->kind == GS_MEASURE_LEAST ? GS_MINIMUM : GS_MAXIMUM, output);
    else if (measure->kind == GS_MEASURE_SUM && is_wide(measure->type))
    {
        accumulate(header, GS_SUM_LOW, output);
        accumulate(header, GS_SUM_HIGH, output);
    }
    else if (measure->kind == GS_MEASURE_SUM)
        accumulate(header, gs_is_stored_as_float(measure->type) ? GS_SUM_FLOATS : GS_SUM, output);
    return true;
}

static Datum
join_halves(int64 low, int64 high, int scale)
{
    Datum upper =
        DirectFunctionCall2(numeric_mul, NumericGetDatum(int64_div_fast_to_numeric(high, scale)),
                            NumericGetDatum(int64_to_numeric(INT64CONST(1) << 32)));

    return DirectFunctionCall2(numeric_add, upper,
                               NumericGetDatum(int64_div_fast_to_numeric(low, scale)));
}

NullableDatum
gs_read_measure(const GsMeasure *measure, const int64 *accumulators)
{
    const int64 *own = accumulators + measure->first;
    bool is_float = gs_is_stored_as_float(measure->type);

    if (measure->kind == GS_MEASURE_COUNT)
        return (NullableDatum){Int64GetDatum(own[0])};
    if (own[0] == 0)
        return (NullableDatum){.isnull = true};
    if (measure->kind != GS_MEASURE_SUM)
        return (NullableDatum){
            gs_number_to_datum(measure->type, is_float ? gs_float_of_order(own[1]) : own[1])};
    if (is_wide(measure->type))
        return (NullableDatum){join_halves(own[1], own[2], measure->type.scale)};
    return (NullableDatum){is_float ? Float8GetDatum(gs_bits_float(own[1]))
                                    : Int64GetDatum(own[1])};
}

static Expr *
weighted_sum(const Aggref *call, Expr *weight)
{
    static const struct
    {
        Oid sum;
        Oid widen_value;
        Oid convert_weight;
        Oid multiply;
    } sums[] = {{F_SUM_INT2, F_INT8_INT2, InvalidOid, F_INT8MUL},
                {F_SUM_INT4, F_INT8_INT4, InvalidOid, F_INT8MUL},
                {F_SUM_INT8, F_NUMERIC_INT8, F_NUMERIC_INT8, F_NUMERIC_MUL},
                {F_SUM_NUMERIC, InvalidOid, F_NUMERIC_INT8, F_NUMERIC_MUL},
                {F_SUM_FLOAT4, F_FLOAT8_FLOAT4, F_FLOAT8_INT8, F_FLOAT8MUL},
                {F_SUM_FLOAT8, InvalidOid, F_FLOAT8_INT8, F_FLOAT8MUL}};
    Expr *value = argument_of(call);

    for (size_t i = 0; i < lengthof(sums); i++)
    {
        if (sums[i].sum != call->aggfnoid)
            continue;
        if (OidIsValid(sums[i].widen_value))
            value = call_function(sums[i].widen_value, list_make1(value));
        if (weight && OidIsValid(sums[i].convert_weight))
            weight = call_function(sums[i].convert_weight, list_make1(weight));
        return weight ? call_function(sums[i].multiply, list_make2(value, weight)) : value;
    }
    elog(ERROR, "aggregate %u is not a measure", call->aggfnoid);
    pg_unreachable();
}

/* A row that is not counted gives NULL here, which adds nothing to the sum above the node. */
Expr *
gs_measure_of_alike(const Aggref *call, Expr *weight)
{
    if (is_count(call))
        return gs_only_where(call->aggfilter,
                             if_counted(call, weight ? weight : bigint_constant(1)));
    return gs_only_where(call->aggfilter, OidIsValid(sort_operator(call))
                                              ? argument_of(call)
                                              : weighted_sum(call, weight));
}
