/* Walks expressions in their order of evaluation, and collects the terms. */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "expression/occurrences.h"

/* A pattern's selectivity is too poor a guess to use.  These assume that it seldom matches. */
#define REACH_IF_TRUE 0.1
#define REACH_IF_FALSE 0.5
#define REACH_IF_NO_MATCH 0.95

typedef struct Search
{
    List *found;
    double reach;
    int nchains;
} Search;

static bool find(Node *node, void *context);

static bool
contains_term(Node *node, void *unused)
{
    GsTerm term;

    if (!node || IsA(node, Var) || IsA(node, Const))
        return false;
    return gs_term_recognize(node, &term) || expression_tree_walker(node, contains_term, unused);
}

bool
gs_contains_term(Node *expression)
{
    return contains_term(expression, NULL);
}

static void
find_at(Search *search, void *node, double reach)
{
    double outer_reach = search->reach;

    search->reach = reach;
    find(node, search);
    search->reach = outer_reach;
}

/* The occurrence that was just found, if it is this very expression. */
static GsOccurrence *
found_at(const Search *search, const void *expression)
{
    GsOccurrence *last = search->found ? llast(search->found) : NULL;

    return last && last->expression == expression ? last : NULL;
}

static double
reach_if_false(const Search *search, const void *condition)
{
    return found_at(search, condition) ? REACH_IF_NO_MATCH : REACH_IF_FALSE;
}

/*
 * For AND, OR and COALESCE, which stop at the first operand that decides.  A COALESCE counts as an
 * AND, since it too seldom gets past an operand.
 */
static void
find_in_operands(Search *search, List *operands, bool is_and)
{
    double reach = search->reach;
    ListCell *cell;

    foreach(cell, operands)
    {
        find_at(search, lfirst(cell), reach);
        reach *= is_and ? REACH_IF_TRUE : reach_if_false(search, lfirst(cell));
    }
}

/* Arms whose whole condition is a term make a chain: only the first that matches is of use. */
static void
find_in_case(Search *search, CaseExpr *choice)
{
    int chain = list_length(choice->args) > 1 ? ++search->nchains : GS_NO_CHAIN;
    double reach = search->reach;
    ListCell *cell;

    find((Node *) choice->arg, search);
    foreach(cell, choice->args)
    {
        CaseWhen *arm = lfirst(cell);

        find_at(search, arm->expr, reach);

        GsOccurrence *condition = found_at(search, arm->expr);
        double onward = reach * reach_if_false(search, arm->expr);

        if (condition && gs_predicate_can_chain(&condition->term.predicate))
            condition->chain = chain;
        find_at(search, arm->result, reach * REACH_IF_TRUE);
        reach = onward;
    }
    find_at(search, choice->defresult, reach);
}

static bool
evaluates_all_arguments(const Node *node)
{
    return IsA(node, List) || IsA(node, TargetEntry) || IsA(node, FuncExpr) || IsA(node, OpExpr) ||
           IsA(node, BoolExpr) || IsA(node, NullTest) || IsA(node, BooleanTest) ||
           IsA(node, RelabelType) || IsA(node, CoerceViaIO) || IsA(node, ArrayExpr) ||
           IsA(node, RowExpr) || IsA(node, ScalarArrayOpExpr) || IsA(node, DistinctExpr);
}

static bool
find(Node *node, void *context)
{
    Search *search = context;
    GsOccurrence occurrence = {.expression = node, .reach = search->reach};

    CHECK_FOR_INTERRUPTS();

    /*
     * A SubPlan's test runs for the subquery's rows, with parameters that it sets itself.  A
     * placeholder may be computed by a node further down.
     */
    if (!node || IsA(node, SubPlan) || IsA(node, PlaceHolderVar))
        return false;
    if (gs_term_recognize(node, &occurrence.term))
        search->found = lappend(
            search->found, memcpy(palloc(sizeof(occurrence)), &occurrence, sizeof(occurrence)));
    else if (is_andclause(node) || is_orclause(node))
        find_in_operands(search, ((BoolExpr *) node)->args, is_andclause(node));
    else if (IsA(node, CoalesceExpr))
        find_in_operands(search, ((CoalesceExpr *) node)->args, true);
    else if (IsA(node, Aggref))
    {
        find((Node *) ((Aggref *) node)->aggfilter, search);
        find_at(search, ((Aggref *) node)->args,
                search->reach * (((Aggref *) node)->aggfilter ? REACH_IF_FALSE : 1));
    }
    else if (IsA(node, CaseExpr))
        find_in_case(search, (CaseExpr *) node);
    else
    {
        search->reach *= evaluates_all_arguments(node) ? 1 : REACH_IF_FALSE;
        expression_tree_walker(node, find, search);
        search->reach = occurrence.reach;
    }
    return false;
}

List *
gs_find_occurrences(List *quals, List *outputs, double passing)
{
    Search search = {.reach = 1};

    find_in_operands(&search, quals, true);
    find_at(&search, outputs, quals ? Min(passing, REACH_IF_NO_MATCH) : passing);
    return search.found;
}
