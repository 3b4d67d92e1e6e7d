/* Finds tests that only look for literals, and builds quicker ones. */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "compat.h"
#include "compiler/cache.h"
#include "expression/operands.h"
#include "expression/term.h"
#include "planner/rewrite/calls.h"
#include "planner/rewrite/literal_tests.h"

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

static Expr *
call_operator(Oid operator_oid, const GsTerm *term, Const *operand)
{
    Expr *call = make_opclause(operator_oid, BOOLOID, false, gs_as_text(term->argument),
                               (Expr *) operand, InvalidOid, term->predicate.collation);

    set_opfuncid((OpExpr *) call);
    return call;
}

static Expr *
literal_test(PlannedStmt *statement, const GsTerm *term, const GsPattern *pattern)
{
    const char *literal = pattern->literals ? linitial(pattern->literals) : "";

    switch (pattern->shape)
    {
        case GS_SHAPE_EQUALS:
            return call_operator(TextEqualOperator, term, gs_text_constant(literal));
        case GS_SHAPE_PREFIX:
            return call_operator(OID_TEXT_LIKE_OP, term, gs_like_pattern("", literal, "%"));
        case GS_SHAPE_SUFFIX:
            return call_operator(OID_TEXT_LIKE_OP, term, gs_like_pattern("%", literal, ""));
        case GS_SHAPE_CONTAINS:
            return gs_own_call(statement, "gpu_contains", "gpustr_contains",
                               list_make2(gs_as_text(term->argument), gs_text_constant(literal)),
                               term->predicate.collation);
        case GS_SHAPE_LITERAL_SET:
            return gs_own_call(
                statement, "gpu_contains_any", "gpustr_contains_any",
                list_make2(gs_as_text(term->argument), array_constant(pattern->literals)),
                term->predicate.collation);
        default:
            return NULL;
    }
}

/* Whether it is a stock regex or strpos, with one constant pattern. */
static bool
recognize_test(Node *node, GsTerm *term)
{
    if (!gs_term_recognize(node, term))
        return false;

    const GsPredicate *predicate = &term->predicate;
    const Const *operand = (const Const *) term->operand;
    const Const *option = (const Const *) term->option;

    return term->kind == GS_TERM_PREDICATE && term->is_builtin && predicate->form == GS_FORM_ONE &&
           predicate->folding.kind == GS_FOLD_NONE &&
           (predicate->syntax == GS_SYNTAX_REGEX || predicate->syntax == GS_SYNTAX_CONTAINS) &&
           IsA(operand, Const) && !operand->constisnull &&
           (!option || (IsA(option, Const) && !option->constisnull));
}

bool
gs_may_be_literal_test(Node *node)
{
    GsTerm term;

    return recognize_test(node, &term);
}

/* NULL if it would take long, or its flags are invalid. */
static const GsPattern *
compile_constant(const GsTerm *term)
{
    const GsPredicate *predicate = &term->predicate;
    const Const *operand = (const Const *) term->operand;
    const Const *option = (const Const *) term->option;
    bool is_regex = predicate->syntax == GS_SYNTAX_REGEX;
    const char *source = TextDatumGetCString(operand->constvalue);

    /* A counted repeat can make a large automaton. */
    if (is_regex && (!gs_is_quick_to_compile(source) || strchr(source, '{')))
        return NULL;

    GsBoundPredicate bound = gs_bind_predicate(predicate, (NullableDatum){operand->constvalue},
                                               (NullableDatum){option ? option->constvalue : 0});

    gs_cache_trim();
    return bound.group.is_stock ? NULL
                                : gs_pattern_compile(bound.group.dialect, bound.group.sources[0]);
}

Node *
gs_rewrite_tests(Node *node, void *statement)
{
    GsTerm term;
    const GsPattern *pattern = node && recognize_test(node, &term) ? compile_constant(&term) : NULL;
    Expr *test = pattern && !pattern->limitation ? literal_test(statement, &term, pattern) : NULL;

    if (!test || !gs_may_replace(node, test, term.argument))
        return expression_tree_mutator(node, gs_rewrite_tests, statement);
    return (Node *) (term.predicate.negated ? make_notclause(test) : test);
}
