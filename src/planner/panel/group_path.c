/*
 * The plan is
 *
 *     GpuStrResult <- Aggregate <- [Sort] <- [Gather] <- GpuStrGroupScan
 *
 * where the Aggregate is PostgreSQL's, hashed or sorted, and so spills to disk as it always does.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"

#include "compat.h"
#include "executor/panel/node.h"
#include "expression/occurrences.h"
#include "expression/privileges.h"
#include "planner/aggregate/groups.h"
#include "planner/aggregate/targets.h"
#include "planner/foreign.h"
#include "planner/hypertable.h"
#include "planner/lookups.h"
#include "planner/panel/aggregates.h"
#include "planner/panel/cost.h"
#include "planner/panel/group_path.h"
#include "planner/panel/scan_path.h"
#include "planner/panel/tables.h"

#define MANY_TABLES 4
#define MANY_ROWS 2e7
#define FEW_PATTERNS 32

typedef struct Aggregation
{
    PlannerInfo *root;
    RelOptInfo *output;
    const GroupPathExtraData *extra;
    GsGrouping grouping;
    PathTarget *cells;  /* the keys, and the aggregates' inputs */
    PathTarget *groups; /* the keys, and the rewritten aggregates */
    List *names;        /* the same, as the query has them */
} Aggregation;

static Plan *
plan_result(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
            List *children)
{
    CustomScan *scan = makeNode(CustomScan);
    ListCell *cell;

    scan->methods = &gs_result_methods;
    scan->flags = path->flags;
    scan->scan.plan.targetlist = tlist;
    scan->scan.plan.qual = lsecond(path->custom_private);
    scan->custom_plans = children;
    foreach(cell, linitial(path->custom_private))
        scan->custom_scan_tlist =
            lappend(scan->custom_scan_tlist,
                    makeTargetEntry(copyObjectImpl(lfirst(cell)),
                                    (AttrNumber) (foreach_current_index(cell) + 1), NULL, false));
    return &scan->scan.plan;
}

static const CustomPathMethods result_path_methods = {"GpuStrResult", plan_result};

static Path *
create_result_path(const Aggregation *aggregation, Path *groups)
{
    PlannerInfo *root = aggregation->root;
    RelOptInfo *output = aggregation->output;
    List *having = (List *) aggregation->extra->havingQual;
    CustomPath *custom = makeNode(CustomPath);
    Path *path = &custom->path;
    QualCost quals;

    cost_qual_eval(&quals, having, root);
    custom->methods = &result_path_methods;
    custom->flags = CUSTOMPATH_SUPPORT_PROJECTION;
    custom->custom_paths = list_make1(groups);
    custom->custom_private = list_make2(aggregation->names, having);
    path->pathtype = T_CustomScan;
    path->parent = output;
    path->pathtarget = output->reltarget;
    path->parallel_safe = output->consider_parallel && groups->parallel_safe;
    path->pathkeys = groups->pathkeys;
    path->rows =
        clamp_row_est(groups->rows * clauselist_selectivity(root, having, 0, JOIN_INNER, NULL));
    path->startup_cost = groups->startup_cost + quals.startup + output->reltarget->cost.startup;
    path->total_cost = path->startup_cost + (groups->total_cost - groups->startup_cost) +
                       groups->rows * quals.per_tuple +
                       path->rows * output->reltarget->cost.per_tuple;
    gs_set_disabled_nodes(path, gs_disabled_nodes(groups));
    return path;
}

/* The cells have computed the aggregates' arguments, so those cost nothing here. */
static void
add_aggregate_path(const Aggregation *aggregation, const GsPanelChoice *choice, Path *cells,
                   AggStrategy strategy)
{
    PlannerInfo *root = aggregation->root;
    AggClauseCosts costs = {0};
    bool is_better;
    double groups = gs_estimate_groups(root, aggregation->grouping.keys, cells->rows, &is_better);
    List *order = strategy == AGG_SORTED
                      ? make_pathkeys_for_sortclauses(root, aggregation->grouping.clauses,
                                                      root->processed_tlist)
                      : NIL;

    get_agg_clause_costs(root, AGGSPLIT_SIMPLE, &costs);
    costs.transCost.per_tuple = cpu_operator_cost * list_length(aggregation->grouping.aggregates);
    if (order)
        cells = (Path *) create_sort_path(root, aggregation->output, cells, order, -1);

    Path *path = create_result_path(
        aggregation, (Path *) create_agg_path(root, aggregation->output, cells, aggregation->groups,
                                              strategy, AGGSPLIT_SIMPLE,
                                              aggregation->grouping.clauses, NIL, &costs, groups));

    gs_favor_panel(choice, path);
    add_path(aggregation->output, path);
}

/*
 * A batch node counts by pattern results too, and unlike a panel takes no step for each pattern.
 * But it reads one column of one index, and every row's TID, so a panel is the quicker for several
 * columns or partitions, or for very many rows.  Nor can it count under TimescaleDB's Append.
 */
