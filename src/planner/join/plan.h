/* What a path for GpuStrJoin remembers, and how it becomes a plan. */
#ifndef GS_JOIN_PLAN_H
#define GS_JOIN_PLAN_H

#include "nodes/extensible.h"

#include "executor/join.h"
#include "expression/term.h"

/* The one member of the path's custom_private.  Its custom_paths are the text, and the rules. */
typedef struct GsJoinChoice
{
    RelOptInfo *rel;
    RelOptInfo *text;
    RelOptInfo *rules;
    Expr *condition;
    List *tests; /* the condition, or the arms of its OR */
    GsTerm term; /* the first, taken apart */
    GsJoinSpec spec;
    List *quals;       /* of an outer join: those that apply to its result */
    bool has_equality; /* by which a stock join could hash */
} GsJoinChoice;

extern const CustomPathMethods gs_join_path_methods;

#endif
