/*
 * Searching an index: on the GPU where its segments are resident, and from its pages otherwise.
 *
 * An entry may be counted without asking the heap if its page is all-visible and it has no
 * tombstone.  That is safe only because a search does things in this order:
 *
 *   1. The query's snapshot is taken.
 *   2. The set of entries is fixed.
 *   3. The visibility map is copied.
 *   4. Tombstones are read.
 *
 * An insert clears its page's all-visible bit before it adds its entry, so step 3 cannot see a bit
 * that is older than an entry of step 2.  VACUUM writes the tombstones for a page's dead rows
 * before it sets the bit, so if step 3 sees the bit, step 4 sees the tombstones.  For a segment
 * that had no tombstones in step 2, it is enough in step 4 to see that the index's edition is the
 * same.
 *
 * A segment's hits are handed over only once all of it has been read.  If VACUUM replaces it first,
 * the new one is searched instead.  Its entries were fixed after step 3, so the heap is asked about
 * all of its hits.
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

/* Takes the next step of the search, and returns its hits, which may be none.  NULL at the end. */
extern const struct GsHitList *gs_search_next(GsSearch *search);

#endif
