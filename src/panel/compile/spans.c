/*
 * Translates text that is taken from a column by extractions (expression/extraction.h), and what is
 * computed from such text.  Each extraction narrows a span of the column's string.  The result of
 * regexp_replace is no span, so it has to come last, and the step that reads the text applies it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "expression/extraction.h"
#include "panel/compile/translate.h"

static int push_span(GsBuilder *builder, Expr *expression);

static bool
is_text(const Expr *expression)
{
    Oid type = exprType((const Node *) expression);

    return type == TEXTOID || type == VARCHAROID;
}

static void
note_search(GsBuilder *builder, Expr *expression)
{
    builder->nsearches++;
    builder->terms = lappend(builder->terms, expression);
}

static uint32
add_program(GsBuilder *builder, const GsExtraction *extraction)
{
    return gs_add_table(builder, extraction->program, extraction->program->size);
}

/*
 * Finding a span takes a thread for each row, which is far slower than a pattern's test.  So that
 * test first rules out the strings that have no match.
 */
static int
push_subject(GsBuilder *builder, const GsExtraction *extraction)
{
    int column = gs_find_string_column(builder, extraction->subject);
    GsPatternTest test;

    if (extraction->kind != GS_EXTRACT_GROUP || column == GS_NO_COLUMN ||
        !gs_bind_pattern_test(builder, gs_extraction_test(extraction), GS_NO_CHAIN, &test))
        return push_span(builder, extraction->subject);

    /* The query does not have this test, so only the extraction is listed as a term. */
    builder->terms = list_delete_last(builder->terms);
    gs_push_pattern_test(builder, &test);
    gs_add_step(builder, (GsStep){GS_STEP_SPAN, column});
    return column;
}

/* The subject comes first, so that no regex is compiled in vain for one that is not a column. */
static int
push_extraction(GsBuilder *builder, Expr *expression, GsExtraction *extraction)
{
    int column = push_subject(builder, extraction);

    if (column == GS_NO_COLUMN || !gs_compile_extraction(extraction))
        return GS_NO_COLUMN;

    const text *delimiter = DatumGetTextPP(extraction->pattern->constvalue);
    GsStep step = {GS_STEP_GROUP, column, .b = extraction->group, .value = extraction->number};

    if (extraction->kind == GS_EXTRACT_FIELD)
    {
        step.kind = GS_STEP_FIELD;
        step.b = VARSIZE_ANY_EXHDR(delimiter);
        step.a = gs_add_table(builder, VARDATA_ANY(delimiter), step.b);
    }
    else
        step.a = add_program(builder, extraction);
    note_search(builder, expression);
    gs_add_step(builder, step);
    gs_keep(builder, expression, column);
    return column;
}

static bool
contains_nullif(Node *node, void *unused)
{
    return node && (IsA(node, NullIfExpr) || expression_tree_walker(node, contains_nullif, unused));
}

/*
 * For the likes of nullif(split_part(line, ',', 3), '')::integer.  The first argument is translated
 * several times, so nested NULLIFs would take exponential time, and are refused.
 */
static int
push_unless_equal(GsBuilder *builder, NullIfExpr *call)
{
    Expr *value = linitial(call->args);

    if (gs_find_string_column(builder, value) != GS_NO_COLUMN ||
        contains_nullif((Node *) call->args, NULL))
        return GS_NO_COLUMN;

    int column = push_span(builder, value);
    OpExpr *equality = makeNode(OpExpr);

    *equality = *call;
    equality->xpr.type = T_OpExpr;
    equality->opresulttype = BOOLOID;
    equality->opcollid = InvalidOid;
    if (column == GS_NO_COLUMN || gs_translate(builder, (Expr *) equality).kind == GS_STORED_NONE)
        return GS_NO_COLUMN;
    gs_push_state(builder, GS_VALUE_NULL);
    gs_add_plain_step(builder, GS_STEP_SELECT);
    return column;
}

