/* Finds which quals a path can give up, and what is risked by reading it ahead. */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "foreign/fdwapi.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/prep.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"

#include "executor/join.h"
#include "planner/demand.h"
#include "planner/foreign.h"
#include "planner/scan/source.h"
#include "timescale.h"

static size_t
size_of_path(const Path *path)
{
    switch (nodeTag(path))
    {
#define KNOWN(type)                                                                                \
    case T_##type:                                                                                 \
        return sizeof(type)
        KNOWN(Path);
        KNOWN(IndexPath);
        KNOWN(BitmapHeapPath);
        KNOWN(TidRangePath);
        KNOWN(SubqueryScanPath);
        KNOWN(ForeignPath);
        KNOWN(NestPath);
        KNOWN(MergePath);
        KNOWN(HashPath);
        KNOWN(AppendPath);
        KNOWN(MergeAppendPath);
        KNOWN(GatherPath);
        KNOWN(GatherMergePath);
#undef KNOWN
        case T_CustomPath:
            return strcmp(((const CustomPath *) path)->methods->CustomName,
                          gs_join_methods.CustomName) == 0
                       ? sizeof(CustomPath)
                       : 0;
        default:
            return 0;
    }
}

Path *
gs_copy_source_path(const Path *path)
{
    size_t size = size_of_path(path);

    return size > 0 ? memcpy(palloc(size), path, size) : NULL;
}

/* The conditions that hold for every row that an index, or a tree of bitmaps, gives. */
static List *
index_conditions(const Path *path)
{
    List *conditions = NIL;
    ListCell *cell;

    if (IsA(path, BitmapHeapPath))
        return index_conditions(((const BitmapHeapPath *) path)->bitmapqual);
    if (IsA(path, BitmapAndPath))
        foreach(cell, ((const BitmapAndPath *) path)->bitmapquals)
            conditions = list_concat(conditions, index_conditions(lfirst(cell)));
    else if (IsA(path, BitmapOrPath))
    {
        foreach(cell, ((const BitmapOrPath *) path)->bitmapquals)
            conditions = lappend(conditions, make_ands_explicit(index_conditions(lfirst(cell))));
        return list_make1(make_orclause(conditions));
    }
    else if (IsA(path, IndexPath))
    {
        conditions = list_copy(((const IndexPath *) path)->indexinfo->indpred);
        foreach(cell, ((const IndexPath *) path)->indexclauses)
        {
            const IndexClause *clause = lfirst(cell);

            conditions =
                list_concat(conditions, clause->lossy ? get_actual_clauses(clause->indexquals)
                                                      : list_make1(clause->rinfo->clause));
        }
    }
    return conditions;
}

/* The quals that a scan is left to filter by, once its indexes have done their part. */
static List *
scan_filter(const Path *path)
{
    List *conditions = index_conditions(path);
    List *filter = NIL;
    ListCell *cell;

    foreach(cell, path->parent->baserestrictinfo)
    {
        const RestrictInfo *qual = lfirst(cell);

        if (!qual->pseudoconstant &&
            !(conditions && (list_member(conditions, qual->clause) ||
                             (!contain_mutable_functions((Node *) qual->clause) &&
                              predicate_implied_by(list_make1(qual->clause), conditions, false)))))
            filter = lappend(filter, lfirst(cell));
    }
    return filter;
}

/*
 * A row that another transaction changes under a lock is tested again through its scan, in
 * EvalPlanQual.  The stock scan knows how, so where that can happen it stays, as the child.
 */
static bool
may_read_table(PlannerInfo *root, const Path *path)
{
    CmdType command = root->parse->commandType;

    if (path->pathtype != T_SeqScan || path->param_info || root->rowMarks ||
        (command != CMD_SELECT && command != CMD_INSERT))
        return false;

    Relation table = table_open(planner_rt_fetch(path->parent->relid, root)->relid, NoLock);
    bool is_heap = table->rd_tableam == GetHeapamTableAmRoutine();

    table_close(table, NoLock);
    return is_heap;
}

/*
 * A foreign table that is written or locked may do that as it is scanned, with RETURNING reading
 * its current row.  An Append runs an asynchronous scan only if that is its own child.
 */
