/* Checks each kind of request against its session's buffer, and carries it out on the device. */
#include "server/request.h"

#include <assert.h>
#include <stdlib.h>

#include "server/panel_request.h"
#include "server/requirements.h"
#include "server/residents.h"

static const char *
attach(GsSession *session, const GsRequest *request, GsLimits limits)
{
    if (session->buffer || request->attach.size == 0 || request->attach.size > GS_BUFFER_SIZE_MAX)
        return "invalid request for a buffer";
    if (!gs_pool_take(request->attach.size, request->attach.workspace, limits, &session->buffer))
        return NULL;

    /* Segments that have been let go may still be holding the room. */
    gs_residents_free_unused();
    return gs_pool_take(request->attach.size, request->attach.workspace, limits, &session->buffer);
}

/* Replaces an earlier copy of the buffer's start.  NULL if there is no memory. */
static void *
copy_start(GsSession *session, void *earlier, uint64_t size)
{
    free(earlier);
    session->client.slice_bytes = 0;
    session->device->forget_program(session->buffer->mirror);

    void *copy = malloc(size);

    return copy ? memcpy(copy, session->buffer->memory, size) : NULL;
}

/* Takes the request's new program or panel, if it has one. */
static const char *
load_program(GsSession *session, const GsRequest *request)
{
    uint64_t size = request->program_size;
    bool is_panel = request->kind == GS_REQUEST_PANEL;

    if (request->kind != GS_REQUEST_KEEP && session->mirror_has_panel != is_panel)
    {
        session->device->forget_program(session->buffer->mirror);
        session->mirror_has_panel = is_panel;
    }
    if (size == 0)
        return NULL;
    if (size > session->buffer->size)
        return "invalid program";
    if (is_panel)
    {
        session->panel = copy_start(session, session->panel, size);
        if (!session->panel)
            return "out of memory";
        return gs_panel_is_valid(session->panel, size) ? NULL : "invalid panel";
    }
    session->program = copy_start(session, session->program, size);
    if (!session->program)
        return "out of memory";
    return gs_program_is_valid(session->program, size) ? NULL : "invalid program";
}

static const char *
run(GsSession *session, const GsJob *job)
{
    if (!gs_job_is_valid(job, session->program, session->buffer->size))
        return "invalid job";

    const GsProgram *program = job->kind == GS_JOB_MATCH ? session->program : NULL;
    GsSlices slices = gs_slices_plan(session->device, &session->client,
                                     gs_work_of(program, job->longest_row), &job->data_size, 1);

    if (!gs_slice_begin(&slices))
        return GS_ABANDONED;

    const char *problem =
        session->device->run(session->buffer->mirror, job, program, &slices.ticket.turn);

    gs_slice_end(&slices);
    return problem;
}

static GsNewcomer
newcomer_of(const GsRequest *request, uint64_t size)
{
    return (GsNewcomer){request->path, request->keep.family, request->keep.name, size,
                        request->keep.insists != 0};
}

static const char *
offer(const GsRequest *request, uint64_t limit, GsReply *reply)
{
    GsNewcomer newcomer = newcomer_of(request, request->keep.offered_size);

    if (newcomer.size > GS_IMAGES_MAX * GS_BUFFER_SIZE_MAX)
        return "invalid offer";
    reply->is_kept = gs_residents_would_keep(&newcomer, limit);
    if (!reply->is_kept)
        reply->oldest_birth = gs_residents_oldest_birth(&newcomer);
    return NULL;
}

static const char *
keep(GsSession *session, const GsRequest *request, uint64_t limit, GsReply *reply)
{
    const GsImage *image = &request->keep.image;
    GsTicket ticket;
    void *block = NULL;

    if (!gs_image_is_valid(image, session->buffer->size) ||
        request->keep.name.slot >= GS_SLOTS_MAX || request->keep.name.image >= GS_IMAGES_MAX)
        return "invalid image";

    GsNewcomer newcomer = newcomer_of(request, gs_image_size(image));

    if (!gs_residents_reserve(&newcomer, limit))
        return NULL;
    gs_turn_begin(&ticket, GS_TURN_SHORT);

    const char *problem =
        session->device->keep(session->buffer->mirror, gs_image_size(image), &block);

    (void) gs_turn_end(&ticket);
    reply->is_kept = gs_residents_add(&newcomer, image, block, limit);
    return problem;
}

