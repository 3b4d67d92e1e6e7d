/* Chooses the terms that a column of an index answers, and costs a scan of it. */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/selfuncs.h"

#include "expression/stored.h"
#include "planner/foreign.h"
#include "planner/scan/choice.h"
#include "planner/scan/heap_cost.h"
#include "planner/scan/index_path.h"
#include "search/cost.h"
#include "settings.h"

/*
 * A pattern's selectivity is little better than a guess.  Counting with too many workers costs a
 * few milliseconds, and with too few far more, so the work that they would share is costed for
 * at least this share of the rows.
 */
#define COUNTED_SELECTIVITY_MIN 0.03

/* The part of a page's cost that workers share: pinning and locking it. */
#define PAGE_VISIT_TUPLES 10

/*
 * A scan tests a row's cheap quals first, and may then need no pattern.  The index has to fetch
 * every match to test them, which is the slower way if this share of the rows match.
 */
#define FETCHED_SHARE_MAX 0.3

/* Under gpustr.force, a path's costs are multiplied by this, so that it wins. */
#define FORCED_COST_SHARE 1e-4

bool
gs_is_own_index_info(const IndexOptInfo *index)
{
    return (void *) index->amcostestimate == (void *) gs_estimate_bitmap;
}

bool
gs_has_own_index(const RelOptInfo *rel)
{
    ListCell *cell;

    foreach(cell, rel->indexlist)
        if (gs_is_own_index_info(lfirst(cell)))
            return true;
    return false;
}

/* "filter" has the quals that the index answers, and "others" those that need the row. */
static void
set_costs(PlannerInfo *root, Path *path, Relation table, IndexOptInfo *index, int column,
          const GsGoal *goal, List *filter, List *others)
{
    RelOptInfo *rel = index->rel;
    GsSearchCost search = gs_search_cost(root, index, 1U << column);
    double processes = gs_count_processes(path->parallel_workers);
    double matching = goal->drops_unmatched ? goal->joined_selectivity : 1;
    double selectivity =
        matching * clauselist_selectivity(root, add_predicate_to_index_quals(index, filter),
                                          (int) rel->relid, JOIN_INNER, NULL);

    /* A count visits only the rows on pages that are not all-visible. */
    double visited = goal->counts ? gs_share_not_visible(table, rel) : 1;
    double among = rel->pages * visited;
    double pages = gs_pages_holding(rel->tuples * visited * selectivity, among);
    double fetched =
        rel->tuples * visited * Max(selectivity, goal->counts ? COUNTED_SELECTIVITY_MIN : 0);
    Cost visit = PAGE_VISIT_TUPLES * cpu_tuple_cost;
    QualCost others_cost;

    cost_qual_eval(&others_cost, others, root);
    if (search.is_coded && filter)
        search.divisible *= gs_share_not_skipped(
            clauselist_selectivity(root, filter, (int) rel->relid, JOIN_INNER, NULL));

    Cost serial = search.on_gpu + Max(gs_cost_of_reading(rel, pages) - pages * visit, 0);
    Cost divisible = search.divisible + gs_pages_holding(fetched, among) * visit +
                     fetched * (cpu_tuple_cost + others_cost.per_tuple);
    double share = gs_force ? FORCED_COST_SHARE : 1;

    path->rows = clamp_row_est(rel->rows / processes);
    path->rows = goal->counts ? Min(goal->groups, path->rows) : path->rows;
    path->total_cost = share * (search.startup + serial + divisible / processes);
    path->startup_cost = goal->counts ? path->total_cost : share * search.startup;
}

/* NULL if the column answers nothing. */
static GsChoice *
choose_terms(PlannerInfo *root, const IndexOptInfo *index, int column, const GsGoal *goal)
{
    GsDemand demand =
        goal->demand ? *goal->demand : gs_demand_on(root, gs_named_rel(root, index->rel), NIL);
    List *quals = NIL;
    ListCell *cell;

    foreach(cell, index->indrestrictinfo)
        if (!lfirst_node(RestrictInfo, cell)->pseudoconstant)
            quals = lappend(quals, lfirst(cell));

    GsSite site = gs_site_for(root, goal, gs_order_quals(root, quals), demand);
    Expr *key = gs_strip_relabeling(list_nth_node(TargetEntry, index->indextlist, column)->expr);

    site.index_key = key;

    GsEligibility eligibility = gs_check_eligibility(&site);

    if (!eligibility.subjects)
        return NULL;

    GsChoice *choice = gs_choice_create(goal, &eligibility, demand);

    Assert(list_length(eligibility.subjects) == 1);
    gs_choice_add(choice, linitial(eligibility.subjects));
    choice->source.kind = GS_SOURCE_INDEX;
    choice->spec.index = index->indexoid;
    choice->spec.column = column;
    choice->spec.key = key;
    return choice;
}

