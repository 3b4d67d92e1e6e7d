/*
 * Lays a panel's job out in a buffer: the one shared with the GPU server, or a private one.
 *
 *     panel | paths | parts | room for images | bitmaps, copied images | cells | strings | list
 *
 * The room, the bitmaps and the copied images are the request's input, and the last three areas are
 * its output.  A private buffer needs nothing before the bitmaps.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "engine/panel_cpu.h"
#include "index/images.h"
#include "interrupts.h"
#include "panel/run/runner.h"
#include "search/resident.h"
#include "settings.h"

#define MB (UINT64CONST(1) << 20)

/* The output areas at first, in megabytes: for a batch, and for segments. */
#define CELLS_MB(runner) ((runner)->is_for_batches ? 2 : 6)
#define STRINGS_MB(runner) ((runner)->is_for_batches ? 1 : 2)
#define LIST_MB(runner) ((runner)->is_for_batches ? 1 : 4)
#define GROWTH 8

/* The server reuses a buffer only for a request of the same size, so most should ask for this. */
#define BUFFER_STEP (16 * MB)

/* What a pattern's pass may need for long rows; see GsDevice.workspace_for. */
#define SCRATCH_PER_PIECE (8 * MB)
#define SCRATCH_MAX (80 * MB)

#define RETRY_MS 100

/* Memory that is kept from job to job. */
typedef struct OwnMemory
{
    char *bytes;
    uint64 size;
} OwnMemory;

struct GsPanelRunner
{
    MemoryContext context;
    const GsPanel *panel;
    bool is_for_batches;
    uint64 growth;

    GsConnection *connection;
    List *outgrown; /* connections whose buffers may still hold the images of the job in hand */
    TimestampTz next_attempt;
    uint64 workspace;
    uint64 decoding_workspace;
    uint64 room_size; /* at the start of the input */
    bool has_sent_panel;

    GsRequirement *requirements; /* NULL until they are needed */
    OwnMemory own_room;
    OwnMemory own_buffer;
    OwnMemory own_workspace;
    const GsPlacedImage *matched; /* the images whose patterns' results are in that workspace */

    GsEngine engine;
    GsPiece *pieces;
    int npieces;
    GsRequest request;
};

GsPanelRunner *
gs_panel_runner_create(const GsPanel *panel, bool is_for_batches)
{
    GsPanelRunner *runner = palloc(sizeof(GsPanelRunner));

    *runner = (GsPanelRunner){CurrentMemoryContext, panel, is_for_batches, .growth = 1,
                              .connection = gs_connection_create()};
    return runner;
}

const GsRequirement *
gs_panel_runner_requirements(GsPanelRunner *runner)
{
    const GsPanel *panel = runner->panel;

    if (runner->requirements)
        return runner->requirements;

    GsRequirement *requirements =
        MemoryContextAllocZero(runner->context, sizeof(GsRequirement) * panel->ncolumns);
    void *workspace = palloc(gs_derivation_size());

    for (uint32 column = 0; column < panel->ncolumns; column++)
        if (gs_panel_program(panel, column))
            gs_derive_requirement(gs_panel_program(panel, column), &requirements[column], workspace,
                                  gs_check_interrupts);
    pfree(workspace);
    runner->requirements = requirements;
    return requirements;
}

void
gs_panel_runner_expect_codes(GsPanelRunner *runner, uint64 workspace)
{
    runner->decoding_workspace = Max(runner->decoding_workspace, workspace);
}

/* Aligned as a job's areas are.  Its contents are lost if it has to grow. */
static char *
own_memory(const GsPanelRunner *runner, OwnMemory *memory, uint64 size)
{
    if (!memory->bytes || size > memory->size)
    {
        if (memory->bytes)
            pfree(memory->bytes);
        *memory = (OwnMemory){0};
        memory->bytes = MemoryContextAllocHuge(runner->context, size + size / 8 + GS_JOB_ALIGN);
        memory->size = size + size / 8;
    }
    return (char *) TYPEALIGN(GS_JOB_ALIGN, memory->bytes);
}

