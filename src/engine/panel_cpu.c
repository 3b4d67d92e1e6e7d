/* Lays out the CPU engine's workspace for a panel, and takes a target's rows a vector at a time. */
#include "engine/panel_cpu.h"

#include "engine/image_match.h"
#include "engine/vectors.h"

static void
take_rows(GsVectorRun *run, uint32_t first, uint32_t count)
{
    GsRowSpan span = run->target->span;
    uint32_t taken = 0;

    for (; span.skips_offset == 0 && taken < count; taken++)
        run->rows[taken] = first + taken;
    for (uint32_t row = first + taken; row < first + count; row++)
    {
        run->rows[taken] = row;
        taken += !gs_span_skips(&span, run->collector->buffer, row);
    }
    memset(run->flags, 0, taken);
    run->count = taken;
    run->first_row = first;
    run->depth = run->nregisters = run->noutputs = run->next_label_value = 0;
}

static void
forget_decoded_rows(const GsVectorRun *run)
{
    for (uint32_t column = 0; column < run->panel->ncolumns; column++)
    {
        GsDecodedRows *decoded = run->decoded_rows[column];

        if (!decoded)
            continue;
        decoded->used = 0;
        for (uint32_t i = 0; i < GS_VECTOR_ROWS; i++)
            decoded->spans[i].state = GS_VALUE_NULL;
    }
}

static void
run_vector(GsVectorRun *run, uint32_t first, uint32_t count)
{
    const GsStep *steps = gs_panel_steps(run->panel);

    take_rows(run, first, count);
    forget_decoded_rows(run);
    for (uint32_t i = 0; i < run->panel->nsteps && run->count > 0; i++)
        gs_run_step(run, &steps[i]);
    if (run->count > 0)
        gs_sink_rows(run);
}

static uint64_t
label_keys_size(const GsImage *image, bool is_key)
{
    bool has_keys = is_key && image->kind == GS_IMAGE_LABELS;

    return has_keys ? gs_align_up(image->labels * sizeof(uint32_t), sizeof(int64_t)) : 0;
}

/* A GsDecodedRows and its text.  One vector's rows may hold nearly all of the column's text. */
static uint64_t
decoded_rows_size(const GsImage *image, bool has_spans)
{
    if (!has_spans || image->kind != GS_IMAGE_CODES)
        return 0;
    return sizeof(GsDecodedRows) + gs_align_up(image->coded.text_size, sizeof(int64_t));
}

static uint64_t
decoded_row_room(const GsPanel *panel, const GsPlacedImage *images)
{
    uint64_t room = 0;

    for (uint32_t i = 0; i < panel->ncolumns; i++)
        if (images[i].image.kind == GS_IMAGE_CODES &&
            gs_decoded_row_room(&images[i].image.coded) > room)
            room = gs_decoded_row_room(&images[i].image.coded);
    return gs_align_up(room, sizeof(int64_t));
}

/*
 * The workspace holds the columns' results, the GsVectorRun, each column's labels' keys or decoded
 * rows, and one more decoded row.
 */
uint64_t
gs_cpu_results_offset(const GsPanel *panel, const GsPlacedImage *images, uint32_t column)
{
    uint64_t offset = 0;

    for (uint32_t i = 0; i < column; i++)
        offset += gs_panel_results_size(panel, i, &images[i].image);
    return offset;
}

uint64_t
gs_cpu_target_workspace(const GsPanel *panel, const GsPlacedImage *images)
{
    uint64_t size = gs_cpu_results_offset(panel, images, panel->ncolumns) + sizeof(GsVectorRun) +
                    decoded_row_room(panel, images);
    uint64_t key_columns = gs_panel_key_columns(panel);
    uint64_t span_columns = gs_panel_span_columns(panel);

    for (uint32_t i = 0; i < panel->ncolumns; i++)
        size += label_keys_size(&images[i].image, key_columns >> i & 1) +
                decoded_rows_size(&images[i].image, span_columns >> i & 1);
    return size;
}

