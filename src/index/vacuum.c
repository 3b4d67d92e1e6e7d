/*
 * VACUUM.  Bulk delete gives each dead entry a tombstone, a bit that makes readers skip it, and
 * leaves its values in place.  Cleanup then rewrites some segments as frozen ones, with only their
 * live entries: the tails that are sealed or fairly full, and any segment that has many tombstones.
 *
 * A table has one VACUUM at a time, so no one else replaces a segment that has entries, or adds a
 * tombstone, while this runs.  Inserts do go on.
 */
#include "postgres.h"

#include "commands/vacuum.h"

#include "index/am.h"
#include "index/entry.h"
#include "index/format1.h"
#include "index/freezer.h"
#include "index/space.h"
#include "index/visit.h"
#include "index/writer.h"

/* A segment is compacted once a fifth of its entries are dead. */
#define DEAD_SHARE 5

/*
 * Segments are never merged, so freezing an open tail leaves a small segment for good.  That is
 * worth it if the tail is a quarter full, or if its dead entries alone would fill a sixteenth.
 */
#define FILLED_SHARE 4
#define WORTHWHILE_SHARE 16

/* Collects a segment's new tombstones, and writes them one bitmap page at a time. */
typedef struct TombstoneWriter
{
    GsIndex *index;
    uint32 slot;
    IndexBulkDeleteCallback is_dead;
    void *callback_context;
    IndexBulkDeleteResult *stats;
    uint8 *tombstones; /* the whole segment's bitmap */
    uint32 page;       /* the page of it that has unwritten tombstones */
    uint32 entries;    /* how many those are */
} TombstoneWriter;

static void
write_tombstones(TombstoneWriter *writer)
{
    if (writer->entries > 0)
        gs_store_tombstones(writer->index, writer->slot, writer->page,
                            writer->tombstones + writer->page * GS_PAGE_ROOM, writer->entries);
    writer->stats->tuples_removed += writer->entries;
    writer->entries = 0;
}

static void
mark_if_dead(GsTid tid, uint32 number, void *context)
{
    TombstoneWriter *writer = context;
    ItemPointerData row = gs_row_of_tid(tid);

    if (!writer->is_dead(&row, writer->callback_context))
        return;
    if (number / GS_TOMBSTONES_PER_PAGE != writer->page)
        write_tombstones(writer);
    writer->page = number / GS_TOMBSTONES_PER_PAGE;
    writer->tombstones[number / 8] |= 1 << (number % 8);
    writer->entries++;
}

IndexBulkDeleteResult *
gs_bulk_delete(IndexVacuumInfo *info, IndexBulkDeleteResult *stats, IndexBulkDeleteCallback is_dead,
               void *context)
{
    GsIndex index = gs_index_open(info->index, info->strategy);
    uint8 *tombstones = palloc(gs_tombstone_pages(&index.meta) * GS_PAGE_ROOM);

    /* Slots that are added later have no entry for a row that is dead already. */
    uint32 nslots = index.meta.nslots;

    stats = stats ? stats : palloc0(sizeof(IndexBulkDeleteResult));
    for (uint32 slot = 0; slot < nslots; slot++)
    {
        GsSegment segment = gs_segment_read(&index, slot);
        TombstoneWriter writer = {&index, slot, is_dead, context, stats, tombstones};

        if (!gs_visit_tids(&index, &segment, tombstones, mark_if_dead, &writer))
            gs_segment_was_replaced(&index);
        write_tombstones(&writer);
    }
    pfree(tombstones);
    return stats;
}

static bool
deserves_rewriting(const GsIndex *index, const GsHeader *header)
{
    if (header->entries == 0)
        return false;

    double dead_share = (double) header->dead_entries / header->entries;
    double filled = Max((double) header->pages / gs_pages_wanted(index),
                        (double) header->entries / index->meta.entries_max);

    if (header->dead_entries == header->entries)
        return true;
    if (header->is_frozen)
        return dead_share * DEAD_SHARE >= 1;
    if (!gs_is_format1(index) && (header->is_sealed || filled * FILLED_SHARE >= 1))
        return true;
    return dead_share * DEAD_SHARE >= 1 && dead_share * filled * WORTHWHILE_SHARE >= 1;
}

/* Stops inserts into the slot, so that the copy misses none, and returns its final segment. */
static GsSegment
seal(const GsIndex *index, uint32 slot)
{
    GsHandle handle;
    Buffer header = gs_header_lock(&handle, index, slot, BUFFER_LOCK_EXCLUSIVE);

    if (!handle.segment.header.is_sealed)
    {
        Buffer last = gs_last_page_lock(&handle, BUFFER_LOCK_SHARE);

        gs_catch_up(&handle, BufferGetPage(last));
        UnlockReleaseBuffer(last);
        gs_tail_seal(&handle, header);
    }
    UnlockReleaseBuffer(header);
    return handle.segment;
}

static void
freeze_entry(const GsEntry *entry, void *freezer)
{
    gs_freezer_add(freezer, entry);
}

static void
rewrite(GsIndex *index, GsFreezer *freezer, uint32 slot)
{
    GsSegment old = seal(index, slot);

    if (gs_is_format1(index))
    {
        gs_format1_compact(index, &old);
        return;
    }
    if (old.header.dead_entries < old.header.entries)
        gs_visit_own_entries(index, &old, freeze_entry, freezer);
    gs_freezer_publish(freezer, slot);
}

IndexBulkDeleteResult *
gs_vacuum_cleanup(IndexVacuumInfo *info, IndexBulkDeleteResult *stats)
{
    if (info->analyze_only)
        return stats;

    GsIndex index = gs_index_open(info->index, info->strategy);
    GsFreezer *freezer = gs_freezer_create(&index);
    BlockNumber pages_in_use = 1;

    /* Leave out the slots that are added from now on, or steady inserts could keep us going. */
    uint32 nslots = index.meta.nslots;

    gs_recover_space(&index);
    stats = stats ? stats : palloc0(sizeof(IndexBulkDeleteResult));
    stats->num_index_tuples = 0;
    for (uint32 slot = 0; slot < nslots; slot++)
    {
        GsSegment segment = gs_segment_read(&index, slot);

        if (deserves_rewriting(&index, &segment.header))
        {
            uint32 pages_before = segment.header.pages;

            rewrite(&index, freezer, slot);
            segment = gs_segment_read(&index, slot);
            stats->pages_newly_deleted += pages_before - Min(pages_before, segment.header.pages);
        }
        stats->num_index_tuples += segment.header.entries - segment.header.dead_entries;
        pages_in_use += 1 + segment.header.pages;
        if (segment.header.dead_entries > 0)
            pages_in_use += gs_tombstones_size(&segment) / GS_PAGE_ROOM;
    }
    gs_freezer_destroy(freezer);
    stats->num_pages = RelationGetNumberOfBlocks(info->index);
    stats->pages_free = stats->num_pages - Min(stats->num_pages, pages_in_use);
    stats->pages_deleted = stats->pages_free;
    return stats;
}