/* Sets the request's offsets, and returns the size of buffer that they need. */
static uint64
lay_out(GsPanelRunner *runner, GsEngine engine, uint64 input_size)
{
    const GsPanel *panel = runner->panel;
    GsRequest *request = &runner->request;
    GsPanelJob *job = &request->panel.job;
    uint64 cell_bytes = CELLS_MB(runner) * MB * runner->growth;
    uint64 parts = runner->is_for_batches ? 1 : GS_TARGETS_MAX;

    request->kind = GS_REQUEST_PANEL;
    request->panel.paths_offset = gs_align_up(panel->size, GS_JOB_ALIGN);
    request->panel.parts_offset = request->panel.paths_offset + GS_JOB_TABLES_MAX * GS_PATH_SIZE;
    request->panel.input_offset =
        engine == GS_CPU
            ? GS_JOB_ALIGN
            : gs_align_up(request->panel.parts_offset + parts * gs_panel_part_size(panel),
                          GS_JOB_ALIGN);
    job->cells_offset = gs_align_up(request->panel.input_offset + input_size, GS_JOB_ALIGN);
    job->cells_max = cell_bytes / (gs_cell_words(panel) * sizeof(int64));
    job->strings_offset = job->cells_offset + cell_bytes;
    job->strings_max = STRINGS_MB(runner) * MB * runner->growth;
    job->list_offset = job->strings_offset + job->strings_max;
    job->list_max = LIST_MB(runner) * MB;

    /* A panel that makes no cells has their room for its list. */
    if (panel->sink == GS_SINK_TOP)
    {
        job->list_max += job->list_offset - job->cells_offset;
        job->strings_offset = job->list_offset = job->cells_offset;
        job->cells_max = job->strings_max = 0;
    }

    uint64 size = job->list_offset + job->list_max;

    job->list_max /= gs_listed_row_size(panel);
    return size;
}

static void
give_up(GsPanelRunner *runner)
{
    runner->next_attempt = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), RETRY_MS);
    gs_connection_give_up(runner->connection);
}

/* The old buffer stays mapped for now, since it may hold images. */
static void
retire_connection(GsPanelRunner *runner)
{
    MemoryContext caller = MemoryContextSwitchTo(runner->context);

    runner->outgrown = lappend(runner->outgrown, runner->connection);
    runner->connection = gs_connection_create();
    runner->has_sent_panel = false;
    runner->room_size = 0;
    MemoryContextSwitchTo(caller);
}

/* Lays the request out for the GPU, in a buffer that is large enough. */
static bool
ensure_buffer(GsPanelRunner *runner, uint64 input_size)
{
    if (runner->connection->buffer &&
        lay_out(runner, GS_GPU, runner->room_size + input_size) <= runner->connection->size)
        return true;
    if (runner->connection->buffer)
        retire_connection(runner);
    if (gs_engine != GS_ENGINE_GPU && GetCurrentTimestamp() < runner->next_attempt)
        return false;

    uint64 size = gs_align_up(lay_out(runner, GS_GPU, input_size), BUFFER_STEP);
    uint64 workspace = Max(runner->workspace, SCRATCH_PER_PIECE) +
                       gs_panel_table_workspace(runner->panel, &runner->request.panel.job);

    if (gs_connection_open(runner->connection, size, workspace, gs_engine == GS_ENGINE_GPU))
        return true;
    give_up(runner);
    gs_connection_close(runner->connection);
    return false;
}

static void
want_workspace(GsPanelRunner *runner, uint32 npieces, uint32 rows)
{
    GsImage image = {.rows = rows};
    uint64 each = BLCKSZ;

    for (uint32 column = 0; column < runner->panel->ncolumns; column++)
        each += gs_panel_results_size(runner->panel, column, &image);

    uint64 results = npieces * each;
    uint64 scratch = Min(npieces * SCRATCH_PER_PIECE, SCRATCH_MAX);

    /* With coded images, a device lets the results take only half of its workspace. */
    if (runner->decoding_workspace > 0)
        scratch = Max(Max(scratch, results), runner->decoding_workspace);
    runner->workspace = Max(runner->workspace, results + scratch);
}

static void
close_outgrown(GsPanelRunner *runner)
{
    ListCell *cell;

    foreach(cell, runner->outgrown)
        gs_connection_close(lfirst(cell));
    list_free(runner->outgrown);
    runner->outgrown = NIL;
    runner->room_size = 0;
    runner->matched = NULL;
}

bool
gs_panel_runner_connect(GsPanelRunner *runner, uint32 npieces, uint32 rows)
{
    close_outgrown(runner);
    want_workspace(runner, npieces, rows);
    return ensure_buffer(runner, 0);
}

char *
gs_panel_runner_room(GsPanelRunner *runner, GsEngine *engine, uint64 size, uint32 rows)
{
    close_outgrown(runner);
    size = gs_align_up(size, GS_JOB_ALIGN);
    if (*engine == GS_GPU)
        want_workspace(runner, 1, rows);
    if (*engine == GS_GPU && ensure_buffer(runner, size))
    {
        runner->room_size = size;
        return runner->connection->buffer + runner->request.panel.input_offset;
    }
    *engine = GS_CPU;
    return own_memory(runner, &runner->own_room, size);
}

/* Fills in a job's input.  Without a buffer it only adds up the size. */
typedef struct Input
{
    char *buffer;
    uint64 end;
} Input;

static uint64
add_input(Input *input, const void *bytes, uint64 size)
{
    uint64 offset = input->end;

    if (input->buffer && size > 0)
        memcpy(input->buffer + offset, bytes, size);
    input->end += gs_align_up(size, GS_JOB_ALIGN);
    return offset;
}

