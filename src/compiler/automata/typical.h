/*
 * A rough model of typical text: independent characters, most of them lower-case ASCII.  It guides
 * choices that affect only speed.
 */
#ifndef GS_TYPICAL_H
#define GS_TYPICAL_H

#include "compiler/automata/machine.h"

/* For each class, the share of characters that are in it. */
extern double *gs_typical_shares(const GsCharMap *map);

/*
 * Of two filters with one map, returns the one that passes fewer typical rows, or the first if they
 * tie.  Frees the other.  Either may be NULL.
 */
extern GsMachine *gs_stricter_filter(GsMachine *first, GsMachine *second);

#endif
