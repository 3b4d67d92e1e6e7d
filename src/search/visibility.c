/* Copies a table's visibility map page by page, in PostgreSQL's own layout. */
#include "postgres.h"

#include "access/visibilitymap.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"

#include "search/visibility.h"

/* A page of the map is all bits, after its header.  pg_upgrade depends on that layout too. */
#define MAP_BYTES_PER_PAGE (BLCKSZ - MAXALIGN(SizeOfPageHeaderData))

StaticAssertDecl(BITS_PER_HEAPBLOCK *GS_BLOCKS_PER_MAP_BYTE == BITS_PER_BYTE &&
                     VISIBILITYMAP_ALL_VISIBLE == 1,
                 "the engines read the visibility map's bits");

GsVisibility
gs_copy_visibility(Relation table)
{
    uint64 size = gs_divide_up(RelationGetNumberOfBlocks(table), GS_BLOCKS_PER_MAP_BYTE);
    uint8 *map = palloc_extended(size, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);

    for (uint64 done = 0; done < size; done += MAP_BYTES_PER_PAGE)
    {
        Buffer buffer = InvalidBuffer;

        CHECK_FOR_INTERRUPTS();
        (void) visibilitymap_get_status(table, done * GS_BLOCKS_PER_MAP_BYTE, &buffer);
        if (!BufferIsValid(buffer))
            break;
        LockBuffer(buffer, BUFFER_LOCK_SHARE);
        memcpy(map + done, PageGetContents(BufferGetPage(buffer)),
               Min(size - done, MAP_BYTES_PER_PAGE));
        UnlockReleaseBuffer(buffer);
    }
    return (GsVisibility){map, size};
}

GsVisibility
gs_slice_visibility(GsVisibility whole, BlockNumber first, BlockNumber last)
{
    uint64 end = Min(last / GS_BLOCKS_PER_MAP_BYTE + 1, whole.size);
    uint64 start = Min(first / GS_BLOCKS_PER_MAP_BYTE, end);

    for (uint64 bits; start + sizeof(bits) <= end; start += sizeof(bits))
    {
        memcpy(&bits, whole.map + start, sizeof(bits));
        if (~bits & GS_ALL_VISIBLE_BITS)
            break;
    }
    return (GsVisibility){start < end ? whole.map + start : NULL, end - start, start};
}