/* Returns the column that the span lies in, or GS_NO_COLUMN. */
static int
push_span(GsBuilder *builder, Expr *expression)
{
    int column = gs_find_string_column(builder, expression);
    GsExtraction extraction;

    check_stack_depth();
    if (!is_text(expression))
        return GS_NO_COLUMN;
    if (column != GS_NO_COLUMN)
    {
        gs_push_number(builder, true);
        gs_add_step(builder, (GsStep){GS_STEP_SPAN, column});
        return column;
    }
    expression = gs_strip_relabeling(expression);
    if (gs_recall(builder, expression, &column))
        return column;
    if (IsA(expression, NullIfExpr))
        return push_unless_equal(builder, (NullIfExpr *) expression);
    if (!gs_recognize_extraction(expression, &extraction) || extraction.kind == GS_EXTRACT_REPLACED)
        return GS_NO_COLUMN;
    return push_extraction(builder, expression, &extraction);
}

bool
gs_read_text(GsBuilder *builder, Expr *expression, GsStep step)
{
    GsExtraction extraction;
    bool is_replaced = gs_find_string_column(builder, expression) == GS_NO_COLUMN &&
                       gs_recognize_extraction(gs_strip_relabeling(expression), &extraction) &&
                       extraction.kind == GS_EXTRACT_REPLACED;
    int column = push_span(builder, is_replaced ? extraction.subject : expression);

    if (column == GS_NO_COLUMN || (is_replaced && !gs_compile_extraction(&extraction)))
        return false;
    if (is_replaced)
    {
        GsSubstitution table = {add_program(builder, &extraction),
                                .template_length = VARSIZE_ANY_EXHDR(extraction.replacement),
                                .is_global = extraction.is_global};

        table.template_offset =
            gs_add_table(builder, VARDATA_ANY(extraction.replacement), table.template_length);
        step.value = gs_add_table(builder, &table, sizeof(table));
        note_search(builder, gs_strip_relabeling(expression));
    }
    step.column = column;
    gs_add_step(builder, step);
    return true;
}

bool
gs_is_extracted_text(const GsBuilder *builder, Expr *expression)
{
    GsBuilder trial = gs_builder_for_trial(builder);

    return is_text(expression) && gs_find_string_column(builder, expression) == GS_NO_COLUMN &&
           gs_read_text(&trial, expression, (GsStep){GS_STEP_TEXT_LENGTH}) &&
           gs_builder_fits(&trial);
}

/* The step that computes a length or a cast, and its argument.  NULL for any other expression. */
static Expr *
describe_number(Expr *expression, GsStep *step)
{
    if (IsA(expression, FuncExpr))
    {
        const FuncExpr *call = (const FuncExpr *) expression;

        *step = (GsStep){GS_STEP_TEXT_LENGTH, .a = call->funcid != F_OCTET_LENGTH_TEXT};
        return call->funcid == F_LENGTH_TEXT || call->funcid == F_CHAR_LENGTH_TEXT ||
                       call->funcid == F_CHARACTER_LENGTH_TEXT ||
                       call->funcid == F_OCTET_LENGTH_TEXT
                   ? linitial(call->args)
                   : NULL;
    }
    if (!IsA(expression, CoerceViaIO))
        return NULL;

    Oid type = ((CoerceViaIO *) expression)->resulttype;
    bool is_float = type == FLOAT4OID || type == FLOAT8OID;

    if (!is_float && type != INT2OID && type != INT4OID && type != INT8OID)
        return NULL;
    *step = (GsStep){is_float ? GS_STEP_PARSE_FLOAT : GS_STEP_PARSE_INTEGER,
                     .a = get_typlen(type) * BITS_PER_BYTE};
    return ((CoerceViaIO *) expression)->arg;
}

/*
 * The length or cast of a whole column is left to PostgreSQL.  If the column has few values, it is
 * better to group by them and compute it once for each.  Otherwise it is better computed for only
 * the rows that the patterns leave.
 */
GsStoredType
gs_translate_number_of_text(GsBuilder *builder, Expr *expression)
{
    GsStep step;
    Expr *argument = describe_number(expression, &step);
    int column;

    if (!argument || gs_find_string_column(builder, argument) != GS_NO_COLUMN)
        return GS_UNTRANSLATED;
    if (gs_recall(builder, expression, &column))
        return gs_type_of(expression);
    if (!gs_read_text(builder, argument, step))
        return GS_UNTRANSLATED;
    builder->may_raise |= step.kind != GS_STEP_TEXT_LENGTH;
    gs_keep(builder, expression, GS_NO_COLUMN);
    return gs_type_of(expression);
}
