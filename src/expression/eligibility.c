/* Splits a site's quals, and accepts or refuses each of its terms. */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "expression/eligibility.h"

/* Each term takes two columns of a slot. */
#define TERMS_MAX 16000

/*
 * The reach of a term that most rows, but perhaps not all, will evaluate.  Only a reach of exactly
 * 1 lets a subject that may fail be computed early.
 */
#define MOST_ROWS 0.95

const char *
gs_general_obstacle(void)
{
    /* Rows that a snapshot sees can then be pruned, and only the stock scans notice. */
    return gs_old_snapshots_expire() ? "old_snapshot_threshold is set" : NULL;
}

typedef struct RankedQual
{
    RestrictInfo *qual;
    Index security_level;
    Cost cost;
    int position;
} RankedQual;

static int
compare_quals(const void *a, const void *b)
{
    const RankedQual *left = a;
    const RankedQual *right = b;

    if (left->security_level != right->security_level)
        return left->security_level < right->security_level ? -1 : 1;
    if (left->cost != right->cost)
        return left->cost < right->cost ? -1 : 1;
    return left->position - right->position;
}

/* PostgreSQL's order_qual_clauses is not exported, and runs only once a path has been chosen. */
List *
gs_order_quals(PlannerInfo *root, List *quals)
{
    RankedQual *ranked = palloc(sizeof(RankedQual) * list_length(quals));
    List *ordered = NIL;
    ListCell *cell;

    foreach(cell, quals)
    {
        RestrictInfo *qual = lfirst(cell);
        QualCost cost;

        cost_qual_eval_node(&cost, (Node *) qual, root);

        bool may_go_first = qual->leakproof && cost.per_tuple < 10 * cpu_operator_cost;

        ranked[foreach_current_index(cell)] =
            (RankedQual){qual, may_go_first ? 0 : qual->security_level, cost.per_tuple,
                         foreach_current_index(cell)};
    }
    qsort(ranked, list_length(quals), sizeof(RankedQual), compare_quals);
    for (int i = 0; i < list_length(quals); i++)
        ordered = lappend(ordered, ranked[i].qual);
    return ordered;
}

static bool
has_term(const RestrictInfo *qual)
{
    return gs_contains_term((Node *) qual->clause);
}

/*
 * How many quals have to lead.  A row that row security or a security barrier hides must reach no
 * pattern, so they include every qual of a lower security level than some term's.
 */
static int
count_guards(const GsSite *site)
{
    bool batches_passing_rows = site->joined || gs_contains_term((Node *) site->outputs);
    Index level = batches_passing_rows ? site->root->qual_security_level : 0;
    int count = 0;
    ListCell *cell;

    foreach(cell, site->quals)
        if (lfirst_node(RestrictInfo, cell)->security_level > level && has_term(lfirst(cell)))
            level = lfirst_node(RestrictInfo, cell)->security_level;
    foreach(cell, site->quals)
        if (lfirst_node(RestrictInfo, cell)->security_level < level)
            count = foreach_current_index(cell) + 1;
    return count;
}

/*
 * Quals that come before the first term lead too, as far as that is safe, since a row that fails
 * one need not be batched.  An index has answered its terms before any row is read, so nothing
 * leads there.  Returns false if a guard cannot lead.
 */
static bool
split_quals(const GsSite *site, GsEligibility *result)
{
    int guards = count_guards(site);
    int count = 0;

    while (!site->index_key && count < list_length(site->quals) &&
           (count < guards || !has_term(list_nth(site->quals, count))) &&
           gs_is_tolerable(gs_expression_hazard(site->root, list_nth(site->quals, count)),
                           site->is_drained))
        count++;
    result->leading = list_truncate(list_copy(site->quals), count);
    result->later = list_copy_tail(site->quals, count);
    return count >= guards;
}

typedef struct Ingredients
{
    bool has_column;
    bool needs_context; /* it cannot be evaluated apart from the expression around it */
} Ingredients;

static bool
note_ingredients(Node *node, void *context)
{
    Ingredients *found = context;

    if (!node)
        return false;
    found->has_column |= IsA(node, Var) || IsA(node, PlaceHolderVar);
    found->needs_context |=
        IsA(node, SubPlan) || IsA(node, CaseTestExpr) || IsA(node, Aggref) || IsA(node, WindowFunc);
    return expression_tree_walker(node, note_ingredients, context);
}

static Ingredients
ingredients_of(void *expression)
{
    Ingredients found = {.needs_context = expression_returns_set(expression)};

    note_ingredients(expression, &found);
    return found;
}

/*
 * A pattern is evaluated once, with the first row.  A subject is evaluated for every row of a
 * batch, unless an index holds it or an earlier term has it too.
 */
