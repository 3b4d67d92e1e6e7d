/* Translates columns, constants, logic, CASE, casts, arithmetic and rounding. */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "panel/compile/translate.h"

static bool
is_translated(GsStoredType type)
{
    return type.kind != GS_STORED_NONE;
}

/*
 * Whether the type can be a constant on the stack, or the result of CASE or COALESCE.  A numeric
 * cannot: each keeps the scale that it was written with, and the stack has only the digits.
 */
static bool
can_be_chosen(GsStoredType type)
{
    return is_translated(type) && type.kind != GS_STORED_DECIMAL && !gs_is_stored_as_string(type);
}

static GsStoredType
translate_constant(GsBuilder *builder, Expr *expression)
{
    GsStoredType type = gs_type_of(expression);
    int64 number;

    if (!can_be_chosen(type) || !gs_is_safe_constant(builder, expression))
        return GS_UNTRANSLATED;

    NullableDatum constant = gs_constant_value(builder, expression);

    if (constant.isnull)
        gs_push_state(builder, GS_VALUE_NULL);
    else
    {
        (void) gs_datum_to_number(type, constant.value, &number);
        gs_push_number(builder, number);
    }
    return type;
}

/* Joins the operands with a step, from left to right. */
static bool
translate_operands(GsBuilder *builder, List *operands, GsStepKind kind)
{
    ListCell *cell;

    foreach(cell, operands)
    {
        if (!is_translated(gs_translate(builder, lfirst(cell))))
            return false;
        if (foreach_current_index(cell) > 0)
            gs_add_plain_step(builder, kind);
    }
    return true;
}

static GsStoredType
translate_logic(GsBuilder *builder, BoolExpr *logic)
{
    if (!translate_operands(builder, logic->args,
                            logic->boolop == AND_EXPR ? GS_STEP_AND : GS_STEP_OR))
        return GS_UNTRANSLATED;
    if (logic->boolop == NOT_EXPR)
        gs_add_plain_step(builder, GS_STEP_NOT);
    return GS_TRUTH;
}

static GsStoredType
translate_null_test(GsBuilder *builder, NullTest *test)
{
    int column = gs_find_string_column(builder, test->arg);

    if (column != GS_NO_COLUMN)
        gs_add_step(builder, (GsStep){GS_STEP_NUMBER, column});
    else if (gs_is_extracted_text(builder, test->arg))
        (void) gs_read_text(builder, test->arg, (GsStep){GS_STEP_TEXT_IN});
    else if (!is_translated(gs_translate(builder, test->arg)))
        return GS_UNTRANSLATED;
    gs_add_plain_step(builder, GS_STEP_IS_NULL);
    if (test->nulltesttype == IS_NOT_NULL)
        gs_add_plain_step(builder, GS_STEP_NOT);
    return GS_TRUTH;
}

static GsStoredType
translate_truth_test(GsBuilder *builder, BooleanTest *test)
{
    BoolTestType kind = test->booltesttype;

    if (!is_translated(gs_translate(builder, test->arg)))
        return GS_UNTRANSLATED;
    if (kind == IS_FALSE || kind == IS_NOT_FALSE)
        gs_add_plain_step(builder, GS_STEP_NOT);
    if (kind == IS_UNKNOWN || kind == IS_NOT_UNKNOWN)
        gs_add_plain_step(builder, GS_STEP_IS_NULL);
    else
    {
        gs_push_number(builder, false);
        gs_add_plain_step(builder, GS_STEP_COALESCE);
    }
    if (kind == IS_NOT_TRUE || kind == IS_NOT_FALSE || kind == IS_NOT_UNKNOWN)
        gs_add_plain_step(builder, GS_STEP_NOT);
    return GS_TRUTH;
}

static Node *
use_case_value(Node *node, void *value)
{
    if (node && IsA(node, CaseTestExpr))
        return value;
    if (node && (IsA(node, CaseExpr) || IsA(node, ArrayCoerceExpr)))
        return node;
    return expression_tree_mutator(node, use_case_value, value);
}

/*
 * Starts from the ELSE, and lets each arm from the last to the first override what is there, so the
 * stack does not grow with the arms.  The arms' patterns are bound beforehand, because a chain
 * needs them in the order that they were written.
 */
