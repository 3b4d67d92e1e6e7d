/*
 * The shape of a panel: what a query wants of one table, as SQL expressions.  The planner makes it,
 * and compiles it without values to learn what the engines can do.  The executor compiles it again
 * with them.  Which parts the engines take depends on the shape alone, so the two always agree.
 */
#ifndef GS_PANEL_SHAPE_H
#define GS_PANEL_SHAPE_H

#include "nodes/primnodes.h"

typedef enum GsPanelMode
{
    GS_PANEL_GROUPS, /* a row for each cell, with its measures */
    GS_PANEL_TOP,    /* the rows that come first in an order, and perhaps a few more */
    GS_PANEL_ROWS    /* all the rows that pass */
} GsPanelMode;

/* The bits of a sort key's direction. */
#define GS_DESCENDING 1
#define GS_NULLS_FIRST 2

/* The planner may offer more columns than a panel can use. */
#define GS_OFFERED_COLUMNS_MAX 64

typedef struct GsPanelShape
{
    GsPanelMode mode;
    List *columns;   /* the expressions that there are images of, with no relabeling */
    List *constants; /* expressions with no column, besides Consts, that are safe to compute once */
    List *quals;     /* in the order that a stock scan evaluates them */

    /*
     * For groups, what each row of the node gives.  An Aggref among them is the count, sum, least
     * or greatest value of the row's cell.  For the top N, the first sort keys.
     */
    List *outputs;
    bool repeats_cells; /* a cell comes once for each of its rows, as a percentile needs */
    List *directions;   /* of each sort key */
    bool keeps_ties;    /* rows that are equal in all those keys cannot stand in for one another */
} GsPanelShape;

/* Whether an expression has the same value for all rows, and can be evaluated by itself. */
extern bool gs_is_constant(Node *expression);

#endif