static const char *
term_obstacle(const GsSite *site, const GsOccurrence *occurrence, bool has_subject)
{
    const GsTerm *term = &occurrence->term;
    List *pattern = list_make2(term->operand, term->option);
    Ingredients in_pattern = ingredients_of(pattern);
    Ingredients in_subject = ingredients_of(term->subject);
    bool is_reached = occurrence->reach == 1;

    if (in_pattern.has_column)
        return "the pattern changes from row to row";
    if (!in_subject.has_column)
        return "its subject is the same for every row";
    if (in_pattern.needs_context || in_subject.needs_context)
        return "it contains a correlated subquery, a simple CASE or a set-returning function";

    /* The collation of a join's rules is for the join to check. */
    if (term->operand && term->kind != GS_TERM_ROUNDING &&
        gs_collation_limitation(term->predicate.collation))
        return gs_collation_limitation(term->predicate.collation);
    if (!gs_is_tolerable(gs_expression_hazard(site->root, pattern), is_reached))
        return "computing the pattern early could raise an error or have side effects";
    if (!has_subject && !gs_is_tolerable(gs_expression_hazard(site->root, term->subject),
                                         is_reached && site->is_drained))
        return "computing its subject early could raise an error or have side effects";
    return NULL;
}

List *
gs_add_refusal(List *refusals, const GsOccurrence *occurrence, const char *reason)
{
    GsRefusedTerm *refusal = palloc(sizeof(GsRefusedTerm));

    *refusal = (GsRefusedTerm){occurrence, reason};
    return lappend(refusals, refusal);
}

static void
refuse(GsEligibility *result, const GsOccurrence *occurrence, const char *reason)
{
    result->refusals = gs_add_refusal(result->refusals, occurrence, reason);
}

/* The cell of "subjects" whose terms this one can share a program with; NULL if there is none. */
static ListCell *
find_subject(List *subjects, const GsTerm *term)
{
    ListCell *cell;

    foreach(cell, gs_term_has_predicate(term) ? subjects : NIL)
    {
        const GsTerm *first = &((GsOccurrence *) linitial(lfirst(cell)))->term;

        if (gs_term_has_predicate(first) && equal(first->subject, term->subject))
            return cell;
    }
    return NULL;
}

static void
consider(const GsSite *site, GsEligibility *result, GsOccurrence *occurrence)
{
    if (site->index_key && !gs_term_adopt_subject(&occurrence->term, site->index_key))
    {
        refuse(result, occurrence, "the rows come from an index on something else");
        return;
    }

    ListCell *shared = find_subject(result->subjects, &occurrence->term);
    const char *obstacle = term_obstacle(site, occurrence, shared || site->index_key);

    if (obstacle)
        refuse(result, occurrence, obstacle);
    else if (shared)
        lfirst(shared) = lappend(lfirst(shared), occurrence);
    else
        result->subjects = lappend(result->subjects, list_make1(occurrence));
}

/* Leaves out stock operators where those may not be taken over, which needs no note. */
static List *
find_occurrences(const GsSite *site, List *quals)
{
    List *found = gs_find_occurrences(extract_actual_clauses(quals, false), site->outputs,
                                      site->may_skip_outputs ? MOST_ROWS : 1);
    List *own = NIL;
    ListCell *cell;

    if (!found || gs_may_take_builtins())
        return found;
    foreach(cell, found)
        if (!((GsOccurrence *) lfirst(cell))->term.is_builtin)
            own = lappend(own, lfirst(cell));
    return own;
}

static GsEligibility
refuse_all(const GsSite *site, const char *reason)
{
    List *found = find_occurrences(site, site->quals);
    GsEligibility result = {0};
    ListCell *cell;

    foreach(cell, found)
        refuse(&result, lfirst(cell), reason);
    return result;
}

/* The join may never get to a row's value, so that is taken as not sure to be evaluated. */
static bool
accept_joined(const GsSite *site, GsEligibility *result)
{
    GsOccurrence *joined = palloc(sizeof(GsOccurrence));

    *joined = (GsOccurrence){NULL, gs_term_for_rules(site->joined), MOST_ROWS, GS_NO_CHAIN};
    consider(site, result, joined);
    return result->subjects != NIL;
}

GsEligibility
gs_check_eligibility(const GsSite *site)
{
    GsEligibility result = {0};
    ListCell *cell;

    if (gs_general_obstacle())
        return refuse_all(site, gs_general_obstacle());
    if (!split_quals(site, &result))
        return refuse_all(site, GS_READING_AHEAD);
    if (site->joined && !accept_joined(site, &result))
        return (GsEligibility){0};

    List *found = find_occurrences(site, result.later);

    if (list_length(found) > TERMS_MAX)
        return refuse_all(site, "the node has too many patterns");
    foreach(cell, found)
        consider(site, &result, lfirst(cell));
    if (result.subjects && site->source_hazard &&
        !gs_is_tolerable(site->source_hazard(site, result.later), site->is_drained))
        return refuse_all(site, GS_READING_AHEAD);
    return result;
}
