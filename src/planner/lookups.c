/*
 * Among a table's own paths, a search that loses is not dropped but made dearer, since a join may
 * be unable to use the key.  A panel of groups or of a top N has no join below it, and is dropped.
 */
#include "postgres.h"

#include "catalog/pg_am.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"

#include "compat.h"
#include "expression/occurrences.h"
#include "planner/foreign.h"
#include "planner/help.h"
#include "planner/lookups.h"
#include "planner/panel/scan_path.h"
#include "planner/scan/index_path.h"
#include "planner/scan/paths.h"
#include "search/cost.h"
#include "settings.h"

/* Fetching a row and testing it takes about as long as searching a page of text, at this cost. */
#define LOOKUP_PAGE_SHARE 0.5

/* It takes longer on a server that is set to charge more for a random read than by default. */
#define LOOKUP_RANDOM_PAGE_SHARE (LOOKUP_PAGE_SHARE / DEFAULT_RANDOM_PAGE_COST)

/* A search that loses costs this many times as much as the lookups, to allow for their join. */
#define MARGIN 1.25

/* Other kinds, such as a trigram index, would be chosen by the same guess as a search. */
static List *
indexes_by_key(const RelOptInfo *rel)
{
    List *indexes = NIL;
    ListCell *cell;

    foreach(cell, rel->indexlist)
    {
        IndexOptInfo *index = lfirst(cell);

        if (index->relam == BTREE_AM_OID || index->relam == HASH_AM_OID)
            indexes = lappend(indexes, index);
    }
    return indexes;
}

static bool
is_tested(IndexOptInfo *index, int column, List *occurrences)
{
    ListCell *cell;

    foreach(cell, occurrences)
        if (match_index_to_operand((Node *) ((GsOccurrence *) lfirst(cell))->term.subject, column,
                                   index))
            return true;
    return false;
}

/* How many lookups take as long as the CPU does over a search of this cost. */
static double
as_lookups(Cost search)
{
    Cost lookup =
        Max(LOOKUP_PAGE_SHARE * seq_page_cost, LOOKUP_RANDOM_PAGE_SHARE * random_page_cost);

    return gs_force || lookup <= 0 ? 0 : search / lookup;
}

/* How many lookups take as long as the table's shortest search; 0 if it lacks either. */
static double
lookups_per_search(PlannerInfo *root, const RelOptInfo *rel)
{
    if (!gs_has_own_index(rel) || !indexes_by_key(rel))
        return 0;

    List *occurrences =
        gs_find_occurrences(extract_actual_clauses(rel->baserestrictinfo, false), NIL, 1);
    Cost least = -1;
    ListCell *cell;

    foreach(cell, rel->indexlist)
    {
        IndexOptInfo *index = lfirst(cell);

        for (int column = 0; gs_is_own_index_info(index) && column < index->ncolumns; column++)
            if (is_tested(index, column, occurrences))
            {
                Cost cost = gs_search_cost(root, index, 1U << column).divisible;

                least = least < 0 ? cost : Min(least, cost);
            }
    }
    return as_lookups(Max(least, 0));
}

/* The same for a panel that filters the table, whose quals need have no pattern. */
static double
lookups_per_filter(const RelOptInfo *rel, List *paths)
{
    ListCell *cell;

    foreach(cell, indexes_by_key(rel) ? paths : NIL)
    {
        const GsPanelChoice *panel = gs_panel_choice_of_path(lfirst(cell));

        if (panel)
            return as_lookups(panel->search_cost);
    }
    return 0;
}

static bool
has_search(List *paths)
{
    ListCell *cell;

    foreach(cell, paths)
        if (gs_help_in(lfirst(cell)) == GS_SEARCHES_INDEX)
            return true;
    return false;
}

/* They have to be made again, because add_path has dropped those that a search beat. */
static List *
paths_by_key(PlannerInfo *root, RelOptInfo *rel)
{
    List *indexes = rel->indexlist;
    List *whole = rel->pathlist;
    List *partial = rel->partial_pathlist;

    rel->indexlist = indexes_by_key(rel);
    rel->pathlist = rel->partial_pathlist = NIL;
    create_index_paths(root, rel);

    List *paths = list_concat(rel->pathlist, rel->partial_pathlist);

    rel->indexlist = indexes;
    rel->pathlist = whole;
    rel->partial_pathlist = partial;
    return paths;
}

/* How often a nested loop would run the path. */
static double
count_loops(const PlannerInfo *root, const Path *path)
{
    double loops = 1;

    for (int outer = -1; (outer = bms_next_member(PATH_REQ_OUTER(path), outer)) >= 0;)
        if (outer < root->simple_rel_array_size && root->simple_rel_array[outer])
            loops *= root->simple_rel_array[outer]->rows;
    return loops;
}

/* The rows that one run fetches, before any filter. */
static double
count_fetches(Path *path)
{
    Cost unused;
    Selectivity share;

    cost_bitmap_tree_node(IsA(path, BitmapHeapPath) ? ((BitmapHeapPath *) path)->bitmapqual : path,
                          &unused, &share);
    return clamp_row_est(share * path->parent->tuples);
}

