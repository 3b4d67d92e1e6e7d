/*
 * Keeps a search of a gpustr index from pushing out a plan that looks up a few rows by their key.
 *
 * A search is costed by a guess of how many rows match, and of how much text its summaries skip.
 * Lookups need no such guess, but are costed as reads from disk.  So costs alone favour the search
 * even where it takes ten times as long.  The two are instead compared by their work: lookups win
 * if they are fewer than the pages of text that the CPU may have to search.  Text that is resident
 * on the GPU does not count.
 */
#ifndef GS_LOOKUPS_H
#define GS_LOOKUPS_H

#include "planner/panel/choice.h"

/* Call this once a table has all of its paths.  The key may be a constant, or come from a join. */
extern void gs_prefer_few_lookups(PlannerInfo *root, RelOptInfo *rel);

/* For a panel of groups or of a top N, once it has been costed. */
extern bool gs_panel_loses_to_lookups(PlannerInfo *root, const GsPanelChoice *choice);

/*
 * PostgreSQL plans an EXISTS twice: to run for each outer row, and to run once into a hash table.
 * Call this with any query's final relation, which it changes only if that is the second plan.
 */
extern void gs_prefer_few_subqueries(PlannerInfo *root, RelOptInfo *final);

#endif
