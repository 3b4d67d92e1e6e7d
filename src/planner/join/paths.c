/*
 * A rule join skips the pairs whose text and rule do not match, reads all the rules before it has
 * tried any, and reads text ahead.  This file decides where none of that can be noticed.  The text
 * side is a batch node, so its part of that is for expression/eligibility.h.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"

#include "compat.h"
#include "expression/cost.h"
#include "expression/privileges.h"
#include "planner/join/paths.h"
#include "planner/join/plan.h"
#include "planner/notes.h"
#include "planner/scan/batch_path.h"
#include "planner/scan/heap_cost.h"
#include "planner/scan/index_path.h"
#include "planner/scan/payoff.h"
#include "planner/scan/plan.h"
#include "planner/scan/source.h"
#include "settings.h"

/*
 * The rows that a counting text side is expected to give, one for each distinct set of rules that
 * its text matches.  The planner cannot know, so this number is chosen for the plan that it leads
 * to: it is large enough that they are hashed and not sorted, and too small to call for workers.
 */
#define COUNTED_ROWS 2000

/*
 * A GPU leaves the CPU those rows on which regexes take too many steps (engine/sets.h).  Planning
 * cannot tell how many there will be, but a few in a thousand can take longer than all the rest.
 * So each pair is charged this many operators, which gives a large join workers to share them.
 */
#define UNFINISHED_OPERATORS 0.01

static bool
is_one_pattern(Node *clause, GsTerm *term)
{
    if (!gs_term_recognize(clause, term) || term->kind != GS_TERM_PREDICATE ||
        term->predicate.form != GS_FORM_ONE || term->predicate.negated)
        return false;

    const Const *option = (Const *) term->option;

    return (!option || (term->predicate.syntax == GS_SYNTAX_REGEX && IsA(option, Const) &&
                        !option->constisnull)) &&
           !contain_subplans(clause) && !gs_collation_limitation(term->predicate.collation) &&
           (!term->is_builtin || gs_may_take_builtins());
}

static bool
reads_only(PlannerInfo *root, Expr *expression, const RelOptInfo *rel)
{
    Relids relids = pull_varnos(root, (Node *) expression);

    return !bms_is_empty(relids) && bms_is_subset(relids, rel->relids);
}

/* Whether the clause is the same test with the same pattern, but perhaps of another text. */
static bool
is_alternative(Node *clause, const GsTerm *first, GsTerm *term)
{
    return is_one_pattern(clause, term) && term->predicate.syntax == first->predicate.syntax &&
           term->predicate.ignore_case == first->predicate.ignore_case &&
           term->predicate.collation == first->predicate.collation &&
           equal(term->operand, first->operand) && equal(term->option, first->option);
}

/*
 * Makes the clause the join's condition, if it matches one side's text against the other's
 * patterns.  PostgreSQL offers an inner join with each side as the outer one, so we take it only
 * when that is the text.
 */
static bool
take_as_condition(PlannerInfo *root, GsJoinChoice *choice, Expr *clause, RelOptInfo *outer,
                  RelOptInfo *inner)
{
    List *tests = is_orclause(clause) ? ((BoolExpr *) clause)->args : list_make1(clause);
    List *other_texts = NIL;
    GsTerm term;
    GsTerm other;
    ListCell *cell;

    if (choice->condition || !is_one_pattern(linitial(tests), &term))
        return false;

    bool rules_are_outer = reads_only(root, term.operand, outer);

    choice->text = rules_are_outer ? inner : outer;
    choice->rules = rules_are_outer ? outer : inner;
    if (!reads_only(root, term.argument, choice->text) ||
        !reads_only(root, term.operand, choice->rules) ||
        (rules_are_outer && choice->spec.type == JOIN_INNER))
        return false;
    for_each_from(cell, tests, 1)
    {
        if (!is_alternative(lfirst(cell), &term, &other) ||
            !reads_only(root, other.argument, choice->text))
            return false;
        other_texts = lappend(other_texts, other.argument);
    }

    choice->condition = clause;
    choice->tests = tests;
    choice->spec.alternatives = other_texts ? clause : NULL;
    choice->spec.other_texts = other_texts;
    choice->term = term;
    choice->spec.rules_are_outer = rules_are_outer;
    choice->spec.predicate = term.predicate;
    choice->spec.pattern = term.operand;
    choice->spec.option = term.option;
    return true;
}

