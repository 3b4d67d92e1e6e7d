#include "postgres.h"

#include "commands/explain.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "planner/notes.h"
#include "planner/planning.h"

typedef struct Notebook
{
    const Query *query;
    bool is_open;
    MemoryContext context;
    List *notes; /* String nodes */
} Notebook;

static Notebook *notebook;
static ExplainOneQuery_hook_type previous_explain;

void
gs_take_notes_for(const Query *query)
{
    if (notebook)
        notebook->is_open = query && query == notebook->query;
}

bool
gs_is_taking_notes(void)
{
    return notebook && notebook->is_open;
}

bool
gs_set_taking_notes(bool takes)
{
    bool took = gs_is_taking_notes();

    if (notebook)
        notebook->is_open = takes;
    return took;
}

static const char *
name_of(const GsTerm *term)
{
    static const char *const kinds[] = {[GS_SYNTAX_LIKE] = "LIKE",
                                        [GS_SYNTAX_ILIKE] = "ILIKE",
                                        [GS_SYNTAX_REGEX] = "regex",
                                        [GS_SYNTAX_CONTAINS] = "contains",
                                        [GS_SYNTAX_PREFIX] = "starts with"};

    if (term->takes_rules)
        return "a join's rules";
    if (gs_term_has_predicate(term))
        return kinds[term->predicate.syntax];
    return term->kind == GS_TERM_ROUNDING ? "round" : "a search for delimiters";
}

void
gs_note(const GsTerm *term, Oid table, const char *reason)
{
    if (!gs_is_taking_notes() || (term->is_builtin && !gs_may_take_builtins()))
        return;

    MemoryContext caller = MemoryContextSwitchTo(notebook->context);
    char *note = psprintf("%s%s%s, because %s", name_of(term), OidIsValid(table) ? " on " : "",
                          OidIsValid(table) ? quote_identifier(get_rel_name(table)) : "", reason);

    notebook->notes = list_append_unique(notebook->notes, makeString(note));
    MemoryContextSwitchTo(caller);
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

/* Tools expect one element for each query in the structured formats, so those need VERBOSE. */
static void
print_notes(List *notes, ExplainState *es)
{
    ListCell *cell;

    if (es->format != EXPLAIN_FORMAT_TEXT && !es->verbose)
        return;
    foreach(cell, notes)
    {
        ExplainOpenGroup("Note", NULL, true, es);
        ExplainPropertyText("GpuStr Left Alone", strVal(lfirst(cell)), es);
        ExplainCloseGroup("Note", NULL, true, es);
    }
}

static void
explain_with_notes(Query *query, int options, IntoClause *into, ExplainState *es,
                   const char *source, ParamListInfo params, QueryEnvironment *environment)
{
    Notebook own = {.query = query, .context = CurrentMemoryContext};
    Notebook *outer = notebook;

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
    print_notes(own.notes, es);
}

void
gs_install_notes(void)
{
    previous_explain = ExplainOneQuery_hook;
    ExplainOneQuery_hook = explain_with_notes;
}
