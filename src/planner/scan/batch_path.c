/*
 * A streamed path costs what the stock one does, less what PostgreSQL charges for the terms that it
 * takes over.  So it wins against its own source, and is no more likely than that to push out a
 * better plan, such as one through a trigram index.  Whether it is offered at all is for payoff.c.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"

#include "compat.h"
#include "planner/notes.h"
#include "planner/scan/batch_path.h"
#include "planner/scan/choice.h"
#include "planner/scan/payoff.h"
#include "settings.h"

/* From this much text in one process, connecting to the GPU pays. */
#define BULK_BYTES (8 << 20)

/* The rows are only estimated, so a saving is kept from taking away the whole cost of a run. */
#define SAVING_SHARE_MAX 0.9

/* The least by which a path is cheaper than its source, so that add_path prefers it. */
#define SAVING_SHARE_MIN 1e-6

#define TOO_LITTLE_TEXT "there is too little text"

/* The part of a relation's rows that one process reads. */
static double
share_of_process(const Path *path)
{
    return path->parallel_workers > 0 ? Min(path->rows / Max(path->parent->rows, 1), 1) : 1;
}

static void
refuse(GsChoice *choice, List *occurrences, const char *reason)
{
    ListCell *cell;

    foreach(cell, occurrences)
        choice->refusals = gs_add_refusal(choice->refusals, lfirst(cell), reason);
}

/* Those of the occurrences that do not stand in these clauses. */
static List *
outside_of(List *occurrences, List *clauses)
{
    List *inside = gs_find_occurrences(clauses, NIL, 1);
    ListCell *cell;
    ListCell *other;

    foreach(other, inside)
        foreach(cell, occurrences)
            if (((GsOccurrence *) lfirst(cell))->expression ==
                ((GsOccurrence *) lfirst(other))->expression)
                occurrences = foreach_delete_current(occurrences, cell);
    return occurrences;
}

/* Adds one subject's terms to the choice if they pay.  A join has weighed its own value already. */
static void
weigh_subject(PlannerInfo *root, GsChoice *choice, List *occurrences, GsDemand demand)
{
    const GsOccurrence *first = linitial(occurrences);
    double bytes = gs_subject_bytes(root, first->term.subject);
    double rows = choice->rows;

    if (first->expression && !gs_force)
    {
        double saved_per_row =
            gs_time_saved_per_row(occurrences, bytes, choice->source.kind != GS_SOURCE_TABLE);

        /* How many of the rows need it is left for the node to see (executor/need.h). */
        if (saved_per_row * rows <= gs_time_to_start(occurrences))
        {
            refuse(choice, occurrences,
                   saved_per_row <= 0 ? "it is as quick row by row" : TOO_LITTLE_TEXT);
            return;
        }
    }
    gs_choice_add(choice, occurrences);

    /* How many rows pass the leading quals is too poor a guess to start on the GPU for. */
    if (!choice->leading &&
        bytes * rows * share_of_process(choice->source.path) * demand.fraction >= BULK_BYTES)
        choice->spec.flags |= GS_EXPECTS_BULK;
}

static Cost
cost_per_row(PlannerInfo *root, List *expressions)
{
    QualCost cost;

    cost_qual_eval(&cost, expressions, root);
    return cost.per_tuple;
}

/* What PostgreSQL charges for those of the chosen terms that stand in these expressions. */
static Cost
cost_of_terms(PlannerInfo *root, const GsChoice *choice, List *expressions)
{
    List *found = gs_find_occurrences(expressions, NIL, 1);
    Cost cost = 0;
    ListCell *cell;

    foreach(cell, found)
    {
        Node *term = ((GsOccurrence *) lfirst(cell))->expression;

        if (list_member_ptr(choice->spec.terms, term))
            cost += cost_per_row(root, list_make1(term));
    }
    return cost;
}

/*
 * PostgreSQL charges far less for a pattern than it takes even us.  If a serial path were let off
 * all of that, and a partial one only its process's share, a scan would lose workers that it needs.
 * So the serial path is let off no more than the partial one.
 */
static double
share_of_saving(const Path *source)
{
    List *partial = source->parallel_workers == 0 ? source->parent->partial_pathlist : NIL;

    return partial ? share_of_process(linitial(partial)) : 1;
}

static void
set_costs(PlannerInfo *root, Path *path, const GsChoice *choice, const GsGoal *goal)
{
    const Path *source = choice->source.path;
    Cost run = source->total_cost - source->startup_cost;
    Cost saving = choice->rows * share_of_process(source) *
                  cost_of_terms(root, choice, extract_actual_clauses(choice->later, false));
    Cost output_terms = cost_of_terms(root, choice, goal->outputs);
    Cost outputs = 0;

    path->rows = goal->counts ? Min(goal->groups, source->rows) : source->rows;
    if (goal->counts)
        saving += source->rows * cpu_tuple_cost;
    if (goal->are_foreseen)
        saving += source->rows * output_terms;
    else
        outputs = path->rows * Max(cost_per_row(root, goal->outputs) - output_terms, 0);

    saving =
        Max(Min(saving, run * SAVING_SHARE_MAX) * share_of_saving(source), run * SAVING_SHARE_MIN);
    path->total_cost = source->total_cost - saving + outputs;
    path->startup_cost = goal->counts ? path->total_cost : source->startup_cost;
    gs_set_disabled_nodes(path, gs_disabled_nodes(source));
}

