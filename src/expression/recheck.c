/*
 * Every stock regex test is a case of gpustr_recheck_any or gpustr_recheck_all:
 *
 *   s ~* p             gpustr_recheck_any(s, ARRAY[p], 'i')
 *   s ~ ALL (a)        gpustr_recheck_all(s, a, '')
 *   s !~ ALL (a)       NOT gpustr_recheck_any(s, a, '')
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "compiler/regex_cache.h"
#include "expression/operands.h"
#include "expression/privileges.h"
#include "expression/recheck.h"
#include "expression/term.h"

/* Whether the node is a stock regex test whose patterns are the same for every row. */
static bool
is_regex_test(Node *node, GsTerm *term)
{
    return gs_term_recognize(node, term) && term->is_builtin && term->kind == GS_TERM_PREDICATE &&
           term->predicate.syntax == GS_SYNTAX_REGEX &&
           !contain_var_clause((Node *) term->operand) &&
           !contain_var_clause((Node *) term->option);
}

/* An array whose size is not known yet is taken to be large. */
static int
count_of(const GsTerm *term)
{
    if (term->predicate.form == GS_FORM_ONE)
        return 1;
    return gs_constant_array_length(term->operand, GS_STOCK_CACHED_REGEXES + 1);
}

static bool
has_too_many(Node *node, void *count)
{
    GsTerm term;

    if (node && is_regex_test(node, &term))
        *(int *) count += count_of(&term);
    return *(int *) count > GS_STOCK_CACHED_REGEXES ||
           expression_tree_walker(node, has_too_many, count);
}

static Expr *
array_of(Expr *pattern)
{
    ArrayExpr *array = makeNode(ArrayExpr);

    array->array_typeid = TEXTARRAYOID;
    array->array_collid = exprCollation((Node *) pattern);
    array->element_typeid = TEXTOID;
    array->elements = list_make1(pattern);
    return (Expr *) array;
}

/* NULL if the database has not been updated to have the function. */
static Expr *
own_test(const GsTerm *term)
{
    const GsPredicate *predicate = &term->predicate;
    bool is_one = predicate->form == GS_FORM_ONE;
    const char *name = !is_one && (predicate->form == GS_FORM_ALL) != predicate->negated
                           ? "gpustr_recheck_all"
                           : "gpustr_recheck_any";
    Oid function = gs_find_function(name, name);
    Expr *flags =
        term->option ? term->option : (Expr *) gs_text_constant(predicate->ignore_case ? "i" : "");

    if (!OidIsValid(function))
        return NULL;

    Expr *call = (Expr *) makeFuncExpr(
        function, BOOLOID,
        list_make3(term->argument, is_one ? array_of(term->operand) : term->operand, flags),
        InvalidOid, predicate->collation, COERCE_EXPLICIT_CALL);

    return predicate->negated ? make_notclause(call) : call;
}

static Node *
replace_tests(Node *node, void *unused)
{
    GsTerm term;

    node = expression_tree_mutator(node, replace_tests, NULL);
    if (!node || !is_regex_test(node, &term))
        return node;

    Expr *own = own_test(&term);

    return own && gs_anyone_may_call((Node *) list_make2(node, own),
                                     list_make3(term.argument, term.operand, term.option))
               ? (Node *) own
               : node;
}

List *
gs_keep_regexes_compiled(List *expressions)
{
    return has_too_many((Node *) expressions, &(int){0})
               ? (List *) replace_tests((Node *) expressions, NULL)
               : expressions;
}
