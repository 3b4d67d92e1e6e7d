/* The CPU engine for a coded column. */
#ifndef GS_CODES_MATCH_H
#define GS_CODES_MATCH_H

#include "engine/codes/format.h"

/* Under 3 MB besides the longest row.  Most of it is never touched, and none need be cleared. */
GS_EXTERN uint64_t gs_coded_workspace_size(const GsCodedHeader *header);

/*
 * Gives the results that gs_cpu_match would on the plain text.  The one exception is a row that
 * ends inside a character, for which the plain verifier reads on into the next row.
 *
 * "stretches" is what gs_select_stretches gave for this program, or NULL for all.  Only those
 * stretches' codes, the dictionary and the marks need be in place; the rest of the block must be
 * there to read, but may hold anything.
 */
GS_EXTERN void gs_coded_match(const GsProgram *program, const GsCodedColumn *column,
                              const uint8_t *stretches, uint32_t *results, void *workspace,
                              GsPoll poll);

#endif