/* One slice of the visibility map serves all the pieces of a table, which come together. */
static GsRowSpan
add_map(Input *input, const GsPiece *first, const GsPiece *end)
{
    uint64 low = first->map.size;
    uint64 high = 0;

    for (const GsPiece *piece = first; piece < end && piece->table == first->table; piece++)
        if (!piece->is_all_visible && piece->map.map == first->map.map)
        {
            low = Min(low, piece->first_block / GS_BLOCKS_PER_MAP_BYTE);
            high = Max(high, piece->last_block / GS_BLOCKS_PER_MAP_BYTE + 1);
        }

    uint64 size = Min(high, first->map.size) - Min(low, high);

    return (GsRowSpan){.map_offset = add_input(input, size > 0 ? first->map.map + low : NULL, size),
                       .map_size = size,
                       .first_block = low * GS_BLOCKS_PER_MAP_BYTE};
}

/* "map" is the slice that an earlier piece added, if this one has the same table. */
static GsRowSpan
add_span(Input *input, const GsPiece *piece, const GsPiece *end, GsRowSpan *map)
{
    GsRowSpan span = {.is_all_visible = piece->is_all_visible};

    if (!piece->is_all_visible && piece->map.size > 0)
    {
        if (map->map_offset == 0)
            *map = add_map(input, piece, end);
        span = *map;
    }
    span.first = piece->first;
    span.end = piece->end;
    span.first_skip_bit = piece->first_skip_bit;
    if (piece->skips)
        span.skips_offset = add_input(input, piece->skips,
                                      gs_divide_up((uint64) piece->first_skip_bit + piece->end, 8));
    return span;
}

static GsImageSource
add_image(const GsPanelRunner *runner, Input *input, const GsPiece *piece, uint32 column)
{
    if (!piece->images)
        return (GsImageSource){.number =
                                   gs_image_name(piece->image_numbers[column], piece->expanded)};

    const GsPlacedImage *placed = &piece->images[column];
    uintptr_t offset = (uintptr_t) placed->block - (uintptr_t) runner->connection->buffer;
    bool is_in_place = input->buffer && offset < runner->connection->size;

    return (GsImageSource){
        is_in_place ? offset : add_input(input, placed->block, gs_image_size(&placed->image)),
        .image = placed->image};
}

/* Writes the paths and the parts, and the input that they refer to. */
static void
add_parts(GsPanelRunner *runner, Input *input)
{
    GsRequest *request = &runner->request;
    const GsPiece *end = runner->pieces + runner->npieces;
    uint64 size = gs_panel_part_size(runner->panel);
    uint32 nimages = runner->panel->ncolumns + 1;
    GsRowSpan map = {0};

    request->panel.npaths = 0;
    request->panel.nparts = runner->npieces;
    for (const GsPiece *piece = runner->pieces; piece < end; piece++)
    {
        bool is_new_table = piece == runner->pieces || piece->table != piece[-1].table;

        if (is_new_table)
            map.map_offset = 0;
        request->panel.npaths += is_new_table && !piece->images;

        GsRowSpan span = add_span(input, piece, end, &map);

        if (!input->buffer)
        {
            for (uint32 column = 0; piece->images && column < nimages; column++)
                (void) add_image(runner, input, piece, column);
            continue;
        }

        GsPanelPart *part = (GsPanelPart *) (input->buffer + request->panel.parts_offset +
                                             (piece - runner->pieces) * size);
        uint32 path = piece->images ? 0 : request->panel.npaths - 1;

        *part = (GsPanelPart){piece->name, path, piece->least_rows, span};
        for (uint32 column = 0; column < nimages; column++)
            ((GsImageSource *) (part + 1))[column] = add_image(runner, input, piece, column);
        if (is_new_table && !piece->images)
            memcpy(input->buffer + request->panel.paths_offset + (uint64) path * GS_PATH_SIZE,
                   gs_request_about(piece->index, GS_REQUEST_PANEL).path, GS_PATH_SIZE);
    }
    Assert(request->panel.npaths <= GS_JOB_TABLES_MAX);
}

/* The input that the job needs besides the room: its bitmaps, and any images that lie elsewhere. */
static uint64
measure_input(GsPanelRunner *runner, bool copies_images)
{
    const GsPiece *piece = runner->pieces;
    Input input = {NULL, GS_JOB_ALIGN};

    if (copies_images)
        add_parts(runner, &input);
    else
        (void) add_span(&input, piece, piece + 1, &(GsRowSpan){0});
    return input.end - GS_JOB_ALIGN;
}

