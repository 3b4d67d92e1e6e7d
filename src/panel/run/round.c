/* Lists the segments of a round, prunes them by their summaries, and puts them in order. */
#include "postgres.h"

#include "access/parallel.h"
#include "pgstat.h"
#include "port/pg_bitutils.h"
#include "storage/predicate.h"
#include "utils/memutils.h"

#include "engine/image_match.h"
#include "panel/run/round.h"
#include "search/resident.h"
#include "search/decoding.h"
#include "search/visibility.h"
#include "settings.h"

/* Changed pages are counted for stretches of this much of the visibility map. */
#define STRETCH_BYTES 64

static bool
is_ruled_out(const GsPanelScan *scan, int table, const GsSegment *segment)
{
    ListCell *cell;

    foreach(cell, scan->compiled->ranges)
    {
        const GsRange *range = lfirst(cell);
        GsSummary summary =
            gs_segment_summary(segment, scan->tables[table].image_numbers[range->column]);
        bool overlaps =
            summary.has_value && summary.most >= range->least && summary.least <= range->most;

        if (!summary.has_undecided && !(range->wants_null ? summary.has_null : overlaps))
            return true;
    }
    return false;
}

/* The map's last byte may have bits for blocks that the heap lacks, which count as changed. */
static void
copy_map(GsRoundTable *table, Relation heap)
{
    table->map = gs_copy_visibility(heap);

    uint64 stretches = gs_divide_up(table->map.size, STRETCH_BYTES);
    uint32 changed = 0;

    table->changed_before = palloc(sizeof(uint32) * (stretches + 1));
    for (uint64 byte = 0; byte < table->map.size; byte += sizeof(uint64))
    {
        uint64 bits = PG_UINT64_MAX;

        if (byte % STRETCH_BYTES == 0)
            table->changed_before[byte / STRETCH_BYTES] = changed;
        if (byte + sizeof(bits) <= table->map.size)
            memcpy(&bits, table->map.map + byte, sizeof(bits));
        else
            memcpy(&bits, table->map.map + byte, table->map.size - byte);
        if (~bits & GS_ALL_VISIBLE_BITS)
            changed += pg_popcount64(~bits & GS_ALL_VISIBLE_BITS);
    }
    table->changed_before[stretches] = changed;
}

uint32
gs_changed_pages(const GsRoundSegment *segment)
{
    const GsRoundTable *table = segment->table;
    uint64 first = segment->segment->first_block / GS_BLOCKS_PER_MAP_BYTE;
    uint64 last = segment->segment->last_block / GS_BLOCKS_PER_MAP_BYTE;

    if (segment->is_replacement || first >= table->map.size)
        return segment->segment->header.entries;
    return table->changed_before[Min(last, table->map.size - 1) / STRETCH_BYTES + 1] -
           table->changed_before[first / STRETCH_BYTES] + (last >= table->map.size);
}

/* "numbers" has the index's image for each of the panel's columns, and for the TIDs. */
static void
choose_images(GsRoundTable *table, const GsPanel *panel, const uint8 *numbers)
{
    uint64 string_columns = gs_panel_string_columns(panel);
    uint64 span_columns = gs_panel_span_columns(panel);

    for (uint32 column = 0; column <= panel->ncolumns; column++)
    {
        const GsProgram *program = gs_panel_program(panel, column);

        table->wanted.images |= GS_WANT(numbers[column]);
        if ((string_columns | span_columns) >> column & 1)
            table->wanted.decoded |= 1U << numbers[column];

        bool suits_codes =
            !(span_columns >> column & 1) && (!program || gs_program_suits_codes(program));

        if (string_columns >> column & 1 ||
            (!suits_codes &&
             gs_has_room_to_decode(&table->index, &table->listing, numbers[column])))
            table->decoded_on_gpu |= 1U << numbers[column];
    }
}

