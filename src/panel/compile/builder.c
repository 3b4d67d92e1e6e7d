/* Keeps account of a panel's steps, tables, columns and constants. */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "engine/steps.h"
#include "panel/compile/builder.h"

/*
 * Once the values are known, a step of a dry run may become this many, and the stack may be this
 * much deeper.
 */
#define STEP_GROWTH_MAX 4
#define STACK_GROWTH_MAX 4

static bool
varies(Node *node, void *unused)
{
    if (!node)
        return false;
    /* The CaseTestExpr of an array's cast stands for an element, and not for anything outside. */
    if (IsA(node, ArrayCoerceExpr))
        return varies((Node *) ((ArrayCoerceExpr *) node)->arg, unused);
    return IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, CaseTestExpr) ||
           IsA(node, Aggref) || expression_tree_walker(node, varies, unused);
}

bool
gs_is_constant(Node *expression)
{
    return !varies(expression, NULL);
}

GsBuilder
gs_builder_create(const GsPanelShape *shape, ExprContext *context)
{
    GsBuilder builder = {shape, context};

    if (context)
    {
        Assert(list_length(shape->columns) <= GS_PANEL_COLUMNS_MAX);
        initStringInfo(&builder.steps);
        initStringInfo(&builder.tables);
    }
    return builder;
}

GsBuilder
gs_builder_for_trial(const GsBuilder *builder)
{
    return gs_builder_create(builder->shape, NULL);
}

bool
gs_builder_fits(const GsBuilder *builder)
{
    return builder->nsteps * STEP_GROWTH_MAX <= GS_PANEL_STEPS_MAX &&
           builder->deepest + STACK_GROWTH_MAX <= GS_PANEL_STACK_MAX &&
           builder->nsearches <= GS_SEARCHES_MAX;
}

static bool
reads_column(GsStepKind kind)
{
    return (kind >= GS_STEP_NUMBER && kind <= GS_STEP_STRING_HEAD) || kind == GS_STEP_PATTERN ||
           kind == GS_STEP_OUTPUT_STRING || kind == GS_STEP_SPAN;
}

/* By how much a step changes the stack's depth. */
static int
stack_effect(GsStepKind kind)
{
    if (kind == GS_STEP_PATTERN)
        return 1;
    return (kind < GS_STEP_FILTER) - (int) gs_step_operands(kind);
}

void
gs_add_step(GsBuilder *builder, GsStep step)
{
    CHECK_FOR_INTERRUPTS();
    builder->nsteps++;
    builder->depth += stack_effect(step.kind);
    builder->deepest = Max(builder->deepest, builder->depth);
    if (reads_column(step.kind))
    {
        builder->used_columns |= UINT64CONST(1) << step.column;
        builder->read_columns |= (uint64) (step.kind != GS_STEP_PATTERN) << step.column;
        builder->span_columns |= (uint64) (step.kind == GS_STEP_SPAN) << step.column;
    }
    if (builder->context)
        appendBinaryStringInfo(&builder->steps, (const char *) &step, sizeof(step));
}

void
gs_keep(GsBuilder *builder, Expr *expression, int column)
{
    if (builder->nregisters == GS_PANEL_REGISTERS)
        return;
    builder->registers[builder->nregisters++] = (GsRegister){expression, column};
    gs_add_plain_step(builder, GS_STEP_KEEP);
}

bool
gs_recall(GsBuilder *builder, Expr *expression, int *column)
{
    for (int i = 0; i < builder->nregisters; i++)
        if (equal(builder->registers[i].expression, expression))
        {
            *column = builder->registers[i].column;
            gs_add_step(builder, (GsStep){GS_STEP_RECALL, .a = i});
            return true;
        }
    return false;
}

/* The tables come straight after the header. */
uint32
gs_add_table(GsBuilder *builder, const void *bytes, size_t size)
{
    if (!builder->context)
        return 0;

    uint32 offset = sizeof(GsPanel) + builder->tables.len;

    appendBinaryStringInfo(&builder->tables, bytes, (int) size);
    gs_pad_to(&builder->tables, sizeof(int64));
    return offset;
}

int
gs_compare_pairs(const void *a, const void *b)
{
    return (((const GsPair *) a)->key > ((const GsPair *) b)->key) -
           (((const GsPair *) a)->key < ((const GsPair *) b)->key);
}

int
gs_find_column(const GsBuilder *builder, Expr *expression)
{
    ListCell *cell;

    foreach(cell, builder->shape->columns)
        if (equal(lfirst(cell), expression))
            return foreach_current_index(cell);
    return GS_NO_COLUMN;
}

int
gs_find_string_column(const GsBuilder *builder, Expr *expression)
{
    int column = gs_find_column(builder, gs_strip_relabeling(expression));

    if (column == GS_NO_COLUMN ||
        !gs_is_stored_as_string(gs_type_of(list_nth(builder->shape->columns, column))))
        return GS_NO_COLUMN;
    return column;
}

bool
gs_is_safe_constant(const GsBuilder *builder, Expr *expression)
{
    return !expression || IsA(expression, Const) ||
           list_member(builder->shape->constants, expression);
}

NullableDatum
gs_constant_value(const GsBuilder *builder, Expr *expression)
{
    NullableDatum result = {.isnull = true};
    int16 length;
    bool is_by_value;

    Assert(gs_is_safe_constant(builder, expression));
    if (!builder->context || !expression)
        return result;
    result.value = ExecEvalExpr(ExecInitExpr(expression, NULL), builder->context, &result.isnull);
    get_typlenbyval(exprType((Node *) expression), &length, &is_by_value);
    if (!result.isnull)
        result.value = length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(result.value))
                                    : datumCopy(result.value, is_by_value, length);
    return result;
}
