/* Costs a search by its columns' share of the index's pages: those that GPU memory can hold, and
 * the rest. */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "client/server.h"
#include "search/cost.h"

/* Measured against a warm sequential scan, whose pages take about 2 microseconds a unit. */
#define STARTUP_OPERATORS 8000
#define READ_PAGE_SHARE 0.5
#define RESIDENT_PAGE_OPERATORS 1

/* ANALYZE keeps an expression's statistics under the index, and a plain column's under the table.
 */
static int32
column_width(PlannerInfo *root, const IndexOptInfo *index, int column)
{
    Node *expression = (Node *) list_nth_node(TargetEntry, index->indextlist, column)->expr;
    int32 width = index->indexkeys[column] != 0
                      ? get_attavgwidth(planner_rt_fetch(index->rel->relid, root)->relid,
                                        (AttrNumber) index->indexkeys[column])
                      : get_attavgwidth(index->indexoid, (AttrNumber) (column + 1));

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

GsSearchCost
gs_cost_of_pages(double pages)
{
    double resident = 0;

    if (pages >= GS_RESIDENT_PAGES_MIN)
        resident = Min(pages, (double) gs_server_resident_limit() / BLCKSZ);
    return (GsSearchCost){STARTUP_OPERATORS * cpu_operator_cost,
                          resident * RESIDENT_PAGE_OPERATORS * cpu_operator_cost,
                          (pages - resident) * READ_PAGE_SHARE * seq_page_cost};
}

GsSearchCost
gs_search_cost(PlannerInfo *root, const IndexOptInfo *index, uint32 columns)
{
    return gs_cost_of_pages(index->pages * gs_share_of_columns(root, index, columns));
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

    *startup = cost.startup;
    *total = cost.startup + cost.on_gpu + cost.divisible +
             *selectivity * index->rel->tuples * cpu_index_tuple_cost;
}
