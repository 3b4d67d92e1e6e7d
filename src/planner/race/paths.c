/*
 * Where a query stops early, a relation keeps both the path that starts soonest and the one that
 * ends soonest, and PostgreSQL picks by how many rows it expects to match.  With a pattern that is
 * a guess.  So if the second path is ours, the two race, and the guess decides nothing.
 */
#include "postgres.h"

#include <math.h>

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "compat.h"
#include "expression/hazard.h"
#include "planner/demand.h"
#include "planner/foreign.h"
#include "planner/help.h"
#include "planner/race/paths.h"
#include "planner/race/plan.h"
#include "planner/scan/leaves.h"
#include "settings.h"

/*
 * The first plan's budget is the rows that it can test in about half the time that the second is
 * expected to take.  It tests a row several times as fast as stock PostgreSQL does, so if the
 * budget runs out, the stock plan would have taken longer than both together.  PostgreSQL charges
 * next to nothing for a pattern, so a row is taken to cost at least this much.
 */
#define ROW_COST_MIN 0.3

/* The fewest rows in a budget.  Even a cheap second plan takes about a millisecond to start. */
#define BUDGET_MIN 500

/*
 * If the second plan only streams, a race gains little.  It is then run only where the choice is
 * close: the first plan is expected to cost more than the second, but at most this many times as
 * much.
 */
#define CLEAR_WIN 2

/*
 * Stock PostgreSQL would then run the second plan alone, so the first may waste only what batching
 * saves in that.  This allows it one row for so many that are batched, which are few if another
 * condition is selective.
 */
#define STREAMED_ROWS_PER_BUDGET_ROW 4

/* NULL if there is none.  On 18, a path with a disabled node loses to any without. */
static Path *
cheapest(List *paths, List *pathkeys, CostSelector criterion)
{
    return get_cheapest_path_for_pathkeys(paths, pathkeys, NULL, criterion, false);
}

/* Before 17, PostgreSQL appends only those paths of the partitions that end soonest. */
static Path *
append_quick_starters(PlannerInfo *root, RelOptInfo *rel, Path *append)
{
    GsLeaves leaves = gs_find_leaves(rel, false);
    ListCell *cell;

    if (!leaves.append || gs_has_foreign_path(rel))
        return append;
    foreach(cell, leaves.paths)
    {
        lfirst(cell) = cheapest(((Path *) lfirst(cell))->parent->pathlist, NIL, STARTUP_COST);
        if (!lfirst(cell))
            return append;
    }
    return gs_append_leaves(root, &leaves, append->pathtarget);
}

/*
 * The rows that the first plan may read before it is given up; 0 if the two should not race.
 * "fraction" is the share of its rows that the query is expected to need.
 */
static int
budget_for(const Path *first, const Path *second, double fraction)
{
    double rows = first != second ? gs_metered_rows(first) : 0;
    GsHelp help = gs_help_in(second);
    Cost expected = first->startup_cost + fraction * (first->total_cost - first->startup_cost);

    if (rows <= 0 || help == GS_NO_HELP || first->startup_cost >= second->total_cost ||
        gs_disabled_nodes(first) > gs_disabled_nodes(second) ||
        !equal(first->pathtarget->exprs, second->pathtarget->exprs) ||
        (help == GS_STREAMS && (!first->pathkeys || expected < second->total_cost ||
                                expected > CLEAR_WIN * second->total_cost)))
        return 0;

    double budget = second->total_cost / Max(first->total_cost / rows, ROW_COST_MIN);

    if (help == GS_STREAMS)
        budget = fmin(budget, gs_streamed_rows(second) / STREAMED_ROWS_PER_BUDGET_ROW);
    return (int) Min(Max(budget, BUDGET_MIN), PG_INT32_MAX);
}

/*
 * The first plan's work may be thrown away, so it must have no effects.  It also runs to its limit
 * before any row is returned, which only a sorting plan might have done too.
 */
static bool
may_race(PlannerInfo *root, RelOptInfo *scanned, bool may_read_ahead)
{
    const Query *query = root->parse;
    GsHazard in_outputs = gs_expression_hazard(
        root, list_make3(root->processed_tlist, query->limitCount, query->limitOffset));
    GsHazard in_rows = gs_relation_hazard(root, scanned);

    return gs_is_tolerable(Max(in_outputs, in_rows), may_read_ahead);
}

