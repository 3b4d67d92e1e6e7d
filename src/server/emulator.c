/*
 * GsDevice on the CPU engine.  It copies a card's habits where callers could depend on them: blank
 * results are left unwritten, and a verifier stops to renew its turn.
 */
#include "server/emulator.h"

#include <stdlib.h>

#include "engine/cells.h"
#include "engine/codes/decode.h"
#include "engine/image_match.h"
#include "engine/panel_cpu.h"
#include "engine/sets.h"
#include "server/clock.h"

#define SLICE_BYTES (16 << 20)

/* A verifier looks at the clock after this many rows, as a GPU's warp does. */
#define ROWS_PER_TASK 32

struct GsMirror
{
    void *buffer;

    /* The output of the last panel's job, which lasts from one slice to the next. */
    GsCollector collector;
    void *tables;
};

static const char *
open_device(GsInventory *inventory)
{
    inventory->ncards = 1;
    inventory->cards[0] = (GsCard){.name = "emulator", .memory = 8ULL << 30, .multiprocessors = 1};
    return NULL;
}

static const char *
failure(void)
{
    return NULL;
}

static uint64_t
footprint(uint64_t size, uint64_t workspace)
{
    return size + workspace;
}

static const char *
attach(void *buffer, uint64_t size, uint64_t workspace, GsMirror **mirror)
{
    *mirror = calloc(1, sizeof(GsMirror));
    if (!*mirror)
        return "out of memory";
    (*mirror)->buffer = buffer;
    return NULL;
}

static void
detach(GsMirror *mirror)
{
    free(mirror->tables);
    free(mirror);
}

static void
forget_program(GsMirror *mirror)
{
}

/* The column is part "part" of "nparts" in the call.  False if the call is to be given up. */
static bool
match(const GsProgram *program, const GsColumn *column, uint32_t *results, GsTurn *turn,
      uint32_t part, uint32_t nparts)
{
    const GsVerifier *verifier = gs_program_verifier(program);
    double start_ms = gs_clock_ms();

    gs_cpu_match_unverified(program, column, results);
    for (uint32_t row = 0; verifier && row < column->rows; row++)
    {
        uint32_t *result = results + (uint64_t) row * (program->row_bits / 32);
        bool turn_is_over =
            row == 0 ? part > 0
                     : row % ROWS_PER_TASK == 0 && gs_clock_ms() - start_ms >= turn->milliseconds;

        if (turn_is_over)
        {
            if (!turn->renew(turn, (part + (double) row / column->rows) / nparts))
                return false;
            start_ms = gs_clock_ms();
        }
        if (gs_has_candidates(verifier, result))
            gs_verify_row(verifier,
                          (GsCursor){column->text + gs_column_row_start(column, row),
                                     column->text + column->size},
                          result, NULL);
    }
    return true;
}

/* As on a card, a verifier gets decoded text, and so can stop between any two rows. */
static const char *
match_decoded(const GsProgram *program, const GsPlacedImage *placed, uint32_t *results,
              GsTurn *turn, uint32_t part, uint32_t nparts)
{
    GsCodedColumn coded = gs_coded_column(&placed->image.coded, placed->block);
    GsImage room = {.capacity = coded.header.text_size + gs_decoded_row_room(&coded.header)};
    void *block = malloc(gs_image_size(&room));

    if (!block)
        return "out of memory";

    GsColumn plain = gs_image_column(&room, block);

    /* Damaged codes may give fewer rows. */
    memset(results, 0, gs_results_size(program->row_bits, coded.header.rows));
    gs_column_reset(&plain);
    gs_decode_rows(&coded, &(GsRowCursor){0}, coded.header.rows, &plain, coded.header.text_size,
                   NULL);

    bool is_matched = match(program, &plain, results, turn, part, nparts);

    free(block);
    return is_matched ? NULL : GS_ABANDONED;
}

static const char *
match_image(const GsProgram *program, const GsRequirement *requirement, const GsPlacedImage *placed,
            uint32_t *results, GsTurn *turn, uint32_t part, uint32_t nparts)
{
    if (placed->image.kind != GS_IMAGE_CODES)
    {
        GsColumn column = gs_image_column(&placed->image, placed->block);

        return match(program, &column, results, turn, part, nparts) ? NULL : GS_ABANDONED;
    }
    if (gs_program_verifier(program))
        return match_decoded(program, placed, results, turn, part, nparts);

    void *workspace = malloc(gs_image_match_workspace(&placed->image));

    if (!workspace)
        return "out of memory";
    gs_image_match(program, requirement, placed, results, workspace, NULL);
    free(workspace);
    return NULL;
}

static const char *
run(GsMirror *mirror, const GsJob *job, const GsProgram *program, GsTurn *turn)
{
    char *buffer = mirror->buffer;

    if (job->kind != GS_JOB_MATCH)
    {
        gs_job_run_on_cpu(job, NULL, buffer, NULL);
        return NULL;
    }

    GsColumn column = gs_job_column(job, buffer);

    if (!match(program, &column, (uint32_t *) (buffer + job->results_offset), turn, 0, 1))
        return GS_ABANDONED;
    gs_job_mark_present(job, program, buffer);

    /* A card does not write blank results, so they hold whatever the last batch left. */
    gs_job_fill_absent(job, program, buffer, UINT8_MAX);
    return NULL;
}