static void
add_table(GsPanelScan *scan, GsRound *round, int number)
{
    const GsPanelTable *planned = &scan->tables[number];
    Snapshot snapshot = scan->node->ps.state->es_snapshot;
    Relation heap = scan->tables[number].heap;
    Relation relation = planned->index;
    GsRoundTable *table = palloc0(sizeof(GsRoundTable));
    int segments_before = list_length(round->segments);

    PredicateLockRelation(heap, snapshot);
    PredicateLockRelation(relation, snapshot);
    pgstat_count_index_scan(relation);
    table->number = number;
    table->index = gs_index_open(relation, NULL);
    table->listing = gs_list_segments(&table->index);
    round->tables = lappend(round->tables, table);

    /*
     * No request will name an empty slot, so the server would never learn that its segment is gone.
     * We tell it whenever this process sees a new edition.
     */
    if (gs_has_edition(&table->index) && !table->listing.was_remembered && !IsParallelWorker() &&
        gs_engine != GS_ENGINE_CPU)
        gs_resident_forget_empty(relation, &table->listing);

    /* A slot that was added after the parallel query began holds nothing that it sees. */
    uint32 nslots =
        Min(table->index.meta.nslots, planned->claims ? planned->nslots : PG_UINT32_MAX);
    GsRoundSegment *kept = palloc(sizeof(GsRoundSegment) * nslots);

    for (uint32 slot = 0; slot < nslots; slot++)
    {
        const GsSegment *segment = table->listing.segments[slot];

        if (segment->header.entries == segment->header.dead_entries)
            continue;
        gs_panel_scan_bind(scan);
        if (is_ruled_out(scan, number, segment))
        {
            scan->counters[GS_PANEL_SKIPPED_SEGMENTS] += gs_claim_slot(planned, slot);
            continue;
        }
        *kept = (GsRoundSegment){table, segment, gs_top_best_case(scan, number, segment)};
        round->segments = lappend(round->segments, kept++);
        round->pages += gs_plain_pages(segment);
        round->most_entries = Max(round->most_entries, segment->header.entries);
    }
    if (list_length(round->segments) == segments_before)
        return;
    choose_images(table, scan->compiled->panel, planned->image_numbers);
    if (scan->shape->mode != GS_PANEL_ROWS)
        copy_map(table, heap);
}

static int
compare_positions(const GsRoundSegment *a, const GsRoundSegment *b)
{
    if (a->table != b->table)
        return a->table->number - b->table->number;
    return (a->segment->slot > b->segment->slot) - (a->segment->slot < b->segment->slot);
}

/*
 * The most promising first, for a top N.  Otherwise the newest, which are the most likely to need
 * the heap, so that parallel processes end together.
 */
static int
compare_segments(const ListCell *a, const ListCell *b)
{
    int order = gs_compare_best_cases(&((GsRoundSegment *) lfirst(a))->best,
                                      &((GsRoundSegment *) lfirst(b))->best);

    return order != 0 ? order : compare_positions(lfirst(b), lfirst(a));
}

static void
reverse(List *list)
{
    for (int low = 0, high = list_length(list) - 1; low < high; low++, high--)
    {
        void *first = list_nth(list, low);

        lfirst(list_nth_cell(list, low)) = list_nth(list, high);
        lfirst(list_nth_cell(list, high)) = first;
    }
}

/* Partitions come in the order of their keys, so a descending top N is best begun at the end. */
GsRound *
gs_round_open(GsPanelScan *scan, int *position)
{
    bool is_backwards =
        scan->shape->directions && (linitial_int(scan->shape->directions) & GS_DESCENDING);
    MemoryContext context =
        AllocSetContextCreate(scan->context, "gpustr round", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    GsRound *round = palloc0(sizeof(GsRound));

    round->context = context;
    for (; *position < scan->ntables && list_length(round->tables) < GS_JOB_TABLES_MAX; ++*position)
    {
        int number = is_backwards ? scan->ntables - 1 - *position : *position;

        if (scan->tables[number].index)
            add_table(scan, round, number);
    }

    /* No segment is more promising than another for groups, so their order needs no sort. */
    if (scan->shape->mode == GS_PANEL_GROUPS)
        reverse(round->segments);
    else if (scan->shape->mode == GS_PANEL_TOP)
        list_sort(round->segments, compare_segments);
    MemoryContextSwitchTo(caller);
    if (round->tables)
        return round;
    MemoryContextDelete(context);
    return NULL;
}
