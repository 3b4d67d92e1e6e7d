/*
 * gpustr_check: verifies an index's structure and, if asked, that it has an entry for each of the
 * table's rows.  As in amcheck, the entries go into a Bloom filter that each row is then looked up
 * in.  A missing entry can therefore escape notice, but none is reported wrongly.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "catalog/index.h"
#include "common/hashfn.h"
#include "lib/bloomfilter.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "index/am.h"
#include "index/coded.h"
#include "index/entry.h"
#include "index/format1.h"
#include "index/space.h"
#include "index/visit.h"

typedef struct Check
{
    GsIndex index;
    bloom_filter *seen;
    GsHandle live; /* counts and summarises the live entries of the segment being read */
    MemoryContext row_context;
} Check;

static uint64
fingerprint(const GsIndex *index, const GsEntry *entry)
{
    uint64 hash = hash_bytes_extended((const unsigned char *) &entry->tid, sizeof(GsTid), 0);

    for (const GsEntryValue *value = entry->values; value < entry->values + index->ncolumns;
         value++)
    {
        hash = hash_bytes_extended((const unsigned char *) &value->number, sizeof(int64),
                                   hash + value->state);
        hash = hash_bytes_extended((const unsigned char *) value->text, (int) value->length, hash);
    }
    return hash;
}

static void
note_entry(const GsEntry *entry, void *context)
{
    Check *check = context;

    gs_note_entry(&check->index, &check->live.segment, entry);
    if (check->seen)
    {
        uint64 hash = fingerprint(&check->index, entry);

        bloom_add_element(check->seen, (unsigned char *) &hash, sizeof(hash));
    }
}

static void
look_for_row(Relation index, ItemPointer row, Datum *values, bool *nulls, bool is_alive,
             void *context)
{
    Check *check = context;
    MemoryContext caller = MemoryContextSwitchTo(check->row_context);
    GsEntry entry;

    gs_entry_of_row(&check->index, row, values, nulls, &entry);

    uint64 hash = fingerprint(&check->index, &entry);

    if (bloom_lacks_element(check->seen, (unsigned char *) &hash, sizeof(hash)))
        gs_index_damaged(&check->index, ItemPointerGetBlockNumber(row),
                         "of the table has a row that the index lacks");
    MemoryContextSwitchTo(caller);
    MemoryContextReset(check->row_context);
}

/* A search skips a segment by its summaries, so they must cover all of its live entries. */
static bool
covers(const GsIndex *index, const GsSegment *segment, const GsSegment *live)
{
    for (int column = 0; column < index->ncolumns; column++)
    {
        const GsColumnSummary *outer = &segment->columns[column];
        const GsColumnSummary *inner = &live->columns[column];

        if (inner->least < outer->least || inner->most > outer->most ||
            (inner->states & ~outer->states) != 0)
            return false;
    }
    return live->first_block >= segment->first_block && live->last_block <= segment->last_block;
}

/* False if the segment has been replaced. */
static bool
check_coded_columns(const GsIndex *index, const GsSegment *segment)
{
    for (int column = 0; column < index->ncolumns; column++)
        if ((segment->coded & 1U << column) && !gs_check_codes(index, segment, column))
            return false;
    return true;
}

/* Returns the number of live entries.  Starts again if VACUUM changes the segment meanwhile. */
static uint32
check_segment(Check *check, uint32 slot)
{
    const GsIndex *index = &check->index;
    const GsSegment *live = &check->live.segment;

    for (;;)
    {
        GsSegment before = gs_segment_read(index, slot);

        gs_handle_create(&check->live, index);
        if (!check_coded_columns(index, &before) ||
            !gs_visit_entries(index, &before, note_entry, check))
            continue;
        if (!covers(index, &before, live))
            gs_index_damaged(index, gs_header_block(index, slot),
                             "has a summary that leaves out some of its segment's entries");
        if (live->header.entries == before.header.entries - before.header.dead_entries)
            return live->header.entries;

        /* VACUUM may have added tombstones meanwhile. */
        GsSegment after = gs_segment_read(index, slot);

        if (gs_is_same_segment(&before, &after) &&
            before.header.dead_entries == after.header.dead_entries)
            gs_index_damaged(index, gs_header_block(index, slot),
                             "miscounts its segment's tombstones");
    }
}

int64
gs_check_index(Relation table, Relation index, bool against_table)
{
    /* The index is read after the snapshot is taken, so it must have every row that is visible. */
    Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
    Check check = {gs_index_open(index, GetAccessStrategy(BAS_BULKREAD))};
    int64 live = 0;

    if (gs_is_format1(&check.index))
        gs_format1_check_areas(&check.index);
    else
        gs_check_space(&check.index);
    if (against_table)
        check.seen = bloom_create(
            (int64) Max(index->rd_rel->reltuples, RelationGetNumberOfBlocks(index) * 64.0),
            maintenance_work_mem, 0);
    for (uint32 slot = 0; slot < check.index.meta.nslots; slot++)
        live += check_segment(&check, slot);
    if (against_table)
    {
        IndexInfo *info = BuildIndexInfo(index);

        /* This is how a concurrent build asks for just the rows of one snapshot. */
        info->ii_Concurrent = true;
        check.row_context =
            AllocSetContextCreate(CurrentMemoryContext, "gpustr check", ALLOCSET_DEFAULT_SIZES);
        table_index_build_scan(table, index, info, true, false, look_for_row, &check,
                               table_beginscan_strat(table, snapshot, 0, NULL, true, true));
    }
    UnregisterSnapshot(snapshot);
    return live;
}
