/* Estimates the heap's part in a scan that an index drives. */
#include "postgres.h"

#include <math.h>

#include "access/visibilitymap.h"
#include "optimizer/optimizer.h"
#include "utils/spccache.h"

#include "planner/scan/heap_cost.h"

/* From the map itself, since pg_class lags behind the very changes that matter here. */
double
gs_share_not_visible(Relation table, const RelOptInfo *rel)
{
    BlockNumber visible;

    visibilitymap_count(table, &visible, NULL);
    return rel->pages > visible ? 1 - (double) visible / rel->pages : 0;
}

/* These two are as for a bitmap heap scan. */
double
gs_pages_holding(double rows, double among)
{
    return among > 0 ? Min(2 * among * rows / (2 * among + rows), among) : 0;
}

Cost
gs_cost_of_reading(const RelOptInfo *rel, double pages)
{
    double random;
    double sequential;

    get_tablespace_page_costs(rel->reltablespace, &random, &sequential);
    return pages * (random - (random - sequential) * sqrt(pages / Max(rel->pages, 1)));
}

/* As PostgreSQL reckons it: the leader does less of the work, the more workers it has. */
double
gs_count_processes(int workers)
{
    return workers == 0 ? 1
                        : workers + (parallel_leader_participation ? Max(1 - 0.3 * workers, 0) : 0);
}