static GsStoredType
translate_case(GsBuilder *builder, CaseExpr *choice)
{
    int narms = list_length(choice->args);
    GsPatternTest *tests = palloc0(sizeof(GsPatternTest) * narms);
    int chain = narms > 1 ? ++builder->nchains : GS_NO_CHAIN;
    ListCell *cell;

    if (!can_be_chosen(gs_type_of((Expr *) choice)))
        return GS_UNTRANSLATED;
    foreach(cell, choice->args)
        (void) gs_bind_pattern_test(builder, lfirst_node(CaseWhen, cell)->expr, chain,
                                    &tests[foreach_current_index(cell)]);
    if (!is_translated(gs_translate(builder, choice->defresult)))
        return GS_UNTRANSLATED;
    for (int i = narms - 1; i >= 0; i--)
    {
        CaseWhen *arm = list_nth(choice->args, i);
        Expr *condition =
            choice->arg ? (Expr *) use_case_value((Node *) arm->expr, choice->arg) : arm->expr;

        if (is_translated(tests[i].type))
            gs_push_pattern_test(builder, &tests[i]);
        else if (!is_translated(gs_translate(builder, condition)))
            return GS_UNTRANSLATED;
        if (!is_translated(gs_translate(builder, arm->result)))
            return GS_UNTRANSLATED;
        gs_add_plain_step(builder, GS_STEP_SELECT);
    }
    return gs_type_of((Expr *) choice);
}

static GsStoredType
translate_cast(GsBuilder *builder, FuncExpr *cast)
{
    GsStoredType type = gs_type_of((Expr *) cast);
    GsStep step = {0};

    switch (cast->funcid)
    {
        case F_INT4_BOOL:
        case F_INT4_INT2:
        case F_INT8_INT2:
        case F_INT8_INT4:
        case F_FLOAT8_FLOAT4:
            break;
        case F_NUMERIC_INT2:
        case F_NUMERIC_INT4:
        case F_NUMERIC_INT8:
            type = (GsStoredType){GS_STORED_DECIMAL, 0};
            break;
        case F_INT2_INT4:
        case F_INT2_INT8:
            step = (GsStep){GS_STEP_NARROW, .a = 16};
            break;
        case F_INT4_INT8:
            step = (GsStep){GS_STEP_NARROW, .a = 32};
            break;
        case F_FLOAT8_INT2:
        case F_FLOAT8_INT4:
        case F_FLOAT8_INT8:
            step = (GsStep){GS_STEP_TO_FLOAT};
            break;
        default:
            return gs_translate_number_of_text(builder, (Expr *) cast);
    }
    if (!is_translated(gs_translate(builder, linitial(cast->args))))
        return GS_UNTRANSLATED;
    builder->may_raise |= step.kind == GS_STEP_NARROW;
    if (step.kind != 0)
        gs_add_step(builder, step);
    return type;
}

static bool
is_integer(Oid type)
{
    return type == INT2OID || type == INT4OID || type == INT8OID;
}

static bool
is_float(Oid type)
{
    return type == FLOAT4OID || type == FLOAT8OID;
}

static GsStoredType
translate_operator(GsBuilder *builder, OpExpr *call)
{
    static const char symbols[] = {[GS_ADD] = '+',    [GS_SUBTRACT] = '-', [GS_MULTIPLY] = '*',
                                   [GS_DIVIDE] = '/', [GS_MODULO] = '%',   '\0'};
    Oid type = call->opresulttype;
    Oid left;
    Oid right;

    if (call->opno >= FirstGenbkiObjectId || list_length(call->args) != 2)
        return GS_UNTRANSLATED;
    if (type == BOOLOID)
        return gs_translate_comparison(builder, call);

    const char *name = get_opname(call->opno);
    const char *symbol = strlen(name) == 1 ? strchr(symbols, *name) : NULL;
    bool (*is_alike)(Oid) = is_integer(type) ? is_integer : is_float;

    op_input_types(call->opno, &left, &right);
    if (!symbol || !is_alike(type) || !is_alike(left) || !is_alike(right) ||
        !is_translated(gs_translate(builder, linitial(call->args))) ||
        !is_translated(gs_translate(builder, lsecond(call->args))))
        return GS_UNTRANSLATED;
    builder->may_raise = true;
    gs_add_step(builder, (GsStep){is_integer(type) ? GS_STEP_INTEGER : GS_STEP_FLOAT,
                                  .a = get_typlen(type) * BITS_PER_BYTE, .b = symbol - symbols});
    return gs_type_of((Expr *) call);
}

static GsStoredType
translate_rounding(GsBuilder *builder, Expr *expression, const GsTerm *term)
{
    if (!gs_is_safe_constant(builder, term->operand) ||
        !gs_is_safe_constant(builder, term->option) ||
        !is_translated(gs_translate(builder, term->argument)))
        return GS_UNTRANSLATED;

    NullableDatum scale = gs_constant_value(builder, term->operand);
    NullableDatum ansi = gs_constant_value(builder, term->option);

    builder->terms = lappend(builder->terms, expression);
    builder->may_raise |=
        !IsA(term->option, Const) || DatumGetBool(((Const *) term->option)->constvalue);
    if (scale.isnull || ansi.isnull)
        gs_make_null(builder);
    else
    {
        GsRounding rounding =
            gs_rounding(term->number_type, DatumGetInt32(scale.value), term->half_even);

        gs_add_step(builder,
                    (GsStep){GS_STEP_ROUND, .a = gs_add_table(builder, &rounding, sizeof(rounding)),
                             .b = DatumGetBool(ansi.value)});
    }
    return gs_type_of(expression);
}

