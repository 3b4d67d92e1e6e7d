/* What all the matches of an NFA in a regex's tree have in common, whatever its lookarounds say. */
#ifndef GS_SPAN_SHAPE_H
#define GS_SPAN_SHAPE_H

#include "compiler/front/regex_tree.h"

/* For each state, the fewest characters of a match that lead to it.  Indexes the NFA. */
extern int *gs_nfa_depths(GsNfa *nfa);

/* Whether a match can start only at the start of a string. */
extern bool gs_nfa_is_anchored(const GsNfa *nfa);

/* For each class, whether a match can start with it.  Sets *may_be_empty too. */
extern bool *gs_nfa_first_classes(GsNfa *nfa, bool *may_be_empty);

/* The length in bytes of every match, or -1 if they differ. */
extern int gs_nfa_length(GsNfa *nfa);

/* Writes at most "room" bytes with which every match starts, and returns how many. */
extern int gs_nfa_prefix(GsNfa *nfa, uint8 *prefix, int room);

#endif
