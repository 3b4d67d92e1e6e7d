/* Aho-Corasick machines: any number of needles in one reading of the text. */
#ifndef GS_NEEDLES_H
#define GS_NEEDLES_H

#include "pattern/machine.h"

/* The longest needle, in bytes.  Even with every character distinct, it fits one machine. */
#define GS_NEEDLE_MAX 1024

typedef struct GsNeedle
{
    const char *string; /* not empty */
    const GsOutputSet *outputs;
} GsNeedle;

extern GsNeedle *gs_needle(const char *string, const GsOutputSet *outputs);

/* One machine for a list of GsNeedle, or several if one would be too large. */
extern List *gs_needle_machines(List *needles);

#endif
