/* What it takes to run a program over a coded column on the GPU. */
#ifndef GS_DECODING_H
#define GS_DECODING_H

#include "index/listing.h"

/*
 * Whether the GPU should keep a decoded copy of the column for this program: if the program is slow
 * on codes, and the copy is small enough to push nothing out.
 */
extern bool gs_prefers_decoded(const GsIndex *index, const GsListing *listing, int column,
                               const GsProgram *program);

/* The workspace that coded segments need besides their results, "at_once" in a run; 0 if none is
 * coded. */
extern uint64 gs_decoding_workspace(const GsListing *listing, int column, const GsProgram *program,
                                    uint32 at_once);

#endif
