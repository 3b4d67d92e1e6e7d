/* Copies an index's segments to the GPU. */
#ifndef GS_LOAD_H
#define GS_LOAD_H

#include "nodes/pg_list.h"

#include "search/resident.h"

/*
 * Loads the segments that are now in these slots, with parallel workers if there are many.  Stops
 * at the first that does not fit.  A failure of the GPU server raises no error.
 *
 * "insists" is for gpustr_prewarm: it waits for the server to start, and takes the room of other
 * indexes even if they are in use.
 */
extern GsOutcome gs_load_segments(Relation index, List *slots, bool insists);

/* The same for the images that "wanted" has a bit for, as in gs_read_images. */
extern GsOutcome gs_load_images(Relation index, List *slots, uint64 wanted, bool insists);

#endif
