/* Splits a shape's quals and outputs between the engines and PostgreSQL. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"
#include "utils/pg_locale.h"

#include "compat.h"
#include "panel/compile/buckets.h"
#include "panel/compile/compile.h"

/* A boolean can also be NULL. */
#define TRUTH_VALUES 3

typedef struct Compilation
{
    GsBuilder builder;
    GsPanel header;
    GsCompiledPanel *result;
    bool lacks_column;
} Compilation;

static Node *read_fields(Node *node, void *context);

static Expr *
integer_constant(int value)
{
    return (Expr *) makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(value), false,
                              true);
}

static void
add_filters(Compilation *compilation)
{
    GsBuilder *builder = &compilation->builder;
    GsCompiledPanel *result = compilation->result;
    ListCell *cell;

    foreach(cell, builder->shape->quals)
    {
        Expr *qual = lfirst(cell);

        if (gs_can_translate(builder, qual).kind == GS_STORED_NONE)
        {
            result->residuals = lappend(result->residuals, qual);
            continue;
        }
        (void) gs_translate(builder, qual);
        gs_add_plain_step(builder, GS_STEP_FILTER);
        result->filters = lappend(result->filters, qual);

        GsRange *range = gs_range_of_qual(builder, qual);

        if (!range)
            continue;
        range->qual = qual;
        result->ranges = lappend(result->ranges, range);
    }
    result->filter_columns = builder->used_columns;
    result->filter_terms = list_length(builder->terms);
}

/* Returns a Var for the field, with the type of "stands_for".  Equal fields are kept once. */
static Node *
add_field(Compilation *compilation, GsField field, Node *stands_for)
{
    List **fields = &compilation->result->fields;
    int number = 0;

    while (number < list_length(*fields) &&
           !equal(((GsField *) list_nth(*fields, number))->expression, field.expression))
        number++;
    if (number == list_length(*fields))
    {
        field.key = field.measure ? 0 : (int) compilation->header.nkeys++;
        field.column = makeVar(INDEX_VAR, (AttrNumber) (number + 1), exprType(stands_for),
                               exprTypmod(stands_for), exprCollation(stands_for), 0);
        *fields = lappend(*fields, memcpy(palloc(sizeof(field)), &field, sizeof(field)));
    }
    return (Node *) ((GsField *) list_nth(*fields, number))->column;
}

static Node *
add_key(Compilation *compilation, Expr *expression, GsStoredType type, int choices)
{
    return add_field(compilation, (GsField){expression, .type = type, .choices = choices},
                     (Node *) expression);
}

static Node *
replace_node(Node *node, void *pair)
{
    return node == linitial(pair) ? lsecond(pair)
                                  : expression_tree_mutator(node, replace_node, pair);
}

/* Returns the expression with its time replaced by a key that holds that time rounded down. */
static Node *
read_bucket(Compilation *compilation, Expr *expression, Expr *time)
{
    GsField field = {expression, .type = {GS_STORED_INT64}, .is_bucket = true};

    return replace_node((Node *) expression,
                        list_make2(time, add_field(compilation, field, (Node *) time)));
}

/* The same CASE, but giving the number of the arm that is taken, from 1, or 0 for none. */
static CaseExpr *
number_arms(const CaseExpr *choice)
{
    CaseExpr *numbered = makeNode(CaseExpr);
    ListCell *cell;

    numbered->casetype = INT4OID;
    numbered->arg = choice->arg;
    numbered->defresult = integer_constant(0);
    foreach(cell, choice->args)
    {
        CaseWhen *arm = makeNode(CaseWhen);

        arm->expr = lfirst_node(CaseWhen, cell)->expr;
        arm->result = integer_constant(foreach_current_index(cell) + 1);
        numbered->args = lappend(numbered->args, arm);
    }
    return numbered;
}

