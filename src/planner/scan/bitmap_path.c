/*
 * PostgreSQL sees no use for an index on "a" in upper(a) LIKE '%X%'.  So it is shown a copy of the
 * relation in which each such arm of an OR is written with a key (expression/stand_in.h), and it
 * combines the indexes as it would for any other arms.  The scan still tests each row that it
 * fetches by the quals as the user wrote them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "expression/harmless.h"
#include "expression/hazard.h"
#include "expression/occurrences.h"
#include "expression/privileges.h"
#include "expression/stand_in.h"
#include "planner/scan/bitmap_path.h"
#include "planner/scan/index_path.h"
#include "settings.h"

/* A scan of less cost than this is over in about the time that planning the searches takes. */
#define SCAN_COST_MIN 1000

/* Each key is a search of a whole index, and takes some tenths of a millisecond to plan. */
#define TESTS_MAX 32

/* The share of rows that a key is taken to match where the statistics are not asked. */
#define RARE_SHARE 1e-3

/* InvalidOid if no gpustr index has the subject, or the database has not been updated. */
static Oid
find_key_operator(const RelOptInfo *rel, Expr *subject)
{
    ListCell *cell;

    foreach(cell, rel->indexlist)
    {
        IndexOptInfo *index = lfirst(cell);

        for (int column = 0; gs_is_own_index_info(index) && column < index->nkeycolumns; column++)
            if (match_index_to_operand((Node *) subject, column, index))
                return get_opfamily_member(index->opfamily[column], TEXTOID, TEXTARRAYOID,
                                           GS_KEY_STRATEGY);
    }
    return InvalidOid;
}

/*
 * Planning tries a known pattern on the column's statistics, and a search computes any other before
 * the first row.  Neither may raise an error.
 */
static bool
has_safe_pattern(PlannerInfo *root, const GsTerm *term)
{
    if (IsA(estimate_expression_value(root, (Node *) term->operand), Const))
        return gs_term_is_harmless(term);
    return !contain_var_clause((Node *) term->operand) &&
           gs_expression_hazard(root, term->operand) == GS_HARMLESS;
}

/* Returns the clause itself if nothing in it can be written with a key. */
static Expr *
with_keys(PlannerInfo *root, const RelOptInfo *rel, Expr *clause)
{
    GsTerm term;

    check_stack_depth();
    if (is_orclause(clause) || is_andclause(clause))
    {
        List *arms = NIL;
        bool has_key = false;
        ListCell *cell;

        foreach(cell, ((BoolExpr *) clause)->args)
        {
            arms = lappend(arms, with_keys(root, rel, lfirst(cell)));
            has_key |= llast(arms) != lfirst(cell);
        }
        return has_key ? makeBoolExpr(((BoolExpr *) clause)->boolop, arms, -1) : clause;
    }
    if (!gs_deserves_stand_in((Node *) clause, &term) || term.predicate.form != GS_FORM_ONE ||
        term.predicate.folding.kind == GS_FOLD_NONE)
        return clause;

    Oid key_operator = find_key_operator(rel, term.subject);

    if (!OidIsValid(key_operator) || !has_safe_pattern(root, &term))
        return clause;

    Expr *condition = gs_key_condition(&term, key_operator);

    return gs_anyone_may_call((Node *) list_make2(clause, condition), NIL) ? condition : clause;
}

static void
assume_rare(Node *arm)
{
    ListCell *cell;

    if (IsA(arm, RestrictInfo))
    {
        RestrictInfo *qual = (RestrictInfo *) arm;

        if (qual->orclause)
            assume_rare((Node *) qual->orclause);
        else if (IsA(qual->clause, OpExpr) &&
                 gs_is_key_function(((OpExpr *) qual->clause)->opfuncid))
            qual->norm_selec = RARE_SHARE;
        return;
    }
    foreach(cell, castNode(BoolExpr, arm)->args)
        assume_rare(lfirst(cell));
}

/* The relation's quals with keys; NIL if none has any.  None may pass a security barrier. */
static List *
quals_with_keys(PlannerInfo *root, const RelOptInfo *rel)
{
    List *quals = NIL;
    bool has_key = false;
    ListCell *cell;

    foreach(cell, rel->baserestrictinfo)
    {
        RestrictInfo *qual = lfirst(cell);
        bool may_change =
            restriction_is_or_clause(qual) && !qual->pseudoconstant && qual->security_level == 0;
        Expr *clause = may_change ? with_keys(root, rel, qual->clause) : qual->clause;
        RestrictInfo *keyed =
            clause == qual->clause ? qual : make_simple_restrictinfo(root, clause);

        /*
         * A query that stops early may read one partition of hundreds, and so take less time than
         * trying the keys on the statistics of each.  Its race uses the bitmap for a rare pattern.
         */
        if (keyed != qual && IS_OTHER_REL(rel) && root->tuple_fraction > 0)
            assume_rare((Node *) keyed);
        has_key |= keyed != qual;
        quals = lappend(quals, keyed);
    }
    return has_key ? quals : NIL;
}

static bool
has_or(Path *bitmap)
{
    ListCell *cell;

    foreach(cell, IsA(bitmap, BitmapAndPath) ? ((BitmapAndPath *) bitmap)->bitmapquals : NIL)
        if (has_or(lfirst(cell)))
            return true;
    return IsA(bitmap, BitmapOrPath);
}

/* The best combination of indexes for these quals; NULL if PostgreSQL has made it already. */
static Path *
choose_bitmap(PlannerInfo *root, const RelOptInfo *rel, List *quals)
{
    RelOptInfo *copy = palloc(sizeof(RelOptInfo));
    ListCell *cell;

    *copy = *rel;
    copy->baserestrictinfo = quals;
    copy->pathlist = copy->partial_pathlist = copy->joininfo = NIL;
    copy->has_eclass_joins = copy->consider_parallel = false;
    create_index_paths(root, copy);
    foreach(cell, copy->pathlist)
        if (IsA(lfirst(cell), BitmapHeapPath) &&
            has_or(((BitmapHeapPath *) lfirst(cell))->bitmapqual))
            return ((BitmapHeapPath *) lfirst(cell))->bitmapqual;
    return NULL;
}

/* From 18 on, a path's cost does not show that a setting has disabled it. */
static bool
is_quick(const Path *path)
{
    return path->total_cost < SCAN_COST_MIN && gs_disabled_nodes(path) == 0;
}

List *
gs_bitmap_paths(PlannerInfo *root, RelOptInfo *rel)
{
    if (!enable_bitmapscan || !rel->indexlist || !rel->pathlist || rel->lateral_relids ||
        planner_rt_fetch(rel->relid, root)->tablesample ||
        (!gs_force && is_quick(linitial(rel->pathlist))))
        return NIL;

    List *clauses = extract_actual_clauses(rel->baserestrictinfo, false);

    if (list_length(gs_find_occurrences(clauses, NIL, 1)) > TESTS_MAX)
        return NIL;

    List *quals = quals_with_keys(root, rel);
    Path *bitmap = quals && gs_may_take_builtins() ? choose_bitmap(root, rel, quals) : NULL;

    return bitmap ? list_make1(create_bitmap_heap_path(root, rel, bitmap, NULL, 1, 0)) : NIL;
}