static Cost
cost_of_scanning(PlannerInfo *root, RelOptInfo *rel)
{
    return create_seqscan_path(root, rel, NULL, 0)->total_cost;
}

/*
 * What a search must cost to lose to a path that makes no more lookups than this, over all its
 * loops.  0 if there is none, or if stock PostgreSQL would rather scan the table.
 */
static Cost
cost_of_losing(PlannerInfo *root, RelOptInfo *rel, List *paths, double most)
{
    Cost scanning = cost_of_scanning(root, rel);
    Cost least = scanning;
    ListCell *cell;

    foreach(cell, paths)
    {
        Path *path = lfirst(cell);
        double loops = count_loops(root, path);

        if (path->parallel_workers == 0 && gs_disabled_nodes(path) == 0 &&
            loops * count_fetches(path) <= most)
            least = Min(least, loops * path->total_cost);
    }
    return least < scanning ? Min(MARGIN * least, scanning) : 0;
}

void
gs_prefer_few_lookups(PlannerInfo *root, RelOptInfo *rel)
{
    /* A search for several processes may remain where the one for a single process has lost. */
    List *paths = rel->indexlist ? list_concat_copy(rel->pathlist, rel->partial_pathlist) : NIL;
    ListCell *cell;

    if (rel->lateral_relids || !has_search(paths) || gs_has_foreign_path(rel))
        return;

    double most = Max(lookups_per_search(root, rel), lookups_per_filter(rel, paths));
    List *by_key = most >= 1 ? paths_by_key(root, rel) : NIL;
    Cost losing = by_key ? cost_of_losing(root, rel, by_key, most) : 0;

    if (losing == 0)
        return;
    foreach(cell, paths)
    {
        Path *path = lfirst(cell);

        if (!path->param_info && gs_help_in(path) == GS_SEARCHES_INDEX)
            path->total_cost = Max(path->total_cost, losing);
    }
    rel->pathlist = rel->partial_pathlist = NIL;
    gs_add_paths(rel, list_concat(paths, by_key));
    gs_add_streamed_paths(root, rel);
}

/* The fewest rows that a constant key leaves to fetch; -1 if stock PostgreSQL would rather scan. */
static double
fewest_fetches(PlannerInfo *root, RelOptInfo *rel)
{
    List *paths = indexes_by_key(rel) && rel->baserestrictinfo ? paths_by_key(root, rel) : NIL;
    Cost scanning = paths ? cost_of_scanning(root, rel) : 0;
    double fewest = -1;
    ListCell *cell;

    foreach(cell, paths)
    {
        Path *path = lfirst(cell);

        if (!path->param_info && path->parallel_workers == 0 && gs_disabled_nodes(path) == 0 &&
            path->total_cost < scanning && (fewest < 0 || count_fetches(path) < fewest))
            fewest = count_fetches(path);
    }
    return fewest;
}

/* A partition that no key narrows, such as a small one, is charged for being scanned. */
bool
gs_panel_loses_to_lookups(PlannerInfo *root, const GsPanelChoice *choice)
{
    double left = as_lookups(choice->search_cost);
    bool has_key = false;
    ListCell *cell;

    /* At least the rows that pass are fetched, which mostly settles it with no paths made. */
    if (choice->rel->rows > left)
        return false;
    foreach(cell, choice->members)
    {
        RelOptInfo *rel = ((GsPanelMember *) lfirst(cell))->rel;
        double fetches = fewest_fetches(root, rel);

        has_key |= fetches >= 0;
        left -= fetches >= 0 ? fetches : as_lookups(cost_of_scanning(root, rel));
        if (left < 0)
            return false;
    }
    return has_key;
}

/* The parser names every output of a query, but convert_EXISTS_to_ANY does not. */
static bool
is_hashed_exists(const PlannerInfo *root)
{
    const TargetEntry *output = root->parse->targetList ? linitial(root->parse->targetList) : NULL;

    return root->parent_root && output && !output->resname && !output->resjunk;
}

/*
 * The outer query has yet to be planned, so its rows are not known.  The search is therefore given
 * the cost of the lookups that take as long.  All the paths rise alike, so the same one is chosen.
 */
void
gs_prefer_few_subqueries(PlannerInfo *root, RelOptInfo *final)
{
    if (!is_hashed_exists(root) || !has_search(final->pathlist))
        return;

    Cost lookups = 0;
    ListCell *cell;

    for (int i = 1; i < root->simple_rel_array_size; i++)
    {
        RelOptInfo *rel = root->simple_rel_array[i];
        Cost cost = rel && rel->pathlist ? lookups_per_search(root, rel) * random_page_cost : 0;

        if (cost > 0)
            lookups += Min(cost, cost_of_scanning(root, rel));
    }

    Cost rise = Max(lookups - ((Path *) linitial(final->pathlist))->total_cost, 0);

    foreach(cell, final->pathlist)
        ((Path *) lfirst(cell))->total_cost += rise;
}
