/* LIKE patterns, and literals, which are LIKE patterns with no inner wildcard. */
#ifndef GS_LIKE_H
#define GS_LIKE_H

#include "compiler/automata/nfa.h"
#include "compiler/front/pattern.h"

/*
 * These fill in a pattern's shape, literals and machine, and any limitation.  The last is also for
 * a regex, once that is an NFA.
 */
extern void gs_compile_like(GsPattern *pattern, const char *source);
extern void gs_compile_literal(GsPattern *pattern, GsShape shape, const char *literal);
extern void gs_pattern_from_nfa(GsPattern *pattern, GsNfa *nfa);

#endif
