/* Bounds the number of groups, from the values that each key can have. */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"

#include "expression/occurrences.h"
#include "expression/operands.h"
#include "planner/aggregate/groups.h"

#define UNBOUNDED 0

/*
 * A guess at the length of an array of patterns that comes from a subquery or a parameter.  Left to
 * PostgreSQL, such a key would have a group for each distinct text, which rules out parallel plans.
 * The guess is higher than gs_expected_count's, since here it is too few that would be risky.
 */
#define UNKNOWN_PATTERNS 1000

/* The most values that an expression can have, or is guessed to. */
static double
count_values(Node *expression)
{
    GsTerm term;
    ListCell *cell;

    check_stack_depth();
    if (IsA(expression, Const))
        return 1;
    if (gs_term_recognize(expression, &term) && term.predicate.form == GS_FORM_FIRST)
    {
        /* The position of any pattern, or 0 for none. */
        return gs_constant_array_length(term.operand, UNKNOWN_PATTERNS) + 1;
    }
    if (!IsA(expression, CaseExpr))
        return UNBOUNDED;

    double count = count_values((Node *) ((CaseExpr *) expression)->defresult);

    foreach(cell, ((CaseExpr *) expression)->args)
    {
        double more = count_values((Node *) lfirst_node(CaseWhen, cell)->result);

        if (count == UNBOUNDED || more == UNBOUNDED)
            return UNBOUNDED;
        count += more;
    }
    return count;
}

static bool
may_take_over(Node *key)
{
    List *found = gs_find_occurrences(NIL, list_make1(key), 1);
    ListCell *cell;

    foreach(cell, found)
        if (!((GsOccurrence *) lfirst(cell))->term.is_builtin || gs_may_take_builtins())
            return true;
    return false;
}

double
gs_estimate_groups(PlannerInfo *root, List *keys, double rows, bool *is_better)
{
    List *other_keys = NIL;
    double groups = 1;
    ListCell *cell;

    foreach(cell, keys)
    {
        double values = count_values(lfirst(cell));

        if (values != UNBOUNDED && may_take_over(lfirst(cell)))
            groups *= values;
        else
            other_keys = lappend(other_keys, lfirst(cell));
    }
    *is_better = list_length(other_keys) < list_length(keys);
    groups *= estimate_num_groups(root, other_keys, rows, NULL, NULL);

    /* Keys cannot have more values than the columns that they are made from. */
    if (*is_better)
        groups = Min(groups, estimate_num_groups(root, keys, rows, NULL, NULL));
    return clamp_row_est(Min(groups, rows));
}
