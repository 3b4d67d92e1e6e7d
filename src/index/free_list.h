/* The metapage's list of free extents, while it is locked for a change. */
#ifndef GS_FREE_LIST_H
#define GS_FREE_LIST_H

#include "index/page.h"

typedef struct GsFreeList
{
    GsIndex *index; /* its "meta" has the number of extents, and is stored with the list */
    Buffer buffer;
    GsExtent extents[GS_FREE_EXTENTS_MAX + 1];
} GsFreeList;

/* Refreshes index->meta.  The caller unlocks the buffer. */
extern void gs_free_list_lock(GsFreeList *list, GsIndex *index, int mode);

/* Rewrites the metapage.  It must be the record's first page, as replay locks them in order. */
extern void gs_free_list_store(GenericXLogState *record, const GsFreeList *list);

/* Takes "wanted" blocks.  Settles for fewer, down to "least", rather than grow the file. */
extern GsExtent gs_free_list_take(GsFreeList *list, uint32 wanted, uint32 least);

extern void gs_free_list_give(GsFreeList *list, GsExtent extent);

#endif
