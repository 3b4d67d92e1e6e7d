/* Reads a coded segment's summaries, and then matches it here or sends it to the GPU. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/image_match.h"
#include "interrupts.h"
#include "search/coded.h"
#include "search/visibility.h"

/*
 * The results for a whole segment are held at once.  If they would be larger than this, as with a
 * very large set of rules, the segment is decoded and searched a part at a time instead.
 */
#define RESULT_BYTES_MAX (32 << 20)

/* Hits are collected from this many entries at a time.  Their results fill whole words. */
#define COLLECTED_ENTRIES 8192

/*
 * Reading a whole segment to send it takes as long as matching one in this many of its stretches
 * here.
 */
#define SENT_SHARE 3

/* Memory that is kept from segment to segment. */
typedef struct Room
{
    void *bytes;
    uint64 size;
} Room;

struct GsCodedSearch
{
    GsResidentPlan plan;
    GsHitList *hits;
    MemoryContext context;
    GsRequirement requirement;
    GsCodedReader reader;

    Room block;
    Room results;
    Room workspace;
    Room tombstones;

    GsResidentSearch *gpu;
    bool may_send; /* until the GPU fails, or has no room for a segment or its hits */
};

GsCodedSearch *
gs_coded_search_create(const GsResidentPlan *plan, GsHitList *hits)
{
    GsCodedSearch *search = palloc0(sizeof(GsCodedSearch));
    void *workspace = palloc(gs_derivation_size());

    search->plan = *plan;
    search->plan.at_once = 1;
    search->plan.sends_codes = search->may_send = true;
    search->hits = hits;
    search->context = CurrentMemoryContext;
    gs_derive_requirement(plan->program, &search->requirement, workspace, gs_check_interrupts);
    pfree(workspace);
    return search;
}

static void *
reserve(const GsCodedSearch *search, Room *room, uint64 size)
{
    if (size > room->size)
    {
        if (room->bytes)
            pfree(room->bytes);
        *room = (Room){0};
        room->bytes = MemoryContextAlloc(search->context, size + size / 4);
        room->size = size + size / 4;
    }
    return room->bytes;
}

/* Whether the hit filter would drop all of the segment's entries if none of them matched. */
static bool
drops_unmatched(const GsCodedSearch *search, const GsSegment *segment)
{
    const GsHitFilter *filter = search->plan.filter;
    GsSummary summary = gs_segment_summary(segment, search->plan.column);

    return (filter->drops[0] & 1) != 0 && !summary.has_undecided &&
           (filter->drops_null || !summary.has_null);
}

static void
collect(GsHitList *hits, GsVisibility visibility, GsEntries all)
{
    for (uint32 first = 0; first < all.count; first += COLLECTED_ENTRIES)
    {
        GsEntries some = {all.results + (uint64) first / 32 * hits->filter.row_bits,
                          all.tids + first, all.tombstones, first,
                          Min(COLLECTED_ENTRIES, all.count - first)};

        CHECK_FOR_INTERRUPTS();
        hits->count += gs_cpu_collect_hits(&hits->filter, visibility, &some,
                                           gs_hit_list_reserve(hits, some.count));
    }
}

static GsOutcome
search_here(GsCodedSearch *search, const GsSegment *segment, GsVisibility visibility)
{
    const GsProgram *program = search->plan.program;
    GsPlacedImage placed = {search->reader.image, search->reader.block};
    uint64 results_size = gs_results_size(program->row_bits, placed.image.rows);

    if (search->reader.nselected == 0 && drops_unmatched(search, segment))
        return GS_DONE;
    if (results_size > RESULT_BYTES_MAX)
        return GS_NO_ROOM;

    uint8 *tombstones = reserve(search, &search->tombstones, gs_tombstones_size(segment));
    uint32 *results = reserve(search, &search->results, results_size);
    bool any_dead;

    if (!gs_read_tombstones(search->plan.index, segment, tombstones, &any_dead) ||
        !gs_coded_read_selected(&search->reader))
        return GS_REPLACED;
    gs_image_match(program, &search->requirement, &placed, results,
                   reserve(search, &search->workspace, gs_image_match_workspace(&placed.image)),
                   gs_check_interrupts);
    collect(search->hits, visibility,
            (GsEntries){results, gs_image_tids(&placed.image, placed.block),
                        any_dead ? tombstones : NULL, 0, placed.image.rows});
    return GS_DONE;
}

static GsOutcome
search_on_gpu(GsCodedSearch *search, const GsSegment *segment, GsVisibility visibility)
{
    GsHitList *hits = search->hits;
    GsSearchStep step;

    if (!search->gpu)
        search->gpu = gs_resident_open(&search->plan);
    if (!search->gpu)
        return GS_FAILED;
    gs_resident_begin(search->gpu,
                      gs_slice_visibility(visibility, segment->first_block, segment->last_block));

    GsOutcome outcome = gs_resident_add(search->gpu, segment, true);

    if (outcome == GS_DONE)
        outcome = gs_resident_send(search->gpu, &search->reader);
    if (outcome == GS_DONE)
        outcome = gs_resident_run(search->gpu, &step);
    if (outcome != GS_DONE)
        return outcome;
    if (!step.queries->is_searched)
        return GS_NO_ROOM;
    memcpy(gs_hit_list_reserve(hits, step.nhits), step.hits,
           step.nhits * gs_hit_size(&hits->filter));
    hits->count += step.nhits;
    return GS_DONE;
}

GsOutcome
gs_search_codes(GsCodedSearch *search, const GsSegment *segment, GsVisibility visibility,
                GsSending sending, GsEngine *engine)
{
    GsCodedReader *reader = &search->reader;

    if (!gs_coded_open(reader, search->plan.index, segment, search->plan.column) ||
        !gs_coded_select(reader, &search->requirement,
                         reserve(search, &search->block, gs_image_size(&reader->image))))
        return GS_REPLACED;

    bool is_quicker = reader->nselected * SENT_SHARE > gs_coded_stretches(&reader->image.coded);

    if (search->may_send &&
        (sending == GS_SEND_ALWAYS || (sending == GS_SEND_IF_QUICKER && is_quicker)))
    {
        GsOutcome outcome = search_on_gpu(search, segment, visibility);

        *engine = GS_GPU;
        if (outcome == GS_DONE || outcome == GS_REPLACED)
            return outcome;
        search->may_send = false;
    }
    *engine = GS_CPU;
    return sending == GS_SEND_ALWAYS ? GS_NO_ROOM : search_here(search, segment, visibility);
}
