/*
 * An index of the largest member is taken as the model: the shape is compiled for its columns, and
 * every other member then uses an index that has those which were needed, or else is streamed.
 */
#include "postgres.h"

#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "port/pg_bitutils.h"

#include "expression/eligibility.h"
#include "expression/extraction.h"
#include "expression/privileges.h"
#include "planner/panel/choice.h"
#include "planner/panel/constants.h"
#include "planner/panel/tables.h"
#include "planner/scan/payoff.h"
#include "settings.h"

/* Longer values are likely to be too long for a batch, and so to need a recheck. */
#define STREAMED_VALUE_BYTES_MAX (32 << 10)

/* Streaming is not looked into unless some table has this many pages. */
#define STREAMED_PAGES_MIN 16

/*
 * Planning has to compile the regex of an extraction.  A session's first may take as long as stock
 * PostgreSQL does for this many rows.
 */
#define EXTRACTED_ROWS_MIN 20000

/* What all the choices for a relation start from. */
typedef struct Request
{
    PlannerInfo *root;
    RelOptInfo *rel;
    const GsPanelSpec *wanted;
    List *members;
    List *quals; /* RestrictInfos, in order */
    List *constants;
} Request;

static int
position_of(List *expressions, const void *expression)
{
    ListCell *cell;

    foreach(cell, expressions)
        if (equal(lfirst(cell), expression))
            return foreach_current_index(cell);
    return -1;
}

/* Compiles the shape for these columns, and keeps those that it uses.  NULL if that fails. */
static GsPanelChoice *
compile_choice(const Request *request, List *columns, List *quals, int nleading)
{
    GsPanelChoice *choice = palloc(sizeof(GsPanelChoice));
    List *clauses = extract_actual_clauses(quals, false);
    GsPanelShape *shape = &choice->spec.shape;

    *choice = (GsPanelChoice){request->rel, *request->wanted, .quals = quals};
    choice->spec.leading = list_truncate(list_copy(clauses), nleading);
    shape->columns = list_truncate(list_copy(columns), GS_OFFERED_COLUMNS_MAX);
    shape->constants = request->constants;
    shape->quals = list_copy_tail(clauses, nleading);
    choice->compiled = gs_compile_panel(shape, NULL);
    if (!choice->compiled || pg_popcount64(choice->compiled->used_columns) > GS_PANEL_COLUMNS_MAX)
        return NULL;
    shape->columns = NIL;
    for (uint64 used = choice->compiled->used_columns; used != 0; used &= used - 1)
        shape->columns = lappend(shape->columns, list_nth(columns, (int) gs_lowest_bit(used)));
    choice->compiled = gs_compile_panel(shape, NULL);
    return choice->compiled ? choice : NULL;
}

static void
add_member(GsPanelChoice *choice, RelOptInfo *rel, IndexOptInfo *index, List *columns)
{
    GsPanelMember *member = palloc(sizeof(GsPanelMember));

    *member = (GsPanelMember){rel, index, columns};
    choice->members = lappend(choice->members, member);
    choice->has_index |= index != NULL;
    choice->has_streamed |= index == NULL;
}

/* "implied" are the quals that the choice leaves out, since a partial index stands for them. */
static bool
add_indexed_member(const Request *request, GsPanelChoice *choice, RelOptInfo *member,
                   IndexOptInfo *index, List *implied)
{
    List *held = gs_index_columns(index);
    List *needed = gs_to_member(request->root, request->rel, member, choice->spec.shape.columns);
    List *numbers = NIL;
    ListCell *cell;

    foreach(cell, needed)
    {
        numbers = lappend_int(numbers, position_of(held, lfirst(cell)));
        if (llast_int(numbers) < 0)
            return false;
    }
    if (!predicate_implied_by(gs_to_member(request->root, request->rel, member, implied),
                              index->indpred, false))
        return false;
    add_member(choice, member, index, numbers);
    return true;
}

/* A streamed table has its columns computed for rows that no stock plan would have done it for. */
static bool
can_be_streamed(const Request *request, const GsPanelChoice *choice)
{
    return gs_expression_hazard(request->root, choice->spec.shape.columns) == GS_HARMLESS;
}

static bool
add_any_member(const Request *request, GsPanelChoice *choice, RelOptInfo *member, List *implied)
{
    List *indexes = gs_usable_indexes(member);
    ListCell *cell;

    foreach(cell, indexes)
        if (add_indexed_member(request, choice, member, lfirst(cell), implied))
            return true;
    if (implied || choice->spec.shape.mode == GS_PANEL_ROWS || !can_be_streamed(request, choice))
        return false;
    add_member(choice, member, NULL, NIL);
    return true;
}

/*
 * Leaves out a column whose own type has no stored form, though the index holds it, as it does one
 * that a cast only relabels.
 */
