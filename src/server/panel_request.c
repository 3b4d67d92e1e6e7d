/*
 * Carries out a panel's request: checks its parts, pins their resident images, and gives those that
 * can be run to the device, a slice at a time.
 *
 * The client can change its buffer at any moment, so the paths and parts are copied before they are
 * checked.  What bitmaps and images hold needs no check, since the engines do not trust it.
 */
#include "server/panel_request.h"

#include <math.h>
#include <stdlib.h>

#include "engine/steps.h"
#include "server/requirements.h"
#include "server/residents.h"

#define INVALID "invalid request for a panel"

/* A GPU takes as long over a step for one row as a literal pass does over this many bytes. */
#define BYTES_PER_STEP 16

/* One thread steps through a span, so a byte of it is worth this many in a literal pass. */
#define SPAN_WEIGHT 16

/* Finding a row's cell, or listing it, is worth this many steps. */
#define SINK_STEPS 8

/* The arrays with an item for each image have those of part 0, then of part 1, and so on. */
typedef struct Request
{
    GsSession *session;
    const GsPanel *panel;
    GsPanelJob job;
    uint64_t input_offset;
    uint64_t input_end;
    uint32_t npaths;
    uint32_t nparts;
    uint32_t width; /* the images of a part */
    uint64_t string_columns;
    uint32_t span_walks[GS_PANEL_COLUMNS_MAX]; /* how many steps may search each */

    char *paths;
    char *parts;
    GsResidentName *names;
    GsResident **pinned;
    GsPlacedImage *images;

    GsPanelTarget *targets;
    uint32_t ntargets;
    uint64_t rows;           /* in all the targets */
    uint64_t most_workspace; /* that any of them needs */
    uint64_t coded_columns;  /* those that are coded in any of them */
} Request;

typedef struct Area
{
    uint64_t offset;
    uint64_t size;
} Area;

static bool
claim(uint64_t *used, Area area, uint64_t buffer_size)
{
    return area.size == 0 || gs_claim(used, area.offset, area.size, buffer_size);
}

static int
compare_areas(const void *left, const void *right)
{
    const Area *a = left;
    const Area *b = right;

    return (a->offset > b->offset) - (a->offset < b->offset);
}

static bool
layout_is_valid(const GsPanel *panel, const GsRequest *request, uint64_t size)
{
    const GsPanelJob *job = &request->panel.job;

    if (request->panel.npaths > GS_TARGETS_MAX || request->panel.nparts == 0 ||
        request->panel.nparts > GS_TARGETS_MAX || job->list_max > size)
        return false;

    uint64_t used = panel->size;
    Area areas[] = {
        {request->panel.paths_offset, request->panel.npaths * GS_PATH_SIZE},
        {request->panel.parts_offset, request->panel.nparts * gs_panel_part_size(panel)},
        {request->panel.input_offset, request->panel.input_size},
        {job->cells_offset, gs_panel_cells_max(panel, job) * gs_cell_size(panel)},
        {job->strings_offset, job->strings_max},
        {job->list_offset, job->list_max * gs_listed_row_size(panel)}};
    const size_t nareas = sizeof(areas) / sizeof(*areas);

    qsort(areas, nareas, sizeof(Area), compare_areas);
    for (size_t i = 0; i < nareas; i++)
        if (!claim(&used, areas[i], size))
            return false;
    return true;
}

static bool
is_in_input(const Request *request, uint64_t offset, uint64_t size)
{
    return offset >= request->input_offset && offset < request->input_end &&
           size <= request->input_end - offset;
}

static GsPanelPart *
part_at(const Request *request, char *parts, uint32_t number)
{
    return (GsPanelPart *) (parts + number * gs_panel_part_size(request->panel));
}

static const GsImageSource *
sources_of(const GsPanelPart *part)
{
    return (const GsImageSource *) (part + 1);
}

