/*
 * Runs a panel over indexes.  A step claims some segments and asks the GPU to run them.  Those that
 * are not resident are loaded if there is room, and otherwise read from their pages.
 *
 * VACUUM may replace a segment at any time, and its entries then have other numbers.  So all that
 * has to be read of a segment is read before any of its output is taken in.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "client/server.h"
#include "engine/image_match.h"
#include "index/images.h"
#include "panel/run/round.h"
#include "search/cost.h"
#include "search/decoding.h"
#include "search/load.h"
#include "settings.h"

/* A scan that may stop early starts with one segment, and takes this many times more each step. */
#define RAMP_FACTOR 8

/*
 * A parallel process claims this many segments at a time, but stops sooner once they have this many
 * pages that are not all-visible.
 */
#define PARALLEL_SEGMENTS 8
#define PARALLEL_CHANGED_PAGES 2000

/*
 * An open tail is loaded again once its resident copy lacks more than this many rows, and more than
 * one in UNLOADED_SHARE.
 */
#define UNLOADED_ROWS_MAX 1024
#define UNLOADED_SHARE 8

typedef struct GsSegmentScan
{
    int next_table;
    GsRound *round;
    int next_segment;
    List *claimed; /* and not run yet */
    List *to_read; /* that the GPU left to us */
    int step_size;
    bool has_overflowed;

    GsPanelRunner *runner;
    bool has_gpu;
    bool awaits_server; /* it was not running yet, so the scan has begun on the CPU */
    bool may_load;
    MemoryContext step_context;
} GsSegmentScan;

/* A segment's entries from one on, in this process's memory. */
typedef struct LocalPiece
{
    GsPiece piece;
    GsPlacedImage images[GS_PANEL_COLUMNS_MAX + 1];
} LocalPiece;

static void
take_replacement(GsRoundSegment *segment)
{
    segment->segment = gs_relist_segment(&segment->table->index, segment->segment->slot,
                                         GetMemoryChunkContext(segment->table));
    segment->is_replacement = true;
}

/*
 * Returns its tombstones as they are now, or NULL if it has none.  If it has been replaced,
 * "claimed" is changed to the new segment first.
 */
static uint8 *
read_tombstones(GsRoundSegment *claimed)
{
    for (;;)
    {
        uint8 *tombstones = palloc(gs_tombstones_size(claimed->segment));
        bool any_dead;
        bool is_current =
            gs_read_tombstones(&claimed->table->index, claimed->segment, tombstones, &any_dead);

        if (any_dead)
            return tombstones;
        pfree(tombstones);
        if (is_current)
            return NULL;
        take_replacement(claimed);
    }
}

/*
 * Describes the segment as a resident piece.  "is_current" means that gs_listing_is_current has
 * just been found true, which saves reading tombstones for a segment that had none.
 */
static GsPiece
make_piece(const GsPanelScan *scan, GsRoundSegment *claimed, bool is_current)
{
    const GsRoundTable *table = claimed->table;
    bool has_none_dead =
        is_current && !claimed->is_replacement && claimed->segment->header.dead_entries == 0;
    const uint8 *tombstones = has_none_dead ? NULL : read_tombstones(claimed);
    const GsSegment *segment = claimed->segment;
    uint32 entries = segment->header.entries;
    uint32 unloaded =
        segment->header.is_sealed ? 0 : Max(UNLOADED_ROWS_MAX, entries / UNLOADED_SHARE);

    return (GsPiece){.table = table->number,
                     .end = entries,
                     .bytes = (uint64) gs_plain_pages(segment) * BLCKSZ,
                     .index = table->index.relation,
                     .name = gs_segment_name(segment),
                     .image_numbers = scan->tables[table->number].image_numbers,
                     .expanded = segment->coded & table->decoded_on_gpu,
                     .least_rows = entries - Min(entries, unloaded),
                     .skips = tombstones,
                     .is_all_visible = gs_changed_pages(claimed) == 0,
                     .map = claimed->is_replacement ? (GsVisibility){0} : table->map,
                     .first_block = segment->first_block,
                     .last_block = segment->last_block};
}

