/*
 * Drives a search step by step.  A step claims some segments and asks the GPU about them.  Those
 * that are not resident are loaded if there is room, and otherwise read from their pages.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "pgstat.h"

#include "client/runner.h"
#include "client/server.h"
#include "engine/image_match.h"
#include "index/cursor.h"
#include "search/coded.h"
#include "search/cost.h"
#include "search/hit_list.h"
#include "search/load.h"
#include "search/visibility.h"
#include "settings.h"

/* Pages read at a time: few enough for a core's cache, or enough to hide the GPU's round trip. */
#define CPU_PAGES 32
#define GPU_PAGES (GS_GPU_BATCH_BYTES / BLCKSZ)

/*
 * The number of segments in a step.  A search that may stop early starts with few, and multiplies
 * them with each step.  A parallel search stays with few, so that the processes share the work.
 */
#define FIRST_STEP 4
#define RAMP_FACTOR 8

struct GsSearch
{
    GsSearchPlan plan;
    GsSearchCounters *counters;
    MemoryContext context;
    GsIndex index;
    GsListing listing;
    bool *is_replacement;
    GsVisibility visibility;
    GsHitList hits;

    pg_atomic_uint32 own_next_slot;
    uint32 first_claimed; /* the slots up to end_claimed are ours, and not searched yet */
    uint32 end_claimed;
    uint32 step_size;
    bool step_has_overflowed;
    List *to_read; /* slots that the GPU left to us */

    GsResidentSearch *gpu;
    bool awaits_server; /* it was not running yet, so the search has begun on the CPU */
    uint64 least_birth; /* older segments are not worth trying to load */

    GsCodedSearch *coded;
    GsRunner *runner;
    GsBatchWork work;
    GsTid *tids;
    uint8 *tombstones;
};

/* Of the column's text and TIDs in one segment. */
static uint64
column_bytes(const GsSearch *search, uint32 slot)
{
    const GsSegment *segment = search->listing.segments[slot];

    return segment->columns[search->plan.column].text_size +
           segment->header.entries * sizeof(GsTid);
}

static bool
wants_gpu(const GsSearch *search)
{
    uint64 bytes = 0;

    for (uint32 slot = 0;
         slot < search->listing.nslots && bytes < GS_RESIDENT_PAGES_MIN * GS_PAGE_ROOM; slot++)
        bytes += column_bytes(search, slot);

    uint64 pages = gs_divide_up(bytes, GS_PAGE_ROOM);

    return gs_engine == GS_ENGINE_GPU
               ? pages > 0
               : gs_engine == GS_ENGINE_AUTO && pages >= GS_RESIDENT_PAGES_MIN;
}

static GsResidentPlan
resident_plan(const GsSearch *search)
{
    return (GsResidentPlan){&search->index,
                            &search->listing,
                            search->plan.column,
                            search->work.program,
                            &search->hits.filter,
                            search->visibility.size,
                            search->plan.next_slot ? FIRST_STEP : GS_TARGETS_MAX};
}

/* Starts the GPU server if need be, but waits for it only under gpustr.engine = gpu. */
static void
connect_to_gpu(GsSearch *search)
{
    bool was_running = gs_server_is_running();
    GsResidentPlan plan = resident_plan(search);

    search->gpu = gs_resident_open(&plan);
    search->awaits_server = !search->gpu && !was_running;
}

GsSearch *
gs_search_begin(const GsSearchPlan *plan, GsSearchCounters *counters)
{
    GsSearch *search = palloc0(sizeof(GsSearch));
    GsIndex *index = &search->index;

    search->plan = *plan;
    search->counters = counters;
    search->context = CurrentMemoryContext;
    *index = gs_index_open(plan->index, NULL);
    if (plan->column >= index->ncolumns || index->types[plan->column].kind != GS_STORED_TEXT)
        elog(ERROR, "column %d of a gpustr index is not text", plan->column + 1);
    search->listing = gs_list_segments(index);
    search->is_replacement = palloc0(sizeof(bool) * index->meta.nslots);
    if (plan->table && !plan->matcher->has_stock)
        search->visibility = gs_copy_visibility(plan->table);

    search->hits = gs_hit_list_create(&search->plan);
    search->work =
        (GsBatchWork){GS_JOB_MATCH, .program = gs_matcher_program(plan->matcher), .version = 1};
    search->step_size = plan->is_drained && !plan->next_slot ? GS_TARGETS_MAX : FIRST_STEP;
    pg_atomic_init_u32(&search->own_next_slot, 0);
    if (wants_gpu(search))
        connect_to_gpu(search);
    pgstat_count_index_scan(plan->index);
    return search;
}