/* Sorts the join's clauses into the choice.  False if none of them matches text against rules. */
static bool
find_condition(PlannerInfo *root, GsJoinChoice *choice, List *clauses, RelOptInfo *outer,
               RelOptInfo *inner)
{
    List *ordered = gs_order_quals(root, clauses);
    GsJoinSpec *spec = &choice->spec;
    ListCell *cell;

    foreach(cell, ordered)
    {
        const RestrictInfo *qual = lfirst(cell);
        List **others = choice->condition ? &spec->quals_after : &spec->quals_before;

        if (qual->pseudoconstant)
            return false;
        choice->has_equality |= OidIsValid(qual->hashjoinoperator);
        if (IS_OUTER_JOIN(spec->type) && RINFO_IS_PUSHED_DOWN(qual, choice->rel->relids))
            choice->quals = lappend(choice->quals, qual->clause);
        else if (!take_as_condition(root, choice, qual->clause, outer, inner))
            *others = lappend(*others, qual->clause);
    }
    return choice->condition != NULL;
}

static bool
lists_column(List *columns, const Node *column)
{
    ListCell *cell;

    foreach(cell, columns)
        if (gs_is_same_column(lfirst(cell), column))
            return true;
    return false;
}

/* False if the join would have to compute a placeholder itself, which GpuStrJoin cannot do. */
static bool
sides_give_all_columns(const GsJoinChoice *choice)
{
    ListCell *cell;

    foreach(cell, choice->rel->reltarget->exprs)
        if (!lists_column(choice->text->reltarget->exprs, lfirst(cell)) &&
            !lists_column(choice->rules->reltarget->exprs, lfirst(cell)))
            return false;
    return true;
}

static bool
pays(PlannerInfo *root, const GsJoinChoice *choice, GsDemand demand)
{
    const GsPredicate *predicate = &choice->term.predicate;
    double rules = choice->rules->rows;

    if (rules > gs_set_limit(predicate->syntax) ||
        rules * choice->rules->reltarget->width > GS_RULE_BYTES_MAX)
        return false;
    return gs_force || choice->text->rows * demand.fraction * list_length(choice->tests) *
                               gs_stock_time(predicate, (int) rules,
                                             gs_subject_bytes(root, choice->term.subject)) >
                           GS_JOIN_MARGIN * (GS_NODE_START_NS + rules * gs_compile_time(predicate) +
                                             gs_table_time(predicate, NULL));
}

/*
 * The query's order, if some plan for the join might give it with no sort, and otherwise NIL.  A
 * nested loop keeps the order of one side, and a merge join makes its own.
 */
static List *
possible_order(const PlannerInfo *root, const GsJoinChoice *choice)
{
    List *paths = list_concat(
        list_concat_copy(choice->text->pathlist, choice->rules->pathlist),
        list_concat_copy(choice->text->partial_pathlist, choice->rules->partial_pathlist));
    ListCell *cell;

    foreach(cell, paths)
        if (((Path *) lfirst(cell))->pathkeys)
            return root->query_pathkeys;
    return choice->has_equality ? root->query_pathkeys : NIL;
}

/* Why the join cannot be taken over, whatever its text side's path is; NULL if it can. */
static const char *
obstacle(PlannerInfo *root, const GsJoinChoice *choice, bool is_inner_unique)
{
    const GsJoinSpec *spec = &choice->spec;
    bool may_stop = gs_query_may_stop(root, possible_order(root, choice));

    /*
     * A stock loop over the text has read every rule by the end of its first row.  So a rule that
     * cannot be computed fails that plan too, for all but a caller that stops within that row.
     */
    bool reads_all_rules =
        gs_is_topmost(root, choice->rel) && !may_stop &&
        (spec->rules_are_outer || (gs_join_emits_pairs(spec->type) && !is_inner_unique));

    if (gs_general_obstacle())
        return gs_general_obstacle();
    if (!bms_is_empty(choice->rel->lateral_relids) ||
        choice->rules->cheapest_total_path->param_info || !sides_give_all_columns(choice))
        return "the join has a lateral reference, or computes a column for an outer join";
    if (gs_has_row_identity(choice->rel))
        return GS_WRITES_SEVERAL_TABLES;
    if (!gs_anyone_may_call((Node *) choice->condition,
                            list_make2(choice->term.argument, choice->term.operand)))
        return "not every role may call its function";

    /* A stock loop over the rules can stop before it has tried an invalid one. */
    if (spec->rules_are_outer && may_stop)
        return "the query may stop before it needs every rule";
    if (gs_expression_hazard(root, spec->quals_before) != GS_HARMLESS)
        return "an earlier condition could raise an error or have side effects";
    if (gs_expression_hazard(root, list_make2(choice->term.argument, spec->other_texts)) !=
        GS_HARMLESS)
        return "computing its subject early could raise an error or have side effects";
    if (!gs_is_tolerable(gs_read_ahead_hazard(root, choice->rules, NIL), reads_all_rules) ||
        !gs_is_tolerable(gs_expression_hazard(root, spec->pattern),
                         reads_all_rules && !spec->rules_are_outer && !spec->quals_before))
        return "reading the rules ahead could raise an error or have side effects";
    if (!pays(root, choice, gs_demand_on(root, choice->rel, NIL)))
        return "the join has too few rows, or too many rules";
    return NULL;
}

