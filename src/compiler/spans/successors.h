/* Steps a set of an NFA's states over every class at once.  A set is an array of 64-bit words. */
#ifndef GS_SPAN_SUCCESSORS_H
#define GS_SPAN_SUCCESSORS_H

#include "compiler/automata/nfa.h"
#include "engine/portable.h"

typedef struct GsSuccessors GsSuccessors;

/* A set has "nwords" words.  The states in "ending" are reached as GS_NFA_MATCH. */
extern GsSuccessors *gs_successors_create(const GsNfa *nfa, int nwords, const uint64 *ending);

/*
 * Fills "targets" with a set for each class.  Lookarounds are not followed, and members that are no
 * state are ignored.  Returns the work done, in arcs and words.
 */
extern int64 gs_find_successors(GsSuccessors *successors, const uint64 *members, uint64 *targets);

static inline void
gs_set_add(uint64 *set, int member)
{
    set[member / 64] |= UINT64CONST(1) << (member % 64);
}

static inline bool
gs_set_has(const uint64 *set, int member)
{
    return (set[member / 64] >> (member % 64) & 1) != 0;
}

/* The least member after this one, or -1. */
static inline int
gs_set_next(const uint64 *set, int nwords, int member)
{
    for (member++; member < nwords * 64; member = (member | 63) + 1)
        if (set[member / 64] >> (member % 64) != 0)
            return member + (int) gs_lowest_bit(set[member / 64] >> (member % 64));
    return -1;
}

#endif