/*
 * The engine for rows that are read from an index's pages.  Sending them to the GPU takes longer
 * than running them here, so that is done only under gpustr.engine = gpu.
 */
static GsEngine
local_engine(void)
{
    return gs_engine == GS_ENGINE_GPU ? GS_GPU : GS_CPU;
}

/* The CPU engine decodes just the strings that it needs. */
static GsWanted
wanted_locally(const GsRoundTable *table)
{
    return (GsWanted){table->wanted.images, local_engine() == GS_GPU ? table->wanted.decoded : 0};
}

/*
 * Lists the requirements by the index's column numbers.  A column whose strings are needed, or that
 * serves two of the panel's columns, gets none, and so is read whole.
 */
static void
list_requirements(const GsPanelScan *scan, const GsRoundTable *table, const GsRequirement **list)
{
    const GsRequirement *requirements = gs_panel_runner_requirements(scan->segments->runner);
    uint64 whole = table->wanted.decoded;

    for (uint32 column = 0; column < scan->compiled->panel->ncolumns; column++)
    {
        uint32 number = scan->tables[table->number].image_numbers[column];

        list[number] = whole & GS_WANT(number) ? NULL : &requirements[column];
        whole |= GS_WANT(number);
    }
}

/*
 * Reads the piece's entries from "first" on into "memory".  For the CPU, leaves out the codes that
 * it will skip.  False if the segment was replaced.
 */
static bool
read_piece(const GsPanelScan *scan, GsRoundSegment *claimed, const GsPiece *piece, uint32 first,
           char *memory, LocalPiece *local)
{
    GsPlacedImage images[GS_TIDS_IMAGE + 1];
    const GsRequirement *requirements[GS_COLUMNS_MAX];
    GsWanted wanted = wanted_locally(claimed->table);

    if (local_engine() == GS_CPU && (claimed->segment->coded & wanted.images) != 0)
    {
        list_requirements(scan, claimed->table, requirements);
        wanted.requirements = requirements;
    }
    if (!gs_read_images(&claimed->table->index, claimed->segment, wanted, first, memory, images))
    {
        take_replacement(claimed);
        return false;
    }
    for (uint32 column = 0; column <= scan->compiled->panel->ncolumns; column++)
        local->images[column] = images[piece->image_numbers[column]];
    local->piece = *piece;
    local->piece.images = local->images;
    local->piece.end -= first;
    local->piece.first_skip_bit = first;
    return true;
}

static uint64
size_from(const GsRoundSegment *claimed, uint32 first)
{
    return gs_images_size_max(&claimed->table->index, claimed->segment,
                              wanted_locally(claimed->table), first);
}

static void
run_from_pages(GsPanelScan *scan, GsRoundSegment *claimed)
{
    GsPanelRunner *runner = scan->segments->runner;
    GsEngine engine = local_engine();
    LocalPiece local;
    GsPiece piece;

    MemoryContext caller = MemoryContextSwitchTo(scan->segments->round->context);

    gs_index_read_in_bulk(&claimed->table->index);
    MemoryContextSwitchTo(caller);
    do
    {
        piece = make_piece(scan, claimed, false);
        if (piece.end == 0)
            return;
    } while (!read_piece(scan, claimed, &piece, 0,
                         gs_panel_runner_room(runner, &engine, size_from(claimed, 0), piece.end),
                         &local));
    gs_panel_runner_submit(runner, engine, &local.piece, 1, gs_top_bound(scan));
    (void) gs_panel_finish_piece(scan, runner, &local.piece);
    scan->counters[GS_PANEL_READ_SEGMENTS]++;
}

/* Reads what the resident pieces lack.  False if a segment was replaced, which voids the job. */
static bool
read_unloaded_rows(const GsPanelScan *scan, List *segments, const GsPiece *pieces, List **locals)
{
    ListCell *cell;

    foreach(cell, segments)
    {
        const GsPiece *piece = &pieces[foreach_current_index(cell)];

        if (piece->reached == 0 || piece->reached == piece->end)
            continue;

        char *memory = palloc(size_from(lfirst(cell), piece->reached) + GS_JOB_ALIGN);
        LocalPiece *local = palloc(sizeof(LocalPiece));

        if (!read_piece(scan, lfirst(cell), piece, piece->reached,
                        (char *) TYPEALIGN(GS_JOB_ALIGN, memory), local))
            return false;
        local->piece.bytes = 0;
        *locals = lappend(*locals, local);
    }
    return true;
}