void
gs_cpu_run_target(GsCollector *collector, const GsPanelTarget *target, void *workspace, GsPoll poll)
{
    const GsPanel *panel = collector->panel;
    const GsPlacedImage *images = target->images;
    uint64_t key_columns = gs_panel_key_columns(panel);
    uint64_t span_columns = gs_panel_span_columns(panel);
    char *results = workspace;
    GsVectorRun *run =
        (GsVectorRun *) (results + gs_cpu_results_offset(panel, images, panel->ncolumns));
    char *next = (char *) (run + 1);

    run->poll = poll;
    run->panel = panel;
    run->collector = collector;
    run->target = target;
    run->nlabel_values = 0;
    for (uint32_t i = 0; i <= panel->ncolumns; i++)
    {
        uint64_t keys_size = label_keys_size(&images[i].image, key_columns >> i & 1);

        run->views[i] = gs_view(panel, i, &images[i]);
        run->views[i].results = (uint32_t *) results;
        run->views[i].label_keys = keys_size > 0 ? memset(next, 0, keys_size) : NULL;
        results += gs_panel_results_size(panel, i, &images[i].image);
        next += keys_size;
    }
    for (uint32_t i = 0; i < panel->ncolumns; i++)
    {
        uint64_t size = decoded_rows_size(&images[i].image, span_columns >> i & 1);

        run->decoded_rows[i] = size > 0 ? (GsDecodedRows *) next : NULL;
        if (size > 0)
            run->views[i].column = (GsColumn){(uint8_t *) next + sizeof(GsDecodedRows),
                                              .size = size - sizeof(GsDecodedRows)};
        next += size;
    }
    memset(run->cursors, 0, sizeof(run->cursors));
    run->decoded = (uint8_t *) next;
    for (uint64_t first = target->span.first;
         first < target->span.end && collector->totals.overflows == 0; first += GS_VECTOR_ROWS)
    {
        run_vector(run, first, gs_least(GS_VECTOR_ROWS, target->span.end - first));
        gs_poll(poll);
    }
}

static uint32_t
common_rows(const GsPanel *panel, const GsPlacedImage *images)
{
    uint32_t rows = UINT32_MAX;

    for (uint32_t i = 0; i <= panel->ncolumns; i++)
        rows = gs_least(rows, images[i].image.rows);
    return rows;
}

/* There cannot be more cells than rows, so the tables need not be ready for more. */
static GsPanelJob
fit_job(const GsPanel *panel, GsPanelJob job, const GsPlacedImage *images)
{
    job.cells_max = gs_least(job.cells_max, common_rows(panel, images));
    return job;
}

/* The patterns run first, so they can use all of the workspace but their results as scratch. */
uint64_t
gs_cpu_panel_workspace(const GsPanel *panel, const GsPanelJob *job, const GsPlacedImage *images)
{
    GsPanelJob fitted = fit_job(panel, *job, images);
    uint64_t results = gs_cpu_results_offset(panel, images, panel->ncolumns);
    uint64_t size =
        gs_cpu_target_workspace(panel, images) + gs_collector_tables_size(panel, &fitted);

    for (uint32_t i = 0; i < panel->ncolumns; i++)
    {
        uint64_t matching = results + gs_image_match_workspace(&images[i].image);

        size = matching > size ? matching : size;
    }
    return size;
}

GsPanelTotals
gs_cpu_run_panel(const GsPanel *panel, const GsRequirement *requirements, const GsPanelJob *job,
                 const GsPlacedImage *images, const GsRowSpan *span, void *buffer, void *workspace,
                 bool has_matched, GsPoll poll)
{
    GsPanelJob fitted = fit_job(panel, *job, images);
    GsPanelTarget target = {images, *span, 0};
    char *memory = workspace;

    for (uint32_t i = 0; i < panel->ncolumns && !has_matched; i++)
        if (gs_panel_results_size(panel, i, &images[i].image) > 0)
            gs_image_match(gs_panel_program(panel, i), requirements ? &requirements[i] : NULL,
                           &images[i],
                           (uint32_t *) (memory + gs_cpu_results_offset(panel, images, i)),
                           memory + gs_cpu_results_offset(panel, images, panel->ncolumns), poll);

    GsCollector collector =
        gs_collector_begin(panel, &fitted, buffer, memory + gs_cpu_target_workspace(panel, images));

    target.span.end = gs_least(span->end, common_rows(panel, images));
    gs_cpu_run_target(&collector, &target, workspace, poll);
    return collector.totals;
}