static List *
readable_columns(const Request *request, const IndexOptInfo *index)
{
    List *columns =
        gs_from_member(request->root, request->rel, index->rel, gs_index_columns(index));
    List *readable = NIL;
    ListCell *cell;

    foreach(cell, columns)
        if (gs_type_of(lfirst(cell)).kind != GS_STORED_NONE && !gs_is_constant(lfirst(cell)))
            readable = lappend(readable, lfirst(cell));
    return readable;
}

static GsPanelChoice *
choose_by_model(const Request *request, IndexOptInfo *model)
{
    List *predicate = gs_from_member(request->root, request->rel, model->rel, model->indpred);
    List *quals = NIL;
    List *implied = NIL;
    ListCell *cell;

    foreach(cell, request->quals)
    {
        Expr *clause = lfirst_node(RestrictInfo, cell)->clause;

        if (predicate && !contain_mutable_functions((Node *) clause) &&
            predicate_implied_by(list_make1(clause), predicate, false))
            implied = lappend(implied, clause);
        else
            quals = lappend(quals, lfirst(cell));
    }

    GsPanelChoice *choice = compile_choice(request, readable_columns(request, model), quals, 0);

    foreach(cell, choice ? request->members : NIL)
        if (!(lfirst(cell) == model->rel &&
              add_indexed_member(request, choice, model->rel, model, implied)) &&
            !add_any_member(request, choice, lfirst(cell), implied))
            return NULL;
    return choice && choice->has_index ? choice : NULL;
}

/*
 * As in payoff.c: whether batching the patterns on some subject repays compiling them.  A panel
 * reads a guarded subject for every row, so the others must pay for that even if no row needs it.
 */
static bool
streaming_pays(const Request *request, List *occurrences, double rows)
{
    double margin = 0;
    bool pays = false;
    ListCell *cell;
    ListCell *other;

    foreach(cell, occurrences)
    {
        const GsTerm *term = &((GsOccurrence *) lfirst(cell))->term;
        double bytes = gs_subject_bytes(request->root, term->subject);
        bool is_guarded = true;
        List *alike = NIL;

        if (bytes > STREAMED_VALUE_BYTES_MAX)
            return false;
        foreach(other, gs_force ? NIL : occurrences)
            if (equal(((GsOccurrence *) lfirst(other))->term.subject, term->subject))
            {
                if (!alike && lfirst(other) != lfirst(cell))
                    break;
                alike = lappend(alike, lfirst(other));
                is_guarded &= ((GsOccurrence *) lfirst(other))->reach < 1;
            }
        if (!alike)
            continue;

        double saved = gs_time_saved_per_row(alike, bytes, false);

        pays |= saved * rows > gs_time_to_start(alike);
        margin += is_guarded ? -gs_time_to_batch(bytes) : saved;
    }
    return gs_force || (pays && margin > 0);
}

static double
count_tuples(const Request *request)
{
    double tuples = 0;
    ListCell *cell;

    foreach(cell, request->members)
        tuples += ((RelOptInfo *) lfirst(cell))->tuples;
    return tuples;
}

/*
 * By the statistics of the largest member.  Those of the whole table would count the partitions
 * that the same quals have already ruled out.
 */
static Selectivity
share_passing(const Request *request, List *quals)
{
    RelOptInfo *largest = linitial(request->members);
    ListCell *cell;

    foreach(cell, request->members)
        if (((RelOptInfo *) lfirst(cell))->tuples > largest->tuples)
            largest = lfirst(cell);
    return clauselist_selectivity(
        request->root,
        gs_to_member(request->root, request->rel, largest, extract_actual_clauses(quals, false)), 0,
        JOIN_INNER, NULL);
}

static bool
needs_context(Node *node, void *unused)
{
    return node && (IsA(node, CaseTestExpr) || IsA(node, Aggref) ||
                    expression_tree_walker(node, needs_context, unused));
}

/* The subjects of the terms, which may be expressions, and the plain columns. */
static List *
streamed_columns(const Request *request, List *expressions, List *occurrences)
{
    List *candidates = NIL;
    List *columns = NIL;
    ListCell *cell;

    foreach(cell, occurrences)
        candidates = lappend(candidates, ((GsOccurrence *) lfirst(cell))->term.subject);
    candidates =
        list_concat(candidates, pull_var_clause((Node *) expressions,
                                                PVC_RECURSE_AGGREGATES | PVC_RECURSE_PLACEHOLDERS));
    foreach(cell, candidates)
    {
        Node *column = lfirst(cell);

        if (gs_type_of((Expr *) column).kind != GS_STORED_NONE && !gs_is_constant(column) &&
            (IsA(column, Var) ? ((Var *) column)->varattno > 0
                              : !needs_context(column, NULL) &&
                                    gs_expression_hazard(request->root, column) == GS_HARMLESS))
            columns = list_append_unique(columns, column);
    }
    return columns;
}

static bool
has_work_for_engines(Node *expression)
{
    return gs_contains_term(expression) || gs_contains_extraction(expression);
}

