/* Runs a program over the strings of an image on the CPU, whether they are plain or coded. */
#ifndef GS_IMAGE_MATCH_H
#define GS_IMAGE_MATCH_H

#include "engine/codes/requirement.h"
#include "engine/image.h"

/*
 * Whether the program is as quick on codes as on plain text.  A verifier, a trie or a very large
 * automaton has the text decoded first, and takes about twice as long on a GPU.
 */
GS_EXTERN bool gs_program_suits_codes(const GsProgram *program);

/* 0 unless the image is coded. */
GS_EXTERN uint64_t gs_image_match_workspace(const GsImage *image);

/*
 * Like gs_cpu_match.  "requirement" is the program's, and is read only for a coded image.  Only the
 * parts of such an image that the requirement selects need have been loaded: see
 * gs_select_stretches and gs_coded_match.
 */
GS_EXTERN void gs_image_match(const GsProgram *program, const GsRequirement *requirement,
                              const GsPlacedImage *placed, uint32_t *results, void *workspace,
                              GsPoll poll);

#endif
