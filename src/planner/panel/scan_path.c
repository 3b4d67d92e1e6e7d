/* Makes a choice into a path, and that into a plan. */
#include "postgres.h"

#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"

#include "executor/panel/node.h"
#include "planner/foreign.h"
#include "planner/notes.h"
#include "planner/panel/cost.h"
#include "planner/panel/scan_path.h"
#include "planner/panel/tables.h"
#include "planner/scan/heap_cost.h"

static void
settle_notes(PlannerInfo *root, const GsPanelChoice *choice)
{
    List *terms = choice->compiled->terms;
    ListCell *cell;

    gs_settle_notes(root, choice->rel, terms, NIL);
    foreach(cell, gs_is_taking_notes(root) ? choice->members : NIL)
    {
        RelOptInfo *member = ((GsPanelMember *) lfirst(cell))->rel;

        gs_settle_notes(root, member, gs_to_member(root, choice->rel, member, terms), NIL);
    }
}

static Plan *
plan_path(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
          List *children)
{
    const GsPanelChoice *choice = linitial(path->custom_private);
    CustomScan *scan = makeNode(CustomScan);
    GsPanelSpec spec = choice->spec;
    ListCell *cell;

    foreach(cell, choice->members)
    {
        const GsPanelMember *member = lfirst(cell);
        GsTableSpec *table = palloc(sizeof(GsTableSpec));

        *table =
            (GsTableSpec){(int) member->rel->relid - (int) rel->relid,
                          member->index ? member->index->indexoid : InvalidOid, member->columns};
        spec.tables = lappend(spec.tables, table);
    }
    scan->methods = &gs_panel_methods[spec.shape.mode];
    scan->scan.scanrelid = rel->relid;
    scan->scan.plan.targetlist = tlist;
    gs_panel_spec_store(scan, &spec);

    /* setrefs.c changes expressions in place, and these share their parts. */
    scan->custom_exprs = copyObject(scan->custom_exprs);
    settle_notes(root, choice);
    return &scan->scan.plan;
}

static const CustomPathMethods path_methods = {"GpuStrPanel", plan_path};

const GsPanelChoice *
gs_panel_choice_of_path(const Path *path)
{
    const CustomPath *custom = (const CustomPath *) path;

    return IsA(path, CustomPath) && custom->methods == &path_methods
               ? linitial(custom->custom_private)
               : NULL;
}

static Path *
create_path(PlannerInfo *root, GsPanelChoice *choice, PathTarget *target, int workers)
{
    CustomPath *custom = makeNode(CustomPath);
    Path *path = &custom->path;
    ListCell *cell;

    custom->methods = &path_methods;
    custom->custom_private = list_make1(choice);
    path->pathtype = T_CustomScan;
    path->parent = choice->rel;
    path->pathtarget = target;
    path->parallel_aware = workers > 0;
    path->parallel_workers = workers;
    path->parallel_safe =
        choice->rel->consider_parallel &&
        is_parallel_safe(root, (Node *) list_make5(target->exprs, choice->spec.shape.outputs,
                                                   choice->spec.shape.columns, choice->spec.limit,
                                                   choice->spec.offset));
    foreach(cell, choice->members)
        path->parallel_safe &= ((GsPanelMember *) lfirst(cell))->rel->consider_parallel;
    gs_cost_panel(root, choice, path);
    return path;
}

static Path *
create_partial_path(PlannerInfo *root, GsPanelChoice *choice, const Path *serial)
{
    int workers = serial->parallel_safe ? gs_panel_workers(choice) : 0;

    return workers > 0 ? create_path(root, choice, serial->pathtarget, workers) : NULL;
}

List *
gs_panel_paths(PlannerInfo *root, GsPanelChoice *choice, PathTarget *target)
{
    Path *serial = create_path(root, choice, target, 0);
    Path *partial = create_partial_path(root, choice, serial);

    if (!partial || !gs_trim_workers(choice, serial, partial))
        return list_make1(serial);

    double rows = partial->rows * gs_count_processes(partial->parallel_workers);

    return list_make2(serial, create_gather_path(root, choice->rel, partial, target, NULL, &rows));
}

/*
 * Patterns on one column are for GpuStrIndexScan, which also answers those in the target list.  The
 * node cannot project, so PostgreSQL computes any expression of the target list above it.
 */
void
gs_add_filter_paths(PlannerInfo *root, RelOptInfo *rel)
{
    GsPanelSpec wanted = {.shape.mode = GS_PANEL_ROWS};
    ListCell *cell;

    if (!rel->baserestrictinfo || !gs_usable_indexes(rel) ||
        planner_rt_fetch(rel->relid, root)->inh ||
        contain_subplans((Node *) rel->reltarget->exprs) || gs_has_foreign_path(rel))
        return;

    List *choices = gs_panel_choices(root, rel, &wanted);

    foreach(cell, choices)
    {
        GsPanelChoice *choice = lfirst(cell);

        if (choice->compiled->read_columns == 0 && list_length(choice->spec.shape.columns) <= 1)
            continue;

        Path *serial = create_path(root, choice, rel->reltarget, 0);
        Path *partial = create_partial_path(root, choice, serial);

        gs_favor_panel(choice, serial);
        add_path(rel, serial);
        if (partial)
        {
            gs_favor_panel(choice, partial);
            add_partial_path(rel, partial);
        }
    }
}