/* Names a resident image, or places one that is in the input. */
static bool
read_source(Request *request, const GsPanelPart *part, const GsImageSource *source, uint32_t item)
{
    if (source->offset == 0)
    {
        if (part->path >= request->npaths || source->number >= GS_IMAGES_MAX)
            return false;
        request->names[item] =
            (GsResidentName){request->paths + part->path * GS_PATH_SIZE, part->name};
        request->names[item].name.image = source->number;
        return true;
    }
    if (source->offset % GS_IMAGE_ALIGN != 0 || !is_in_input(request, source->offset, 0) ||
        !gs_image_is_valid(&source->image, request->input_end - source->offset))
        return false;
    request->images[item] =
        (GsPlacedImage){source->image, (char *) request->session->buffer->memory + source->offset};
    return true;
}

static bool
read_parts(Request *request)
{
    for (uint32_t i = 0; i < request->npaths; i++)
        if (!memchr(request->paths + i * GS_PATH_SIZE, 0, GS_PATH_SIZE))
            return false;
    for (uint32_t number = 0; number < request->nparts; number++)
    {
        const GsPanelPart *part = part_at(request, request->parts, number);

        for (uint32_t i = 0; i < request->width && part->span.first < part->span.end; i++)
            if (!read_source(request, part, &sources_of(part)[i], number * request->width + i))
                return false;
    }
    return true;
}

static bool
suits_column(const Request *request, uint32_t column, const GsImage *image)
{
    const GsPanel *panel = request->panel;

    if (column == panel->ncolumns)
        return image->kind == GS_IMAGE_NUMBERS || gs_image_has_tids(image);
    if (image->kind == GS_IMAGE_CODES && (request->string_columns >> column & 1) != 0)
        return false;
    return (image->kind != GS_IMAGE_NUMBERS) == (panel->columns[column].is_text != 0);
}

static bool
bitmaps_are_valid(const Request *request, const GsRowSpan *span)
{
    return (span->skips_offset == 0 ||
            is_in_input(request, span->skips_offset, gs_span_skips_size(span))) &&
           (span->is_all_visible || span->map_size == 0 ||
            is_in_input(request, span->map_offset, span->map_size));
}

/* Whether an image that ends where this one does will do. */
static bool
is_long_enough(const GsImage *image, const GsPanelPart *part)
{
    return image->rows >= part->span.end || image->rows >= part->least_rows;
}

/* Makes a target of the part if it can be run, and answers it.  False if it is not valid. */
static bool
aim(Request *request, uint32_t number, GsPanelPart *answer)
{
    static const GsPanelJob no_cells;
    const GsSession *session = request->session;
    const GsPanelPart *part = part_at(request, request->parts, number);
    GsPlacedImage *images = request->images + number * request->width;
    GsResident **pinned = request->pinned + number * request->width;
    GsRowSpan span = part->span;
    uint64_t missing = 0;

    for (uint32_t i = 0; i < request->width && part->span.first < part->span.end; i++)
    {
        if (pinned[i] && is_long_enough(&pinned[i]->image, part))
            images[i] = (GsPlacedImage){pinned[i]->image, pinned[i]->block};
        if (!images[i].block)
            missing |= 1ULL << i;
        else if (!suits_column(request, i, &images[i].image))
            return false;
        span.end = gs_least(span.end, images[i].image.rows);
    }
    answer->missing = missing;
    answer->end = span.first;
    if (missing != 0 || span.end <= span.first)
        return true;

    uint64_t workspace = session->device->panel_workspace_for(request->panel, images);

    if (workspace + gs_panel_tables_size(request->panel, &no_cells) > session->buffer->workspace)
        return true;
    answer->end = span.end;
    request->targets[request->ntargets++] = (GsPanelTarget){images, span, number};
    for (uint32_t i = 0; i < request->panel->ncolumns; i++)
        request->coded_columns |= (uint64_t) (images[i].image.kind == GS_IMAGE_CODES) << i;
    request->rows += span.end - span.first;
    if (workspace > request->most_workspace)
        request->most_workspace = workspace;
    return bitmaps_are_valid(request, &span) && request->rows <= GS_PANEL_ROWS_MAX;
}

