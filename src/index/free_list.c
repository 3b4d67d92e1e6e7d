/*
 * The free list is in block order, and no extent of it touches another or the end of the used
 * blocks.  When it is full it forgets its shortest extent, which a later VACUUM finds again.
 */
#include "postgres.h"

#include "index/format1.h"
#include "index/free_list.h"

StaticAssertDecl(sizeof(GsMeta) + GS_FREE_EXTENTS_MAX * sizeof(GsExtent) <= GS_PAGE_ROOM,
                 "the free list fits the metapage");

void
gs_free_list_lock(GsFreeList *list, GsIndex *index, int mode)
{
    list->index = index;
    list->buffer = gs_meta_lock(index, mode);
    memcpy(list->extents, (GsMeta *) gs_page_body(BufferGetPage(list->buffer)) + 1,
           sizeof(GsExtent) * index->meta.nfree);
}

void
gs_free_list_store(GenericXLogState *record, const GsFreeList *list)
{
    const GsMeta *meta = &list->index->meta;
    Page page = gs_page_replace(record, list->buffer, GS_PAGE_META, list->index->edition);

    gs_page_append(page, meta, gs_is_format1(list->index) ? GS_FORMAT1_META_SIZE : sizeof(GsMeta));
    gs_page_append(page, list->extents, sizeof(GsExtent) * meta->nfree);
    gs_page_finish(page);
}

static void
remove_extent(GsFreeList *list, GsExtent *extent)
{
    const GsExtent *end = list->extents + list->index->meta.nfree--;

    memmove(extent, extent + 1, sizeof(GsExtent) * (end - extent - 1));
}

/* The shortest that has all that is wanted, or else the longest.  NULL if there is none. */
static GsExtent *
best_fit(GsFreeList *list, uint32 wanted)
{
    GsExtent *best = NULL;

    for (GsExtent *next = list->extents; next < list->extents + list->index->meta.nfree; next++)
        if (!best || (best->count < wanted ? next->count > best->count
                                           : next->count >= wanted && next->count < best->count))
            best = next;
    return best;
}

GsExtent
gs_free_list_take(GsFreeList *list, uint32 wanted, uint32 least)
{
    GsMeta *meta = &list->index->meta;
    GsExtent *best = best_fit(list, wanted);

    Assert(least > 0 && least <= wanted && !gs_is_format1(list->index));
    if (best && best->count >= least)
    {
        GsExtent taken = {best->first, Min(best->count, wanted)};

        best->first += taken.count;
        best->count -= taken.count;
        if (best->count == 0)
            remove_extent(list, best);
        return taken;
    }
    if (wanted > MaxBlockNumber - meta->end_block)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("index \"%s\" cannot grow beyond %u blocks",
                       RelationGetRelationName(list->index->relation), MaxBlockNumber));
    meta->end_block += wanted;
    return (GsExtent){meta->end_block - wanted, wanted};
}

void
gs_free_list_give(GsFreeList *list, GsExtent extent)
{
    GsMeta *meta = &list->index->meta;
    GsExtent *place = list->extents;

    while (place < list->extents + meta->nfree && place->first < extent.first)
        place++;
    if (place < list->extents + meta->nfree && extent.first + extent.count == place->first)
    {
        extent.count += place->count;
        remove_extent(list, place);
    }
    if (place > list->extents && place[-1].first + place[-1].count == extent.first)
    {
        place--;
        extent = (GsExtent){place->first, place->count + extent.count};
        remove_extent(list, place);
    }
    if (extent.first + extent.count == meta->end_block)
    {
        meta->end_block = extent.first;
        return;
    }
    memmove(place + 1, place, sizeof(GsExtent) * (list->extents + meta->nfree++ - place));
    *place = extent;
    if (meta->nfree > GS_FREE_EXTENTS_MAX)
    {
        remove_extent(list, best_fit(list, 1));
        meta->unlisted |= GS_OVERFLOWED;
    }
}
