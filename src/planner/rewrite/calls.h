/* Constants and calls for the expressions that gpustr puts into a finished plan. */
#ifndef GS_CALLS_H
#define GS_CALLS_H

#include "nodes/plannodes.h"

/* A LIKE pattern for a literal, with any wildcards around it. */
extern Const *gs_like_pattern(const char *before, const char *literal, const char *after);

/* Named classes need tables that are slow to build, and are hardly ever part of a literal. */
extern bool gs_is_quick_to_compile(const char *regex);

/* Binary relabelling keeps the padding of a char(n), which its pattern operators see too. */
extern Expr *gs_as_text(Expr *expression);

extern void gs_depend_on_function(PlannedStmt *statement, Oid function);

/* A call of one of gpustr's functions.  NULL if the database lacks it. */
extern Expr *gs_own_call(PlannedStmt *statement, const char *name, const char *symbol,
                         List *arguments, Oid collation);

/* Any role may run a plan, so every role must be allowed both calls.  They share the subject. */
extern bool gs_may_replace(Node *call, Expr *replacement, Expr *subject);

#endif