static void
run_unloaded_rows(GsPanelScan *scan, List *locals)
{
    GsPanelRunner *runner = scan->segments->runner;
    ListCell *cell;

    foreach(cell, locals)
    {
        GsPiece *piece = &((LocalPiece *) lfirst(cell))->piece;
        GsEngine engine = local_engine();

        (void) gs_panel_runner_room(runner, &engine, 0, piece->end);
        gs_panel_runner_submit(runner, engine, piece, 1, gs_top_bound(scan));
        (void) gs_panel_finish_piece(scan, runner, piece);
    }
}

static List *
append_in_round(const GsSegmentScan *state, List *list, GsRoundSegment *segment)
{
    MemoryContext caller = MemoryContextSwitchTo(state->round->context);

    list = lappend(list, segment);
    MemoryContextSwitchTo(caller);
    return list;
}

/* The pieces of a table come together, and each table's are loaded at once. */
static void
load_missing(GsPanelScan *scan, List *segments, const GsPiece *pieces)
{
    GsSegmentScan *state = scan->segments;
    List *slots = NIL;
    uint64 wanted = 0;

    for (int i = 0; i < list_length(segments) && state->may_load; i++)
    {
        GsRoundSegment *segment = list_nth(segments, i);
        GsRoundTable *table = segment->table;

        if (pieces[i].missing != 0 && !segment->was_loaded &&
            gs_segment_birth(segment->segment) >= table->least_birth)
        {
            segment->was_loaded = segment->is_loading = true;
            slots = lappend_int(slots, (int) segment->segment->slot);
            for (uint64 bits = pieces[i].missing; bits != 0; bits &= bits - 1)
                wanted |= UINT64CONST(1) << pieces[i].image_numbers[gs_lowest_bit(bits)];
        }
        if (slots && (i + 1 == list_length(segments) || pieces[i + 1].table != pieces[i].table))
        {
            state->may_load =
                gs_load_images(pieces[i].index, slots, (GsWanted){wanted, table->decoded_on_gpu},
                               false, &table->least_birth) != GS_FAILED;
            slots = NIL;
            wanted = 0;
        }
    }
}

/* Segments that have just been loaded stay claimed, for the next step. */
static void
sort_out_segments(GsPanelScan *scan, List *segments, const GsPiece *pieces)
{
    GsSegmentScan *state = scan->segments;
    ListCell *cell;

    load_missing(scan, segments, pieces);
    state->claimed = list_delete_first_n(state->claimed, list_length(segments));
    foreach(cell, segments)
    {
        const GsPiece *piece = &pieces[foreach_current_index(cell)];
        GsRoundSegment *segment = lfirst(cell);

        if (piece->reached > 0)
            scan->counters[GS_PANEL_RESIDENT_SEGMENTS]++;
        else if (segment->is_loading)
            state->claimed = append_in_round(state, state->claimed, segment);
        else
            state->to_read = append_in_round(state, state->to_read, segment);
        segment->is_loading = false;
    }
}

/*
 * After an overflow, makes more room for cells if that is allowed, or else takes fewer segments.
 * If there was only one, it is read from its pages, since it can then be run in parts.
 */
static void
recover_from_overflow(GsSegmentScan *state, int count, uint64 overflows)
{
    if ((overflows & GS_CELLS_OVERFLOW) && gs_panel_runner_grow(state->runner, false))
        return;
    state->has_overflowed = true;
    state->step_size = (count + 3) / 4;
    if (count == 1)
    {
        state->to_read = append_in_round(state, state->to_read, linitial(state->claimed));
        state->claimed = list_delete_first(state->claimed);
    }
}