static const char *
keep(GsMirror *mirror, uint64_t size, void **block)
{
    *block = malloc(size);
    if (*block)
        memcpy(*block, mirror->buffer, size);
    return NULL;
}

static void
trim(void)
{
}

static uint64_t
arena_size(void)
{
    return 0;
}

/* What a card would set aside. */
static uint64_t
decoding_room(const GsImage *image)
{
    return image->kind == GS_IMAGE_CODES ? gs_decoding_room(image->text_size) : 0;
}

static uint64_t
workspace_for(const GsImage *image, uint32_t row_bits)
{
    return gs_results_size(row_bits, image->rows) + decoding_room(image);
}

/* "scratch" has room for a hit for each entry. */
static void
add_hits(char *buffer, const GsSearchJob *job, const GsTarget *target, const uint32_t *results,
         char *scratch, uint64_t *nhits)
{
    uint64_t hit_size = gs_hit_size(&job->filter);
    GsVisibility visibility = {(uint8_t *) buffer + job->input_offset, job->map_size,
                               job->map_start};
    GsEntries entries = {results, gs_image_tids(&target->image, target->block),
                         target->tombstones_offset ? (uint8_t *) buffer + target->tombstones_offset
                                                   : NULL,
                         0, target->entries};
    uint32_t count = gs_cpu_collect_hits(&job->filter, visibility, &entries, scratch);

    if (*nhits + count <= job->hits_max)
        memcpy(buffer + job->hits_offset + *nhits * hit_size, scratch, count * hit_size);
    *nhits += count;
}

static const char *
search(GsMirror *mirror, const GsSearchJob *job, const GsProgram *program,
       const GsRequirement *requirement, const GsTarget *targets, uint32_t ntargets, GsTurn *turn,
       uint64_t *nhits)
{
    *nhits = 0;
    for (uint32_t i = 0; i < ntargets; i++)
    {
        const GsTarget *target = &targets[i];
        GsPlacedImage placed = {target->image, target->block};
        uint64_t results_size = gs_results_size(program->row_bits, target->image.rows);
        uint32_t *results = malloc(results_size + target->entries * gs_hit_size(&job->filter));

        if (!results)
            return "out of memory";

        const char *problem =
            match_image(program, requirement, &placed, results, turn, i, ntargets);

        if (!problem)
            add_hits(mirror->buffer, job, target, results, (char *) results + results_size, nhits);
        free(results);
        if (problem)
            return problem;
    }
    return NULL;
}

static uint64_t
panel_workspace_for(const GsPanel *panel, const GsPlacedImage *images)
{
    uint64_t room = 0;

    for (uint32_t i = 0; i < panel->ncolumns; i++)
        if (gs_panel_program(panel, i) && decoding_room(&images[i].image) > room)
            room = decoding_room(&images[i].image);
    return gs_cpu_results_offset(panel, images, panel->ncolumns) + room;
}

static const char *
run_target(GsCollector *collector, const GsPanelSlice *slice, uint32_t number, GsTurn *turn)
{
    const GsPanel *panel = collector->panel;
    const GsPlacedImage *images = slice->targets[number].images;
    char *workspace = malloc(gs_cpu_target_workspace(panel, images));
    const char *problem = NULL;

    if (!workspace)
        return "out of memory";
    for (uint32_t i = 0; i < panel->ncolumns && !problem; i++)
        if (gs_panel_program(panel, i))
            problem = match_image(
                gs_panel_program(panel, i), slice->requirements ? &slice->requirements[i] : NULL,
                &images[i], (uint32_t *) (workspace + gs_cpu_results_offset(panel, images, i)),
                turn, number * panel->ncolumns + i, slice->ntargets * panel->ncolumns);
    if (!problem)
        gs_cpu_run_target(collector, &slice->targets[number], workspace, NULL);
    free(workspace);
    return problem;
}

static const char *
run_panel(GsMirror *mirror, const GsPanel *panel, const GsPanelJob *job, const GsPanelSlice *slice,
          GsTurn *turn, GsPanelTotals *totals)
{
    GsCollector *collector = &mirror->collector;
    const char *problem = NULL;

    if (slice->is_first)
    {
        free(mirror->tables);
        mirror->tables = malloc(gs_collector_tables_size(panel, job));
        if (!mirror->tables)
            return "out of memory";
        *collector = gs_collector_begin(panel, job, mirror->buffer, mirror->tables);
    }
    for (uint32_t i = 0; i < slice->ntargets && !problem && collector->totals.overflows == 0; i++)
        problem = run_target(collector, slice, i, turn);
    *totals = collector->totals;
    return problem;
}

const GsDevice *
gs_emulated_device(void)
{
    static const GsDevice device = {
        SLICE_BYTES, open_device,    failure,       footprint, attach,
        detach,      forget_program, run,           keep,      free,
        trim,        arena_size,     workspace_for, search,    panel_workspace_for,
        run_panel};

    return &device;
}