static bool
send_to_gpu(GsPanelRunner *runner)
{
    GsRequest *request = &runner->request;
    const GsPlacedImage *images = runner->pieces->images;
    uintptr_t offset =
        images ? (uintptr_t) images->block - (uintptr_t) runner->connection->buffer : 0;
    bool is_in_place = images && runner->connection->buffer && offset < runner->connection->size;

    /*
     * Images that were made in the buffer need no copying.  But if the buffer has to be replaced by
     * a larger one, that has none of them, and the input is measured again with them included.
     */
    if (!ensure_buffer(runner, measure_input(runner, !is_in_place)) ||
        (is_in_place && runner->room_size == 0 &&
         !ensure_buffer(runner, measure_input(runner, true))))
        return false;

    Input input = {runner->connection->buffer, request->panel.input_offset + runner->room_size};

    add_parts(runner, &input);
    request->panel.input_size = input.end - request->panel.input_offset;
    request->program_size = runner->has_sent_panel ? 0 : runner->panel->size;
    memcpy(input.buffer, runner->panel, request->program_size);
    runner->has_sent_panel = true;
    if (gs_connection_send(runner->connection, request))
        return true;
    give_up(runner);
    retire_connection(runner);
    return false;
}

void
gs_panel_runner_submit(GsPanelRunner *runner, GsEngine engine, GsPiece *pieces, int npieces,
                       const GsPanelJob *bound)
{
    Assert(npieces == 1 || (engine == GS_GPU && !pieces->images));
    runner->pieces = pieces;
    runner->npieces = npieces;
    runner->request.panel.job = bound ? *bound : (GsPanelJob){0};
    runner->engine = engine == GS_GPU && send_to_gpu(runner) ? GS_GPU : GS_CPU;
}

static GsPanelOutput
output_in(const GsPanelRunner *runner, char *buffer, GsPanelTotals totals)
{
    const GsPanelJob *job = &runner->request.panel.job;

    return (GsPanelOutput){totals, (const int64 *) (buffer + job->cells_offset),
                           buffer + job->strings_offset, buffer + job->list_offset, runner->engine};
}

static const GsRequirement *
requirements_for(GsPanelRunner *runner, const GsPiece *piece)
{
    for (uint32 column = 0; column < runner->panel->ncolumns; column++)
        if (piece->images[column].image.kind == GS_IMAGE_CODES)
            return gs_panel_runner_requirements(runner);
    return NULL;
}

static GsPanelOutput
run_on_cpu(GsPanelRunner *runner)
{
    GsPiece *piece = runner->pieces;
    const GsPanelJob *job = &runner->request.panel.job;
    uint64 size = lay_out(runner, GS_CPU, measure_input(runner, false));
    Input input = {own_memory(runner, &runner->own_buffer, size), GS_JOB_ALIGN};
    GsRowSpan span = add_span(&input, piece, piece + 1, &(GsRowSpan){0});
    uint64 needed = gs_cpu_panel_workspace(runner->panel, job, piece->images);
    bool has_matched = runner->matched == piece->images && needed <= runner->own_workspace.size;
    GsPanelTotals totals = gs_cpu_run_panel(
        runner->panel, requirements_for(runner, piece), job, piece->images, &span, input.buffer,
        own_memory(runner, &runner->own_workspace, needed), has_matched, gs_check_interrupts);

    runner->engine = GS_CPU;
    runner->matched = piece->images;
    piece->missing = 0;
    piece->reached = piece->end;
    return output_in(runner, input.buffer, totals);
}

static bool
receive_from_gpu(GsPanelRunner *runner)
{
    if (!gs_connection_wait(runner->connection))
    {
        give_up(runner);
        retire_connection(runner);
        return false;
    }

    const char *parts = runner->connection->buffer + runner->request.panel.parts_offset;

    for (int i = 0; i < runner->npieces; i++)
    {
        const GsPanelPart *part =
            (const GsPanelPart *) (parts + i * gs_panel_part_size(runner->panel));

        runner->pieces[i].missing = part->missing;
        runner->pieces[i].reached = part->end;
    }
    return true;
}

/*
 * The GPU does not run a piece if its patterns' results would not fit the workspace.  The CPU takes
 * such a piece too, unless it is resident.
 */
bool
gs_panel_runner_finish(GsPanelRunner *runner, GsPanelOutput *output)
{
    const GsPiece *first = runner->pieces;

    if (runner->engine == GS_GPU && receive_from_gpu(runner) &&
        (!first->images || first->reached == first->end))
        *output = output_in(runner, runner->connection->buffer, runner->connection->reply.totals);
    else if (first->images)
        *output = run_on_cpu(runner);
    else
        return false;
    return true;
}

bool
gs_panel_runner_grow(GsPanelRunner *runner, bool insists)
{
    if (runner->growth > 1 && !insists)
        return false;
    runner->growth *= runner->growth == 1 ? GROWTH : 2;
    return true;
}