static Path *
with_limit(PlannerInfo *root, RelOptInfo *rel, Path *path, int64 offset, int64 count)
{
    const Query *query = root->parse;

    return (Path *) create_limit_path(root, rel, path, query->limitOffset, query->limitCount,
                                      query->limitOption, offset, count);
}

static Path *
create_race(RelOptInfo *rel, Path *first, Path *second, int budget, bool ends_at_first_row)
{
    Path *race = gs_create_race_path(rel, first, second, budget, ends_at_first_row);

    race->startup_cost = race->total_cost = Min(first->total_cost, second->total_cost);
    gs_set_disabled_nodes(race, gs_disabled_nodes(second));
    return race;
}

/* NULL if the query reads no table, or joins in a way that left no such relation. */
static RelOptInfo *
scanned_rel(PlannerInfo *root)
{
    int only = 0;

    if (bms_get_singleton_member(root->all_baserels, &only))
        return find_base_rel(root, only);
    return root->join_rel_list ? llast(root->join_rel_list) : NULL;
}

void
gs_race_final_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output,
                    const FinalPathExtraData *extra)
{
    const Query *query = root->parse;
    bool has_limit = extra->limit_needed && query->limitCount;
    bool wants_one_row = !extra->limit_needed && root->tuple_fraction == 1 && !query->sortClause;

    if ((!has_limit && !wants_one_row) || gs_force || query->commandType != CMD_SELECT ||
        query->rowMarks || query->setOperations || query->hasAggs || query->groupClause ||
        query->groupingSets || root->hasHavingQual || query->hasWindowFuncs ||
        query->distinctClause || query->hasTargetSRFs)
        return;

    Path *first = cheapest(input->pathlist, NIL, STARTUP_COST);
    Path *second = cheapest(input->pathlist, NIL, TOTAL_COST);

    if (!second || gs_help_in(second) == GS_NO_HELP)
        return;
    if (!query->sortClause && IS_PARTITIONED_REL(input))
        first = append_quick_starters(root, input, first);

    double wanted = has_limit ? extra->limit_tuples : 1;
    int budget = budget_for(first, second, wanted > 0 ? Min(wanted / first->rows, 1) : 0.1);
    RelOptInfo *scanned = scanned_rel(root);

    if (budget == 0 || !scanned || !gs_is_topmost(root, scanned) ||
        !may_race(root, scanned, query->sortClause || wants_one_row))
        return;
    if (has_limit)
    {
        first = with_limit(root, output, first, extra->offset_est, extra->count_est);
        second = with_limit(root, output, second, extra->offset_est, extra->count_est);
    }

    Path *race = create_race(output, first, second, budget, wants_one_row);

    /* add_path would free the paths that the race beats, which may be its own children. */
    race->pathkeys = root->sort_pathkeys;
    output->pathlist = list_make1(race);
}

/*
 * PostgreSQL weighs this query against a plain aggregate, which may use the same search.  The race
 * has to win that, so it is given half the cost.
 */
void
gs_race_for_extreme(PlannerInfo *root, RelOptInfo *rel)
{
    if (gs_force || rel->reloptkind != RELOPT_BASEREL || !gs_is_query_for_extreme(root) ||
        !root->query_pathkeys || root->parent_root->simple_rel_array)
        return;

    Path *first = cheapest(rel->pathlist, root->query_pathkeys, STARTUP_COST);
    Path *unsorted = cheapest(rel->pathlist, NIL, TOTAL_COST);

    if (!first || first == unsorted)
        return;

    Path *second = (Path *) create_sort_path(root, rel, unsorted, root->query_pathkeys, 1);
    int budget = budget_for(first, second, 1 / first->rows);

    if (budget == 0 || !may_race(root, rel, true))
        return;

    Path *race = create_race(rel, with_limit(root, rel, first, 0, 1),
                             with_limit(root, rel, second, 0, 1), budget, false);

    race->startup_cost = race->total_cost /= 2;
    race->pathkeys = root->query_pathkeys;
    rel->pathlist = list_make1(race);
    rel->partial_pathlist = NIL;
}