static bool
sent_image_is_valid(const GsRequest *request)
{
    const GsSearchJob *job = &request->search.job;
    uint64_t start = request->search.image_offset - job->input_offset;

    return request->search.nqueries == 1 && request->search.image_offset % GS_IMAGE_ALIGN == 0 &&
           start <= job->input_size &&
           gs_image_is_valid(&request->search.image, job->input_size - start);
}

static bool
search_is_valid(const GsSession *session, const GsRequest *request)
{
    const GsSearchJob *job = &request->search.job;
    uint64_t size = session->buffer->size;

    if (!session->program || !gs_hit_filter_is_valid(&job->filter, session->program) ||
        request->search.nqueries == 0 || request->search.nqueries > GS_TARGETS_MAX ||
        job->hits_max > size / gs_hit_size(&job->filter) || job->map_size > job->input_size ||
        (request->search.image_offset != 0 && !sent_image_is_valid(request)))
        return false;

    uint64_t used = session->program->size;

    return gs_claim(&used, request->search.queries_offset,
                    request->search.nqueries * sizeof(GsSegmentQuery), size) &&
           gs_claim(&used, job->input_offset, job->input_size, size) &&
           gs_claim(&used, job->hits_offset, job->hits_max * gs_hit_size(&job->filter), size);
}

static bool
query_is_valid(const GsSegmentQuery *query, const GsSearchJob *job)
{
    uint64_t start = query->tombstones_offset - job->input_offset;

    return query->tombstones_offset == 0 ||
           (start <= job->input_size && gs_divide_up(query->entries, 8) <= job->input_size - start);
}

/* The block is NULL if the query has no image. */
static GsPlacedImage
image_to_search(const GsSession *session, const GsRequest *request, const GsResident *resident)
{
    if (request->search.image_offset != 0)
        return (GsPlacedImage){request->search.image,
                               (char *) session->buffer->memory + request->search.image_offset};
    return resident ? (GsPlacedImage){resident->image, resident->block} : (GsPlacedImage){0};
}

/* Fills in the query, and the target if it can be searched. */
static void
aim(const GsSession *session, GsPlacedImage placed, GsSegmentQuery *query, GsTarget *target)
{
    const GsImage *image = &placed.image;

    query->rows = query->pages = query->is_searched = 0;
    if (!placed.block || !gs_image_has_tids(image) || query->entries == 0 ||
        (image->rows < query->entries && image->pages < query->least_pages))
        return;
    query->rows = image->rows;
    query->pages = image->pages;
    query->is_searched = session->device->workspace_for(image, session->program->row_bits) <=
                         session->buffer->workspace;
    *target = (GsTarget){placed.block, *image,
                         image->rows < query->entries ? image->rows : query->entries,
                         query->tombstones_offset};
}

/*
 * Each slice adds its hits to those before.  Once they overflow, the rest would be searched in
 * vain, so *nhits is then an estimate for the whole.
 */