/* Groups by which arm is taken, and so needs one key however many arms there are. */
static Node *
read_arm(Compilation *compilation, const CaseExpr *choice, CaseExpr *numbered)
{
    Node *taken = add_key(compilation, (Expr *) numbered, (GsStoredType){GS_STORED_INT32},
                          list_length(choice->args) + 1);
    CaseExpr *result = makeNode(CaseExpr);
    ListCell *cell;

    result->casetype = choice->casetype;
    result->casecollid = choice->casecollid;
    foreach(cell, choice->args)
    {
        CaseWhen *arm = makeNode(CaseWhen);

        arm->expr = (Expr *) makeFuncExpr(
            F_INT4EQ, BOOLOID, list_make2(taken, integer_constant(foreach_current_index(cell) + 1)),
            InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
        arm->result =
            (Expr *) read_fields((Node *) lfirst_node(CaseWhen, cell)->result, compilation);
        result->args = lappend(result->args, arm);
    }
    result->defresult = (Expr *) read_fields((Node *) choice->defresult, compilation);
    return (Node *) result;
}

static int
count_choices(const CaseExpr *choice)
{
    ListCell *cell;

    foreach(cell, choice->args)
        if (!gs_is_constant((Node *) lfirst_node(CaseWhen, cell)->result))
            return 0;
    return gs_is_constant((Node *) choice->defresult) ? list_length(choice->args) + 1 : 0;
}

static Node *
read_measure(Compilation *compilation, Aggref *call)
{
    GsMeasure *measure = gs_describe_measure(&compilation->builder, call);
    Expr *weight = compilation->builder.shape->repeats_cells
                       ? NULL
                       : (Expr *) makeVar(INDEX_VAR, 1, INT8OID, -1, InvalidOid, 0);

    if (call->aggstar && !call->aggfilter)
        return (Node *) gs_measure_of_alike(call, weight);
    if (measure)
        return add_field(compilation, (GsField){(Expr *) call, measure}, (Node *) call);
    return read_fields((Node *) gs_measure_of_alike(call, weight), compilation);
}

/* Rewrites an expression to read a cell's fields, and adds those that it needs. */
static Node *
read_fields(Node *node, void *context)
{
    Compilation *compilation = context;
    const GsBuilder *builder = &compilation->builder;
    Expr *expression = (Expr *) node;

    check_stack_depth();
    if (!node || IsA(node, List) || IsA(node, CaseWhen))
        return expression_tree_mutator(node, read_fields, context);
    if (gs_is_constant(node) || (IsA(node, Var) && ((Var *) node)->varno == INDEX_VAR))
        return node;
    if (IsA(node, Aggref))
        return read_measure(compilation, (Aggref *) node);
    if (gs_find_column(builder, expression) != GS_NO_COLUMN)
        return add_key(compilation, expression, gs_type_of(expression), 0);
    if (gs_is_extracted_text(builder, expression))
        return add_key(compilation, expression, gs_type_of(expression), 0);

    GsStoredType type = gs_can_translate(builder, expression);

    if (type.kind != GS_STORED_NONE)
        return add_key(compilation, expression, type,
                       type.kind == GS_STORED_BOOL ? TRUTH_VALUES
                       : IsA(node, CaseExpr)       ? count_choices((CaseExpr *) node)
                                                   : 0);

    Expr *time = gs_bucketed_time(builder, expression);
    CaseExpr *numbered = IsA(node, CaseExpr) ? number_arms((CaseExpr *) node) : NULL;

    if (time)
        return read_bucket(compilation, expression, time);
    if (numbered && gs_can_translate(builder, (Expr *) numbered).kind != GS_STORED_NONE)
        return read_arm(compilation, (CaseExpr *) node, numbered);
    compilation->lacks_column |= IsA(node, Var) || IsA(node, PlaceHolderVar);
    return expression_tree_mutator(node, read_fields, context);
}

static void
output_key(Compilation *compilation, const GsField *field)
{
    GsBuilder *builder = &compilation->builder;

    if (gs_is_stored_as_string(field->type))
    {
        int column = gs_find_column(builder, field->expression);

        compilation->header.string_keys |= 1U << field->key;
        if (column != GS_NO_COLUMN)
            gs_add_step(builder, (GsStep){GS_STEP_OUTPUT_STRING, column});
        else
            (void) gs_read_text(builder, field->expression, (GsStep){GS_STEP_OUTPUT_TEXT});
        return;
    }
    if (field->is_bucket)
        gs_push_bucket(builder, field->expression);
    else
        (void) gs_translate(builder, field->expression);
    gs_add_plain_step(builder, GS_STEP_OUTPUT);
}

static bool
add_cells(Compilation *compilation)
{
    GsCompiledPanel *result = compilation->result;
    GsPanel *header = &compilation->header;
    Aggref *count = makeNode(Aggref);
    ListCell *cell;

    count->aggfnoid = F_COUNT_;
    count->aggtype = INT8OID;
    count->aggstar = true;
    (void) add_field(compilation,
                     (GsField){(Expr *) count, gs_describe_measure(&compilation->builder, count)},
                     (Node *) count);
    result->cell_quals = (List *) read_fields((Node *) result->residuals, compilation);
    result->cell_outputs =
        (List *) read_fields((Node *) compilation->builder.shape->outputs, compilation);
    if (compilation->lacks_column || header->nkeys > GS_PANEL_KEYS_MAX)
        return false;

    uint32 output = header->nkeys;

    header->sink = GS_SINK_CELLS;
    foreach(cell, result->fields)
        if (!((GsField *) lfirst(cell))->measure)
            output_key(compilation, lfirst(cell));
    foreach(cell, result->fields)
    {
        GsMeasure *measure = ((GsField *) lfirst(cell))->measure;

        if (measure && !gs_add_measure(&compilation->builder, header, measure, output++))
            return false;
    }
    return true;
}

/* The column of strings that this sort key orders by their bytes, or GS_NO_COLUMN. */
static int
bytewise_column(const GsBuilder *builder, Expr *key)
{
    Oid type = exprType((Node *) key);
    Oid collation = exprCollation((Node *) key);
    bool is_bytewise = type == UUIDOID || ((type == TEXTOID || type == VARCHAROID) &&
                                           OidIsValid(collation) && gs_sorts_by_bytes(collation));

    return is_bytewise ? gs_find_string_column(builder, key) : GS_NO_COLUMN;
}

static void
push_sort_value(GsBuilder *builder, Expr *key, int string_column)
{
    if (string_column != GS_NO_COLUMN)
        gs_add_step(builder, (GsStep){GS_STEP_STRING_HEAD, string_column});
    else
        gs_make_sortable(builder, key, gs_translate(builder, key));
}

static void
output_sort_key(GsBuilder *builder, Expr *key, int direction, int string_column)
{
    push_sort_value(builder, key, string_column);
    gs_add_plain_step(builder, GS_STEP_IS_NULL);
    if (direction & GS_NULLS_FIRST)
        gs_add_plain_step(builder, GS_STEP_NOT);
    gs_add_plain_step(builder, GS_STEP_OUTPUT);

    /* -1 - x reverses the order, and cannot overflow. */
    if (direction & GS_DESCENDING)
        gs_push_number(builder, -1);
    push_sort_value(builder, key, string_column);
    if (direction & GS_DESCENDING)
        gs_add_step(builder, (GsStep){GS_STEP_INTEGER, .a = 64, .b = GS_SUBTRACT});
    gs_push_number(builder, 0);
    gs_add_plain_step(builder, GS_STEP_COALESCE);
    gs_add_plain_step(builder, GS_STEP_OUTPUT);
}

/*
 * Outputs as many of the leading sort keys as the engines can compute.  A string gives only its
 * first bytes, so no key can follow it.  The Sort above the node settles the ties that remain.
 */
static bool
add_order(Compilation *compilation)
{
    GsBuilder *builder = &compilation->builder;
    const GsPanelShape *shape = builder->shape;
    GsCompiledPanel *result = compilation->result;
    int taken = 0;
    bool is_whole = true;

    compilation->header.sink = GS_SINK_TOP;
    for (; is_whole && taken < Min(list_length(shape->outputs), GS_PANEL_KEYS_MAX / 2); taken++)
    {
        Expr *key = list_nth(shape->outputs, taken);
        int string_column = bytewise_column(builder, key);
        GsStoredType type = gs_can_translate(builder, key);

        if (string_column == GS_NO_COLUMN && type.kind == GS_STORED_NONE)
            break;
        if (taken == 0 && string_column == GS_NO_COLUMN && type.kind != GS_STORED_ENUM)
            result->sort_column = gs_find_column(builder, gs_strip_relabeling(key));
        output_sort_key(builder, key, list_nth_int(shape->directions, taken), string_column);
        is_whole = string_column == GS_NO_COLUMN;
    }
    compilation->header.nkeys = 2 * taken;
    result->sort_keys = taken;
    result->keeps_ties = shape->keeps_ties || !is_whole || taken < list_length(shape->outputs);
    return taken > 0 || shape->mode == GS_PANEL_ROWS;
}

GsCompiledPanel *
gs_compile_panel(const GsPanelShape *shape, ExprContext *context)
{
    GsCompiledPanel *result = palloc0(sizeof(GsCompiledPanel));
    Compilation compilation = {gs_builder_create(shape, context), .result = result};
    GsBuilder *builder = &compilation.builder;

    result->sort_column = GS_NO_COLUMN;
    add_filters(&compilation);
    if (!(shape->mode == GS_PANEL_GROUPS ? add_cells : add_order)(&compilation) ||
        (!context && !gs_builder_fits(builder)))
        return NULL;
    result->used_columns = builder->used_columns;
    result->read_columns = builder->read_columns;
    result->span_columns = builder->span_columns;
    result->terms = builder->terms;
    result->may_raise = builder->may_raise;
    if (context)
        result->panel = gs_builder_finish(builder, &compilation.header, result->matchers);
    return result;
}