/* A term on a cell's extracted text is no loss, since a batch node could not spare extracting. */
static bool
leaves_terms(const GsCompiledPanel *compiled)
{
    return compiled->span_columns == 0 && gs_contains_term((Node *) compiled->cell_outputs);
}

/*
 * The quals before the first term lead, as they do for a batch node.  A panel is no use here unless
 * its engines take all the rest, since a batch node would do better by whatever they leave.
 */
static GsPanelChoice *
choose_streaming(const Request *request)
{
    int nleading = 0;
    ListCell *cell;

    while (nleading < list_length(request->quals) &&
           !has_work_for_engines(
               (Node *) list_nth_node(RestrictInfo, request->quals, nleading)->clause))
        nleading++;

    List *later = extract_actual_clauses(list_copy_tail(request->quals, nleading), false);
    List *outputs = request->wanted->shape.outputs;
    List *occurrences = list_concat(gs_find_occurrences(later, outputs, 1),
                                    gs_find_extractions((Node *) list_make2(later, outputs)));
    double rows = count_tuples(request);

    if (!occurrences)
        return NULL;
    rows *= share_passing(request, list_truncate(list_copy(request->quals), nleading));
    if (!streaming_pays(request, occurrences, rows))
        return NULL;

    GsPanelChoice *choice =
        compile_choice(request, streamed_columns(request, list_make2(later, outputs), occurrences),
                       request->quals, nleading);

    if (!choice || choice->compiled->residuals || !choice->compiled->terms ||
        leaves_terms(choice->compiled))
        return NULL;
    foreach(cell, request->members)
        add_member(choice, lfirst(cell), NULL, NIL);
    return choice;
}

static RelOptInfo *
largest_indexed(List *members)
{
    RelOptInfo *largest = NULL;
    ListCell *cell;

    foreach(cell, members)
    {
        RelOptInfo *member = lfirst(cell);

        if ((!largest || member->pages > largest->pages) && gs_usable_indexes(member))
            largest = member;
    }
    return largest;
}

bool
gs_may_have_panel_choices(PlannerInfo *root, RelOptInfo *rel)
{
    const Query *query = root->parse;
    bool is_large = gs_force;

    if (rel->reloptkind != RELOPT_BASEREL || rel->rtekind != RTE_RELATION)
        return false;
    for (int i = 1; i < root->simple_rel_array_size; i++)
    {
        const RelOptInfo *member = root->simple_rel_array[i];

        if (member && gs_usable_indexes(member))
            return true;
        is_large |= member && member->pages >= STREAMED_PAGES_MIN;
    }
    return is_large && has_work_for_engines((Node *) list_make3(
                           root->processed_tlist, query->havingQual, query->jointree));
}

/*
 * Expressions are evaluated for cells, or for fewer rows, so none may have effects.  A subquery
 * would need to be prepared with the plan node, and not table by table.
 */
static bool
can_evaluate(Node *expressions)
{
    return !contain_subplans(expressions) && !contain_volatile_functions(expressions) &&
           !expression_returns_set(expressions) && gs_anyone_may_call(expressions, NIL);
}

List *
gs_panel_choices(PlannerInfo *root, RelOptInfo *rel, const GsPanelSpec *wanted)
{
    Request request = {root, rel, wanted, gs_panel_members(root, rel)};
    List *choices = NIL;
    ListCell *cell;

    foreach(cell, rel->baserestrictinfo)
        if (!lfirst_node(RestrictInfo, cell)->pseudoconstant)
            request.quals = lappend(request.quals, lfirst(cell));
    request.quals = gs_order_quals(root, request.quals);

    List *clauses = extract_actual_clauses(request.quals, false);
    Node *expressions = (Node *) list_make2(clauses, wanted->shape.outputs);

    if (!request.members || !can_evaluate(expressions) ||
        (!gs_force && count_tuples(&request) < EXTRACTED_ROWS_MIN &&
         gs_contains_extraction(expressions)))
        return NIL;
    request.constants = gs_find_safe_constants(root, clauses, wanted->shape.outputs);

    RelOptInfo *largest = largest_indexed(request.members);
    List *models = largest ? gs_usable_indexes(largest) : NIL;

    foreach(cell, models)
        choices = lappend(choices, choose_by_model(&request, lfirst(cell)));
    if (wanted->shape.mode != GS_PANEL_ROWS && enable_seqscan)
        choices = lappend(choices, choose_streaming(&request));
    foreach(cell, choices)
    {
        const GsPanelChoice *choice = lfirst(cell);

        if (!choice ||
            gs_loses_pruning(root, rel, choice->has_streamed, choice->compiled->residuals))
            choices = foreach_delete_current(choices, cell);
    }
    return choices;
}

List *
gs_choice_restrictions(const GsPanelChoice *choice, List *quals)
{
    List *restrictions = NIL;
    ListCell *cell;

    foreach(cell, choice->quals)
        if (list_member_ptr(quals, lfirst_node(RestrictInfo, cell)->clause))
            restrictions = lappend(restrictions, lfirst(cell));
    return restrictions;
}
