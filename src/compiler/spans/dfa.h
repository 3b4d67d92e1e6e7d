/* Makes DFAs from the NFAs of a regex's tree, in the table of moves of a span program. */
#ifndef GS_SPAN_DFA_H
#define GS_SPAN_DFA_H

#include "datatype/timestamp.h"
#include "lib/stringinfo.h"

#include "compiler/front/regex_tree.h"

typedef struct GsMoveTable
{
    const GsRegexTree *tree;
    StringInfoData moves; /* of uint32 */
    int64 work_left;
    uint32 *lookarounds; /* the DFA of each, or 0 until it is needed */
    TimestampTz deadline;
    bool is_late; /* the deadline cut a DFA short */
} GsMoveTable;

typedef struct GsSpanDfa
{
    uint32 first_row;
    bool *extends_on; /* for each class: may a match end before it, and a longer one take it? */
} GsSpanDfa;

extern GsMoveTable *gs_move_table_create(const GsRegexTree *tree, TimestampTz deadline);

/*
 * A DFA that matches at a given position.  Its states are built in order of their distance from
 * the start, for as long as the limits allow.  A string that needs any other is undecided.
 */
extern GsSpanDfa gs_span_dfa(GsMoveTable *table, GsNfa *nfa);

/* The "search" of a GsSpanProgram. */
extern uint32 gs_search_dfa(GsMoveTable *table, GsNfa *nfa);

#endif