/* The text's columns that the join needs besides the value that it matches, which is often none. */
static PathTarget *
text_target(PlannerInfo *root, const GsJoinChoice *choice, const PathTarget *target)
{
    List *used =
        pull_var_clause((Node *) list_make5(target->exprs, choice->quals, choice->spec.quals_before,
                                            choice->spec.quals_after, choice->spec.alternatives),
                        PVC_RECURSE_AGGREGATES | PVC_INCLUDE_PLACEHOLDERS);
    PathTarget *needed = create_empty_pathtarget();
    ListCell *cell;

    foreach(cell, choice->text->reltarget->exprs)
        if (lists_column(used, lfirst(cell)))
            add_column_to_pathtarget(needed, lfirst(cell), 0);
    return set_pathtarget_cost_width(root, needed);
}

/* Whether the stock join would read all of the text, if it is read to its own end. */
static bool
reads_all_text(const GsJoinSpec *spec)
{
    return !spec->rules_are_outer || gs_join_emits_pairs(spec->type);
}

static Path *
create_path(PlannerInfo *root, GsJoinChoice *choice, Path *text, const GsGoal *goal)
{
    const GsJoinSpec *spec = &choice->spec;
    Path *rules = choice->rules->cheapest_total_path;
    CustomPath *custom = makeNode(CustomPath);
    Path *path = &custom->path;
    double share = text->rows / Max(choice->text->rows, 1);
    QualCost quals;

    custom->methods = &gs_join_path_methods;
    custom->flags = goal->counts ? 0 : CUSTOMPATH_SUPPORT_PROJECTION;
    custom->custom_paths = list_make2(text, rules);
    custom->custom_private = list_make1(choice);
    path->pathtype = T_CustomScan;
    path->parent = choice->rel;
    path->pathtarget = goal->target;
    path->parallel_safe = choice->rel->consider_parallel && text->parallel_safe &&
                          rules->parallel_safe && gs_goal_is_parallel_safe(root, goal);
    path->parallel_workers = text->parallel_workers;
    if (!spec->rules_are_outer)
        path->pathkeys = build_join_pathkeys(root, choice->rel, spec->type, text->pathkeys);

    cost_qual_eval(&quals, list_make3(spec->quals_before, spec->quals_after, choice->quals), root);
    path->rows = goal->counts ? text->rows : clamp_row_est(choice->rel->rows * share);
    path->startup_cost = text->startup_cost + rules->total_cost + quals.startup;
    path->total_cost = text->total_cost + rules->total_cost + quals.startup +
                       text->rows * cpu_operator_cost +
                       path->rows * (cpu_operator_cost + quals.per_tuple);
    if (spec->predicate.syntax == GS_SYNTAX_REGEX)
        path->total_cost += choice->text->rows / gs_count_processes(path->parallel_workers) *
                            rules->rows * UNFINISHED_OPERATORS * cpu_operator_cost;

    /*
     * A join that hashes on another clause tries far fewer pairs to begin with.  Charging for every
     * pair leaves that the better plan, and still beats a nested loop.
     */
    if (choice->has_equality)
        path->total_cost +=
            choice->text->rows * (goal->counts ? 1 : share) * rules->rows * cpu_operator_cost;
    gs_set_disabled_nodes(path, gs_disabled_nodes(text) + gs_disabled_nodes(rules));
    return path->parallel_workers > 0 && !path->parallel_safe ? NULL : path;
}

