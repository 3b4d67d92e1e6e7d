/* What it takes to run a program over a coded column on the GPU. */
#ifndef GS_DECODING_H
#define GS_DECODING_H

#include "index/listing.h"

/*
 * Whether a decoded copy of the column would take only a small share of GPU memory.  If so, the GPU
 * keeps one for work that is slow on codes.
 */
extern bool gs_has_room_to_decode(const GsIndex *index, const GsListing *listing, int column);

/*
 * The workspace that coded segments need besides their results, if a request has up to "at_once" of
 * them; 0 if none is coded.  For "suits_codes", see gs_program_suits_codes.
 */
extern uint64 gs_decoding_workspace(const GsListing *listing, int column, bool suits_codes,
                                    uint32 at_once);

#endif
