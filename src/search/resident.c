/*
 * Builds a search request in a connection's buffer.  That holds, in order, the program, a query for
 * each segment, a slice of the visibility map, tombstones, any image that is sent, and room for the
 * hits.
 */
#include "postgres.h"

#include "client/server.h"
#include "compat.h"
#include "engine/image_match.h"
#include "index/images.h"
#include "search/decoding.h"
#include "search/resident.h"
#include "settings.h"

/*
 * A resident tail is loaded again once it has grown by this many pages for each string column.
 * Until then the backend searches its new rows from their pages.
 */
#define NEW_PAGES_MAX 32

/* The room for the tombstones of one run. */
#define TOMBSTONE_BYTES (2 << 20)

/* The room for an image that is sent is a multiple of this. */
#define CODES_STEP (2 << 20)

/* The most workspace to ask for on account of long rows. */
#define LONG_ROW_BYTES (80 << 20)

/* There is room for this many hits, within these limits in bytes. */
#define HITS_LEAST 65536
#define HIT_BYTES_LEAST (4 << 20)
#define HIT_BYTES_MOST (16 << 20)

struct GsResidentSearch
{
    const GsIndex *index;
    int column;
    const GsProgram *program;
    GsConnection *connection;
    GsRequest request;
    uint64 input_room;
    bool has_sent_program;
    bool decodes;
};

GsRequest
gs_request_about(Relation index, GsRequestKind kind)
{
    GsRequest request = {.kind = kind};

    if (index)
        strlcpy(request.path, gs_relation_path(index), GS_PATH_SIZE);
    return request;
}

GsSegmentName
gs_segment_name(const GsSegment *segment)
{
    return (GsSegmentName){{segment->id.halves[0], segment->id.halves[1]}, segment->slot};
}

GsSegmentName
gs_entries_name(const GsSegment *segment, int column, bool decodes)
{
    GsSegmentName name = gs_segment_name(segment);

    name.image = gs_image_name(column, segment->labelled | (decodes ? segment->coded : 0));
    return name;
}

/* Returns the size of buffer that the search needs. */
static uint64
lay_out(GsResidentSearch *search, const GsHitFilter *filter, uint64 input_size)
{
    GsSearchJob *job = &search->request.search.job;
    uint64 hit_bytes = Min(Max(HITS_LEAST * gs_hit_size(filter), HIT_BYTES_LEAST), HIT_BYTES_MOST);

    search->request.search.queries_offset = gs_align_up(search->program->size, GS_JOB_ALIGN);
    search->input_room = gs_align_up(input_size + TOMBSTONE_BYTES, GS_JOB_ALIGN);
    job->filter = *filter;
    job->input_offset =
        search->request.search.queries_offset + GS_TARGETS_MAX * sizeof(GsSegmentQuery);
    job->hits_offset = job->input_offset + search->input_room;
    job->hits_max = hit_bytes / gs_hit_size(filter);
    return job->hits_offset + hit_bytes;
}

static void
give_up(GsResidentSearch *search)
{
    gs_connection_give_up(search->connection);
    gs_connection_close(search->connection);
}

/* The GPU workspace to ask for.  If the server gives less, a run only takes more launches. */
static uint64
workspace_wanted(const GsResidentPlan *plan, bool decodes)
{
    const GsListing *listing = plan->listing;
    uint32 count = Min(plan->at_once, listing->nslots);
    uint32 most_entries = 0;

    for (uint32 slot = 0; slot < listing->nslots; slot++)
        most_entries = Max(most_entries, listing->segments[slot]->header.entries);

    uint64 results = count * (gs_results_size(plan->program->row_bits, most_entries) + BLCKSZ);
    uint64 long_rows =
        Min((uint64) count * gs_pages_wanted(plan->index) * GS_PAGE_ROOM / 4, LONG_ROW_BYTES);
    uint64 decoding = decodes ? 0
                              : gs_decoding_workspace(listing, plan->column,
                                                      gs_program_suits_codes(plan->program), count);

    /* With coded segments, a device lets the results take only half of its workspace. */
    return results + Max(long_rows, decoding > 0 ? Max(decoding, results) : 0);
}

/* Rounded up, because the server reuses a buffer only for a request of the same size. */
static uint64
room_for_codes(const GsResidentPlan *plan)
{
    uint64 largest = 0;

    for (uint32 slot = 0; plan->sends_codes && slot < plan->listing->nslots; slot++)
    {
        const GsSegment *segment = plan->listing->segments[slot];

        if (segment->coded & 1U << plan->column)
            largest = Max(largest, segment->header.pages * GS_PAGE_ROOM +
                                       segment->header.entries * sizeof(GsTid));
    }
    return gs_align_up(largest, CODES_STEP);
}

GsResidentSearch *
gs_resident_open(const GsResidentPlan *plan)
{
    GsResidentSearch *search = palloc(sizeof(GsResidentSearch));

    *search = (GsResidentSearch){plan->index, plan->column, plan->program, gs_connection_create(),
                                 gs_request_about(plan->index->relation, GS_REQUEST_SEARCH)};
    search->decodes = !plan->sends_codes && !gs_program_suits_codes(plan->program) &&
                      gs_has_room_to_decode(plan->index, plan->listing, plan->column);
    if (gs_connection_open(search->connection,
                           lay_out(search, plan->filter, plan->map_size + room_for_codes(plan)),
                           workspace_wanted(plan, search->decodes), gs_engine == GS_ENGINE_GPU))
        return search;
    give_up(search);
    return NULL;
}