static void
take_replacement(GsSearch *search, uint32 slot)
{
    search->listing.segments[slot] = gs_relist_segment(&search->index, slot, search->context);
    search->is_replacement[slot] = true;
}

static GsVisibility
visibility_for(const GsSearch *search, uint32 slot)
{
    return search->is_replacement[slot] ? (GsVisibility){0} : search->visibility;
}

/*
 * Searches a segment from its pages, as plain text, starting at "entry".  Returns false if it has
 * been replaced, and may by then have added some hits.
 */
static bool
read_segment(GsSearch *search, uint32 slot, uint32 entry, GsEngine engine)
{
    const GsIndex *index = &search->index;
    const GsSegment *segment = search->listing.segments[slot];
    GsVisibility visibility = visibility_for(search, slot);
    uint32 max_rows = gs_runner_rows_allowed(&search->work, GS_GPU);
    uint32 pages = engine == GS_GPU ? GPU_PAGES : CPU_PAGES;
    bool any_dead;

    if (entry == segment->header.entries)
        return true;
    if (!search->runner)
    {
        search->runner = gs_runner_create();
        search->tids = palloc(sizeof(GsTid) * max_rows);
        search->tombstones = palloc(gs_tombstone_pages(&index->meta) * GS_PAGE_ROOM);
    }
    if (!gs_read_tombstones(index, segment, search->tombstones, &any_dead))
        return false;

    GsCursor *cursor = gs_cursor_open(index, segment, search->plan.column, entry);
    GsRunner *runner = search->runner;

    if (!cursor)
        return false;
    while (entry < segment->header.entries)
    {
        GsEntries entries = {.tids = search->tids,
                             .tombstones = any_dead ? search->tombstones : NULL,
                             .first = entry};

        gs_runner_begin(runner, &search->work, engine, gs_read_capacity(index, pages), max_rows);
        if (!gs_cursor_read(
                cursor, pages,
                (GsEntryBuffer){&runner->column, runner->capacity, search->tids, max_rows}))
            break;
        gs_runner_submit(runner);
        search->counters->batches[gs_runner_finish(runner)]++;
        entries.results = gs_runner_whole_results(runner);
        entries.count = runner->column.rows;
        search->hits.count +=
            gs_cpu_collect_hits(&search->hits.filter, visibility, &entries,
                                gs_hit_list_reserve(&search->hits, entries.count));
        entry += entries.count;
    }
    gs_cursor_close(cursor);
    return entry == segment->header.entries;
}

/*
 * Whether to send the GPU coded segments that are not resident.  If the program suits codes, the
 * processes of a parallel search together match them as fast as they could send them.
 */
static GsSending
sending_of_codes(const GsSearch *search)
{
    if (gs_engine == GS_ENGINE_GPU)
        return GS_SEND_ALWAYS;
    if (!search->gpu || (search->plan.next_slot && gs_program_suits_codes(search->work.program)))
        return GS_SEND_NEVER;
    return GS_SEND_IF_QUICKER;
}

