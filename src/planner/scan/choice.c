/* Keeps the terms that were chosen for a path, and turns the path into a plan if it wins. */
#include "postgres.h"

#include "nodes/extensible.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"

#include "planner/notes.h"
#include "planner/scan/choice.h"
#include "planner/scan/plan.h"

GsSite
gs_site_for(PlannerInfo *root, const GsGoal *goal, List *quals, GsDemand demand)
{
    /* Set-returning functions split a target list among several nodes. */
    return (GsSite){.root = root,
                    .quals = quals,
                    .outputs = goal->outputs,
                    .may_skip_outputs = goal->are_foreseen && root->parse->hasTargetSRFs,
                    .joined = goal->joined,
                    .is_drained = demand.is_drained};
}

GsChoice *
gs_choice_create(const GsGoal *goal, const GsEligibility *eligibility, GsDemand demand)
{
    GsChoice *choice = palloc(sizeof(GsChoice));
    int flags = (demand.expects_all ? GS_EXPECTS_ALL : 0) | (goal->counts ? GS_COUNTS : 0) |
                (goal->drops_unmatched ? GS_DROPS_UNMATCHED : 0) |
                (demand.fraction < 1 ? GS_MAY_NEED_FEW : 0);

    *choice = (GsChoice){.spec = {.flags = flags, .joined = goal->joined, .counted = goal->counted},
                         .leading = eligibility->leading,
                         .later = eligibility->later,
                         .refusals = eligibility->refusals};
    return choice;
}

/* A join's term is the one with no expression. */
void
gs_choice_add(GsChoice *choice, List *occurrences)
{
    ListCell *cell;

    foreach(cell, occurrences)
    {
        GsOccurrence *occurrence = lfirst(cell);

        if (!occurrence->expression)
            continue;
        choice->occurrences = lappend(choice->occurrences, occurrence);
        choice->spec.terms = lappend(choice->spec.terms, occurrence->expression);
    }
}

static bool
reads_row(Node *node, void *occurrences)
{
    ListCell *cell;

    if (!node || IsA(node, Const))
        return false;
    if (IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, SubPlan))
        return true;
    foreach(cell, (List *) occurrences)
        if (((GsOccurrence *) lfirst(cell))->expression == node)
            return !gs_term_has_predicate(&((GsOccurrence *) lfirst(cell))->term);
    return expression_tree_walker(node, reads_row, occurrences);
}

bool
gs_follows_from_choice(const GsChoice *choice, void *expression)
{
    return !reads_row(expression, choice->occurrences) && !contain_volatile_functions(expression);
}

bool
gs_choice_can_count(const GsChoice *choice, const GsGoal *goal)
{
    return gs_follows_from_choice(
        choice, list_make2(extract_actual_clauses(choice->later, false), goal->outputs));
}

static Plan *
plan_path(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
          List *children)
{
    const GsChoice *choice = gs_choice_of_path(&path->path);
    CustomScan *scan = makeNode(CustomScan);
    GsSpec spec = choice->spec;

    scan->flags = path->flags;
    scan->scan.plan.targetlist = tlist;
    scan->scan.plan.qual = extract_actual_clauses(choice->later, false);
    if (children)
        gs_plan_above_child(scan, &spec, rel, choice->source.kind, linitial(children));
    else
        gs_plan_on_table(scan, &spec, rel, extract_actual_clauses(choice->leading, false));
    gs_list_counts(scan, path->path.pathtarget);
    gs_spec_store(scan, &spec);
    gs_settle_notes(root, rel, choice->spec.terms, choice->refusals);
    return &scan->scan.plan;
}

static const CustomPathMethods path_methods = {"GpuStr", plan_path};

CustomPath *
gs_path_of_choice(GsChoice *choice, RelOptInfo *rel, const GsGoal *goal)
{
    CustomPath *custom = makeNode(CustomPath);

    custom->methods = &path_methods;
    custom->flags = goal->counts ? 0 : CUSTOMPATH_SUPPORT_PROJECTION;
    custom->custom_private = list_make1(choice);
    custom->path.pathtype = T_CustomScan;
    custom->path.parent = rel;
    custom->path.pathtarget = goal->target;
    return custom;
}

const GsChoice *
gs_choice_of_path(const Path *path)
{
    const CustomPath *custom = (const CustomPath *) path;

    return IsA(path, CustomPath) && custom->methods == &path_methods
               ? linitial(custom->custom_private)
               : NULL;
}