static bool
describe_foreign_scan(PlannerInfo *root, GsPathSource *source)
{
    const RelOptInfo *rel = source->path->parent;
    const FdwRoutine *wrapper = rel->fdwroutine;

    if (!IS_SIMPLE_REL(rel) || bms_is_member((int) rel->relid, root->all_result_relids) ||
        get_plan_rowmark(root->rowMarks, rel->relid) ||
        (IS_OTHER_REL(rel) && wrapper->IsForeignPathAsyncCapable &&
         wrapper->IsForeignPathAsyncCapable((ForeignPath *) source->path)))
        return false;

    /* A wrapper that can send aggregates to its server sends quals too, and does not say which. */
    if (!wrapper->GetForeignUpperPaths)
        source->movable = scan_filter(source->path);
    return true;
}

/* The clauses that a join hashes or merges by stay, as do those that pair an outer join's rows. */
static bool
describe_join(PlannerInfo *root, GsPathSource *source)
{
    const JoinPath *join = (JoinPath *) source->path;
    List *keys = IsA(join, HashPath)    ? ((const HashPath *) join)->path_hashclauses
                 : IsA(join, MergePath) ? ((const MergePath *) join)->path_mergeclauses
                                        : NIL;
    ListCell *cell;

    /* The join would compute these for rows that the quals then reject. */
    if (gs_expression_hazard(root, join->path.pathtarget->exprs) != GS_HARMLESS)
        return false;

    source->kind = GS_SOURCE_JOIN;
    foreach(cell, join->joinrestrictinfo)
    {
        const RestrictInfo *qual = lfirst(cell);

        if (qual->pseudoconstant)
            return false;
        if (!list_member_ptr(keys, qual) &&
            (join->jointype == JOIN_INNER ||
             (IS_OUTER_JOIN(join->jointype) &&
              RINFO_IS_PUSHED_DOWN(qual, join->path.parent->relids))))
            source->movable = lappend(source->movable, lfirst(cell));
    }
    return true;
}

static bool
has_term_besides_like(Node *node, void *unused)
{
    GsTerm term;

    if (node && gs_term_recognize(node, &term))
        return !term.is_builtin || term.kind != GS_TERM_PREDICATE ||
               term.predicate.syntax != GS_SYNTAX_LIKE ||
               !IsA(gs_strip_relabeling(term.argument), Var);
    return expression_tree_walker(node, has_term_besides_like, unused);
}

/*
 * TimescaleDB tests a column against LIKE as it decompresses, before it has made rows.  A qual of
 * such tests is then not in the plan's list, and so stays where it is.
 */
static void
describe_columnar_scan(GsPathSource *source)
{
    ListCell *cell;

    source->kind = GS_SOURCE_SCAN;
    source->movable = scan_filter(source->path);
    foreach(cell, source->movable)
    {
        Expr *qual = lfirst_node(RestrictInfo, cell)->clause;

        if (!has_term_besides_like((Node *) qual, NULL))
            source->may_stay = lappend(source->may_stay, qual);
    }
}

static bool
describe(PlannerInfo *root, GsPathSource *source)
{
    const Path *path = source->path;

    switch (path->pathtype)
    {
        case T_SeqScan:
        case T_SampleScan:
        case T_IndexScan:
        case T_IndexOnlyScan:
        case T_BitmapHeapScan:
        case T_TidRangeScan:
        case T_SubqueryScan:
        case T_FunctionScan:
        case T_TableFuncScan:
        case T_ValuesScan:
        case T_CteScan:
        case T_NamedTuplestoreScan:
        case T_WorkTableScan:
            source->kind = may_read_table(root, path) ? GS_SOURCE_TABLE : GS_SOURCE_SCAN;
            source->movable = scan_filter(path);
            return true;
        case T_ForeignScan:
            source->kind = GS_SOURCE_SCAN;
            return describe_foreign_scan(root, source);
        case T_NestLoop:
        case T_MergeJoin:
        case T_HashJoin:
            return describe_join(root, source);
        case T_Append:
        case T_MergeAppend:
        case T_Gather:
        case T_GatherMerge:
        case T_CustomScan:
            source->kind = GS_SOURCE_OPAQUE;
            if (gs_is_columnar_scan(path))
                describe_columnar_scan(source);
            return true;
        default:
            return false;
    }
}

/* A placeholder may be computed by another relation, whichever columns it is made of. */
static bool
reads_other_relations(Node *node, void *context)
{
    const RelOptInfo *rel = context;

    if (node && IsA(node, RestrictInfo))
        node = (Node *) ((RestrictInfo *) node)->clause;
    if (node && IsA(node, Var))
        return !bms_is_member(((Var *) node)->varno, rel->relids);
    return node && (IsA(node, PlaceHolderVar) ||
                    expression_tree_walker(node, reads_other_relations, context));
}

