/*
 * The top N.  The first N rows that are known so far are the winners, and the last of them is a
 * bound: later jobs list only the rows that come before it, and a segment whose summary shows that
 * it has none is not run.  With jobs that grow, each lists not many more than N rows.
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

/* Queues the rows that tie with the bound, if they count, and those that could not be ranked. */
extern void gs_top_add(GsPanelScan *scan, const GsPiece *pieces, const GsPanelOutput *output);
extern void gs_top_queue_winners(GsPanelScan *scan);

extern GsBestCase gs_top_best_case(const GsPanelScan *scan, int table, const GsSegment *segment);
extern int gs_compare_best_cases(const GsBestCase *a, const GsBestCase *b);
extern bool gs_top_rules_out(const GsPanelScan *scan, const GsBestCase *best);

#endif
