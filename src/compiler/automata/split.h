/* Divides an NFA that is too large for an engine into alternatives that are not. */
#ifndef GS_SPLIT_NFA_H
#define GS_SPLIT_NFA_H

#include "compiler/automata/nfa.h"

/*
 * A list of NFAs with at most this many states each, which together accept the same rows.  It is
 * the NFA alone if that is small enough, and NIL if no such list is found.
 */
extern List *gs_nfa_split(GsNfa *nfa, int states_max);

#endif
