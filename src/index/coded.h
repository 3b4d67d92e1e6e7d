/*
 * Reads a coded column of a frozen segment as a GS_IMAGE_CODES: all of it, or only the pages that
 * one program needs.  The functions that return bool give false if the segment has been replaced.
 *
 * Damage is found by the pages' checksums.  The engines are safe on any codes, so reading does not
 * verify those.  Only gs_check_codes does.
 */
#ifndef GS_CODED_H
#define GS_CODED_H

#include "engine/codes/requirement.h"
#include "index/chunk.h"

typedef struct GsCodedReader
{
    GsHandle handle;
    const GsChunk *chunk;
    GsImage image;

    /* Set by gs_coded_select. */
    void *block;
    uint32 nselected;
    uint8 stretches[GS_STRETCHES_MAX / 8];
} GsCodedReader;

/*
 * Reads the header, and sets reader->image.  The "block" that the functions below fill must have
 * room for the gs_image_size of that.
 */
extern bool gs_coded_open(GsCodedReader *reader, const GsIndex *index, const GsSegment *segment,
                          int column);

extern bool gs_coded_read_whole(const GsCodedReader *reader, void *block);

/* Reads the summaries that a requirement asks about, and selects the stretches that meet it. */
extern bool gs_coded_select(GsCodedReader *reader, const GsRequirement *requirement, void *block);

/* Reads what else gs_image_match needs for that requirement, and the TIDs. */
extern bool gs_coded_read_selected(const GsCodedReader *reader);

/* Raises an error unless the dictionary, codes, marks and summaries all agree. */
extern bool gs_check_codes(const GsIndex *index, const GsSegment *segment, int column);

#endif
