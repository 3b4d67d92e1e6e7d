/*
 * A rule is one pattern of a large set, which has too many to merge into a few automata.  Each rule
 * keeps its own tables, and the verifier (engine/sets.h) runs it only on the rows in which an
 * earlier pass found a required literal of some rule in its bucket.
 *
 * A pattern outside a large set has a rule too if its DFA is only a filter.  That DFA then picks
 * the rows, in place of literals.  A pattern whose NFA is too large for one rule has several.
 */
#ifndef GS_RULE_H
#define GS_RULE_H

#include "compiler/front/pattern.h"
#include "engine/sets.h"
#include "lib/stringinfo.h"

/*
 * A rule before it is placed in a program.  Its offsets count from the start of "tables".  Its
 * alphabet's ranges are kept apart, so that rules can share them.
 */
typedef struct GsRuleCode
{
    GsRule rule;
    GsClassRange *ranges;
    char *tables;
    int tables_size;
    List *literals; /* see automata/required.h */
} GsRuleCode;

/* How many rules of one set get a second, slower try at a DFA. */
#define GS_SECOND_TRIES 100

/*
 * Like gs_pattern_compile, but quick and not cached.  The shape is GS_SHAPE_RULE unless the pattern
 * is only needles, or is left to PostgreSQL.  "folding" is applied before the pattern's own.
 * *second_tries is how many are left for the set.
 */
extern const GsPattern *gs_compile_for_set(GsDialect dialect, const text *source, GsFolding folding,
                                           int *second_tries);

/* Like gs_pattern_compile, but adds rules for the pattern's NFA if its machine is only a filter. */
extern const GsPattern *gs_compile_with_rules(GsDialect dialect, const text *source,
                                              GsFolding folding);

/* "rules" is a list of GsRuleCode, with their outputs set. */
extern void gs_encode_verifier(StringInfo program, GsVerifier header, List *rules);

#endif
