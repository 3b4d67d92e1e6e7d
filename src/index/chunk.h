/*
 * Reading the chunks of a frozen segment.  What is read is verified, so that a damaged chunk cannot
 * cause an access out of bounds.  The functions that return bool give false if the segment has been
 * replaced.
 */
#ifndef GS_CHUNK_H
#define GS_CHUNK_H

#include "engine/image.h"
#include "index/segment.h"

typedef struct GsTidRuns
{
    GsTidRun *runs;
    uint32 count;
} GsTidRuns;

extern const GsChunk *gs_column_chunk(const GsHandle *frozen, int column);

/* Reads some of a chunk's bytes. */
extern bool gs_chunk_read(const GsHandle *frozen, const GsChunk *chunk, uint32 offset, uint32 size,
                          void *into);

/* Reads the GsValueState of each entry, from a chunk that has flags. */
extern bool gs_chunk_read_flags(const GsHandle *frozen, const GsChunk *chunk, uint8 *flags);

/* Describes and reads the image of a chunk of numbers or labels. */
extern GsImage gs_chunk_image(const GsHandle *frozen, const GsChunk *chunk);
extern bool gs_chunk_read_image(const GsHandle *frozen, const GsChunk *chunk, GsImage *image,
                                void *block);

/*
 * Reads and verifies the header of a coded chunk.  Given a valid header, decoding stays inside the
 * block whatever the codes and symbols are.
 */
extern bool gs_chunk_read_coded_header(const GsHandle *frozen, const GsChunk *chunk,
                                       GsCodedHeader *header);

/* The pages that a chunk fills. */
static inline uint32
gs_chunk_pages(const GsChunk *chunk)
{
    return gs_divide_up(chunk->size, GS_PAGE_ROOM);
}

/* The runs are allocated in the current memory context. */
extern bool gs_read_tid_runs(const GsHandle *frozen, GsTidRuns *tids);

#endif
