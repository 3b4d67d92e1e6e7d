/* Makes an NFA smaller without changing the rows that it accepts. */
#ifndef GS_REDUCE_H
#define GS_REDUCE_H

#include "compiler/automata/nfa.h"

/* A new NFA.  Classes past the map's, as in lookaround.h, are treated as characters. */
extern GsNfa *gs_nfa_reduce(GsNfa *nfa);

/*
 * Drops the arcs that only make a match longer, as the loop of a final \d+ or \d* does.  A DFA
 * would need a state for each way in which that loop can overlap the start of the next match.
 */
extern void gs_nfa_drop_extensions(GsNfa *nfa);

#endif