/* The device clears its tables for each job, so they are no larger than the rows could fill. */
static void
fit_tables(Request *request)
{
    GsPanelJob *job = &request->job;
    uint64_t room = request->session->buffer->workspace - request->most_workspace;

    job->cells_max = gs_least(gs_panel_cells_max(request->panel, job), request->rows);
    while (gs_panel_tables_size(request->panel, job) > room)
        job->cells_max /= 2;
}

/* That of the heaviest program, which errs towards short slices. */
static GsWork
work_of_panel(const Request *request)
{
    GsWork work = gs_work_of(NULL, 0);

    for (uint32_t column = 0; column < request->panel->ncolumns; column++)
    {
        uint64_t longest_row = 0;

        for (uint32_t i = 0; i < request->ntargets; i++)
            if (request->targets[i].images[column].image.longest_row > longest_row)
                longest_row = request->targets[i].images[column].image.longest_row;

        GsWork own = gs_work_of(gs_panel_program(request->panel, column), longest_row);

        work = (GsWork){fmax(work.weight, own.weight), work.has_verifier || own.has_verifier};
    }
    return work;
}

/* Returns whether there are any. */
static bool
count_span_walks(Request *request)
{
    const GsStep *steps = gs_panel_steps(request->panel);
    bool has_any = false;

    for (const GsStep *step = steps; step < steps + request->panel->nsteps; step++)
        if (gs_step_has_span(step->kind) && step->value != 0)
        {
            request->span_walks[step->column]++;
            has_any = true;
        }
    return has_any;
}

/* The text that would take as long as the target does. */
static uint64_t
target_size(const Request *request, const GsPanelTarget *target, GsWork work)
{
    const GsPanel *panel = request->panel;
    double steps = (double) (target->span.end - target->span.first) *
                   (panel->nsteps + panel->naccumulators + SINK_STEPS);
    uint64_t size = (uint64_t) (steps * BYTES_PER_STEP / work.weight);

    for (uint32_t column = 0; column < panel->ncolumns; column++)
    {
        const GsImage *image = &target->images[column].image;
        const GsProgram *program = gs_panel_program(panel, column);

        if (program)
            size += gs_bytes_to_match(program, image) + gs_panel_results_size(panel, column, image);
        size += (uint64_t) ((double) image->text_size * request->span_walks[column] * SPAN_WEIGHT /
                            work.weight);
    }
    return size;
}

static const char *
run_in_slices(Request *request, const GsRequirement *requirements, GsPanelTotals *totals)
{
    GsSession *session = request->session;
    GsWork work = work_of_panel(request);
    uint64_t room =
        session->buffer->workspace - gs_panel_tables_size(request->panel, &request->job);
    uint64_t sizes[GS_TARGETS_MAX];

    work.has_spans = count_span_walks(request);
    for (uint32_t i = 0; i < request->ntargets; i++)
        sizes[i] = target_size(request, &request->targets[i], work);

    GsSlices slices =
        gs_slices_plan(session->device, &session->client, work, sizes, request->ntargets);

    while (totals->overflows == 0 && gs_slice_begin(&slices))
    {
        GsPanelSlice slice = {request->targets + slices.first,
                              slices.count,
                              slices.first == 0,
                              slices.first + slices.count == request->ntargets,
                              room,
                              requirements};
        const char *problem =
            session->device->run_panel(session->buffer->mirror, request->panel, &request->job,
                                       &slice, &slices.ticket.turn, totals);

        gs_slice_end(&slices);
        if (problem)
            return problem;
    }
    return session->client.has_left ? GS_ABANDONED : NULL;
}

