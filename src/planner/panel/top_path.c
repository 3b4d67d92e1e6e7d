/*
 * The plan is Limit <- Sort <- [Gather] <- GpuStrTopScan.  The node gives the winners in no order,
 * and perhaps a few more, so the order and the count are PostgreSQL's.
 */
#include "postgres.h"

#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "expression/hazard.h"
#include "planner/foreign.h"
#include "planner/lookups.h"
#include "planner/panel/cost.h"
#include "planner/panel/scan_path.h"
#include "planner/panel/tables.h"
#include "planner/panel/top_path.h"

/* The node evaluates it again, after the Limit has. */
static bool
is_repeatable(Node *count)
{
    return !contain_volatile_functions(count) && !contain_subplans(count);
}

/* Takes the sort keys as far as they are in their type's usual order, or its reverse. */
static void
describe_order(PlannerInfo *root, GsPanelShape *shape)
{
    const Query *query = root->parse;
    ListCell *cell;

    foreach(cell, query->sortClause)
    {
        SortGroupClause *clause = lfirst(cell);
        Node *key = get_sortgroupclause_expr(clause, root->processed_tlist);
        const TypeCacheEntry *type =
            lookup_type_cache(getBaseType(exprType(key)), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);

        if ((clause->sortop != type->lt_opr && clause->sortop != type->gt_opr) ||
            contain_volatile_functions(key) || contain_subplans(key))
            break;
        shape->outputs = lappend(shape->outputs, key);
        shape->directions =
            lappend_int(shape->directions, (clause->sortop == type->gt_opr ? GS_DESCENDING : 0) |
                                               (clause->nulls_first ? GS_NULLS_FIRST : 0));
    }
    shape->keeps_ties = query->limitOption == LIMIT_OPTION_WITH_TIES ||
                        list_length(shape->outputs) < list_length(query->sortClause);
}

static PathTarget *
target_of_columns(PlannerInfo *root, const PathTarget *target)
{
    PathTarget *columns = create_empty_pathtarget();

    add_new_columns_to_pathtarget(
        columns, pull_var_clause((Node *) target->exprs, PVC_RECURSE_PLACEHOLDERS));
    return set_pathtarget_cost_width(root, columns);
}

/*
 * Rows that cannot win are never evaluated, so a qual or a key that fails for one would not show.
 */
static bool
hides_errors(PlannerInfo *root, const GsPanelChoice *choice)
{
    const GsCompiledPanel *compiled = choice->compiled;
    List *later_keys = list_copy_tail(choice->spec.shape.outputs, compiled->sort_keys);

    return compiled->may_raise ||
           gs_expression_hazard(root, list_make2(compiled->residuals, later_keys)) != GS_HARMLESS;
}

/*
 * A volatile output that is not postponed is evaluated for every row that a stock Sort takes.  The
 * input's paths are not looked at: one that was in order already may have been freed by add_path.
 */
void
gs_add_top_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output)
{
    const Query *query = root->parse;

    if (!query->limitCount || !root->sort_pathkeys || query->hasTargetSRFs || !output->pathlist ||
        !gs_may_have_panel_choices(root, input) || gs_has_foreign_path(output) ||
        !is_repeatable(query->limitCount) || !is_repeatable(query->limitOffset))
        return;

    PathTarget *sorted = input->reltarget;
    PathTarget *final = ((Path *) linitial(output->pathlist))->pathtarget;
    GsPanelSpec wanted = {.shape.mode = GS_PANEL_TOP,
                          .limit = (Expr *) query->limitCount,
                          .offset = (Expr *) query->limitOffset};
    ListCell *choice;
    ListCell *cell;

    describe_order(root, &wanted.shape);
    if (!wanted.shape.outputs || !is_repeatable((Node *) sorted->exprs))
        return;

    List *choices = gs_panel_choices(root, input, &wanted);

    foreach(choice, choices)
    {
        List *paths = hides_errors(root, lfirst(choice))
                          ? NIL
                          : gs_panel_paths(root, lfirst(choice), target_of_columns(root, sorted));

        if (paths && gs_panel_loses_to_lookups(root, lfirst(choice)))
            continue;
        foreach(cell, paths)
        {
            Path *path = (Path *) create_projection_path(root, input, lfirst(cell), sorted);

            path = (Path *) create_sort_path(root, output, path, root->sort_pathkeys,
                                             root->limit_tuples);
            if (!equal(final->exprs, sorted->exprs))
                path = (Path *) create_projection_path(root, output, path, final);
            gs_favor_panel(lfirst(choice), path);
            add_path(output, path);
        }
    }
}