bool
gs_describe_source(PlannerInfo *root, Path *path, GsPathSource *source)
{
    *source = (GsPathSource){.path = path};
    if ((size_of_path(path) == 0 && !IsA(path, CustomPath)) || !describe(root, source))
        return false;

    /*
     * Below a nested loop, the outer side's columns in a clause become parameters, and the clause
     * can no longer be told in the child's plan.  Besides a join's clauses, those of a member of a
     * lateral UNION ALL can have such columns.
     */
    if (path->param_info && (source->kind == GS_SOURCE_JOIN ||
                             reads_other_relations((Node *) source->movable, path->parent)))
        return false;
    source->movable = gs_order_quals(root, source->movable);
    return true;
}

GsHazard
gs_path_source_hazard(const GsSite *site, List *later_quals)
{
    const GsPathSource *source = site->source;
    const ParamPathInfo *parameters = source->path->param_info;

    /* The stock scan may have evaluated its join clauses after a term, and so for fewer rows. */
    if (parameters && gs_expression_hazard(site->root, parameters->ppi_clauses) != GS_HARMLESS)
        return GS_HAS_EFFECTS;
    return gs_read_ahead_hazard(site->root, source->path->parent, later_quals);
}

/* Whether a subquery may pass on the rows of several tables just as their scans give them. */
static bool
appends_tables(const PlannerInfo *root)
{
    if (!root || root->parse->hasAggs || root->parse->groupClause)
        return false;
    if (root->append_rel_list || root->parse->setOperations)
        return true;
    for (int i = 1; i < root->simple_rel_array_size; i++)
        if (root->simple_rel_array[i] && appends_tables(root->simple_rel_array[i]->subroot))
            return true;
    return false;
}

bool
gs_has_row_identity(const RelOptInfo *rel)
{
    ListCell *cell;

    foreach(cell, rel->reltarget->exprs)
        if (IsA(lfirst(cell), Var) && lfirst_node(Var, cell)->varno == ROWID_VAR)
            return true;
    return false;
}

const char *
gs_source_obstacle(const GsSite *site, const GsPathSource *source)
{
    const RelOptInfo *rel = source->path->parent;

    if (gs_has_row_identity(rel))
        return GS_WRITES_SEVERAL_TABLES;

    /* TimescaleDB's SkipScan reads few rows for a DISTINCT, but is never put above our nodes. */
    if (source->path->pathkeys &&
        (site->root->distinct_pathkeys || site->root->numOrderedAggs > 0) && IS_SIMPLE_REL(rel) &&
        gs_has_timescale())
        return "TimescaleDB may skip through the scan";
    if (site->is_drained || site->joined || !gs_is_topmost(site->root, rel) ||
        source->path->pathtype != T_SubqueryScan)
        return NULL;

    /* WHERE CURRENT OF can name any portal, and a batch node can stand for only one table. */
    if (appends_tables(rel->subroot))
        return "the position of a cursor on several tables may be used by CURRENT OF";

    /* A Limit tells a Sort how few rows it needs only through nodes that PostgreSQL knows. */
    if (!source->movable && site->root->limit_tuples > 0)
        return "the query is expected to stop early";
    return NULL;
}

double
gs_rows_batched(PlannerInfo *root, const GsPathSource *source, List *later_quals)
{
    const Path *path = source->path;
    const RelOptInfo *rel = path->parent;
    double rows = path->param_info ? path->param_info->ppi_rows : rel->rows;

    if (!later_quals)
        return rows;
    if (source->kind == GS_SOURCE_JOIN)
    {
        const JoinPath *join = (const JoinPath *) path;
        double pairs = join->outerjoinpath->parent->rows * join->innerjoinpath->parent->rows;
        Selectivity passing = clauselist_selectivity(root, later_quals, 0, JOIN_INNER, NULL);

        return passing * pairs > rows ? rows / passing : pairs;
    }

    /* Not from rel->rows, which is never less than 1 however rare a match is thought to be. */
    List *earlier_quals = list_difference_ptr(rel->baserestrictinfo, later_quals);

    if (path->param_info)
        earlier_quals = list_concat(earlier_quals, path->param_info->ppi_clauses);
    return rel->tuples *
           clauselist_selectivity(root, earlier_quals, (int) rel->relid, JOIN_INNER, NULL);
}
