/*
 * A requirement: what a stretch's summary (summary.h) must have, if a program is to give any of its
 * rows a result other than zero.  It is plain bytes, and may travel beside its program.
 */
#ifndef GS_CODES_REQUIREMENT_H
#define GS_CODES_REQUIREMENT_H

#include "engine/codes/format.h"

#define GS_ALTERNATIVES_MAX 64
#define GS_ALTERNATIVE_BITS_MAX 63

/* Met by a summary that has all of these bits, and so by any summary if there are none. */
typedef struct GsAlternative
{
    uint16_t count;
    uint16_t bits[GS_ALTERNATIVE_BITS_MAX];
} GsAlternative;

/* Met by a summary that meets any of these. */
typedef struct GsRequirement
{
    uint32_t count;
    GsAlternative alternatives[GS_ALTERNATIVES_MAX];
} GsRequirement;

/* The memory that gs_derive_requirement works in, which is under half a megabyte. */
GS_EXTERN size_t gs_derivation_size(void);

/*
 * The program must be valid.  If the derivation fails, or would take more than a few milliseconds,
 * the result is a requirement that every summary meets.
 */
GS_EXTERN void gs_derive_requirement(const GsProgram *program, GsRequirement *requirement,
                                     void *workspace, GsPoll poll);

/* Whether an untrusted requirement stays inside the summaries. */
GS_EXTERN bool gs_requirement_is_valid(const GsRequirement *requirement);

/* Returns some bytes of a block, which need to last only until the next call. */
typedef const uint8_t *(*GsBlockReader)(void *source, uint64_t offset, uint32_t size);

/* The reader for a "source" that is the block itself. */
GS_EXTERN const uint8_t *gs_read_memory(void *source, uint64_t offset, uint32_t size);

/*
 * Fills gs_slice_size bytes with the set of stretches that meet the requirement, and returns how
 * many do.  Reads at most one slice for each of its bits, and nothing else.
 */
GS_EXTERN uint32_t gs_select_stretches(const GsRequirement *requirement,
                                       const GsCodedHeader *header, GsBlockReader read,
                                       void *source, uint8_t *stretches);

#endif
