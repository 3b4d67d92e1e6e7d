/*
 * The aggregate nodes here are always PostgreSQL's, and plain or hashed, so they read all of their
 * input.  There are two shapes, each of which can have a Gather under its top node:
 *
 *     Aggregate           <- Append <- batch nodes that compute the arguments
 *     Finalize Aggregate  <- Append <- batch nodes that count, as a partial aggregation
 *
 * The second is for queries that only count, where the groups follow from pattern results alone.
 */
#include "postgres.h"

#include "foreign/fdwapi.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/prep.h"

#include "compat.h"
#include "planner/aggregate/groups.h"
#include "planner/aggregate/paths.h"
#include "planner/aggregate/targets.h"
#include "planner/join/paths.h"
#include "planner/notes.h"
#include "planner/scan/index_path.h"
#include "planner/scan/leaves.h"
#include "settings.h"

/* With fewer rows, a better estimate of the groups is not worth other paths. */
#define REGROUPED_ROWS_MIN 10000

typedef struct Aggregation
{
    PlannerInfo *root;
    RelOptInfo *input;
    RelOptInfo *output;
    List *having;
    GsGrouping grouping;
    double groups;
    List *arguments; /* that the input computes */
    GsGoal rows;     /* the goal of an input that gives rows */
    GsGoal counts;   /* and of one that counts; set only if the aggregation can be split */
} Aggregation;

static const GsDemand whole_input = {.is_drained = true, .expects_all = true, .fraction = 1};

static Path *
aggregate(const Aggregation *aggregation, RelOptInfo *rel, Path *input, PathTarget *target,
          AggSplit split)
{
    PlannerInfo *root = aggregation->root;
    AggClauseCosts costs = {0};
    QualCost arguments;

    get_agg_clause_costs(root, split, &costs);
    cost_qual_eval(&arguments, DO_AGGSPLIT_COMBINE(split) ? NIL : aggregation->arguments, root);

    /* The input computes these arguments, and has been charged for them. */
    costs.transCost.per_tuple = Max(costs.transCost.per_tuple - arguments.per_tuple, 0);
    return (Path *) create_agg_path(
        root, rel, input, target, root->parse->groupClause ? AGG_HASHED : AGG_PLAIN, split,
        aggregation->grouping.clauses, DO_AGGSPLIT_SKIPFINAL(split) ? NIL : aggregation->having,
        &costs,
        DO_AGGSPLIT_SKIPFINAL(split) ? Min(aggregation->groups, Max(input->rows, 1))
                                     : aggregation->groups);
}

static void
add_final_path(const Aggregation *aggregation, Path *input, AggSplit split)
{
    RelOptInfo *output = aggregation->output;

    if (input->parallel_workers > 0)
    {
        double rows = input->rows * input->parallel_workers;

        if (!input->parallel_safe)
            return;
        input = (Path *) create_gather_path(aggregation->root, input->parent, input,
                                            input->pathtarget, NULL, &rows);
    }
    add_path(output, aggregate(aggregation, output, input, output->reltarget, split));
}

/*
 * With "is_worthwhile", the path is added even if no leaf batches anything, for the sake of its
 * better estimate of the groups.
 */
static void
add_path_on_rows(const Aggregation *aggregation, bool is_partial, bool is_worthwhile)
{
    PlannerInfo *root = aggregation->root;
    GsLeaves leaves = gs_find_leaves(aggregation->input, is_partial);

    if (!leaves.paths || (!gs_retarget_leaves(root, &leaves, &aggregation->rows) && !is_worthwhile))
        return;

    Path *input = gs_append_leaves(root, &leaves, aggregation->rows.target);

    if (is_partial)
        add_final_path(aggregation,
                       aggregate(aggregation, aggregation->input, input, aggregation->counts.target,
                                 AGGSPLIT_INITIAL_SERIAL),
                       AGGSPLIT_FINAL_DESERIAL);
    else
        add_final_path(aggregation, input, AGGSPLIT_SIMPLE);
}

/* For a leaf that cannot count by itself, among others that can. */
static Path *
count_by_stock(const Aggregation *aggregation, Path *leaf)
{
    PlannerInfo *root = aggregation->root;
    GsLeaves alone = {aggregation->input, .paths = list_make1(leaf)};
    GsGoal own = gs_goal_for_child(root, &aggregation->counts, leaf->parent, aggregation->input);

    (void) gs_retarget_leaves(root, &alone, &aggregation->rows);
    return aggregate(aggregation, leaf->parent, linitial(alone.paths), own.target,
                     AGGSPLIT_INITIAL_SERIAL);
}

/*
 * NULL if the leaf cannot count.  If the query's only patterns are in its quals, then a stock scan
 * with no gpustr index was found not worth batching already, and is not tried again.
 */
static Path *
count_by_leaf(const Aggregation *aggregation, Path *leaf)
{
    PlannerInfo *root = aggregation->root;

    if (aggregation->counts.keeps_choice && IsA(leaf, Path) && !leaf->pathkeys &&
        !gs_has_own_index(leaf->parent))
        return NULL;

    GsGoal own = gs_goal_for_child(root, &aggregation->counts, leaf->parent, aggregation->input);
    Path *path = gs_counting_join_path(root, leaf, &own);

    return path ? path : gs_best_for_leaf(root, leaf, &own);
}

/*
 * Returns whether there are partitions, and all of them count.  An aggregate above a foreign scan
 * would keep an Append from running that asynchronously.
 */
