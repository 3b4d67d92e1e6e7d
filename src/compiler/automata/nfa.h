/*
 * One pattern as an NFA with no empty moves.  It reads a whole row and then GS_END_CLASS, and the
 * row matches if state GS_NFA_MATCH is ever reached.  A pattern that may start anywhere in the row
 * has a loop for the text before it.
 */
#ifndef GS_NFA_H
#define GS_NFA_H

#include "compiler/automata/machine.h"

#define GS_NFA_MATCH 0
#define GS_NFA_START 1

/* A pattern with more arcs is not compiled. */
#define GS_NFA_ARCS_MAX (1 << 20)

/* On an arc: every class but GS_END_CLASS. */
#define GS_ANY_CLASS (-1)

/*
 * How much time and space to spend on a DFA.  GS_QUICK is for the patterns of a large set, which
 * are many.  GS_MODERATE is for a second try at those among them that most rows will be tried on.
 */
typedef enum GsEffort
{
    GS_THOROUGH,
    GS_MODERATE,
    GS_QUICK
} GsEffort;

typedef struct GsArc
{
    int from;
    int class;
    int to;
} GsArc;

typedef struct GsNfa
{
    const GsCharMap *map;
    int nstates;
    int narcs;
    int capacity;
    GsArc *arcs;
    int *first_arc; /* set by gs_nfa_index, after which no arc is added */
} GsNfa;

extern GsNfa *gs_nfa_create(const GsCharMap *map, int nstates);
extern void gs_nfa_add_arc(GsNfa *nfa, int from, int class, int to);
extern GsNfa *gs_nfa_copy(const GsNfa *nfa);
extern void gs_nfa_free(GsNfa *nfa);

/*
 * Sorts the arcs by state and then class.  In the array that it returns, a state's arcs run from
 * element [state] up to element [state + 1].
 */
extern int *gs_nfa_index(GsNfa *nfa);

/* The states that "root" leads to, each after its successors, except where a cycle forbids that. */
extern List *gs_nfa_postorder(GsNfa *nfa, int root);

/* The state that skips the text before a match; GS_NFA_MATCH if the NFA is anchored. */
extern int gs_nfa_leading_loop(GsNfa *nfa);

/* What gs_nfa_determinize builds.  determinize.c explains them. */
typedef enum GsSubsets
{
    GS_ALL_SUBSETS,
    GS_UNTIL_MATCH,
    GS_LIKELY_SUBSETS
} GsSubsets;

/*
 * Sets *is_whole unless the machine would be too large or take too long to build.  In that case it
 * returns NULL, or with GS_LIKELY_SUBSETS it may return a filter.
 */
extern GsMachine *gs_nfa_determinize(GsNfa *nfa, GsEffort effort, GsSubsets subsets,
                                     bool *is_whole);

/*
 * A machine that accepts the same rows as the NFA if *is_exact is set, and otherwise those and
 * perhaps more.  NULL if not even that is found.
 */
extern GsMachine *gs_nfa_machine(GsNfa *nfa, GsEffort effort, bool *is_exact);

#endif