/* A path for the join on each way of reading the text. */
static List *
create_paths(PlannerInfo *root, GsJoinChoice *choice, const GsGoal *goal, bool is_partial)
{
    const GsJoinSpec *spec = &choice->spec;
    GsDemand demand = goal->demand ? *goal->demand
                                   : gs_demand_on(root, choice->rel, possible_order(root, choice));
    GsGoal text_goal = {
        .target = text_target(root, choice, goal->target),
        .joined = choice->term.argument,
        .drops_unmatched =
            !spec->alternatives &&
            (spec->rules_are_outer || spec->type == JOIN_INNER || spec->type == JOIN_SEMI),
        .joined_selectivity =
            spec->rules_are_outer ? 1 : Min(choice->rel->rows / Max(choice->text->rows, 1), 1),
        .counts = goal->counts,
        .groups = COUNTED_ROWS,
        .demand = &demand};
    List *paths = NIL;
    ListCell *cell;

    /* With the text divided among processes, none would know whether a rule has any partner. */
    if ((is_partial && spec->rules_are_outer) || (goal->counts && text_goal.target->exprs))
        return NIL;
    demand.is_drained &= reads_all_text(spec);

    List *texts = gs_index_paths(root, choice->text, &text_goal, is_partial);

    foreach(cell, is_partial ? choice->text->partial_pathlist : choice->text->pathlist)
        if (!((Path *) lfirst(cell))->param_info)
            texts = lappend(texts, gs_batch_path(root, lfirst(cell), &text_goal, false));
    foreach(cell, texts)
    {
        Path *path = lfirst(cell) ? create_path(root, choice, lfirst(cell), goal) : NULL;

        if (path)
            paths = lappend(paths, path);
    }
    return paths;
}

void
gs_add_rule_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
                       JoinType type, JoinPathExtraData *extra)
{
    GsJoinChoice found = {join, .spec.type = type};
    ListCell *cell;

    if (!(gs_join_emits_pairs(type) || type == JOIN_SEMI || type == JOIN_ANTI) ||
        !enable_nestloop || IS_OTHER_REL(join) ||
        !find_condition(root, &found, extra->restrictlist, outer, inner))
        return;

    GsJoinChoice *choice = memcpy(palloc(sizeof(found)), &found, sizeof(found));
    const char *reason = obstacle(root, choice, extra->inner_unique);
    GsGoal goal = {join->reltarget};

    choice->spec.may_read_rules_early =
        !reason && gs_expression_hazard(NULL, choice->spec.pattern) == GS_HARMLESS &&
        gs_relation_hazard(root, choice->rules) == GS_HARMLESS;

    if (!reason && gs_demand_on(root, join, possible_order(root, choice)).fraction >= 1)
        choice->spec.text_rows = (int) Min(choice->text->rows, INT_MAX);

    List *paths = reason ? NIL : create_paths(root, choice, &goal, false);

    gs_note_terms(root, join, list_make1(choice->condition),
                  reason  ? reason
                  : paths ? GS_ANOTHER_PLAN_IS_CHEAPER
                          : GS_READING_AHEAD);
    foreach(cell, paths)
        add_path(join, lfirst(cell));
    paths = reason ? NIL : create_paths(root, choice, &goal, true);
    foreach(cell, paths)
        add_partial_path(join, lfirst(cell));
}

Path *
gs_counting_join_path(PlannerInfo *root, Path *path, const GsGoal *goal)
{
    bool is_partial = path->parallel_workers > 0;
    Path *best = NULL;
    ListCell *cell;

    while (IsA(path, GatherPath) || IsA(path, ProjectionPath))
        path = IsA(path, GatherPath) ? ((GatherPath *) path)->subpath
                                     : ((ProjectionPath *) path)->subpath;
    if (!IsA(path, CustomPath) || ((CustomPath *) path)->methods != &gs_join_path_methods)
        return NULL;

    GsJoinChoice *choice =
        memcpy(palloc(sizeof(GsJoinChoice)), linitial(((CustomPath *) path)->custom_private),
               sizeof(GsJoinChoice));
    Node *evaluated = (Node *) list_make4(goal->outputs, choice->quals, choice->spec.quals_before,
                                          choice->spec.quals_after);

    /* Each pair stands for many, so nothing may be evaluated that could tell them apart. */
    if (!reads_all_text(&choice->spec) || contain_volatile_functions(evaluated) ||
        contain_subplans(evaluated))
        return NULL;
    choice->spec.counted = goal->counted;

    List *paths = create_paths(root, choice, goal, is_partial);

    foreach(cell, paths)
        if (!best || compare_path_costs(lfirst(cell), best, TOTAL_COST) < 0)
            best = lfirst(cell);
    return best;
}
