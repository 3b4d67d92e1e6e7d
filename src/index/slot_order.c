/* Sorts slots by exchanging their headers.  No other page says which slot it belongs to. */
#include "postgres.h"

#include "miscadmin.h"

#include "index/segment.h"
#include "index/slot_order.h"

typedef struct Place
{
    BlockNumber first_block;
    uint32 slot;
} Place;

/* Segments that start in the same block were made by one process, and so are in order already. */
static int
compare_places(const void *a, const void *b)
{
    const Place *left = a;
    const Place *right = b;

    if (left->first_block != right->first_block)
        return left->first_block < right->first_block ? -1 : 1;
    return (left->slot > right->slot) - (left->slot < right->slot);
}

static void
exchange_headers(const GsIndex *index, uint32 one, uint32 other)
{
    GsHandle lower;
    GsHandle upper;
    Buffer lower_header = gs_header_lock(&lower, index, Min(one, other), BUFFER_LOCK_EXCLUSIVE);
    Buffer upper_header = gs_header_lock(&upper, index, Max(one, other), BUFFER_LOCK_EXCLUSIVE);
    GenericXLogState *record = GenericXLogStart(index->relation);

    gs_header_store(record, lower_header, &upper);
    gs_header_store(record, upper_header, &lower);
    GenericXLogFinish(record);
    UnlockReleaseBuffer(upper_header);
    UnlockReleaseBuffer(lower_header);
}

void
gs_sort_slots(GsIndex *index)
{
    Assert(index->is_being_built);
    UnlockReleaseBuffer(gs_meta_lock(index, BUFFER_LOCK_SHARE));

    uint32 count = index->meta.nslots;
    Place *places = palloc(sizeof(Place) * count);

    for (uint32 slot = 0; slot < count; slot++)
        places[slot] = (Place){gs_segment_read(index, slot).first_block, slot};
    qsort(places, count, sizeof(Place), compare_places);

    /* Slot n is to get what places[n].slot has.  Each exchange settles one slot of a cycle. */
    for (uint32 start = 0; start < count; start++)
    {
        uint32 slot = start;

        while (places[slot].slot != start)
        {
            uint32 source = places[slot].slot;

            CHECK_FOR_INTERRUPTS();
            exchange_headers(index, slot, source);
            places[slot].slot = slot;
            slot = source;
        }
        places[slot].slot = slot;
    }
    pfree(places);
}
