/* Turns an NFA into the bit-parallel tables that engine/sets.h describes. */
#ifndef GS_NFA_TABLES_H
#define GS_NFA_TABLES_H

#include "compiler/automata/nfa.h"
#include "engine/sets.h"

typedef struct GsNfaTables
{
    int nwords;
    GsNfaWord *words;
    uint64 *shifts;
    int narcs;
    GsNfaArc *arcs;
} GsNfaTables;

/* "class_numbers" has the tables' number for each of the NFA's classes. */
extern GsNfaTables gs_nfa_tables(GsNfa *nfa, const int *class_numbers);

#endif
