/* The hits of one step of a search, and the hit filter that they came through. */
#ifndef GS_HIT_LIST_H
#define GS_HIT_LIST_H

#include "search/search.h"

typedef struct GsHitKey
{
    uint64 row; /* the TID as a number, to sort by; 0 for a counted hit */
    GsHit *hit;
} GsHitKey;

typedef struct GsHitList
{
    const GsSearchPlan *plan;
    GsHitFilter filter;
    uint64 count;
    uint64 capacity;
    char *hits;
    GsHitKey *order; /* room for twice the capacity */
    GsHitKey *sorted;
} GsHitList;

extern GsHitList gs_hit_list_create(const GsSearchPlan *plan);

/* Where to write up to this many more.  The caller then adds to the count. */
extern void *gs_hit_list_reserve(GsHitList *hits, uint64 count);

/* Removes those that the hit filter was too coarse to drop, and sorts the rest. */
extern void gs_hit_list_finish(GsHitList *hits);

/* Counted hits come first, and the others in heap order. */
static inline GsHit *
gs_hit_list_get(const GsHitList *hits, uint32 number)
{
    return hits->sorted[number].hit;
}

/* Whether PostgreSQL's own operator has to decide for this hit. */
extern bool gs_hit_needs_recheck(const GsHitList *hits, GsHit *hit);

#endif
