/* What searching an index costs, in the planner's units. */
#ifndef GS_INDEX_COST_H
#define GS_INDEX_COST_H

#include "nodes/pathnodes.h"

/* Below this size of plain text, asking the GPU takes longer than searching here. */
#define GS_RESIDENT_PAGES_MIN 64

typedef struct GsSearchCost
{
    Cost startup;
    Cost on_gpu;    /* which more processes do not reduce */
    Cost divisible; /* reading the segments that are not resident */
    bool is_coded;  /* so that summaries spare some of that reading */
} GsSearchCost;

/* How many times larger the index would be if its text were not compressed. */
extern double gs_compression_ratio(PlannerInfo *root, const IndexOptInfo *index);

/*
 * The cost of searching this many pages of plain text.  Compression makes them take "ratio" times
 * less GPU memory.
 */
extern GsSearchCost gs_cost_of_pages(double pages, double ratio);

/* "columns" has a bit for each of the index's columns that is read. */
extern double gs_share_of_columns(PlannerInfo *root, const IndexOptInfo *index, uint32 columns);
extern GsSearchCost gs_search_cost(PlannerInfo *root, const IndexOptInfo *index, uint32 columns);

/* The share of a coded column that has to be read, for patterns of this selectivity. */
extern double gs_share_not_skipped(Selectivity matching);

/* The access method's amcostestimate. */
extern void gs_estimate_bitmap(PlannerInfo *root, IndexPath *path, double loops, Cost *startup,
                               Cost *total, Selectivity *selectivity, double *correlation,
                               double *pages);

#endif
