/*
 * The top N.  The best N rows so far are the winners, and the last of them is a bound: later jobs
 * list only the rows that come before it, and a segment whose summary shows that it has no such row
 * is not run.  The jobs start small and grow, so that none lists many more than N rows.
 */
#ifndef GS_PANEL_TOP_H
#define GS_PANEL_TOP_H

#include "index/segment.h"
#include "panel/run/scan.h"

/* The first two keys of the best row that a segment could have. */
typedef struct GsBestCase
{
    int64 keys[2];
} GsBestCase;

/* NULL if there is no limit, or it is too large to be of use.  All rows are then fetched. */
extern struct GsTop *gs_top_create(const GsPanelScan *scan);

/* For gs_panel_runner_submit. */
extern const GsPanelJob *gs_top_bound(const GsPanelScan *scan);

/*
 * Takes in a job's listed rows, and updates the winners and the bound.  Queues for fetching the
 * rows that could not be ranked, and any that tie with the bound if ties are kept.
 */
extern void gs_top_add(GsPanelScan *scan, const GsPiece *pieces, const GsPanelOutput *output);
extern void gs_top_queue_winners(GsPanelScan *scan);

extern GsBestCase gs_top_best_case(const GsPanelScan *scan, int table, const GsSegment *segment);
extern int gs_compare_best_cases(const GsBestCase *a, const GsBestCase *b);
extern bool gs_top_rules_out(const GsPanelScan *scan, const GsBestCase *best);

#endif
