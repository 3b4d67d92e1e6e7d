/*
 * What the planner tells a panel node to do, and how that is kept in a CustomScan.
 *
 * The node's scanrelid is the table that the query names, and its quals and target list are
 * ordinary ones on that table.  For groups the target list also has measures, as Aggrefs.
 */
#ifndef GS_PANEL_SPEC_H
#define GS_PANEL_SPEC_H

#include "nodes/plannodes.h"

#include "panel/compile/shape.h"

/* A table or partition that the node reads. */
typedef struct GsTableSpec
{
    /*
     * Its range table index less the node's scanrelid.  setrefs.c adds the same offset to both, and
     * so leaves this true.
     */
    int distance;

    Oid index;     /* InvalidOid if it is streamed */
    List *columns; /* the index's number, from 0, for each column of the shape */
} GsTableSpec;

typedef struct GsPanelSpec
{
    GsPanelShape shape;
    List *leading; /* quals before those of the shape, if all the tables are streamed */
    Expr *limit;
    Expr *offset;
    List *tables; /* GsTableSpec */
} GsPanelSpec;

/* The scan has its target list already. */
extern void gs_panel_spec_store(CustomScan *scan, const GsPanelSpec *spec);

/* Its expressions read the columns of the table, and not those of a custom_scan_tlist. */
extern GsPanelSpec gs_panel_spec_load(const CustomScan *scan);

#endif
