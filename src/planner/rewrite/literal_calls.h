/* Replaces regexp_split_to_array, _to_table, _replace and _count where the regex is a literal. */
#ifndef GS_LITERAL_CALLS_H
#define GS_LITERAL_CALLS_H

#include "nodes/plannodes.h"

/* The quicker call; NULL for any other function or regex. */
extern Expr *gs_literal_call(PlannedStmt *statement, const FuncExpr *call);

#endif