/* The offset of an empty area has not been checked, and must not be added to a pointer. */
static GsPanelJob
checked_job(const GsPanel *panel, GsPanelJob job)
{
    job.cells_offset = gs_panel_cells_max(panel, &job) > 0 ? job.cells_offset : 0;
    job.strings_offset = job.strings_max > 0 ? job.strings_offset : 0;
    job.list_offset = job.list_max > 0 ? job.list_offset : 0;
    return job;
}

/* "answers" are the client's own parts. */
static const char *
run_pinned(Request *request, char *answers, GsPanelTotals *totals)
{
    for (uint32_t number = 0; number < request->nparts; number++)
        if (!aim(request, number, part_at(request, answers, number)))
            return INVALID;
    if (request->ntargets == 0)
        return NULL;
    fit_tables(request);
    if (request->coded_columns == 0)
        return run_in_slices(request, NULL, totals);

    GsRequirement *requirements = malloc(request->panel->ncolumns * sizeof(GsRequirement));

    if (!requirements)
        return "out of memory";
    for (uint32_t i = 0; i < request->panel->ncolumns; i++)
        if ((request->coded_columns >> i & 1) != 0 && gs_panel_program(request->panel, i))
            gs_find_requirement(gs_panel_program(request->panel, i), &requirements[i]);

    const char *problem = run_in_slices(request, requirements, totals);

    free(requirements);
    return problem;
}

static void *
take(char **next, uint64_t size)
{
    *next += size;
    return *next - size;
}

/* Gives the request its arrays, as zeros, and returns the one block that has them all. */
static void *
allocate_arrays(Request *request)
{
    uint64_t paths_size = request->npaths * GS_PATH_SIZE;
    uint64_t parts_size = request->nparts * gs_panel_part_size(request->panel);
    uint64_t nimages = request->nparts * request->width;
    char *block = calloc(
        1, paths_size + parts_size + request->nparts * sizeof(GsPanelTarget) +
               nimages * (sizeof(GsResidentName) + sizeof(GsResident *) + sizeof(GsPlacedImage)));
    char *next = block;

    if (!block)
        return NULL;
    request->paths = take(&next, paths_size);
    request->parts = take(&next, parts_size);
    request->targets = take(&next, request->nparts * sizeof(GsPanelTarget));
    request->names = take(&next, nimages * sizeof(GsResidentName));
    request->pinned = take(&next, nimages * sizeof(GsResident *));
    request->images = take(&next, nimages * sizeof(GsPlacedImage));
    return block;
}

const char *
gs_answer_panel(GsSession *session, const GsRequest *message, GsPanelTotals *totals)
{
    const GsPanel *panel = session->panel;

    if (!panel || !layout_is_valid(panel, message, session->buffer->size))
        return INVALID;

    char *buffer = session->buffer->memory;
    char *answers = buffer + message->panel.parts_offset;
    Request request = {.session = session,
                       .panel = panel,
                       .job = checked_job(panel, message->panel.job),
                       .input_offset = message->panel.input_offset,
                       .input_end = message->panel.input_offset + message->panel.input_size,
                       .npaths = message->panel.npaths,
                       .nparts = message->panel.nparts,
                       .width = panel->ncolumns + 1,
                       .string_columns = gs_panel_string_columns(panel)};
    void *arrays = allocate_arrays(&request);
    const char *problem = INVALID;

    if (!arrays)
        return "out of memory";
    if (request.npaths > 0)
        memcpy(request.paths, buffer + message->panel.paths_offset, request.npaths * GS_PATH_SIZE);
    memcpy(request.parts, answers, request.nparts * gs_panel_part_size(panel));
    *totals = (GsPanelTotals){0};
    if (read_parts(&request))
    {
        gs_residents_pin(request.names, request.nparts * request.width, request.pinned);
        problem = run_pinned(&request, answers, totals);
        gs_residents_unpin(request.pinned, request.nparts * request.width);
    }
    free(arrays);
    return problem;
}
