/* Makes the CustomScan for a rule join whose path has won. */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"

#include "planner/join/plan.h"
#include "planner/notes.h"
#include "planner/scan/plan.h"

/*
 * The children's columns, each written as the nodes above the join know it.  For the nullable side
 * of an outer join that differs from how the child does.
 */
static List *
list_columns(List *children, List *above)
{
    List *known =
        pull_var_clause((Node *) above, PVC_RECURSE_AGGREGATES | PVC_INCLUDE_PLACEHOLDERS);
    List *columns = NIL;
    ListCell *child;
    ListCell *cell;

    foreach(cell, known)
        lfirst(cell) = makeTargetEntry(lfirst(cell), 0, NULL, false);
    foreach(child, children)
        foreach(cell, ((Plan *) lfirst(child))->targetlist)
            columns =
                lappend(columns,
                        makeTargetEntry(gs_use_columns(lfirst_node(TargetEntry, cell)->expr, known),
                                        (AttrNumber) (list_length(columns) + 1), NULL, false));
    return columns;
}

static Plan *
plan_path(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
          List *children)
{
    const GsJoinChoice *choice = linitial(path->custom_private);
    List *columns = list_columns(children, path->path.pathtarget->exprs);
    CustomScan *scan = makeNode(CustomScan);
    GsJoinSpec spec = choice->spec;

    spec.pattern = gs_use_columns(spec.pattern, columns);
    spec.alternatives = gs_use_columns(spec.alternatives, columns);
    spec.other_texts = gs_use_columns(spec.other_texts, columns);
    spec.quals_before = gs_use_columns(spec.quals_before, columns);
    spec.quals_after = gs_use_columns(spec.quals_after, columns);
    gs_join_spec_store(scan, &spec);

    scan->methods = &gs_join_methods;
    scan->flags = path->flags;
    scan->scan.plan.targetlist = tlist;
    scan->scan.plan.qual = gs_use_columns(choice->quals, columns);
    scan->custom_plans = children;
    scan->custom_scan_tlist = columns;
    gs_list_counts(scan, path->path.pathtarget);
    gs_settle_notes(root, rel, choice->tests, NIL);
    return &scan->scan.plan;
}

const CustomPathMethods gs_join_path_methods = {"GpuStrJoin", plan_path};