static GsOutcome
read_codes(GsSearch *search, uint32 slot)
{
    const GsSegment *segment = search->listing.segments[slot];
    GsResidentPlan plan = resident_plan(search);
    GsEngine engine = GS_CPU;

    if (!search->coded)
        search->coded = gs_coded_search_create(&plan, &search->hits);

    GsOutcome outcome = gs_search_codes(search->coded, segment, visibility_for(search, slot),
                                        sending_of_codes(search), &engine);

    if (outcome == GS_DONE)
    {
        search->counters->batches[engine]++;
        gs_count(engine, GS_BATCHES, 1);
        gs_count(engine, GS_ROWS, segment->header.entries);
        gs_count(engine, GS_BYTES, segment->columns[plan.column].text_size);
    }
    return outcome;
}

/* False if the segment has been replaced. */
static bool
try_whole_segment(GsSearch *search, uint32 slot)
{
    bool streams =
        gs_engine == GS_ENGINE_GPU || (search->gpu && search->plan.matcher->has_automaton);

    if (search->listing.segments[slot]->coded & 1U << search->plan.column)
    {
        GsOutcome outcome = read_codes(search, slot);

        if (outcome != GS_NO_ROOM)
            return outcome == GS_DONE;
    }
    return read_segment(search, slot, 0, streams ? GS_GPU : GS_CPU);
}

static void
read_whole_segment(GsSearch *search, uint32 slot)
{
    gs_index_read_in_bulk(&search->index);
    while (!try_whole_segment(search, slot))
    {
        search->hits.count = 0;
        take_replacement(search, slot);
    }
    search->counters->read_segments += search->listing.segments[slot]->header.entries > 0;
}

/* The part of the visibility map that the first "count" of the claimed slots need. */
static GsVisibility
slice_map(const GsSearch *search, uint32 count)
{
    BlockNumber first = MaxBlockNumber;
    BlockNumber last = 0;

    for (uint32 slot = search->first_claimed; slot < search->first_claimed + count; slot++)
    {
        first = Min(first, search->listing.segments[slot]->first_block);
        last = Max(last, search->listing.segments[slot]->last_block);
    }
    return gs_slice_visibility(search->visibility, first, last);
}

/* Queries as many claimed slots as fit. */
static GsOutcome
query_claimed(GsSearch *search, GsSearchStep *step)
{
    uint32 wanted = Min(search->step_size, search->end_claimed - search->first_claimed);
    bool is_current = gs_listing_is_current(&search->listing, &search->index);

    gs_resident_begin(search->gpu, slice_map(search, wanted));
    for (uint32 count = 0; count < wanted;)
    {
        uint32 slot = search->first_claimed + count;
        const GsSegment *segment = search->listing.segments[slot];
        GsOutcome outcome = search->is_replacement[slot]
                                ? gs_resident_skip(search->gpu, segment)
                                : gs_resident_add(search->gpu, segment,
                                                  !is_current || segment->header.dead_entries > 0);

        if (outcome == GS_NO_ROOM)
            break;
        if (outcome == GS_REPLACED)
            take_replacement(search, slot);
        else
            count++;
    }
    return gs_resident_run(search->gpu, step);
}

/* Returns whether it tried to load any. */
static bool
load_missing(GsSearch *search, const GsSearchStep *step)
{
    List *slots = NIL;

    for (const GsSegmentQuery *query = step->queries; query < step->queries + step->count; query++)
        if (query->entries > 0 && query->rows == 0 && query->name.id[0] >= search->least_birth)
            slots = lappend_int(slots, (int) query->name.slot);
    if (slots)
        (void) gs_load_entries(search->plan.index, slots, search->plan.column,
                               gs_resident_decodes(search->gpu), &search->least_birth);
    return slots != NIL;
}

/*
 * Searches the entries that were added to tails after their resident images were made.  False if a
 * segment was replaced, which makes the hits of the whole step void.
 */
static bool
read_tails(GsSearch *search, const GsSearchStep *step)
{
    for (const GsSegmentQuery *query = step->queries; query < step->queries + step->count; query++)
        if (query->is_searched && query->rows < query->entries &&
            !read_segment(search, query->name.slot, query->rows,
                          gs_engine == GS_ENGINE_GPU ? GS_GPU : GS_CPU))
        {
            take_replacement(search, query->name.slot);
            return false;
        }
    return true;
}