static const char *
search_in_slices(GsSession *session, const GsSearchJob *job, const GsTarget *targets,
                 uint32_t ntargets, uint64_t *nhits)
{
    uint64_t sizes[GS_TARGETS_MAX];
    uint64_t longest_row = 0;
    bool any_coded = false;
    GsRequirement requirement;

    assert(ntargets <= GS_TARGETS_MAX);
    for (uint32_t i = 0; i < ntargets; i++)
    {
        const GsImage *image = &targets[i].image;

        any_coded |= image->kind == GS_IMAGE_CODES;
        sizes[i] = gs_bytes_to_match(session->program, image) +
                   gs_results_size(session->program->row_bits, image->rows);
        if (image->longest_row > longest_row)
            longest_row = image->longest_row;
    }
    if (any_coded)
        gs_find_requirement(session->program, &requirement);

    GsSlices slices = gs_slices_plan(session->device, &session->client,
                                     gs_work_of(session->program, longest_row), sizes, ntargets);

    for (*nhits = 0; gs_slice_begin(&slices);)
    {
        GsSearchJob rest = *job;
        uint64_t added = 0;

        rest.hits_offset += *nhits * gs_hit_size(&job->filter);
        rest.hits_max -= *nhits;

        const char *problem = session->device->search(
            session->buffer->mirror, &rest, session->program, any_coded ? &requirement : NULL,
            targets + slices.first, slices.count, &slices.ticket.turn, &added);

        gs_slice_end(&slices);
        if (problem)
            return problem;
        *nhits += added;
        if (*nhits > job->hits_max)
        {
            *nhits = *nhits * ntargets / slices.first;
            return NULL;
        }
    }
    return session->client.has_left ? GS_ABANDONED : NULL;
}

static const char *
search(GsSession *session, const GsRequest *request, GsReply *reply)
{
    if (!search_is_valid(session, request))
        return "invalid search";

    const GsSearchJob *job = &request->search.job;
    char *answers = (char *) session->buffer->memory + request->search.queries_offset;
    uint32_t count = request->search.nqueries;
    GsSegmentQuery queries[GS_TARGETS_MAX];
    GsResidentName names[GS_TARGETS_MAX];
    GsResident *pinned[GS_TARGETS_MAX];
    GsTarget targets[GS_TARGETS_MAX];
    uint32_t ntargets = 0;

    memcpy(queries, answers, count * sizeof(GsSegmentQuery));
    for (uint32_t i = 0; i < count; i++)
    {
        if (!query_is_valid(&queries[i], job))
            return "invalid search";
        names[i] = (GsResidentName){request->path, queries[i].name};
    }
    gs_residents_pin(names, count, pinned);
    for (uint32_t i = 0; i < count; i++)
    {
        aim(session, image_to_search(session, request, pinned[i]), &queries[i], &targets[ntargets]);
        ntargets += queries[i].is_searched;
    }
    memcpy(answers, queries, count * sizeof(GsSegmentQuery));

    const char *problem =
        ntargets > 0 ? search_in_slices(session, job, targets, ntargets, &reply->nhits) : NULL;

    gs_residents_unpin(pinned, count);
    return problem;
}

const char *
gs_answer_request(GsSession *session, const GsRequest *request, size_t size, GsReply *reply)
{
    if (size != sizeof(GsRequest) || request->version != GS_PROTOCOL_VERSION)
        return "the request is not of this server's protocol version";
    if (!memchr(request->path, 0, sizeof(request->path)))
        return "invalid path";

    GsLimits limits = {gs_memory_limit(request->memory_limit, session->inventory),
                       request->pinned_limit};

    gs_turns_set_timeout(request->timeout_ms);
    if (request->path[0])
        gs_residents_sweep(request->path);
    gs_residents_trim(limits.device);
    if (request->kind == GS_REQUEST_ATTACH)
        return attach(session, request, limits);
    if (request->kind == GS_REQUEST_OFFER)
        return offer(request, limits.device, reply);
    if (request->kind == GS_REQUEST_REPORT)
    {
        gs_pool_trim(limits);
        reply->report.index = gs_residents_report(request->path);
        reply->report.device_bytes = gs_pool_reserved();
        return NULL;
    }
    if (!session->buffer)
        return "no buffer is attached";

    const char *problem = load_program(session, request);

    if (problem)
        return problem;
    switch (request->kind)
    {
        case GS_REQUEST_RUN:
            return run(session, &request->run);
        case GS_REQUEST_KEEP:
            return keep(session, request, limits.device, reply);
        case GS_REQUEST_SEARCH:
            return search(session, request, reply);
        case GS_REQUEST_PANEL:
            return gs_answer_panel(session, request, &reply->totals);
        default:
            return "unknown request";
    }
}

void
gs_end_session(GsSession *session, bool client_left)
{
    if (session->buffer)
        gs_pool_give_back(session->buffer, client_left);
    free(session->program);
    free(session->panel);
}
