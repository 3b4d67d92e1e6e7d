/* Copies an index's segments to the GPU. */
#ifndef GS_LOAD_H
#define GS_LOAD_H

#include "nodes/pg_list.h"

#include "index/images.h"
#include "search/resident.h"

/*
 * Loads images of the segments that are now in these slots, with parallel workers if there are
 * many.  "wanted" is as for gs_read_images, but has no requirements.  Begins with the newest, and
 * stops at the first that does not fit.  A failure of the GPU server raises no error.
 *
 * Unless all were loaded, raises *least_birth to the birth below which no other segment of the
 * index is worth trying.
 *
 * "insists" is for gpustr_prewarm: it waits for the server to start, and takes the room of other
 * indexes even if they are in use.
 */
extern GsOutcome gs_load_images(Relation index, List *slots, GsWanted wanted, bool insists,
                                uint64 *least_birth);

/* The same for the images that a search of this column needs: those of gs_entries_name. */
extern GsOutcome gs_load_entries(Relation index, List *slots, int column, bool decodes,
                                 uint64 *least_birth);

#endif
