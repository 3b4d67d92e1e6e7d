/* Collects notes while EXPLAIN's query is planned, and prints them after its plan. */
#include "postgres.h"

#include "commands/explain.h"
#include "rewrite/rewriteManip.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "planner/demand.h"
#include "planner/notes.h"

typedef struct Note
{
    const PlannerInfo *root;

    /* This only tells notes apart.  The genetic optimizer frees its join relations. */
    const RelOptInfo *base_rel; /* NULL for a join, since several joins can have one clause */

    Node *term;
    char *text;
} Note;

/* Notes are kept by table, so that finding one takes no longer with thousands of partitions. */
typedef struct TableNotes
{
    Oid table; /* InvalidOid for joins, and for relations that are no tables */
    List *notes;
} TableNotes;

typedef struct Notebook
{
    const Query *query;
    MemoryContext context;
    HTAB *by_table; /* of TableNotes; made with the first note */
    List *tables;   /* the same, in the order that they were made */
} Notebook;

/* Of the innermost EXPLAIN that is running. */
static Notebook *notebook;

static ExplainOneQuery_hook_type previous_explain;

bool
gs_is_taking_notes(const PlannerInfo *root)
{
    while (notebook && root->parent_root)
        root = root->parent_root;
    return notebook && root->parse == notebook->query;
}

static const char *
name_of(const GsTerm *term)
{
    static const char *const kinds[] = {
        [GS_SYNTAX_LIKE] = "LIKE",          [GS_SYNTAX_ILIKE] = "ILIKE",
        [GS_SYNTAX_REGEX] = "regex",        [GS_SYNTAX_CONTAINS] = "contains",
        [GS_SYNTAX_PREFIX] = "starts with", [GS_SYNTAX_EQUALS] = "equality"};

    if (gs_term_has_predicate(term))
        return kinds[term->predicate.syntax];
    return term->kind == GS_TERM_ROUNDING ? "round" : "a search for delimiters";
}

static const RelOptInfo *
base_rel_of(const RelOptInfo *rel)
{
    return IS_SIMPLE_REL(rel) ? rel : NULL;
}

static bool
is_about(const Note *note, const PlannerInfo *root, const RelOptInfo *rel, const Node *term)
{
    return note->root == root && note->base_rel == base_rel_of(rel) && equal(note->term, term);
}

