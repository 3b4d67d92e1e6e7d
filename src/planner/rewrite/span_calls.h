/* Replaces PostgreSQL's functions that extract, replace or split, with those of the span engine. */
#ifndef GS_SPAN_CALLS_H
#define GS_SPAN_CALLS_H

#include "nodes/primnodes.h"

extern bool gs_is_span_call(const Node *node);

/* An expression mutator, whose context is the PlannedStmt. */
extern Node *gs_rewrite_span_calls(Node *node, void *statement);

#endif
