/* Turns an NFA that has lookahead and lookbehind into an ordinary one. */
#ifndef GS_LOOKAROUND_H
#define GS_LOOKAROUND_H

#include "compiler/automata/nfa.h"

/*
 * Two kinds of arc that read no character.  One can be taken where the lookaround of that number
 * holds.  The other occurs only in a lookaround's own NFA, and marks the place that is tested.
 */
#define GS_LOOKAROUND_CLASS(nfa, number) ((nfa)->map->nclasses + 1 + (number))
#define GS_HERE_CLASS(nfa) ((nfa)->map->nclasses)

/*
 * A lookaround's NFA reads the row from its start, and every path to its match has one arc on
 * GS_HERE_CLASS.  With # for that arc, (?=bc) is .*#bc and (?<=bc) is .*bc#.  It may use the
 * lookarounds that come before it in the array.
 */
typedef struct GsLookaround
{
    GsNfa *nfa;
    bool is_negative;
} GsLookaround;

/* An NFA that accepts the same rows; NULL if that would be too large.  All share one map. */
extern GsNfa *gs_resolve_lookarounds(GsNfa *nfa, const GsLookaround *lookarounds, int count);

/* An NFA that takes every lookaround to hold, and so is a filter; NULL if that is too large. */
extern GsNfa *gs_ignore_lookarounds(GsNfa *nfa);

#endif
