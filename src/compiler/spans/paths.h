/* Turns the way from the root of a regex's tree to each group into the steps of a span program. */
#ifndef GS_SPAN_PATHS_H
#define GS_SPAN_PATHS_H

#include "compiler/spans/dfa.h"

/*
 * Appends GsSpanSteps to "steps", and the DFAs that they need to the table.  Sets all of "paths",
 * as in a GsSpanProgram.  "groups" has a bit for each that is wanted.
 */
extern void gs_span_paths(GsMoveTable *table, uint64 groups, StringInfo steps, uint16 *paths);

#endif
