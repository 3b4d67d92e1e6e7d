#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"

#include "compat.h"
#include "pattern/cache.h"
#include "planner/candidates.h"
#include "planner/cost.h"
#include "planner/rewrite.h"
#include "planner/tree.h"
#include "settings.h"

/* With fewer rows, looking at a pattern takes longer than a simpler one saves. */
#define ROWS_MIN 500
#define SOURCE_BYTES_MAX 1024

static Const *
text_constant(const char *string)
{
    return makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, CStringGetTextDatum(string), false,
                     false);
}

Const *
gs_like_pattern(const char *before, const char *literal, const char *after)
{
    StringInfoData pattern;

    initStringInfo(&pattern);
    appendStringInfoString(&pattern, before);
    for (const char *next = literal; *next; next++)
    {
        if (*next == '%' || *next == '_' || *next == '\\')
            appendStringInfoChar(&pattern, '\\');
        appendStringInfoChar(&pattern, *next);
    }
    appendStringInfoString(&pattern, after);
    return text_constant(pattern.data);
}

static Const *
array_constant(List *strings)
{
    ArrayBuildState *array = initArrayResult(TEXTOID, CurrentMemoryContext, false);
    ListCell *cell;

    foreach(cell, strings)
        accumArrayResult(array, CStringGetTextDatum(lfirst(cell)), false, TEXTOID,
                         CurrentMemoryContext);
    return makeConst(TEXTARRAYOID, -1, DEFAULT_COLLATION_OID, -1,
                     makeArrayResult(array, CurrentMemoryContext), false, false);
}

/* Binary relabelling keeps the padding of a char(n), which its regex operator sees too. */
static Expr *
text_argument(const GsTerm *term)
{
    if (exprType((Node *) term->argument) == TEXTOID)
        return term->argument;
    return (Expr *) makeRelabelType(term->argument, TEXTOID, -1,
                                    exprCollation((Node *) term->argument), COERCE_IMPLICIT_CAST);
}

static Expr *
call_operator(Oid operator_oid, const GsTerm *term, Const *operand)
{
    Expr *call = make_opclause(operator_oid, BOOLOID, false, text_argument(term), (Expr *) operand,
                               InvalidOid, term->predicate.collation);

    set_opfuncid((OpExpr *) call);
    return call;
}

static Expr *
call_function(Oid function, const GsTerm *term, Const *operand)
{
    return (Expr *) makeFuncExpr(function, BOOLOID, list_make2(text_argument(term), operand),
                                 InvalidOid, term->predicate.collation, COERCE_EXPLICIT_CALL);
}

/* NULL unless every role may call it, since any role may come to run this plan. */
static Expr *
call_own_function(PlannedStmt *statement, const char *name, const char *symbol, const GsTerm *term,
                  Const *operand)
{
    Oid function = gs_find_function(name, symbol);

    if (!OidIsValid(function) || gs_function_aclcheck(function, ACL_ID_PUBLIC) != ACLCHECK_OK)
        return NULL;

    PlanInvalItem *dependency = makeNode(PlanInvalItem);

    dependency->cacheId = PROCOID;
    dependency->hashValue = GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(function));
    statement->invalItems = lappend(statement->invalItems, dependency);
    return call_function(function, term, operand);
}

static Expr *
literal_test(PlannedStmt *statement, const GsTerm *term, const GsPattern *pattern)
{
    const char *literal = pattern->literals ? linitial(pattern->literals) : "";

    switch (pattern->shape)
    {
        case GS_SHAPE_EQUALS:
            return call_operator(TextEqualOperator, term, text_constant(literal));
        case GS_SHAPE_PREFIX:
            return call_operator(OID_TEXT_LIKE_OP, term, gs_like_pattern("", literal, "%"));
        case GS_SHAPE_SUFFIX:
            return call_operator(OID_TEXT_LIKE_OP, term, gs_like_pattern("%", literal, ""));
        case GS_SHAPE_CONTAINS:
            return call_own_function(statement, "gpu_contains", "gpustr_contains", term,
                                     text_constant(literal));
        case GS_SHAPE_LITERAL_SET:
            return call_own_function(statement, "gpu_contains_any", "gpustr_contains_any", term,
                                     array_constant(pattern->literals));
        default:
            return NULL;
    }
}

/* Classes and counted repeats are slow to compile, and hardly ever part of a literal. */
static bool
is_quick_to_compile(const char *regex)
{
    for (const char *escape = regex; (escape = strchr(escape, '\\')) && escape[1]; escape += 2)
        if (strchr("dDsSwWmMyY", escape[1]))
            return false;
    return strlen(regex) <= SOURCE_BYTES_MAX && !strchr(regex, '{') && !strstr(regex, "[:");
}

/* NULL if the term is not a constant regex or strpos. */
static const GsPattern *
compile_constant(const GsTerm *term)
{
    const GsPredicate *predicate = &term->predicate;
    const Const *operand = (const Const *) term->operand;
    const Const *option = (const Const *) term->option;
    bool is_regex = predicate->syntax == GS_SYNTAX_REGEX;

    if (!term->is_builtin || predicate->form != GS_FORM_ONE ||
        !(is_regex || predicate->syntax == GS_SYNTAX_CONTAINS) || !IsA(operand, Const) ||
        operand->constisnull || (option && (!IsA(option, Const) || option->constisnull)) ||
        (is_regex && !is_quick_to_compile(TextDatumGetCString(operand->constvalue))))
        return NULL;

    GsQuestion question = gs_question(predicate, (NullableDatum){operand->constvalue},
                                      (NullableDatum){option ? option->constvalue : 0});

    gs_cache_trim();
    return question.group.is_stock
               ? NULL
               : gs_pattern_compile(question.group.dialect, question.group.sources[0]);
}

static Node *
rewrite(Node *node, void *statement)
{
    GsTerm term;
    const GsPattern *pattern =
        node && gs_term_recognize(node, &term) ? compile_constant(&term) : NULL;
    Expr *test = pattern && !pattern->limitation ? literal_test(statement, &term, pattern) : NULL;

    if (!test)
        return expression_tree_mutator(node, rewrite, statement);
    return (Node *) (term.predicate.negated ? make_notclause(test) : test);
}

void
gs_rewrite_terms(GsPlanning *planning, Plan *plan, GsDemand demand)
{
    PlannedStmt *statement = planning->statement;

    if ((!gs_force && gs_is_tiny(planning, plan)) || IsA(plan, CustomScan) ||
        !gs_contains_term((Node *) gs_plan_expressions(plan)) || !gs_may_take_builtins())
        return;

    double rows = IsA(plan, Agg) ? plan->lefttree->plan_rows
                                 : gs_rows_filtered(planning, plan, demand) * demand.fraction;

    if (!gs_force && rows < ROWS_MIN)
        return;
    plan->qual = (List *) rewrite((Node *) plan->qual, statement);
    plan->targetlist = (List *) rewrite((Node *) plan->targetlist, statement);
    if (gs_is_join(plan))
        ((Join *) plan)->joinqual = (List *) rewrite((Node *) ((Join *) plan)->joinqual, statement);
}
