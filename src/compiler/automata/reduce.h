/* Makes an NFA smaller without changing the rows that it accepts. */
#ifndef GS_REDUCE_H
#define GS_REDUCE_H

#include "compiler/automata/nfa.h"

/* A new NFA.  Classes past the map's, as in lookaround.h, are treated as characters. */
extern GsNfa *gs_nfa_reduce(GsNfa *nfa);

#endif