static Path *
create_path(PlannerInfo *root, GsChoice *choice, const GsGoal *goal)
{
    Path *source = choice->source.path;
    CustomPath *custom = gs_path_of_choice(choice, source->parent, goal);
    Path *path = &custom->path;

    if (choice->source.kind != GS_SOURCE_TABLE)
        custom->custom_paths = list_make1(source);
    path->param_info = source->param_info;
    path->pathkeys = goal->counts ? NIL : source->pathkeys;
    path->parallel_safe = source->parallel_safe && gs_goal_is_parallel_safe(root, goal);
    path->parallel_workers = source->parallel_workers;

    /* Even above a child, the leader shares its compiled patterns with the workers. */
    path->parallel_aware = source->parallel_workers > 0;
    set_costs(root, path, choice, goal);
    return path->parallel_aware && !path->parallel_safe ? NULL : path;
}

static const char *
obstacle(const GsSite *site, const GsPathSource *source)
{
    Oid table = gs_table_of(site->root, source->path->parent);

    if (!gs_force && !site->joined && gs_is_tiny(source->path->total_cost, table))
        return TOO_LITTLE_TEXT;
    return gs_source_obstacle(site, source);
}

/* Choosing again would double the planning of a count over many partitions. */
static Path *
count_with_choice(PlannerInfo *root, const GsChoice *earlier, const GsGoal *goal)
{
    GsChoice *choice = memcpy(palloc(sizeof(GsChoice)), earlier, sizeof(GsChoice));

    choice->spec.flags |= GS_COUNTS;
    choice->spec.counted = goal->counted;
    return gs_choice_can_count(choice, goal) ? create_path(root, choice, goal) : NULL;
}

Path *
gs_batch_path(PlannerInfo *root, Path *path, const GsGoal *goal, bool takes_notes)
{
    const GsChoice *earlier = gs_choice_of_path(path);
    GsPathSource source;

    if (earlier && earlier->source.kind == GS_SOURCE_INDEX)
        return NULL;
    if (goal->keeps_choice && !path->pathkeys)
        return earlier ? count_with_choice(root, earlier, goal) : NULL;
    if (!gs_describe_source(root, earlier ? earlier->source.path : path, &source))
    {
        if (takes_notes)
            gs_note_terms(root, path->parent, goal->outputs, GS_NODE_EVALUATES_IT);
        return NULL;
    }

    /* A Gather can have the query's target list already, without the columns that it is made of. */
    GsGoal rest = *goal;

    if (source.kind == GS_SOURCE_OPAQUE)
        rest.outputs = list_difference(goal->outputs, source.path->pathtarget->exprs);
    if (goal->counts && list_length(rest.outputs) < list_length(goal->outputs))
        return NULL;
    goal = &rest;

    List *expressions = list_concat(extract_actual_clauses(source.movable, false), goal->outputs);

    if (!goal->joined && !gs_contains_term((Node *) expressions))
        return NULL;

    GsDemand demand = goal->demand
                          ? *goal->demand
                          : gs_demand_on(root, gs_named_rel(root, path->parent), path->pathkeys);
    GsSite site = gs_site_for(root, goal, source.movable, demand);
    const char *reason = obstacle(&site, &source);

    if (takes_notes)
        gs_note_terms(root, path->parent, source.may_stay,
                      "TimescaleDB tests it as it decompresses");
    if (reason && takes_notes)
        gs_note_terms(root, path->parent, expressions, reason);
    if (reason)
        return NULL;

    site.source = &source;
    site.source_hazard = gs_path_source_hazard;

    GsEligibility eligibility = gs_check_eligibility(&site);
    GsChoice *choice = gs_choice_create(goal, &eligibility, demand);
    ListCell *cell;

    choice->source = source;
    choice->rows = eligibility.subjects ? gs_rows_batched(root, &source, choice->later) : 0;
    foreach(cell, eligibility.subjects)
    {
        List *occurrences = outside_of(lfirst(cell), source.may_stay);

        if (occurrences)
            weigh_subject(root, choice, occurrences, demand);
    }
    if (takes_notes)
    {
        gs_note_refusals(root, path->parent, choice->refusals);
        gs_note_terms(root, path->parent, choice->spec.terms, GS_ANOTHER_PLAN_IS_CHEAPER);
    }
    if ((goal->joined ? !eligibility.subjects : !choice->spec.terms) ||
        (goal->counts && !gs_choice_can_count(choice, goal)))
        return NULL;
    return create_path(root, choice, goal);
}
