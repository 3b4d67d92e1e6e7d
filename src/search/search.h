/*
 * Searching an index: on the GPU where its segments are resident, and from its pages otherwise.
 *
 * An entry may be counted without asking the heap only because of this order:
 *
 *   1. The query's snapshot is taken.
 *   2. The set of entries is fixed.  An insert clears its page's all-visible bit before it indexes.
 *   3. The visibility map is copied.
 *   4. Tombstones are read.  VACUUM writes those before it sets the bit.
 *      For a segment that had none in step 2, it is enough to see that the index has not changed.
 *
 * A segment's hits are handed over only once all of it has been read.  If VACUUM replaces it
 * first, the new one is searched instead; that was fixed after step 3, so none of it is counted.
 */
#ifndef GS_SEARCH_H
#define GS_SEARCH_H

#include "port/atomics.h"
#include "utils/relcache.h"

#include "client/shared.h"
#include "compiler/matcher.h"
#include "engine/hits.h"

/* Whether rows with this result, which needs no recheck, are sure to be of no use.  Cannot fail. */
typedef bool (*GsRejects)(const uint32 *result, bool is_null, void *context);

typedef struct GsSearchPlan
{
    Relation index;
    int column;     /* of text, from 0 */
    Relation table; /* set if entries may be counted */
    const GsMatcher *matcher;
    GsRejects rejects; /* may be NULL */
    void *context;
    bool is_drained;
    pg_atomic_uint32 *next_slot; /* set if several processes share the search */
} GsSearchPlan;

typedef struct GsSearchCounters
{
    uint64 resident_segments;
    uint64 read_segments;
    uint64 batches[GS_ENGINES];
} GsSearchCounters;

typedef struct GsSearch GsSearch;

/* It lives in the current memory context, and ends with it.  It adds to the counters as it goes. */
extern GsSearch *gs_search_begin(const GsSearchPlan *plan, GsSearchCounters *counters);

/* Searches on, and returns the hits that that gave, which may be none.  NULL at the end. */
extern const struct GsHitList *gs_search_next(GsSearch *search);

#endif
