/*
 * gpustr changes a plan only after PostgreSQL has finished it.  By then indexes, partial indexes
 * and foreign servers have taken the clauses that they can use, and security quals are in order,
 * so nothing done here can hide a clause from them.
 */
#ifndef GS_PLANNING_H
#define GS_PLANNING_H

#include "nodes/plannodes.h"

typedef struct GsPlanning
{
    PlannedStmt *statement;
    Bitmapset *lazy_params;     /* set by InitPlans, which run when first read and may then fail */
    Bitmapset *gathered_params; /* those of them that a Gather reads when it starts */
    Bitmapset *probes;          /* subplans that stop at their first useful row */
    List *indexes;              /* GsPlannedIndex */
    int last_node_id;           /* 0 until needed */
    int nodes_made;
    Cost cost_saved;
} GsPlanning;

/* In rising order of certainty. */
typedef enum GsExtent
{
    GS_PLAN_MAY_STOP,
    GS_CALLER_MAY_STOP, /* but the plan itself would read on */
    GS_TO_THE_END
} GsExtent;

/* How a node's rows will be read. */
typedef struct GsDemand
{
    GsExtent extent;
    bool repositions; /* perhaps backwards, or again from a mark */
    bool positioned;  /* by a cursor that CURRENT OF may name */
    bool ignores_order;
    bool has_rules_ready; /* by a rule join, which may read its rules before there is any text */
    double fraction;      /* the share expected to be read */
    double processes;
} GsDemand;

/* Changes the statement's plans in place.  "indexes" is from gs_replace_placeholders. */
extern void gs_improve_statement(PlannedStmt *statement, List *indexes, GsDemand demand);

/* Whether stock operators may be taken over in this database. */
extern bool gs_may_take_builtins(void);

#endif
