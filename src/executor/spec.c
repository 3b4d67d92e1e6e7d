#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "executor/spec.h"
#include "executor/term.h"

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
gs_reads_row(Node *expression)
{
    return reads_row(expression, NULL);
}

static bool
reads_rounding(Node *node, void *terms)
{
    GsTerm term;

    if (!node)
        return false;
    if (!IsA(node, Var))
        return expression_tree_walker(node, reads_rounding, terms);

    int column = ((Var *) node)->varattno;

    return column != GS_WEIGHT_COLUMN &&
           gs_term_recognize(list_nth(terms, GS_TERM_OF_COLUMN(column)), &term) && term.is_rounding;
}

bool
gs_follows_from_answers(const GsSpec *spec, Node *expression)
{
    return !gs_reads_row(expression) && !reads_rounding(expression, spec->terms) &&
           !contain_volatile_functions(expression);
}
