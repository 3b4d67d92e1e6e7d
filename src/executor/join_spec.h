/* What the planner tells GpuStrJoin to do, and how that is kept in a CustomScan. */
#ifndef GS_JOIN_SPEC_H
#define GS_JOIN_SPEC_H

#include "nodes/plannodes.h"

#include "expression/predicate.h"

/*
 * The plan's children are the text side and then the rules.  Its custom_scan_tlist has their
 * columns in that order, and then any partial counts.  Its quals apply to the joined rows.
 */
typedef struct GsJoinSpec
{
    JoinType type;
    bool rules_are_outer; /* for a left, semi or anti join: the rules are the side that is kept */
    bool may_read_rules_early;
    int text_rows; /* as estimated; 0 if the query may stop early */

    /* The condition, apart from its text, which the text side has. */
    GsPredicate predicate;
    Expr *pattern;
    Expr *option;

    /*
     * For "a ~ pattern OR b ~ pattern": that whole condition, and its texts after the first.  The
     * join matches those against the set itself.
     */
    Expr *alternatives;
    List *other_texts;

    /* The other conditions on a pair, as the stock join would evaluate them around that one. */
    List *quals_before;
    List *quals_after;

    List *counted; /* see GsSpec */
} GsJoinSpec;

static inline bool
gs_join_emits_pairs(JoinType type)
{
    return type == JOIN_INNER || type == JOIN_LEFT;
}

extern void gs_join_spec_store(CustomScan *scan, const GsJoinSpec *spec);

/* Its expressions are as they stand in the plan, and so refer to custom_scan_tlist. */
extern GsJoinSpec gs_join_spec_load(const CustomScan *scan);

#endif
