/* The CPU engine's automaton pass over codes.  table.c has the method. */
#ifndef GS_CODES_TABLE_H
#define GS_CODES_TABLE_H

#include "engine/codes/decode.h"
#include "engine/codes/walk.h"
#include "engine/scan.h"

#define GS_TABLE_LINES 256
#define GS_TABLE_EFFECTS 255

/* Whole rows, from "start" up to the code at "end". */
typedef struct GsRowRange
{
    GsRowCursor start;
    uint32_t end;
} GsRowRange;

typedef struct GsCodeTable
{
    GsDfa dfa;
    GsCodedColumn column;
    GsScan scan;     /* only for applying outputs */
    uint64_t effort; /* the bytes walked for steps that could not be kept */
    uint32_t nlines;
    uint32_t neffects;
    GsEffect effects[GS_TABLE_EFFECTS];
    uint16_t states[GS_TABLE_LINES];  /* of each line */
    uint8_t lines[GS_STATES_MAX + 1]; /* of each state */
    bool has_neutral_step[GS_CODES];
    GsSymbolStep neutral_steps[GS_CODES];
    uint16_t entries[GS_TABLE_LINES * GS_CODES]; /* effect << 8 | line */
} GsCodeTable;

/* Begins an empty table, which takes about a microsecond. */
extern void gs_table_start(GsCodeTable *table, const GsAutomaton *automaton,
                           const GsCodedColumn *column, const GsScan *scan);

/* Reports the matches in these rows.  Gives up, and returns false, if decoding would be faster. */
extern bool gs_table_run(GsCodeTable *table, GsRowRange range);

#endif