static int
compare_tables(const ListCell *a, const ListCell *b)
{
    return ((GsRoundSegment *) lfirst(a))->table->number -
           ((GsRoundSegment *) lfirst(b))->table->number;
}

/* A job needs the segments of each table together, and mostly they are so already. */
static void
group_by_table(List *segments)
{
    int rises = 0;
    int falls = 0;

    for (int i = 1; i < list_length(segments); i++)
    {
        int order = compare_tables(list_nth_cell(segments, i - 1), list_nth_cell(segments, i));

        rises += order < 0;
        falls += order > 0;
    }
    if (rises > 0 && falls > 0)
        list_sort(segments, compare_tables);
}

/*
 * Runs some of the claimed segments.  If that does not work out they stay claimed, and the next
 * step tries with more room, with fewer of them, with a replaced segment's successor, or without
 * the GPU.
 */
static void
run_on_gpu(GsPanelScan *scan)
{
    GsSegmentScan *state = scan->segments;
    int count = Min(list_length(state->claimed), state->step_size);
    List *segments = list_truncate(list_copy(state->claimed), count);
    GsPiece *pieces = palloc(sizeof(GsPiece) * count);
    List *locals = NIL;
    bool is_current = false;
    GsPanelOutput output;

    group_by_table(segments);
    for (int i = 0; i < count; i++)
    {
        GsRoundSegment *segment = list_nth(segments, i);

        if (i == 0 || segment->table->number != pieces[i - 1].table)
            is_current = gs_listing_is_current(&segment->table->listing, &segment->table->index);
        pieces[i] = make_piece(scan, segment, is_current);
    }
    gs_panel_runner_submit(state->runner, GS_GPU, pieces, count, gs_top_bound(scan));
    state->has_gpu = gs_panel_runner_finish(state->runner, &output);
    if (state->has_gpu && output.totals.overflows != 0)
        recover_from_overflow(state, count, output.totals.overflows);
    else if (state->has_gpu && read_unloaded_rows(scan, segments, pieces, &locals))
    {
        (void) gs_panel_take_output(scan, state->runner, pieces, count, output);
        run_unloaded_rows(scan, locals);
        sort_out_segments(scan, segments, pieces);
        if (!state->has_overflowed && !state->claimed)
            state->step_size = Min(state->step_size * RAMP_FACTOR, GS_TARGETS_MAX);
    }
}

static int
most_at_once(const GsPanelScan *scan)
{
    return scan->is_shared ? PARALLEL_SEGMENTS : GS_TARGETS_MAX;
}

static void
claim_segments(GsPanelScan *scan)
{
    GsSegmentScan *state = scan->segments;
    List *segments = state->round->segments;
    int wanted = state->has_gpu ? Min(state->step_size, most_at_once(scan)) : 1;
    uint64 changed_pages = 0;

    while (state->next_segment < list_length(segments) && list_length(state->claimed) < wanted &&
           (!scan->is_shared || changed_pages < PARALLEL_CHANGED_PAGES))
    {
        GsRoundSegment *segment = list_nth(segments, state->next_segment++);

        if (!gs_claim_slot(&scan->tables[segment->table->number], segment->segment->slot))
            continue;
        if (gs_top_rules_out(scan, &segment->best))
        {
            scan->counters[GS_PANEL_SKIPPED_SEGMENTS]++;
            continue;
        }
        state->claimed = append_in_round(state, state->claimed, segment);
        changed_pages += gs_changed_pages(segment);
    }
}

/*
 * Tells the runner how much workspace the GPU needs for decoding this table's columns.
 *
 * A column that is resident as a decoded copy needs some too, unless the steps read its text: a
 * segment that is not resident is sent as codes, though only one at a time.  Patterns are matched
 * one column after another, so they need only the largest of the columns' amounts.  The rows that
 * are decoded for spans must all be there together, and may take only half of the workspace.
 */
