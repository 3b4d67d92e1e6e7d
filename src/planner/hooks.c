/*
 * gpustr's entry points in the planner.  All of its nodes come from paths, which PostgreSQL weighs
 * against its own and builds into the plan.
 *
 * Without preloading, the library is loaded while the first query that needs it is being planned.
 * That is in time for every hook here but planner_hook, which only simplifies expressions.
 */
#include "postgres.h"

#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"

#include "executor/join.h"
#include "executor/node.h"
#include "executor/panel/node.h"
#include "executor/race.h"
#include "planner/aggregate/paths.h"
#include "planner/hooks.h"
#include "planner/hypertable.h"
#include "planner/join/paths.h"
#include "planner/lookups.h"
#include "planner/notes.h"
#include "planner/panel/group_path.h"
#include "planner/panel/scan_path.h"
#include "planner/panel/top_path.h"
#include "planner/plain.h"
#include "planner/race/paths.h"
#include "planner/rewrite/plans.h"
#include "planner/scan/index_path.h"
#include "planner/scan/paths.h"
#include "settings.h"

static planner_hook_type previous_planner;
static get_relation_info_hook_type previous_relation_info;
static set_rel_pathlist_hook_type previous_scan_paths;
static set_join_pathlist_hook_type previous_join_paths;
static create_upper_paths_hook_type previous_upper_paths;

/* A cursor may move backwards, or be asked for its position, and a race can do neither. */
static bool is_planning_cursor;

/*
 * Whether the statement that is being planned is one that gpustr can do nothing for (plain.h).  The
 * hook for its table finds that out, and the later hooks then return at once.
 */
static bool is_plain;

static PlannedStmt *
plan_query(Query *query, const char *source, int options, ParamListInfo params)
{
    bool was_planning_cursor = is_planning_cursor;
    bool was_plain = is_plain;
    PlannedStmt *statement;

    is_planning_cursor = options & CURSOR_OPT_FAST_PLAN;
    is_plain = false;
    PG_TRY();
    {
        statement = (previous_planner ? previous_planner : standard_planner)(query, source, options,
                                                                             params);
        if (gs_enabled && !is_plain)
            gs_simplify_expressions(statement);
    }
    PG_FINALLY();
    {
        is_planning_cursor = was_planning_cursor;
        is_plain = was_plain;
    }
    PG_END_TRY();
    return statement;
}

/* A high cost would not be enough to keep a bitmap scan off an index that must not be used. */
static void
hide_indexes(PlannerInfo *root, Oid table, bool has_children, RelOptInfo *rel)
{
    ListCell *cell;

    if (previous_relation_info)
        previous_relation_info(root, table, has_children, rel);
    foreach(cell, !gs_enabled || gs_general_obstacle() ? rel->indexlist : NIL)
        if (gs_is_own_index_info(lfirst(cell)))
            rel->indexlist = foreach_delete_current(rel->indexlist, cell);
}

static bool
may_add_paths(PlannerInfo *root)
{
    return gs_enabled && !gs_may_write_hypertable(root);
}

/* Ours come first, so that another extension which builds on a relation's paths finds them. */
static void
add_scan_paths(PlannerInfo *root, RelOptInfo *rel, Index number, RangeTblEntry *entry)
{
    is_plain = gs_enabled && gs_is_plain_query(root, rel);

    bool is_ours = is_plain || may_add_paths(root);

    if (is_ours && !is_plain && !gs_must_defer_paths(root, rel))
    {
        gs_add_scan_paths(root, rel);
        if (gs_has_own_index(rel))
        {
            gs_add_filter_paths(root, rel);
            gs_prefer_few_lookups(root, rel);
        }
    }
    if (previous_scan_paths)
        previous_scan_paths(root, rel, number, entry);

    /* TimescaleDB adds a hypertable's chunks only now. */
    is_plain = is_plain && list_length(root->parse->rtable) == 1;
    if (is_ours && !is_plain)
    {
        gs_replace_chunk_scans(root, rel);
        gs_race_for_extreme(root, rel);
    }
}

static void
note_pairing_terms(PlannerInfo *root, RelOptInfo *join, JoinType type, List *quals)
{
    List *pairing = NIL;
    List *others;

    if (type == JOIN_SEMI)
        pairing = extract_actual_clauses(quals, false);
    else if (IS_OUTER_JOIN(type))
        extract_actual_join_clauses(quals, join->relids, &pairing, &others);
    gs_note_terms(root, join, pairing, "it decides which rows an outer, semi or anti join pairs");
}

static void
add_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
               JoinType type, JoinPathExtraData *extra)
{
    if (may_add_paths(root))
    {
        gs_add_rule_join_paths(root, join, outer, inner, type, extra);
        gs_add_paths_above_join(root, join, extra->restrictlist);
        if (gs_is_taking_notes(root))
            note_pairing_terms(root, join, type, extra->restrictlist);
    }
    if (previous_join_paths)
        previous_join_paths(root, join, outer, inner, type, extra);
}

/*
 * For a hypertable, the stock paths are set aside while ours are added, so that add_path drops none
 * of either kind before gs_choose_aggregation has picked between them.
 */
static void
add_grouping_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output,
                   GroupPathExtraData *extra)
{
    List *set_aside = gs_may_scan_hypertable(root, input) ? output->pathlist : NIL;

    if (set_aside)
        output->pathlist = NIL;
    gs_add_aggregate_paths(root, input, output, extra,
                           gs_add_group_paths(root, input, output, extra));
    if (set_aside)
        output->pathlist = gs_choose_aggregation(root, set_aside, output->pathlist);
}

/* Ours come first here too: a path that was added after TimescaleDB's gap filling would lack it. */
static void
add_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
                void *extra)
{
    bool is_ours = gs_enabled && !is_plain;

    if (is_ours && stage == UPPERREL_GROUP_AGG)
        add_grouping_paths(root, input, output, extra);
    else if (is_ours && stage == UPPERREL_ORDERED)
        gs_add_top_paths(root, input, output);
    else if (is_ours && stage == UPPERREL_FINAL && !is_planning_cursor)
        gs_race_final_paths(root, input, output, extra);
    if (is_ours && stage == UPPERREL_FINAL)
        gs_prefer_few_subqueries(root, output);
    if (previous_upper_paths)
        previous_upper_paths(root, stage, input, output, extra);
}

void
gs_install_hooks(void)
{
    RegisterCustomScanMethods(&gs_scan_methods);
    RegisterCustomScanMethods(&gs_index_methods);
    RegisterCustomScanMethods(&gs_batch_methods);
    RegisterCustomScanMethods(&gs_join_methods);
    RegisterCustomScanMethods(&gs_result_methods);
    RegisterCustomScanMethods(&gs_race_methods);
    RegisterCustomScanMethods(&gs_meter_methods);
    for (size_t i = 0; i < lengthof(gs_panel_methods); i++)
        RegisterCustomScanMethods(&gs_panel_methods[i]);

    previous_planner = planner_hook;
    planner_hook = plan_query;
    previous_relation_info = get_relation_info_hook;
    get_relation_info_hook = hide_indexes;
    previous_scan_paths = set_rel_pathlist_hook;
    set_rel_pathlist_hook = add_scan_paths;
    previous_join_paths = set_join_pathlist_hook;
    set_join_pathlist_hook = add_join_paths;
    previous_upper_paths = create_upper_paths_hook;
    create_upper_paths_hook = add_upper_paths;
    gs_install_notes();
}
