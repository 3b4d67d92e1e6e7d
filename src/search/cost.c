/*
 * A search is charged for the share of the index's pages that its columns take: very little for the
 * pages that GPU memory can hold, and the cost of reading them for the rest.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "client/server.h"
#include "search/cost.h"

/* Calibrated against a warm sequential scan, in which a unit of cost is about 2 microseconds. */
#define STARTUP_OPERATORS 8000
#define READ_PAGE_SHARE 0.5
#define RESIDENT_PAGE_OPERATORS 1

/*
 * Codes seldom compress better than this.  An index that seems to must have columns of labels,
 * which are also less work to search.
 */
#define COMPRESSION_RATIO_MAX 8

/*
 * ROWS_A_STRETCH is typical of logs.  Summaries also pass some stretches that have no match.  To
 * allow for that, the selectivity is taken to be at least MATCHING_MIN, at which about a seventh of
 * the stretches are read.
 */
#define ROWS_A_STRETCH 1500
#define MATCHING_MIN 1e-4

/*
 * 0 if it is not known.  ANALYZE keeps an expression's statistics under the index, and a plain
 * column's under the table.
 */
static int32
measured_width(PlannerInfo *root, const IndexOptInfo *index, int column)
{
    return index->indexkeys[column] != 0
               ? get_attavgwidth(planner_rt_fetch(index->rel->relid, root)->relid,
                                 (AttrNumber) index->indexkeys[column])
               : get_attavgwidth(index->indexoid, (AttrNumber) (column + 1));
}

static Node *
column_expression(const IndexOptInfo *index, int column)
{
    return (Node *) list_nth_node(TargetEntry, index->indextlist, column)->expr;
}

static int32
column_width(PlannerInfo *root, const IndexOptInfo *index, int column)
{
    Node *expression = column_expression(index, column);
    int32 width = measured_width(root, index, column);

    return width > 0 ? width : get_typavgwidth(exprType(expression), exprTypmod(expression));
}

double
gs_share_of_columns(PlannerInfo *root, const IndexOptInfo *index, uint32 columns)
{
    double read = sizeof(ItemPointerData);
    double all = read;

    for (int column = 0; index->ncolumns > 1 && column < index->ncolumns; column++)
    {
        int32 width = column_width(root, index, column);

        all += width;
        read += columns & 1U << column ? width : 0;
    }
    return read / all;
}

/* "room" is how many stored pages can be resident. */
static GsSearchCost
cost_within(double pages, double ratio, double room)
{
    double resident = pages >= GS_RESIDENT_PAGES_MIN ? Min(pages, room * ratio) : 0;

    return (GsSearchCost){STARTUP_OPERATORS * cpu_operator_cost,
                          resident * RESIDENT_PAGE_OPERATORS * cpu_operator_cost,
                          (pages - resident) * READ_PAGE_SHARE * seq_page_cost, ratio > 1};
}

/* A stretch is read if any of its rows matches.  For short literals this is too optimistic. */
double
gs_share_not_skipped(Selectivity matching)
{
    return 1 - pow(1 - Max(matching, MATCHING_MIN), ROWS_A_STRETCH);
}

/* Estimated from the statistics, so that planning reads none of the index. */
double
gs_compression_ratio(PlannerInfo *root, const IndexOptInfo *index)
{
    double text = 0;

    for (int column = 0; column < index->ncolumns; column++)
        if (TypeCategory(exprType(column_expression(index, column))) == TYPCATEGORY_STRING)
            text += index->tuples * measured_width(root, index, column);
    return Min(Max(text / BLCKSZ / Max(index->pages, 1), 1), COMPRESSION_RATIO_MAX);
}

GsSearchCost
gs_cost_of_pages(double pages, double ratio)
{
    return cost_within(pages, ratio, (double) gs_server_resident_limit() / BLCKSZ);
}

/* A partition's share, by size, of those that the query scans together with it. */
static double
share_of_siblings(const PlannerInfo *root, const RelOptInfo *rel)
{
    double pages = 0;

    for (int i = 1; i < root->simple_rel_array_size; i++)
    {
        RelOptInfo *other = root->simple_rel_array[i];

        if (other && bms_equal(other->top_parent_relids, rel->top_parent_relids) &&
            !IS_DUMMY_REL(other))
            pages += other->pages;
    }
    return rel->pages / Max(pages, rel->pages);
}

/*
 * Partitions share GPU memory.  If each were given all of it, a table of any size would seem to be
 * resident, and would be searched by one process.
 */
GsSearchCost
gs_search_cost(PlannerInfo *root, const IndexOptInfo *index, uint32 columns)
{
    const RelOptInfo *rel = index->rel;
    double pages = index->pages * gs_share_of_columns(root, index, columns);
    double ratio = gs_compression_ratio(root, index);
    double room = (double) gs_server_resident_limit() / BLCKSZ;

    /*
     * Usually the index fits even if the room is shared among all the query's tables.  Its share
     * among its siblings is no less, so we can then skip the loop over them.
     */
    if (rel->top_parent_relids && rel->pages > 0 && room > 0 &&
        pages * root->total_table_pages > room * rel->pages)
        room *= share_of_siblings(root, rel);
    return cost_within(pages * ratio, ratio, room);
}

/*
 * Whether this is a parameterized path on the inner side of a semi or anti join.  Such a join needs
 * only the first match for each outer row, but a bitmap scan would search the whole index each
 * time.
 */
static bool
repeats_search_for_one_row(const PlannerInfo *root, const IndexPath *path)
{
    const RelOptInfo *rel = path->indexinfo->rel;
    ListCell *cell;

    foreach(cell, path->path.param_info ? root->join_info_list : NIL)
    {
        const SpecialJoinInfo *join = lfirst(cell);

        if ((join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI) &&
            bms_overlap(IS_OTHER_REL(rel) ? rel->top_parent_relids : rel->relids,
                        join->syn_righthand))
            return true;
    }
    return false;
}

void
gs_estimate_bitmap(PlannerInfo *root, IndexPath *path, double loops, Cost *startup, Cost *total,
                   Selectivity *selectivity, double *correlation, double *pages)
{
    IndexOptInfo *index = path->indexinfo;
    List *quals = NIL;
    uint32 columns = 0;
    ListCell *cell;

    /* The clauses as written have their selectivity cached, unlike those derived from calls. */
    foreach(cell, path->indexclauses)
    {
        quals = lappend(quals, lfirst_node(IndexClause, cell)->rinfo);
        columns |= 1U << lfirst_node(IndexClause, cell)->indexcol;
    }
    *selectivity = clauselist_selectivity(root, add_predicate_to_index_quals(index, quals),
                                          (int) index->rel->relid, JOIN_INNER, NULL);
    *correlation = 0;
    *pages = index->pages;

    GsSearchCost cost = gs_search_cost(root, index, columns);

    if (repeats_search_for_one_row(root, path))
        cost.startup += disable_cost;
    *startup = cost.startup;
    *total = cost.startup + cost.on_gpu + cost.divisible +
             *selectivity * index->rel->tuples * cpu_index_tuple_cost;
}