static void
expect_codes(const GsPanelScan *scan, const GsRoundTable *table)
{
    const GsPanel *panel = scan->compiled->panel;
    uint64 for_patterns = 0;
    uint64 for_spans = 0;

    for (uint32 column = 0; column < panel->ncolumns; column++)
    {
        const GsProgram *program = gs_panel_program(panel, column);
        int number = scan->tables[table->number].image_numbers[column];
        bool is_copied = table->decoded_on_gpu & 1U << number;
        int at_once = is_copied ? 1 : most_at_once(scan);

        if (is_copied && table->wanted.decoded & 1U << number)
            continue;
        if (scan->compiled->span_columns >> column & 1)
            for_spans += 2 * gs_decoding_workspace(&table->listing, number, false, at_once);
        if (program)
        {
            uint64 own = gs_decoding_workspace(&table->listing, number,
                                               gs_program_suits_codes(program), at_once);

            for_patterns = Max(for_patterns, own);
        }
    }
    gs_panel_runner_expect_codes(scan->segments->runner, for_patterns + for_spans);
}

/* Starts the GPU server if need be, but waits for it only under gpustr.engine = gpu. */
static void
connect_to_gpu(GsPanelScan *scan)
{
    GsSegmentScan *state = scan->segments;
    const GsRound *round = state->round;
    bool was_running = gs_server_is_running();
    ListCell *cell;

    foreach(cell, round->tables)
        expect_codes(scan, lfirst(cell));
    state->has_gpu = gs_panel_runner_connect(
        state->runner, Min(list_length(round->segments), most_at_once(scan)), round->most_entries);
    state->awaits_server = !state->has_gpu && !was_running;
}

/* False if there is no next round. */
static bool
open_next_round(GsPanelScan *scan)
{
    GsSegmentScan *state = scan->segments;

    if (state->round)
        MemoryContextDelete(state->round->context);
    state->round = NULL;
    state->round = gs_round_open(scan, &state->next_table);
    state->next_segment = 0;
    if (!state->round || !state->round->segments)
        return state->round != NULL;
    if (!state->runner)
        state->runner = gs_panel_runner_create(scan->compiled->panel, false);
    state->has_gpu = state->awaits_server = false;
    if (gs_engine == GS_ENGINE_GPU ||
        (gs_engine == GS_ENGINE_AUTO && state->round->pages >= GS_RESIDENT_PAGES_MIN))
        connect_to_gpu(scan);
    return true;
}

static GsSegmentScan *
begin_scan(const GsPanelScan *scan)
{
    MemoryContext context =
        AllocSetContextCreate(scan->context, "gpustr segments", ALLOCSET_DEFAULT_SIZES);
    GsSegmentScan *state = MemoryContextAllocZero(context, sizeof(GsSegmentScan));

    state->step_size = scan->shape->mode == GS_PANEL_GROUPS ? GS_TARGETS_MAX : 1;
    state->may_load = true;
    state->step_context = AllocSetContextCreate(context, "gpustr step", ALLOCSET_DEFAULT_SIZES);
    return state;
}

bool
gs_step_through_segments(GsPanelScan *scan)
{
    GsSegmentScan *state = scan->segments = scan->segments ? scan->segments : begin_scan(scan);
    MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(state));

    while (!state->claimed && !state->to_read)
    {
        if (state->round && state->next_segment < list_length(state->round->segments))
        {
            if (state->awaits_server && gs_server_is_running())
                connect_to_gpu(scan);
            claim_segments(scan);
        }
        else if (!open_next_round(scan))
        {
            MemoryContextSwitchTo(caller);
            gs_close_segments(scan);
            return false;
        }
    }

    List **to_read = state->to_read || state->has_gpu ? &state->to_read : &state->claimed;

    MemoryContextSwitchTo(state->step_context);
    if (*to_read)
    {
        run_from_pages(scan, linitial(*to_read));
        *to_read = list_delete_first(*to_read);
    }
    else
        run_on_gpu(scan);
    MemoryContextSwitchTo(caller);
    MemoryContextReset(state->step_context);
    return true;
}

void
gs_close_segments(GsPanelScan *scan)
{
    GsSegmentScan *state = scan->segments;

    if (!state)
        return;
    scan->segments = NULL;
    if (state->round)
        MemoryContextDelete(state->round->context);
    MemoryContextDelete(GetMemoryChunkContext(state));
}