static bool
is_for_batch_node(const Aggregation *aggregation, const GsPanelChoice *choice)
{
    const GsCompiledPanel *compiled = choice->compiled;
    bool is_large =
        (list_length(choice->members) >= MANY_TABLES || choice->rel->tuples >= MANY_ROWS) &&
        list_length(compiled->terms) <= FEW_PATTERNS;
    List *conditions;

    if (choice->has_index && (list_length(choice->spec.shape.columns) > 1 || is_large ||
                              gs_may_scan_hypertable(aggregation->root, choice->rel)))
        return false;
    return compiled->terms && compiled->read_columns == 0 && !compiled->residuals &&
           gs_only_counts(&aggregation->grouping, &conditions);
}

static void
add_paths_for(const Aggregation *aggregation, GsPanelChoice *choice)
{
    List *paths = gs_panel_paths(aggregation->root, choice, aggregation->cells);
    int flags = aggregation->extra->flags;
    ListCell *cell;

    if (gs_panel_loses_to_lookups(aggregation->root, choice))
        return;

    /* How many values extracted text has is a guess, and a sort loses far more if that is low. */
    if (choice->compiled->span_columns != 0 && (flags & GROUPING_CAN_USE_HASH) && enable_hashagg)
        flags &= ~GROUPING_CAN_USE_SORT;

    foreach(cell, paths)
    {
        if (!aggregation->root->parse->groupClause)
        {
            add_aggregate_path(aggregation, choice, lfirst(cell), AGG_PLAIN);
            continue;
        }
        if (flags & GROUPING_CAN_USE_HASH)
            add_aggregate_path(aggregation, choice, lfirst(cell), AGG_HASHED);
        if (flags & GROUPING_CAN_USE_SORT)
            add_aggregate_path(aggregation, choice, lfirst(cell), AGG_SORTED);
    }
}

static bool
has_grouping_function(Node *node, void *unused)
{
    return node &&
           (IsA(node, GroupingFunc) || expression_tree_walker(node, has_grouping_function, unused));
}

/*
 * Batch nodes are planned partition by partition, which can take longer than the panel will.  They
 * would search the same indexes, or else cost about what the input does with no aggregate above it.
 */
static bool
outruns_batch_nodes(const GsPanelChoice *choice, const RelOptInfo *output)
{
    const RelOptInfo *input = choice->rel;
    const Path *best = linitial(output->pathlist);

    return list_length(choice->members) >= MANY_TABLES && !choice->has_streamed &&
           !choice->compiled->residuals &&
           !gs_contains_term((Node *) choice->compiled->cell_outputs) && IsA(best, CustomPath) &&
           ((const CustomPath *) best)->methods == &result_path_methods &&
           best->total_cost < input->cheapest_total_path->total_cost &&
           (!input->partial_pathlist ||
            best->total_cost < ((Path *) linitial(input->partial_pathlist))->total_cost);
}

bool
gs_add_group_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output,
                   GroupPathExtraData *extra)
{
    const Query *query = root->parse;

    if (query->groupingSets || (!query->groupClause && !query->hasAggs) ||
        !gs_may_have_panel_choices(root, input) || gs_has_foreign_path(input))
        return false;

    Aggregation aggregation = {root, output, extra, gs_describe_grouping(root, output, extra)};
    List *aggregates = aggregation.grouping.aggregates;
    GsRewrittenAggregates rewritten;
    List *direct_arguments = NIL;
    ListCell *cell;

    if (has_grouping_function((Node *) aggregation.grouping.results, NULL) ||
        contain_volatile_functions((Node *) aggregates) || contain_subplans((Node *) aggregates) ||
        !gs_anyone_may_call((Node *) aggregates, NIL) ||
        !gs_rewrite_aggregates(aggregates, &rewritten))
        return false;
    foreach(cell, aggregates)
        direct_arguments = list_concat(direct_arguments, lfirst_node(Aggref, cell)->aggdirectargs);

    PathTarget *keys = gs_group_target(&aggregation.grouping, direct_arguments);

    aggregation.cells = copy_pathtarget(keys);
    aggregation.groups = copy_pathtarget(keys);
    aggregation.names = list_concat_copy(keys->exprs, aggregates);
    add_new_columns_to_pathtarget(aggregation.cells, rewritten.inputs);
    foreach(cell, rewritten.results)
        add_column_to_pathtarget(aggregation.groups, lfirst(cell), 0);
    (void) set_pathtarget_cost_width(root, aggregation.cells);
    (void) set_pathtarget_cost_width(root, aggregation.groups);

    /* The Agg node only passes the keys on. */
    aggregation.groups->cost = (QualCost){0};

    GsPanelSpec wanted = {.shape = {GS_PANEL_GROUPS, .outputs = aggregation.cells->exprs,
                                    .repeats_cells = rewritten.repeats_cells}};
    List *choices = gs_panel_choices(root, input, &wanted);
    bool is_settled = false;

    foreach(cell, choices)
    {
        if (is_for_batch_node(&aggregation, lfirst(cell)))
            continue;
        add_paths_for(&aggregation, lfirst(cell));
        is_settled |= outruns_batch_nodes(lfirst(cell), output);
    }
    return is_settled;
}
