/*
 * GpuStrJoin does the work of a nested loop whose condition matches one side's text against the
 * other side's patterns.
 *
 * It reads the rules once, and hands them as one set to the batch node on its text side.  That node
 * finds which rules each of its rows matches, and the join pairs the row with only those.
 *
 * Where the text is the outer side, the join begins as the stock loop would: it tries the rules one
 * by one, and reads them as it gets to them.  It compiles the set once that promises to pay.
 *
 * A set holds gs_set_limit rules, in GS_RULE_BYTES_MAX.  If there are more, the join stays with the
 * loop.  Where the rules are the outer side, it instead reads the text once for each set of them.
 */
#ifndef GS_JOIN_H
#define GS_JOIN_H

#include "nodes/extensible.h"

#include "expression/predicate.h"

#define GS_RULE_BYTES_MAX (256 << 20)

/* A set is compiled if the loop is expected to take this many times as long as that. */
#define GS_JOIN_MARGIN 2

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

extern const CustomScanMethods gs_join_methods;

extern void gs_join_spec_store(CustomScan *scan, const GsJoinSpec *spec);

#endif