/* NULL if the index would only have every row fetched, or most. */
static Path *
create_path(PlannerInfo *root, Relation table, IndexOptInfo *index, int column, const GsGoal *goal,
            int workers)
{
    GsChoice *choice = choose_terms(root, index, column, goal);
    List *filter = NIL;
    List *others = NIL;
    ListCell *cell;

    if (!choice || (goal->counts && !gs_choice_can_count(choice, goal)))
        return NULL;
    foreach(cell, choice->later)
    {
        Expr *clause = lfirst_node(RestrictInfo, cell)->clause;

        if (gs_contains_term((Node *) clause) && gs_follows_from_choice(choice, clause))
            filter = lappend(filter, lfirst(cell));
        else
            others = lappend(others, lfirst(cell));
    }
    if (!filter && !goal->counts && !goal->drops_unmatched)
        return NULL;
    if (filter && others && !goal->joined && !gs_force &&
        clauselist_selectivity(root, filter, (int) index->rel->relid, JOIN_INNER, NULL) >
            FETCHED_SHARE_MAX)
        return NULL;

    Path *path = &gs_path_of_choice(choice, index->rel, goal)->path;

    path->parallel_safe = index->rel->consider_parallel && gs_goal_is_parallel_safe(root, goal);
    path->parallel_aware = workers > 0;
    path->parallel_workers = workers;
    set_costs(root, path, table, index, column, goal, filter, others);
    return path->parallel_aware && !path->parallel_safe ? NULL : path;
}

static List *
paths_by_column(PlannerInfo *root, Relation table, IndexOptInfo *index, const GsGoal *goal,
                int workers)
{
    List *paths = NIL;

    for (int column = 0; column < index->ncolumns; column++)
    {
        Node *key = (Node *) list_nth_node(TargetEntry, index->indextlist, column)->expr;
        bool is_text = gs_stored_type(exprType(key), exprTypmod(key)).kind == GS_STORED_TEXT ||
                       (column < index->nkeycolumns && index->opcintype[column] == TEXTOID);
        Path *path = is_text ? create_path(root, table, index, column, goal, workers) : NULL;

        if (path)
            paths = lappend(paths, path);
    }
    return paths;
}

/*
 * Row locks need a stock scan, for EvalPlanQual.  An index matches every row, so it cannot be used
 * where some are hidden from the user.
 */
static bool
may_scan_by_index(PlannerInfo *root, RelOptInfo *rel)
{
    const RangeTblEntry *entry = planner_rt_fetch(rel->relid, root);

    return enable_indexscan && !entry->inh && !entry->tablesample && !entry->securityQuals &&
           root->qual_security_level == 0 && !root->rowMarks && !IS_DUMMY_REL(rel) &&
           bms_is_empty(rel->lateral_relids) &&
           (root->parse->commandType == CMD_SELECT || root->parse->commandType == CMD_INSERT) &&
           !gs_has_foreign_path(rel);
}

/* With no pattern in the quals, an index that gives rows would give them all. */
static bool
may_spare_rows(const IndexOptInfo *index, const GsGoal *goal)
{
    return goal->counts || goal->drops_unmatched ||
           gs_contains_term((Node *) extract_actual_clauses(index->indrestrictinfo, false));
}

List *
gs_index_paths(PlannerInfo *root, RelOptInfo *rel, const GsGoal *goal, bool is_partial)
{
    List *paths = NIL;
    ListCell *cell;

    foreach(cell, rel->indexlist)
    {
        IndexOptInfo *index = lfirst(cell);

        if (!gs_is_own_index_info(index) || index->hypothetical ||
            (index->indpred && !index->predOK) || !may_scan_by_index(root, rel) ||
            !may_spare_rows(index, goal))
            continue;

        int workers = is_partial ? compute_parallel_worker(rel, rel->pages, -1,
                                                           max_parallel_workers_per_gather)
                                 : 0;
        Relation table = table_open(planner_rt_fetch(rel->relid, root)->relid, NoLock);

        if (table->rd_tableam == GetHeapamTableAmRoutine() && (workers > 0 || !is_partial))
            paths = list_concat(paths, paths_by_column(root, table, index, goal, workers));
        table_close(table, NoLock);
    }
    return paths;
}
