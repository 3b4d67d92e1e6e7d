/* Decides which of a panel's constant expressions may be evaluated ahead. */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/timestamp.h"

#include "expression/hazard.h"
#include "panel/compile/shape.h"
#include "planner/panel/constants.h"

/* No sum of a few intervals of this size takes the present time out of range. */
#define MODERATE_YEARS 100
#define MODERATE_STEPS 8

typedef struct Search
{
    PlannerInfo *root;
    List *found;
} Search;

static bool
is_moderate_step(const Node *node)
{
    const Const *step = (const Const *) node;

    if (!IsA(node, Const) || step->constisnull)
        return false;
    if (step->consttype == INT4OID)
        return fabs((double) DatumGetInt32(step->constvalue)) <= MODERATE_YEARS * DAYS_PER_YEAR;

    const Interval *interval = DatumGetIntervalP(step->constvalue);

    return fabs((double) interval->month) / MONTHS_PER_YEAR +
               (fabs((double) interval->day) + fabs((double) interval->time) / USECS_PER_DAY) /
                   DAYS_PER_YEAR <=
           MODERATE_YEARS;
}

/* As in FILTER (WHERE ts > now() - '1 hour'). */
static bool
is_near_now(Node *node, int steps)
{
    if (IsA(node, SQLValueFunction) ||
        (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid == F_NOW))
        return true;
    if (!IsA(node, OpExpr) || steps == MODERATE_STEPS)
        return false;

    OpExpr *call = (OpExpr *) node;

    set_opfuncid(call);
    switch (call->opfuncid)
    {
        case F_TIMESTAMPTZ_MI_INTERVAL:
        case F_TIMESTAMPTZ_PL_INTERVAL:
        case F_TIMESTAMP_MI_INTERVAL:
        case F_TIMESTAMP_PL_INTERVAL:
        case F_DATE_MI_INTERVAL:
        case F_DATE_PL_INTERVAL:
        case F_DATE_MII:
        case F_DATE_PLI:
            return is_moderate_step(lsecond(call->args)) &&
                   is_near_now(linitial(call->args), steps + 1);
        default:
            return false;
    }
}

static bool
find_harmless(Node *node, void *context)
{
    Search *search = context;

    if (!node || IsA(node, Const))
        return false;
    if (IsA(node, List) || IsA(node, TargetEntry) || IsA(node, SortGroupClause) ||
        !gs_is_constant(node))
        return expression_tree_walker(node, find_harmless, context);
    if (is_near_now(node, 0) || gs_expression_hazard(search->root, node) == GS_HARMLESS)
        search->found = list_append_unique(search->found, node);
    return false;
}

static bool
has_executor_parameter(Node *node, void *unused)
{
    if (node && IsA(node, Param))
        return ((Param *) node)->paramkind == PARAM_EXEC;
    return expression_tree_walker(node, has_executor_parameter, unused);
}

/*
 * An index scan evaluates what a column is compared with as it starts, so a whole qual of that form
 * may be too.  One under OR may be guarded, as in $1 = '' OR id = $1::integer, and a subquery may
 * be costly, so those have to be sure to be reached.
 */
static void
find_operands(Search *search, Node *qual, bool is_reached)
{
    List *operands = IsA(qual, OpExpr)              ? ((OpExpr *) qual)->args
                     : IsA(qual, ScalarArrayOpExpr) ? ((ScalarArrayOpExpr *) qual)->args
                                                    : NIL;
    ListCell *cell;

    if (IsA(qual, BoolExpr) && is_reached)
        find_operands(search, linitial(((BoolExpr *) qual)->args), true);
    foreach(cell, gs_is_constant(qual) ? NIL : operands)
    {
        Node *operand = lfirst(cell);

        if (!IsA(operand, Const) && gs_is_constant(operand) &&
            (is_reached || !has_executor_parameter(operand, NULL)) &&
            gs_expression_hazard(search->root, operand) != GS_HAS_EFFECTS)
            search->found = list_append_unique(search->found, operand);
    }
}

List *
gs_find_safe_constants(PlannerInfo *root, List *quals, List *outputs)
{
    Search search = {root};
    ListCell *cell;

    foreach(cell, quals)
        find_operands(&search, lfirst(cell), foreach_current_index(cell) == 0);
    find_harmless((Node *) list_make2(quals, outputs), &search);
    return search.found;
}
