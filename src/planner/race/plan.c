/*
 * Meters go on the scans that drive the first child.  If those end early, every node listed here
 * ends soon after, and meanwhile gives only rows that the whole scans would have led to as well.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "executor/node.h"
#include "executor/race.h"
#include "planner/foreign.h"
#include "planner/race/plan.h"
#include "planner/scan/choice.h"
#include "timescale.h"

#define UNMETERED (-1)

static double
metered_rows_of_all(List *paths)
{
    double total = 0;
    ListCell *cell;

    foreach(cell, paths)
    {
        double rows = gs_metered_rows(lfirst(cell));

        if (rows < 0)
            return UNMETERED;
        total += rows;
    }
    return total;
}

double
gs_metered_rows(const Path *path)
{
    const GsChoice *choice = gs_choice_of_path(path);

    check_stack_depth();
    if (choice)
        return choice->source.path && !choice->spec.joined ? gs_metered_rows(choice->source.path)
                                                           : UNMETERED;
    switch (nodeTag(path))
    {
        case T_Path:
            return path->pathtype == T_SeqScan ? path->parent->tuples : UNMETERED;
        case T_IndexPath:
            return path->parent->tuples * ((const IndexPath *) path)->indexselectivity;
        case T_ProjectionPath:
            return gs_metered_rows(((const ProjectionPath *) path)->subpath);
        case T_SortPath:
        case T_IncrementalSortPath:
            return gs_metered_rows(((const SortPath *) path)->subpath);
        case T_NestPath:
            return gs_metered_rows(((const JoinPath *) path)->outerjoinpath);
        case T_AppendPath:
            return metered_rows_of_all(((const AppendPath *) path)->subpaths);
        case T_MergeAppendPath:
            return metered_rows_of_all(((const MergeAppendPath *) path)->subpaths);
        case T_CustomPath:
            return gs_is_chunk_append(path) ? metered_rows_of_all(gs_appended_paths(path))
                                            : UNMETERED;
        default:
            return UNMETERED;
    }
}

/* The meter takes over all that the scan evaluated, and the scan gives it plain columns. */
static Plan *
put_meter_on(Plan *scan)
{
    CustomScan *meter = makeNode(CustomScan);

    meter->scan.plan = *scan;
    meter->scan.plan.type = T_CustomScan;

    /* TimescaleDB's Appends can skip a child only if its scanrelid says which chunk it reads. */
    meter->scan.scanrelid = gs_has_timescale() ? ((Scan *) scan)->scanrelid : 0;
    meter->methods = &gs_meter_methods;
    meter->custom_plans = list_make1(scan);
    scan->targetlist =
        add_to_flat_tlist(NIL, pull_var_clause((Node *) list_make2(scan->targetlist, scan->qual),
                                               PVC_RECURSE_PLACEHOLDERS));
    scan->qual = NIL;
    meter->custom_scan_tlist = copyObject(scan->targetlist);
    return &meter->scan.plan;
}

/* A GpuStrScan has its quals and its target list just as the stock scan would. */
static Plan *
as_stock_scan(const CustomScan *own)
{
    SeqScan *scan = makeNode(SeqScan);

    scan->scan = own->scan;
    scan->scan.plan.type = T_SeqScan;
    return &scan->scan.plan;
}

static Plan *add_meters(Plan *plan);

static void
add_meters_to_all(List *plans)
{
    ListCell *cell;

    foreach(cell, plans)
        lfirst(cell) = add_meters(lfirst(cell));
}

static Plan *
add_meters(Plan *plan)
{
    check_stack_depth();
    if (IsA(plan, CustomScan) && ((CustomScan *) plan)->methods == &gs_scan_methods)
        plan = as_stock_scan((CustomScan *) plan);
    if (IsA(plan, SeqScan) || IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan))
        return put_meter_on(plan);
    if (IsA(plan, CustomScan))
        add_meters_to_all(((CustomScan *) plan)->custom_plans);
    else if (IsA(plan, Append))
        add_meters_to_all(((Append *) plan)->appendplans);
    else if (IsA(plan, MergeAppend))
        add_meters_to_all(((MergeAppend *) plan)->mergeplans);
    else if (plan->lefttree)
        plan->lefttree = add_meters(plan->lefttree);
    return plan;
}

static Plan *
plan_race(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
          List *children)
{
    CustomScan *race = makeNode(CustomScan);

    race->methods = &gs_race_methods;
    race->scan.plan.targetlist = tlist;
    race->custom_scan_tlist = copyObject(tlist);
    race->custom_private = path->custom_private;
    race->custom_plans = list_make2(add_meters(linitial(children)), lsecond(children));
    return &race->scan.plan;
}

Path *
gs_create_race_path(RelOptInfo *rel, Path *first, Path *second, int budget, bool ends_at_first_row)
{
    static const CustomPathMethods methods = {"GpuStrRace", plan_race};
    CustomPath *custom = makeNode(CustomPath);

    custom->methods = &methods;
    custom->custom_paths = list_make2(first, second);
    custom->custom_private = list_make2_int(budget, ends_at_first_row);
    custom->path.pathtype = T_CustomScan;
    custom->path.parent = rel;
    custom->path.pathtarget = first->pathtarget;
    custom->path.parallel_safe = first->parallel_safe && second->parallel_safe;
    custom->path.rows = first->rows;
    return &custom->path;
}