bool
gs_resident_decodes(const GsResidentSearch *search)
{
    return search->decodes;
}

static GsSegmentQuery *
queries_of(const GsResidentSearch *search)
{
    return (GsSegmentQuery *) (search->connection->buffer + search->request.search.queries_offset);
}

void
gs_resident_begin(GsResidentSearch *search, GsVisibility map)
{
    GsSearchJob *job = &search->request.search.job;

    search->request.search.nqueries = 0;
    job->input_size = job->map_size = map.size;
    job->map_start = map.start;
    if (map.size > 0)
        memcpy(search->connection->buffer + job->input_offset, map.map, map.size);
}

GsOutcome
gs_resident_skip(GsResidentSearch *search, const GsSegment *segment)
{
    if (search->request.search.nqueries == GS_TARGETS_MAX)
        return GS_NO_ROOM;
    queries_of(search)[search->request.search.nqueries++] =
        (GsSegmentQuery){gs_entries_name(segment, search->column, search->decodes)};
    return GS_DONE;
}

GsOutcome
gs_resident_add(GsResidentSearch *search, const GsSegment *segment, bool may_have_dead)
{
    const GsHeader *header = &segment->header;
    GsSearchJob *job = &search->request.search.job;
    const GsMeta *meta = &search->index->meta;
    uint32 new_pages = NEW_PAGES_MAX * (gs_first_pages(search->index) / meta->segment_pages);
    uint64 offset = job->input_offset + job->input_size;
    bool any_dead = false;

    if (search->request.search.nqueries == GS_TARGETS_MAX ||
        (may_have_dead && job->input_size + gs_tombstones_size(segment) > search->input_room))
        return GS_NO_ROOM;
    if (may_have_dead &&
        !gs_read_tombstones(search->index, segment, (uint8 *) search->connection->buffer + offset,
                            &any_dead))
        return GS_REPLACED;
    if (any_dead)
        job->input_size += gs_tombstones_size(segment);

    /* A sealed segment has stopped growing, so it is worth having whole. */
    queries_of(search)[search->request.search.nqueries++] = (GsSegmentQuery){
        gs_entries_name(segment, search->column, search->decodes), header->entries,
        header->is_sealed ? PG_UINT32_MAX : header->pages - Min(header->pages, new_pages),
        any_dead ? offset : 0};
    return GS_DONE;
}

GsOutcome
gs_resident_send(GsResidentSearch *search, const GsCodedReader *reader)
{
    GsSearchJob *job = &search->request.search.job;
    uint64 start = gs_align_up(job->input_size, GS_JOB_ALIGN);
    uint64 end = start + gs_image_size(&reader->image);

    Assert(search->request.search.nqueries == 1);
    if (end > search->input_room)
        return GS_NO_ROOM;
    job->input_size = end;
    search->request.search.image_offset = job->input_offset + start;
    search->request.search.image = reader->image;
    return gs_coded_read_whole(reader, search->connection->buffer + job->input_offset + start)
               ? GS_DONE
               : GS_REPLACED;
}

GsOutcome
gs_resident_run(GsResidentSearch *search, GsSearchStep *step)
{
    const GsSearchJob *job = &search->request.search.job;
    GsConnection *connection = search->connection;

    search->request.program_size = search->has_sent_program ? 0 : search->program->size;
    search->has_sent_program = true;
    memcpy(connection->buffer, search->program, search->request.program_size);
    if (!gs_connection_ask(connection, &search->request))
    {
        give_up(search);
        return GS_FAILED;
    }
    *step = (GsSearchStep){queries_of(search), search->request.search.nqueries,
                           connection->buffer + job->hits_offset, connection->reply.nhits,
                           job->hits_max};
    return step->nhits <= step->hits_max ? GS_DONE : GS_NO_ROOM;
}

/* An offer names a slot's current segment, which makes the server drop any other that it has. */
void
gs_resident_forget_empty(Relation index, const GsListing *listing)
{
    GsRequest request = gs_request_about(index, GS_REQUEST_OFFER);
    GsConnection *connection = gs_connection_create();
    bool is_heard = gs_server_is_running();

    for (uint32 slot = 0; is_heard && slot < listing->nslots; slot++)
        if (listing->segments[slot]->header.entries == 0)
        {
            request.keep.name = gs_segment_name(listing->segments[slot]);
            is_heard = (connection->is_open || gs_connection_connect(connection, false)) &&
                       gs_connection_ask(connection, &request);
        }
    gs_connection_close(connection);
}

GsReply
gs_resident_report(Relation index)
{
    GsRequest request = gs_request_about(index, GS_REQUEST_REPORT);
    GsConnection *connection = gs_connection_create();

    if (!gs_server_is_running() || !gs_connection_connect(connection, false) ||
        !gs_connection_ask(connection, &request))
        memset(&connection->reply, 0, sizeof(GsReply));
    gs_connection_close(connection);
    return connection->reply;
}
