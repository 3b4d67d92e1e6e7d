/*
 * GpuStrRace runs a query that stops early, when only the pattern can tell which plan is best.
 *
 * Its first child is the plan that PostgreSQL would choose for a common pattern: it reads rows in
 * turn until it has enough.  Its second searches an index, and is the plan for a rare one.  The
 * first gets a budget of rows.  If it ends within that, its rows are the result.  Otherwise they
 * are thrown away, and the second runs.
 *
 * A scan that rejects every row never returns to its parent.  So each scan of the first child gives
 * its quals to a GpuStrMeter above it, which counts the rows and ends once the budget is spent.
 */
#ifndef GS_RACE_H
#define GS_RACE_H

#include "nodes/extensible.h"

/* The items of a GpuStrRace's custom_private. */
typedef enum GsRaceItem
{
    GS_RACE_BUDGET,
    GS_RACE_ENDS_AT_FIRST_ROW /* no Limit ends it, and the first child wins by giving any row */
} GsRaceItem;

extern const CustomScanMethods gs_race_methods;
extern const CustomScanMethods gs_meter_methods;

#endif
