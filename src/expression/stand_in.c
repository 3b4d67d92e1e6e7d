/* Writes a test as a stand-in, and reads it back. */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "expression/occurrences.h"
#include "expression/operands.h"
#include "expression/privileges.h"
#include "expression/stand_in.h"

static const char *const foldings[] = {
    [GS_FOLD_NONE] = "", [GS_FOLD_LOWER] = "lower ", [GS_FOLD_UPPER] = "upper "};
static const char *const negations[] = {"", "not "};
static const char *const cases[] = {"", "caseless "};
static const char *const syntaxes[] = {
    [GS_SYNTAX_LIKE] = "like",     [GS_SYNTAX_ILIKE] = "ilike",
    [GS_SYNTAX_REGEX] = "regex",   [GS_SYNTAX_CONTAINS] = "contains",
    [GS_SYNTAX_PREFIX] = "prefix", [GS_SYNTAX_EQUALS] = "equals"};
static const char *const forms[] = {
    [GS_FORM_ONE] = "", [GS_FORM_ANY] = " any", [GS_FORM_ALL] = " all"};

/*
 * PostgreSQL is slow to fold case and to run a regex, but as quick as we are with a plain LIKE.  An
 * array of patterns has to be fixed, or each call would have to compare it with the last row's.
 */
bool
gs_deserves_stand_in(Node *node, GsTerm *term)
{
    if (!gs_term_recognize(node, term))
        return false;

    const GsPredicate *predicate = &term->predicate;
    bool folds = predicate->folding.kind != GS_FOLD_NONE;

    return term->kind == GS_TERM_PREDICATE && term->is_builtin && !term->option &&
           (predicate->form == GS_FORM_ONE ||
            gs_is_fixed_operand(gs_strip_relabeling(term->operand))) &&
           (folds ? predicate->folding.collation == predicate->collation
                  : predicate->syntax == GS_SYNTAX_ILIKE || predicate->syntax == GS_SYNTAX_REGEX) &&
           !gs_collation_limitation(predicate->collation);
}

static Expr *
relabel(Expr *expression, Oid type)
{
    expression = gs_strip_relabeling(expression);
    if (exprType((Node *) expression) == type)
        return expression;
    return (Expr *) makeRelabelType(expression, type, -1, exprCollation((Node *) expression),
                                    COERCE_IMPLICIT_CAST);
}

static Const *
name_test(const GsPredicate *predicate)
{
    char *test = psprintf("%s%s%s%s%s", foldings[predicate->folding.kind],
                          negations[predicate->negated], cases[predicate->ignore_case],
                          syntaxes[predicate->syntax], forms[predicate->form]);

    return gs_text_constant(test);
}

/* NULL if the database has not been updated to have the function. */
static FuncExpr *
stand_in_for(const GsTerm *term)
{
    const GsPredicate *predicate = &term->predicate;
    bool is_set = predicate->form != GS_FORM_ONE;
    const char *name = is_set ? "gpustr_match_set" : "gpustr_match";
    Oid function = gs_find_function(name, name);

    if (!OidIsValid(function))
        return NULL;
    return makeFuncExpr(function, BOOLOID,
                        list_make3(relabel(term->subject, TEXTOID),
                                   relabel(term->operand, is_set ? TEXTARRAYOID : TEXTOID),
                                   name_test(predicate)),
                        InvalidOid, predicate->collation, COERCE_EXPLICIT_CALL);
}

/* A hashed SubPlan takes its test apart, and expects operators there. */
static Node *
use_stand_ins(Node *node, void *functions)
{
    GsTerm term;

    if (node && IsA(node, SubPlan) && ((SubPlan *) node)->useHashTable)
        return node;
    node = expression_tree_mutator(node, use_stand_ins, functions);

    FuncExpr *call = node && gs_deserves_stand_in(node, &term) ? stand_in_for(&term) : NULL;

    if (!call || !gs_anyone_may_call((Node *) list_make2(node, call),
                                     list_make2(term.subject, term.operand)))
        return node;
    *(List **) functions = list_append_unique_oid(*(List **) functions, call->funcid);
    return (Node *) call;
}

void *
gs_use_stand_ins(void *expression, List **functions)
{
    return use_stand_ins(expression, functions);
}

List *
gs_with_stand_ins(List *expressions)
{
    return gs_contains_term((Node *) expressions) && gs_may_take_builtins()
               ? gs_use_stand_ins(expressions, &(List *){NIL})
               : expressions;
}

Expr *
gs_key_condition(const GsTerm *term, Oid key_operator)
{
    ArrayExpr *key = makeNode(ArrayExpr);

    key->array_typeid = TEXTARRAYOID;
    key->array_collid = DEFAULT_COLLATION_OID;
    key->element_typeid = TEXTOID;
    key->elements = list_make2(name_test(&term->predicate), relabel(term->operand, TEXTOID));
    key->location = -1;

    Expr *condition = make_opclause(key_operator, BOOLOID, false, relabel(term->subject, TEXTOID),
                                    (Expr *) eval_const_expressions(NULL, (Node *) key), InvalidOid,
                                    term->predicate.collation);

    set_opfuncid((OpExpr *) condition);
    return condition;
}

bool
gs_is_key_function(Oid function)
{
    return function == gs_find_function("gpustr_match_key", "gpustr_match_key");
}

/*
 * Moves past one of the words, and returns its number; -1 if the text starts with none.  They are
 * tried from the last to the first, so a list that begins with "" is optional and never gives -1.
 */
static int
take_word(const char **next, const char *const *words, int count)
{
    for (int i = count - 1; i >= 0; i--)
        if (strncmp(*next, words[i], strlen(words[i])) == 0)
        {
            *next += strlen(words[i]);
            return i;
        }
    return -1;
}

GsPredicate
gs_parse_stand_in(const char *test, bool is_set, Oid collation)
{
    const char *next = test;
    int folding = take_word(&next, foldings, lengthof(foldings));
    int negation = take_word(&next, negations, lengthof(negations));
    int ignores_case = take_word(&next, cases, lengthof(cases));
    int syntax = take_word(&next, syntaxes, lengthof(syntaxes));
    int form = take_word(&next, forms, lengthof(forms));

    if (folding < 0 || syntax < 0 || *next != '\0' || is_set != (form != GS_FORM_ONE) ||
        (ignores_case && syntax != GS_SYNTAX_REGEX))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"%s\" is not a test that this function can make", test));
    if (gs_collation_limitation(collation))
        ereport(
            ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("this function cannot be used, because %s", gs_collation_limitation(collation)));
    return (GsPredicate){syntax,
                         form,
                         ignores_case,
                         negation,
                         .is_unlimited = true,
                         .collation = collation,
                         .folding = {folding, folding != GS_FOLD_NONE ? collation : InvalidOid}};
}

GsBoundPredicate
gs_bind_key(NullableDatum key, Oid collation)
{
    GsPredicate predicate = {GS_SYNTAX_LIKE, .collation = collation};
    Datum *parts;
    bool *nulls;
    int count;

    if (key.isnull)
        return gs_bind_predicate(&predicate, key, (NullableDatum){0});
    deconstruct_array(DatumGetArrayTypeP(key.value), TEXTOID, -1, false, TYPALIGN_INT, &parts,
                      &nulls, &count);
    if (count != 2 || nulls[0])
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a search key must be the name of a test and a pattern"));
    predicate = gs_parse_stand_in(TextDatumGetCString(parts[0]), false, collation);
    return gs_bind_predicate(&predicate, (NullableDatum){parts[1], nulls[1]}, (NullableDatum){0});
}
