/*
 * What the planner tells a batch node to do, and how that is kept in a CustomScan.
 *
 * The node's quals and target list are ordinary ones, with the terms as the user wrote them.  So
 * PostgreSQL may give the node another target list after it is made, as it does for any node that
 * can project, and EXPLAIN needs no help.  The spec only says which terms may be computed ahead.
 */
#ifndef GS_SPEC_H
#define GS_SPEC_H

#include "nodes/plannodes.h"

typedef enum GsSpecFlag
{
    GS_EXPECTS_ALL = 1 << 0,  /* the parent is likely to read every row: start with full batches */
    GS_EXPECTS_BULK = 1 << 1, /* there is enough text to repay connecting to the GPU */

    /*
     * Nothing that the node evaluates reads a row except through its pattern results.  Rows with
     * the same results come out as one, whose weight is the number of rows that it stands for.
     */
    GS_COUNTS = 1 << 2,

    GS_DROPS_UNMATCHED = 1 << 3, /* the join above has no use for a row that matches no rule */
    GS_MAY_NEED_FEW = 1 << 4     /* the query is expected to stop early */
} GsSpecFlag;

typedef struct GsSpec
{
    int flags;
    int nleading; /* so many of the first quals are evaluated before a row joins a batch */
    List *terms;  /* the eligible ones, as expressions */
    Expr *joined; /* the value that the GpuStrJoin above matches against its rules, or NULL */

    /*
     * A node that counts ends its custom_scan_tlist with partial count aggregates.  This has the
     * condition under which each of those counts a row.
     */
    List *counted;

    /* Set if the rows come from an index. */
    Oid index;
    int column; /* of the index, from 0 */
    Expr *key;  /* what that holds, which is the subject of every term */
} GsSpec;

extern void gs_spec_store(CustomScan *scan, const GsSpec *spec);

/* Its expressions are as they stand in the plan, and so may refer to custom_scan_tlist. */
extern GsSpec gs_spec_load(const CustomScan *scan);

#endif