static void
close_step(GsSearch *search, const GsSearchStep *step)
{
    uint64 entries = 0;
    uint64 bytes = 0;

    for (const GsSegmentQuery *query = step->queries; query < step->queries + step->count; query++)
    {
        if (query->is_searched)
        {
            search->counters->resident_segments++;
            entries += Min(query->rows, query->entries);
            bytes += column_bytes(search, query->name.slot);
        }
        else if (search->listing.segments[query->name.slot]->header.entries > 0)
            search->to_read = lappend_int(search->to_read, (int) query->name.slot);
    }
    search->first_claimed += step->count;
    Assert(search->first_claimed <= search->end_claimed);
    if (!search->plan.next_slot && !search->step_has_overflowed)
        search->step_size = Min(search->step_size * RAMP_FACTOR, GS_TARGETS_MAX);
    search->counters->batches[GS_GPU] += entries > 0;
    gs_count(GS_GPU, GS_BATCHES, entries > 0);
    gs_count(GS_GPU, GS_ROWS, entries);
    gs_count(GS_GPU, GS_BYTES, bytes);
}

/*
 * After a step whose hits did not fit, takes so few segments that they should fill half the room.
 * If there was only one, it is read from its pages instead.
 */
static void
shrink_step(GsSearch *search, const GsSearchStep *step)
{
    search->step_size = Max(step->count * step->hits_max / step->nhits / 2, 1);
    search->step_has_overflowed = true;
    if (step->count == 1)
        search->to_read = lappend_int(search->to_read, (int) search->first_claimed++);
}

/*
 * Searches some of the claimed slots.  If that does not work out they stay claimed, and the next
 * call tries with fewer of them, with a replaced segment's successor, or without the GPU.
 */
static void
search_on_gpu(GsSearch *search)
{
    GsSearchStep step;
    GsOutcome outcome = query_claimed(search, &step);

    if (outcome != GS_FAILED && load_missing(search, &step))
        outcome = query_claimed(search, &step);
    if (outcome == GS_FAILED)
        search->gpu = NULL;
    else if (outcome == GS_NO_ROOM)
        shrink_step(search, &step);
    else if (read_tails(search, &step))
    {
        memcpy(gs_hit_list_reserve(&search->hits, step.nhits), step.hits,
               step.nhits * gs_hit_size(&search->hits.filter));
        search->hits.count += step.nhits;
        close_step(search, &step);
    }
    else
        search->hits.count = 0;
}

/*
 * Each process lists the index for itself, so some may know of more slots than others.  Such a slot
 * was added after the snapshot was taken, and has no visible rows.  It does not matter if the
 * process that claims it ignores it.
 */
static bool
claim_slots(GsSearch *search)
{
    pg_atomic_uint32 *next =
        search->plan.next_slot ? search->plan.next_slot : &search->own_next_slot;
    uint32 nslots = search->index.meta.nslots;
    uint32 count = search->gpu ? search->step_size : 1;

    if (search->first_claimed == search->end_claimed)
    {
        uint32 first = pg_atomic_fetch_add_u32(next, (int32) count);

        search->first_claimed = Min(first, nslots);
        search->end_claimed = Min(first + count, nslots);
    }
    return search->first_claimed < search->end_claimed;
}

const GsHitList *
gs_search_next(GsSearch *search)
{
    if (!search->to_read && !claim_slots(search))
        return NULL;

    MemoryContext caller = MemoryContextSwitchTo(search->context);

    CHECK_FOR_INTERRUPTS();
    search->hits.count = 0;
    if (search->awaits_server && gs_server_is_running())
        connect_to_gpu(search);
    if (search->to_read)
    {
        read_whole_segment(search, linitial_int(search->to_read));
        search->to_read = list_delete_first(search->to_read);
    }
    else if (search->gpu)
        search_on_gpu(search);
    else
        read_whole_segment(search, search->first_claimed++);
    gs_hit_list_finish(&search->hits);
    MemoryContextSwitchTo(caller);
    return &search->hits;
}
