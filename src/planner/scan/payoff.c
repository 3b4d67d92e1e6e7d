/* Times are in nanoseconds, and ours are the CPU engine's, so that no plan counts on a GPU. */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_class.h"
#include "fmgr.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "compat.h"
#include "expression/cost.h"
#include "expression/occurrences.h"
#include "planner/scan/payoff.h"
#include "settings.h"

#define ROW_NS 25
#define LITERAL_NS_PER_BYTE 0.3
#define AUTOMATON_NS_PER_BYTE 1.2
#define COPIED_ROW_NS 30

#define TINY_PLAN_COST 10
#define UNKNOWN_WIDTH 32

/* How often a LIKE that starts with a literal is taken to get past it. */
#define ANCHOR_SELECTIVITY 0.1

/* The table is locked and in the relation cache, but its TOAST table need be neither. */
static double
toast_bytes(Oid table)
{
    if (!OidIsValid(table))
        return 0;

    Relation relation = table_open(table, NoLock);
    Oid toast = relation->rd_rel->reltoastrelid;

    table_close(relation, NoLock);

    HeapTuple class = OidIsValid(toast) ? SearchSysCache1(RELOID, ObjectIdGetDatum(toast)) : NULL;

    if (!class)
        return 0;

    double pages = ((Form_pg_class) GETSTRUCT(class))->relpages;

    ReleaseSysCache(class);
    return pages * BLCKSZ;
}

bool
gs_is_tiny(Cost cost, Oid table)
{
    return cost < TINY_PLAN_COST && toast_bytes(table) == 0;
}

/* A table's statistics count only the pointer of a value that is kept out of line. */
static double
column_bytes(PlannerInfo *root, const Var *column)
{
    const RangeTblEntry *entry = planner_rt_fetch(column->varno, root);
    const RelOptInfo *rel = root->simple_rel_array[column->varno];

    if (get_typlen(column->vartype) > 0)
        return 0;

    /* The planner knows the widths of other relations' columns only if they are passed up. */
    if (entry->rtekind != RTE_RELATION || entry->inh)
        return Max(rel->attr_widths[column->varattno - rel->min_attr], UNKNOWN_WIDTH);

    double in_table = get_attavgwidth(entry->relid, column->varattno);

    return (in_table > 0 ? in_table : UNKNOWN_WIDTH) +
           toast_bytes(entry->relid) / Max(rel->tuples, 1);
}

double
gs_subject_bytes(PlannerInfo *root, Expr *subject)
{
    List *columns = pull_var_clause((Node *) subject, PVC_RECURSE_PLACEHOLDERS);
    double bytes = 0;
    ListCell *cell;

    foreach(cell, columns)
        bytes += column_bytes(root, lfirst(cell));
    return IsA(subject, Var) ? bytes : Max(bytes, UNKNOWN_WIDTH);
}

/* Stock LIKE stops at the first byte that differs from a leading literal. */
static double
share_read_by_stock(const GsTerm *term)
{
    const Const *pattern = (const Const *) term->operand;

    if (term->predicate.syntax != GS_SYNTAX_LIKE || term->predicate.form != GS_FORM_ONE ||
        term->predicate.folding.kind != GS_FOLD_NONE || !IsA(pattern, Const) ||
        pattern->constisnull)
        return 1;

    const text *source = DatumGetTextPP(pattern->constvalue);
    const char *bytes = VARDATA_ANY(source);
    size_t size = VARSIZE_ANY_EXHDR(source);

    if (size < 2 || !memchr(bytes, '%', size - 1))
        return 0;
    return bytes[0] == '%' || bytes[0] == '_' ? 1 : ANCHOR_SELECTIVITY;
}

static bool
is_lone_needle(List *occurrences)
{
    const GsPredicate *predicate = &((GsOccurrence *) linitial(occurrences))->term.predicate;

    return list_length(occurrences) == 1 && predicate->form == GS_FORM_ONE &&
           predicate->syntax == GS_SYNTAX_CONTAINS && predicate->folding.kind == GS_FOLD_NONE;
}

double
gs_time_saved_per_row(List *occurrences, double bytes, bool copies_rows)
{
    double saved = -ROW_NS - (copies_rows ? COPIED_ROW_NS + LITERAL_NS_PER_BYTE * bytes : 0);
    ListCell *cell;

    /* A plain call rounds or splits faster than any batch, so the GPU has to be asked for. */
    if (!gs_term_has_predicate(&((GsOccurrence *) linitial(occurrences))->term))
        return gs_engine == GS_ENGINE_GPU ? ROW_NS + bytes : 0;

    saved -= bytes * (is_lone_needle(occurrences) ? LITERAL_NS_PER_BYTE : AUTOMATON_NS_PER_BYTE);
    foreach(cell, occurrences)
    {
        const GsTerm *term = &((GsOccurrence *) lfirst(cell))->term;

        saved += gs_stock_time(&term->predicate, gs_expected_count(term),
                               bytes * share_read_by_stock(term));
    }
    return saved;
}

double
gs_time_to_batch(double bytes)
{
    return ROW_NS + bytes * AUTOMATON_NS_PER_BYTE;
}

double
gs_time_to_start(List *occurrences)
{
    double compiling = GS_NODE_START_NS;
    double tables = 0;
    ListCell *cell;

    foreach(cell, occurrences)
    {
        const GsTerm *term = &((GsOccurrence *) lfirst(cell))->term;

        compiling += gs_expected_count(term) * gs_compile_time(&term->predicate);
        tables = Max(tables, gs_table_time_of_term(term));
    }
    return compiling + tables;
}
