/*
 * The one change that gpustr makes to a finished plan: a call that extracts, replaces or splits,
 * or whose regex is really a literal, is replaced by a quicker call with the same result and
 * errors.
 *
 * It cannot be done earlier.  Indexes, partial indexes, statistics and foreign servers all know a
 * clause by how it is written.  No node is added, removed or moved, and no expression goes from one
 * node to another, so each is still evaluated for the same rows at the same moment.
 */
#ifndef GS_REWRITE_PLANS_H
#define GS_REWRITE_PLANS_H

#include "nodes/plannodes.h"

/* For a plan that has just been made, before anyone else has it. */
extern void gs_simplify_expressions(PlannedStmt *statement);

#endif