/* A domain's value is its base type's.  Other relabelings, as from integer to oid, change it. */
static GsStoredType
translate_relabeling(GsBuilder *builder, RelabelType *relabeling)
{
    if (getBaseType(relabeling->resulttype) != getBaseType(exprType((Node *) relabeling->arg)))
        return GS_UNTRANSLATED;
    return gs_translate(builder, relabeling->arg);
}

GsStoredType
gs_translate(GsBuilder *builder, Expr *expression)
{
    int column = gs_find_column(builder, expression);
    GsPatternTest test;
    GsTerm term;

    check_stack_depth();
    if (column != GS_NO_COLUMN)
    {
        GsStoredType type = gs_type_of(expression);

        gs_add_step(builder, (GsStep){GS_STEP_NUMBER, column});
        return gs_is_stored_as_string(type) ? GS_UNTRANSLATED : type;
    }
    if (gs_is_constant((Node *) expression))
        return translate_constant(builder, expression);
    if (gs_bind_pattern_test(builder, expression, GS_NO_CHAIN, &test))
    {
        gs_push_pattern_test(builder, &test);
        return test.type;
    }
    if (gs_term_recognize((Node *) expression, &term) && term.kind == GS_TERM_ROUNDING)
        return translate_rounding(builder, expression, &term);
    switch (nodeTag(expression))
    {
        case T_BoolExpr:
            return translate_logic(builder, (BoolExpr *) expression);
        case T_NullTest:
            return translate_null_test(builder, (NullTest *) expression);
        case T_BooleanTest:
            return translate_truth_test(builder, (BooleanTest *) expression);
        case T_CaseExpr:
            return translate_case(builder, (CaseExpr *) expression);
        case T_CoalesceExpr:
            return can_be_chosen(gs_type_of(expression)) &&
                           translate_operands(builder, ((CoalesceExpr *) expression)->args,
                                              GS_STEP_COALESCE)
                       ? gs_type_of(expression)
                       : GS_UNTRANSLATED;
        case T_FuncExpr:
            return translate_cast(builder, (FuncExpr *) expression);
        case T_CoerceViaIO:
            return gs_translate_number_of_text(builder, expression);
        case T_OpExpr:
            return translate_operator(builder, (OpExpr *) expression);
        case T_ScalarArrayOpExpr:
            return gs_translate_list_test(builder, (ScalarArrayOpExpr *) expression);
        case T_RelabelType:
            return translate_relabeling(builder, (RelabelType *) expression);
        default:
            return GS_UNTRANSLATED;
    }
}

GsStoredType
gs_can_translate(const GsBuilder *builder, Expr *expression)
{
    GsBuilder trial = gs_builder_for_trial(builder);
    GsStoredType type = gs_translate(&trial, expression);

    /* Leave room on the stack for the caller to put it under a CASE of its own. */
    trial.deepest += 2;
    return gs_builder_fits(&trial) ? type : GS_UNTRANSLATED;
}

/*
 * Replaces an enum's OID by its position in the enum's order.  An OID that this process has not
 * heard of yet gives a number too large for GS_STEP_NARROW, which leaves its row undecided.
 */
static void
rank_labels(GsBuilder *builder, Oid type)
{
    CatCList *labels = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(type));
    int count = labels->n_members;
    GsPair *ranks = palloc(sizeof(GsPair) * count);

    for (int i = 0; i < count; i++)
    {
        const FormData_pg_enum *label = (Form_pg_enum) GETSTRUCT(&labels->members[i]->tuple);

        ranks[i] = (GsPair){gs_float_order(gs_float_bits(label->enumsortorder), false), label->oid};
    }
    ReleaseSysCacheList(labels);
    qsort(ranks, count, sizeof(GsPair), gs_compare_pairs);
    for (int i = 0; i < count; i++)
        ranks[i] = (GsPair){ranks[i].value, i};
    qsort(ranks, count, sizeof(GsPair), gs_compare_pairs);
    gs_add_step(builder,
                (GsStep){GS_STEP_LOOKUP, .a = gs_add_table(builder, ranks, sizeof(GsPair) * count),
                         .b = count, .value = PG_INT64_MAX});
    gs_add_step(builder, (GsStep){GS_STEP_NARROW, .a = 32});
}

void
gs_make_sortable(GsBuilder *builder, Expr *expression, GsStoredType type)
{
    if (gs_is_stored_as_float(type))
        gs_add_plain_step(builder, GS_STEP_ORDER);
    else if (type.kind == GS_STORED_ENUM)
        rank_labels(builder, getBaseType(exprType((Node *) expression)));
}