static TableNotes *
notes_on(PlannerInfo *root, const RelOptInfo *rel)
{
    MemoryContext caller = MemoryContextSwitchTo(notebook->context);
    HASHCTL layout = {
        .keysize = sizeof(Oid), .entrysize = sizeof(TableNotes), .hcxt = notebook->context};
    Oid table = gs_table_of(root, rel);
    bool is_known;

    if (!notebook->by_table)
        notebook->by_table =
            hash_create("gpustr notes", 16, &layout, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

    TableNotes *entry = hash_search(notebook->by_table, &table, HASH_ENTER, &is_known);

    if (!is_known)
    {
        entry->notes = NIL;
        notebook->tables = lappend(notebook->tables, entry);
    }
    MemoryContextSwitchTo(caller);
    return entry;
}

static void
add_note(PlannerInfo *root, RelOptInfo *rel, const GsOccurrence *occurrence, const char *reason)
{
    if (!occurrence->expression || (occurrence->term.is_builtin && !gs_may_take_builtins()))
        return;

    TableNotes *entry = notes_on(root, rel);
    Oid table = entry->table;
    ListCell *cell;

    foreach(cell, entry->notes)
        if (is_about(lfirst(cell), root, rel, occurrence->expression))
            return;

    MemoryContext caller = MemoryContextSwitchTo(notebook->context);
    Note *note = palloc(sizeof(Note));

    *note = (Note){
        root, base_rel_of(rel), copyObjectImpl(occurrence->expression),
        psprintf("%s%s%s, because %s", name_of(&occurrence->term), OidIsValid(table) ? " on " : "",
                 OidIsValid(table) ? quote_identifier(get_rel_name(table)) : "", reason)};
    entry->notes = lappend(entry->notes, note);
    MemoryContextSwitchTo(caller);
}

void
gs_note_refusals(PlannerInfo *root, RelOptInfo *rel, List *refusals)
{
    ListCell *cell;

    foreach(cell, gs_is_taking_notes(root) ? refusals : NIL)
        add_note(root, rel, ((GsRefusedTerm *) lfirst(cell))->occurrence,
                 ((GsRefusedTerm *) lfirst(cell))->reason);
}

void
gs_note_terms(PlannerInfo *root, RelOptInfo *rel, List *expressions, const char *reason)
{
    List *found = gs_is_taking_notes(root) ? gs_find_occurrences(expressions, NIL, 1) : NIL;
    ListCell *cell;

    foreach(cell, found)
        add_note(root, rel, lfirst(cell), reason);
}

static void
withdraw(PlannerInfo *root, const RelOptInfo *rel, const Node *term)
{
    TableNotes *entry = notes_on(root, rel);
    ListCell *cell;

    foreach(cell, entry->notes)
        if (is_about(lfirst(cell), root, rel, term))
            entry->notes = foreach_delete_current(entry->notes, cell);
}

void
gs_settle_notes(PlannerInfo *root, RelOptInfo *rel, List *taken, List *refusals)
{
    ListCell *cell;

    if (!gs_is_taking_notes(root))
        return;
    foreach(cell, taken)
        withdraw(root, rel, lfirst(cell));
    foreach(cell, refusals)
        withdraw(root, rel, ((GsRefusedTerm *) lfirst(cell))->occurrence->expression);
    gs_note_refusals(root, rel, refusals);
}

void
gs_forget_notes(PlannerInfo *root, RelOptInfo *rel)
{
    TableNotes *entry = gs_is_taking_notes(root) ? notes_on(root, rel) : NULL;
    ListCell *cell;

    foreach(cell, entry ? entry->notes : NIL)
        if (((Note *) lfirst(cell))->base_rel == rel)
            entry->notes = foreach_delete_current(entry->notes, cell);
}

#if !GS_HAS_STANDARD_EXPLAIN
static void
standard_ExplainOneQuery(Query *query, int options, IntoClause *into, ExplainState *es,
                         const char *source, ParamListInfo params, QueryEnvironment *environment)
{
    BufferUsage buffers_before = pgBufferUsage;
    BufferUsage buffers = {0};
    instr_time started;
    instr_time duration;

    INSTR_TIME_SET_CURRENT(started);

    PlannedStmt *statement = pg_plan_query(query, source, options, params);

    INSTR_TIME_SET_CURRENT(duration);
    INSTR_TIME_SUBTRACT(duration, started);
    BufferUsageAccumDiff(&buffers, &pgBufferUsage, &buffers_before);
    ExplainOnePlan(statement, into, es, source, params, environment, &duration,
                   es->buffers ? &buffers : NULL);
}
#endif

/* PostgreSQL plans some subqueries in two ways, and leaves a NULL for the plan that it drops. */
static bool
is_dropped_subplan(const PlannerInfo *level)
{
    ListCell *root;
    ListCell *plan;

    forboth(root, level->glob->subroots, plan, level->glob->subplans)
        if (lfirst(root) == level)
            return lfirst(plan) == NULL;
    return false;
}

/*
 * A min or a max is planned both as an aggregate and as a query of its own.  The aggregate's level
 * has "minmax_aggs" if that query won, and then keeps only its terms on the aggregates' results.
 */
static bool
is_about_dropped_plan(const Note *note)
{
    if (note->root->minmax_aggs && !contain_aggs_of_level(note->term, 0))
        return true;
    for (const PlannerInfo *level = note->root; level->parent_root; level = level->parent_root)
        if (is_dropped_subplan(level) ||
            (gs_is_query_for_extreme(level) && !level->parent_root->minmax_aggs))
            return true;
    return false;
}

/* Tools expect one element for each query in the structured formats, so those need VERBOSE. */
static void
print_notes(List *notes, ExplainState *es)
{
    List *lines = NIL;
    ListCell *cell;

    if (es->format != EXPLAIN_FORMAT_TEXT && !es->verbose)
        return;
    foreach(cell, notes)
        if (!is_about_dropped_plan(lfirst(cell)))
            lines = list_append_unique(lines, makeString(((Note *) lfirst(cell))->text));
    foreach(cell, lines)
    {
        ExplainOpenGroup("Note", NULL, true, es);
        ExplainPropertyText("GpuStr Not Batched", strVal(lfirst(cell)), es);
        ExplainCloseGroup("Note", NULL, true, es);
    }
}

static void
explain_with_notes(Query *query, int options, IntoClause *into, ExplainState *es,
                   const char *source, ParamListInfo params, QueryEnvironment *environment)
{
    Notebook own = {.query = query, .context = CurrentMemoryContext};
    Notebook *outer = notebook;
    ListCell *cell;

    notebook = &own;
    PG_TRY();
    {
        (previous_explain ? previous_explain : standard_ExplainOneQuery)(
            query, options, into, es, source, params, environment);
    }
    PG_FINALLY();
    {
        notebook = outer;
    }
    PG_END_TRY();
    foreach(cell, own.tables)
        print_notes(((TableNotes *) lfirst(cell))->notes, es);
}

void
gs_install_notes(void)
{
    previous_explain = ExplainOneQuery_hook;
    ExplainOneQuery_hook = explain_with_notes;
}
