/* The parts of a finished plan node, whatever its type. */
#ifndef GS_TREE_H
#define GS_TREE_H

#include "nodes/plannodes.h"

/* A list of Plan **, so that a child can be replaced. */
extern List *gs_plan_children(Plan *plan);

/* The expressions that the node evaluates, as a list of trees. */
extern List *gs_plan_expressions(const Plan *plan);

/* Replaces its target list, quals and join quals. */
extern void gs_mutate_plan(Plan *plan, Node *(*mutator)(Node *, void *), void *context);

extern bool gs_is_join(const Plan *plan);

/* The table that a node scans; else InvalidOid. */
extern Oid gs_scanned_table(const PlannedStmt *statement, const Plan *plan);

/* Whether the node reads all of its children's rows before it returns any. */
extern bool gs_is_blocking(const Plan *plan);

extern int gs_last_node_id(const PlannedStmt *statement);

/* A target list that passes on the columns of another, from the node that "varno" names. */
extern List *gs_passing_tlist(int varno, List *source);

/* A Var for an expression's entry in a child's target list, which gets one if it has none. */
extern Var *gs_outer_var(List **child_tlist, Expr *expression);

/* Gives a node that will stand above "source" its estimates, parameters and InitPlans. */
extern void gs_inherit_plan(Plan *plan, const Plan *source);

#endif
