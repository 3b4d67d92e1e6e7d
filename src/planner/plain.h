/*
 * Most statements on a busy server are short lookups that gpustr can do nothing for.  Each of its
 * planning steps would soon find that out, but their code is seldom in the processor's cache, and
 * together they would add a twentieth to such a statement.  So one small test comes first.
 */
#ifndef GS_PLAIN_H
#define GS_PLAIN_H

#include "nodes/pathnodes.h"

/*
 * Whether the whole statement only reads columns from this one table, which has no gpustr index,
 * under comparisons that involve no text.  Being wrong could cost speed, but never an answer.
 */
extern bool gs_is_plain_query(const PlannerInfo *root, const RelOptInfo *rel);

#endif