static bool
add_path_on_counts(const Aggregation *aggregation, bool is_partial)
{
    PlannerInfo *root = aggregation->root;
    GsLeaves leaves = gs_find_leaves(aggregation->input, is_partial);
    List *counting = NIL;
    bool any_counts = false;
    ListCell *leaf;
    ListCell *cell;

    foreach(leaf, gs_has_foreign_leaf(&leaves) ? NIL : leaves.paths)
    {
        counting = lappend(counting, count_by_leaf(aggregation, lfirst(leaf)));
        any_counts |= llast(counting) != NULL;
    }
    if (!any_counts)
        return false;
    forboth(leaf, leaves.paths, cell, counting)
        lfirst(leaf) = lfirst(cell) ? lfirst(cell) : count_by_stock(aggregation, lfirst(leaf));
    add_final_path(aggregation, gs_append_leaves(root, &leaves, aggregation->counts.target),
                   AGGSPLIT_FINAL_DESERIAL);
    return leaves.append && !list_member_ptr(counting, NULL);
}

/* Sets the goal of counting, and returns whether the aggregates allow it. */
static bool
prepare_partial_aggregation(Aggregation *aggregation)
{
    PlannerInfo *root = aggregation->root;
    GsGoal *goal = &aggregation->counts;
    int naggregates = list_length(aggregation->grouping.aggregates);

    *goal = (GsGoal){.target = gs_partial_target(root, &aggregation->grouping),
                     .counts = true,
                     .groups = aggregation->groups,
                     .demand = &whole_input};
    if (!gs_only_counts(&aggregation->grouping, &goal->counted))
        return false;

    List *columns = list_copy(goal->target->exprs);

    goal->outputs =
        list_concat(list_truncate(columns, list_length(columns) - naggregates), goal->counted);
    goal->keeps_choice =
        !gs_contains_term((Node *) list_make2(root->processed_tlist, root->parse->havingQual)) &&
        gs_demand_on(root, gs_named_rel(root, aggregation->input), NIL).is_drained;
    return true;
}

static bool
can_aggregate(PlannerInfo *root, RelOptInfo *input, const GroupPathExtraData *extra)
{
    const Query *query = root->parse;

    /* Where the partitions or a foreign server can do the grouping, they should. */
    if (extra->patype == PARTITIONWISE_AGGREGATE_FULL && IS_PARTITIONED_REL(input))
        return false;
    if (input->fdwroutine && input->fdwroutine->GetForeignUpperPaths)
        return false;

    /* From version 16 on, an aggregate with ORDER BY or DISTINCT can count on sorted input. */
    if (!query->groupClause)
        return query->hasAggs && !query->groupingSets && !root->group_pathkeys;
    return !query->groupingSets && (extra->flags & GROUPING_CAN_USE_HASH);
}

static bool
find_late_terms(Node *node, void *context)
{
    List **found = context;
    GsTerm term;

    if (!node || IsA(node, Aggref))
        return false;
    if (!gs_term_recognize(node, &term) || !contain_agg_clause(node))
        return expression_tree_walker(node, find_late_terms, context);
    *found = lappend(*found, node);
    return false;
}

/*
 * Tells EXPLAIN about the terms that the Agg node evaluates itself: those on the aggregates'
 * results, and those in arguments that cannot be moved to its input.
 */
static void
take_notes(const Aggregation *aggregation, bool can_be_taken)
{
    List *terms = NIL;
    ListCell *cell;
    ListCell *argument;

    find_late_terms((Node *) aggregation->grouping.results, &terms);
    foreach(cell, aggregation->grouping.aggregates)
    {
        const Aggref *call = lfirst(cell);

        if (!can_be_taken || !list_member(aggregation->arguments, call->aggfilter))
            terms = lappend(terms, call->aggfilter);
        foreach(argument, call->args)
            if (!can_be_taken ||
                !list_member(aggregation->arguments, lfirst_node(TargetEntry, argument)->expr))
                terms = lappend(terms, lfirst(argument));
    }
    gs_note_terms(aggregation->root, aggregation->input, terms, GS_NODE_EVALUATES_IT);
}

void
gs_add_aggregate_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output,
                       GroupPathExtraData *extra, bool is_settled)
{
    const Query *query = root->parse;

    if (IS_DUMMY_REL(input) || !gs_contains_term((Node *) list_make3(
                                   root->processed_tlist, query->havingQual, query->jointree)))
        return;

    Aggregation aggregation = {root, input, output, (List *) extra->havingQual,
                               gs_describe_grouping(root, output, extra)};
    bool can_be_taken = can_aggregate(root, input, extra) &&
                        !expression_returns_set((Node *) aggregation.grouping.keys);
    bool is_better_estimated;

    aggregation.arguments = gs_movable_arguments(root, &aggregation.grouping);
    if (gs_is_taking_notes(root) && extra->patype != PARTITIONWISE_AGGREGATE_FULL)
        take_notes(&aggregation, can_be_taken);
    if (!can_be_taken || is_settled)
        return;

    aggregation.groups = gs_estimate_groups(root, aggregation.grouping.keys,
                                            input->cheapest_total_path->rows, &is_better_estimated);
    aggregation.rows.target = gs_input_target(root, &aggregation.grouping, aggregation.arguments);
    aggregation.rows.outputs = aggregation.rows.target->exprs;
    aggregation.rows.demand = &whole_input;

    bool can_split = extra->flags & GROUPING_CAN_PARTIAL_AGG;
    bool only_counts = can_split && prepare_partial_aggregation(&aggregation);
    bool regroups = is_better_estimated && (input->rows >= REGROUPED_ROWS_MIN || gs_force);

    for (int is_partial = 0; is_partial <= (can_split && output->consider_parallel); is_partial++)
    {
        if (only_counts && add_path_on_counts(&aggregation, is_partial))
            continue;
        if (aggregation.arguments || regroups)
            add_path_on_rows(&aggregation, is_partial, regroups);
    }
}
