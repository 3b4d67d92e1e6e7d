/* Rewrites a node's expressions to read the answers, and builds the slot that holds them. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "executor/answers.h"

static Var *
answer_var(int column, Oid type, Oid collation)
{
    return makeVar(INNER_VAR, (AttrNumber) (column + 1), type, -1, collation, 0);
}

Expr *
gs_answer_var(int term, List *terms)
{
    const Node *expression = ((GsOccurrence *) list_nth(terms, term))->expression;

    return (Expr *) answer_var(GS_VALUE_COLUMN(term), exprType(expression),
                               exprCollation(expression));
}

/* The term whose value the node reads; -1 if it is anything else. */
static int
term_read_by(const Node *node)
{
    const Var *var = (const Var *) node;

    return IsA(node, Var) && var->varno == INNER_VAR ? var->varattno / 2 - 1 : -1;
}

/* A set can have thousands of patterns, so one that is written twice is matched only once. */
static bool
stands_for(const GsOccurrence *term, const Node *node)
{
    return term->expression == node ||
           (term->term.predicate.form > GS_FORM_ALL && equal(term->expression, node));
}

static int
number_of(const Node *node, List *terms)
{
    ListCell *cell;

    CHECK_FOR_INTERRUPTS();
    foreach(cell, terms)
        if (stands_for(lfirst(cell), node))
            return foreach_current_index(cell);
    return -1;
}

/* Terms mostly come in the planner's order, so the search starts after the last one found. */
static bool
is_eligible(const Node *expression, List *eligible, int *next)
{
    CHECK_FOR_INTERRUPTS();
    for (int tried = 0; tried < list_length(eligible); tried++)
        if (equal(list_nth(eligible, (*next)++ % list_length(eligible)), expression))
            return true;
    return false;
}

List *
gs_find_eligible_terms(List *quals, List *outputs, List *eligible)
{
    List *found = gs_find_occurrences(quals, outputs, 1);
    List *terms = NIL;
    int next = 0;
    ListCell *cell;

    foreach(cell, found)
    {
        const GsOccurrence *term = lfirst(cell);

        if (is_eligible(term->expression, eligible, &next) &&
            (term->term.predicate.form <= GS_FORM_ALL || number_of(term->expression, terms) < 0))
            terms = lappend(terms, lfirst(cell));
    }
    return terms;
}

static Node *
read_answers(Node *node, void *terms)
{
    bool is_call =
        node && (IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, ScalarArrayOpExpr));
    int term = is_call ? number_of(node, terms) : -1;

    return term >= 0 ? (Node *) gs_answer_var(term, terms)
                     : expression_tree_mutator(node, read_answers, terms);
}

List *
gs_read_answers(List *expressions, List *terms)
{
    return (List *) read_answers((Node *) expressions, terms);
}

/* Turns each answer into: CASE WHEN it needs a recheck THEN the term itself ELSE the answer END. */
static Node *
allow_rechecks(Node *node, void *pair)
{
    List *terms = linitial(pair);
    List *demands = lsecond(pair);
    int term = node ? term_read_by(node) : -1;

    if (term < 0)
        return expression_tree_mutator(node, allow_rechecks, pair);

    CaseWhen *recheck = makeNode(CaseWhen);
    CaseExpr *choice = makeNode(CaseExpr);

    recheck->expr = (Expr *) answer_var(GS_RECHECK_COLUMN(term), BOOLOID, InvalidOid);
    if (demands)
        recheck->expr = make_andclause(list_make2(recheck->expr, list_nth(demands, term)));
    recheck->result = (Expr *) ((GsOccurrence *) list_nth(terms, term))->expression;
    choice->casetype = exprType(node);
    choice->casecollid = exprCollation(node);
    choice->args = list_make1(recheck);
    choice->defresult = (Expr *) node;
    return (Node *) choice;
}

List *
gs_allow_rechecks(List *expressions, List *terms, List *demands)
{
    return (List *) allow_rechecks((Node *) expressions, list_make2(terms, demands));
}

Expr *
gs_weight_var(void)
{
    return (Expr *) answer_var(GS_WEIGHT_COLUMN, INT8OID, InvalidOid);
}

TupleTableSlot *
gs_create_answers(List *terms, EState *estate)
{
    List *columns = list_make1(gs_weight_var());
    ListCell *cell;

    foreach(cell, terms)
    {
        columns = lappend(columns, ((GsOccurrence *) lfirst(cell))->expression);
        columns = lappend(columns, makeBoolConst(false, false));
    }

    TupleTableSlot *answers =
        ExecInitExtraTupleSlot(estate, ExecTypeFromExprList(columns), &TTSOpsVirtual);

    memset(answers->tts_isnull, 0, sizeof(bool) * list_length(columns));
    return ExecStoreVirtualTuple(answers);
}

static bool
reads_row(Node *node, void *unused)
{
    if (!node)
        return false;
    if (IsA(node, Var))
        return ((Var *) node)->varno != INNER_VAR;
    return IsA(node, SubPlan) || expression_tree_walker(node, reads_row, unused);
}

bool
gs_reads_row(void *expression)
{
    return reads_row(expression, NULL);
}

/* Rows with the same pattern results may still differ in a rounding or a split. */
static bool
reads_other_answer(Node *node, void *terms)
{
    int term = node ? term_read_by(node) : -1;

    if (term >= 0)
        return !gs_term_has_predicate(&((GsOccurrence *) list_nth(terms, term))->term);
    return expression_tree_walker(node, reads_other_answer, terms);
}

bool
gs_follows_from_patterns(void *expression, List *terms)
{
    return !gs_reads_row(expression) && !reads_other_answer(expression, terms) &&
           !contain_volatile_functions(expression);
}
