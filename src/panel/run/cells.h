/*
 * Brings together the cells of many jobs, so that the node gives each once and not once a job.  The
 * table is emptied whenever it is full, which only makes the aggregate above add up more rows.
 */
#ifndef GS_PANEL_CELLS_H
#define GS_PANEL_CELLS_H

#include "panel/run/runner.h"

typedef struct GsCellTable GsCellTable;

extern GsCellTable *gs_cell_table_create(const GsPanel *panel);

/* Returns the number of rows in the output's cells. */
extern uint64 gs_cell_table_add(GsCellTable *table, const GsPanelOutput *output);

extern bool gs_cell_table_is_full(const GsCellTable *table);

/*
 * Takes a cell out, whose string keys are pointers.  It lasts until the next call.  Once one has
 * been taken, all must be, until this gives NULL.
 */
extern const int64 *gs_cell_table_take(GsCellTable *table);

#endif
