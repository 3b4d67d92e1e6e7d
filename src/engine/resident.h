/* Index segments that stay on a device, and the search that runs over many of them at once. */
#ifndef GS_RESIDENT_H
#define GS_RESIDENT_H

#include "engine/image.h"

/* The most segments in one search. */
#define GS_TARGETS_MAX 2048

/* One segment of a search. */
typedef struct GsTarget
{
    void *block; /* on the device, or else in the job's input */
    GsImage image;
    uint32_t entries;           /* the first so many of the image's rows */
    uint64_t tombstones_offset; /* in the buffer, or 0 */
} GsTarget;

/* Offsets are into the buffer, and the program is at offset 0. */
typedef struct GsSearchJob
{
    GsHitFilter filter;
    uint32_t map_start;    /* see GsVisibility */
    uint64_t input_offset; /* a slice of the visibility map, then any tombstones */
    uint64_t input_size;
    uint64_t map_size;
    uint64_t hits_offset;
    uint64_t hits_max;
} GsSearchJob;

#endif
