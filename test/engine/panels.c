/*
 * Runs random panels on the CPU engine, and through the server's request handler on a device, and
 * compares them with the reference.  One session runs them all, as a backend's would.
 */
#include <stdio.h>
#include <stdlib.h>

#include "coded_images.h"
#include "engine/panel_cpu.h"
#include "reference.h"
#include "rig.h"
#include "server/request.h"
#include "server/residents.h"

#define MEMORY_LIMIT (2ULL << 30)
#define WORKSPACE_BYTES (128 << 20)

typedef struct Trial
{
    GsSession *session;
    GsDevice *device; /* the session's, whose slices a check may shorten */
    char *buffer;
    Scenario scenario;
    GsRequest request;
    Answer expected;
} Trial;

static const char *
ask(GsSession *session, GsRequest request, GsReply *reply)
{
    request.version = GS_PROTOCOL_VERSION;
    request.memory_limit = request.pinned_limit = MEMORY_LIMIT;
    request.timeout_ms = 600000;
    *reply = (GsReply){.problem = ""};
    return gs_answer_request(session, &request, sizeof(request), reply);
}

static GsReply
must(GsSession *session, GsRequest request)
{
    GsReply reply;

    require_success(ask(session, request, &reply));
    return reply;
}

static GsPanelPart *
part_of(Trial *trial, uint32_t part)
{
    return request_part(&trial->scenario, &trial->request, trial->buffer, part);
}

static bool
gives(Trial *trial, GsRequest request, const Answer *expected)
{
    const GsPanelJob *job = &request.panel.job;

    memset(trial->buffer + job->cells_offset, 0x55,
           job->strings_offset - job->cells_offset + expected->string_bytes);
    return output_is(expected, &trial->scenario, job, must(trial->session, request).totals,
                     trial->buffer);
}

static bool
check_whole(Trial *trial)
{
    bool passed = gives(trial, trial->request, &trial->expected);

    for (uint32_t i = 0; i < trial->scenario.nparts; i++)
        passed &= part_of(trial, i)->missing == 0 &&
                  part_of(trial, i)->end == trial->scenario.parts[i].span.end;
    return passed;
}

/* The job between is not for the panel, and overwrites the device's copy of it. */
static bool
check_kept_panel(Trial *trial)
{
    GsRequest again = trial->request;
    GsJob job = {GS_JOB_ROUND, 256, 0, 256, 256, .rounding = gs_rounding(GS_INT8, 0, false)};

    must(trial->session, again);
    memset(trial->buffer, UINT8_MAX, sizeof(GsPanel));
    must(trial->session, (GsRequest){.kind = GS_REQUEST_RUN, .run = job});
    again.program_size = 0;

    bool passed = gives(trial, again, &trial->expected);

    memcpy(trial->buffer, trial->scenario.panel, sizeof(GsPanel));
    return passed;
}

static bool
check_slices(Trial *trial)
{
    uint64_t slice_bytes = trial->device->slice_bytes;

    trial->device->slice_bytes = 1;

    bool passed = gives(trial, trial->request, &trial->expected);

    trial->device->slice_bytes = slice_bytes;
    return passed;
}

static bool
check_overflows(Trial *trial)
{
    GsRequest request = trial->request;
    GsPanelJob *job = &request.panel.job;
    uint64_t *limits[] = {&job->cells_max, &job->strings_max, &job->list_max};

    job->cells_max = trial->expected.ncells;
    job->strings_max = trial->expected.string_bytes;
    job->list_max = trial->expected.nlisted;

    bool passed = gives(trial, request, &trial->expected);

    for (size_t i = 0; i < sizeof(limits) / sizeof(*limits); i++)
    {
        uint64_t enough = *limits[i];

        if (enough == 0)
            continue;
        *limits[i] = draw(&trial->scenario, 2) ? enough - 1 : draw(&trial->scenario, enough);
        passed &= must(trial->session, request).totals.overflows ==
                  (limits[i] == &job->list_max ? GS_LIST_OVERFLOWS : GS_CELLS_OVERFLOW);
        *limits[i] = enough;
    }
    return passed;
}

/* Asks for more rows than the last part has, which will do only if least_rows says so. */
static bool
check_missing(Trial *trial)
{
    uint32_t last = trial->scenario.nparts - 1;
    const Part *part = &trial->scenario.parts[last];
    GsPanelPart *asked = part_of(trial, last);
    GsImageSource *host = (GsImageSource *) (asked + 1) + HOST;
    GsPanelPart usual = *asked;

    if (!part->is_resident || part->span.end != part->nrows)
        return true;

    Answer without = reference_answer(&trial->scenario, &trial->request.panel.job, 0, last);

    asked->span.end++;

    bool passed = gives(trial, trial->request, &trial->expected) && asked->end == part->nrows;

    asked->least_rows++;
    passed &= gives(trial, trial->request, &without) && asked->missing == (1 << IMAGES) - 1 &&
              asked->end == part->span.first;
    *asked = usual;
    host->number = GS_IMAGES_MAX - 1;
    passed &= gives(trial, trial->request, &without) && asked->missing == 1 << HOST;
    host->number = SMALL;
    passed &= ask(trial->session, trial->request, &(GsReply){.problem = ""}) != NULL;
    host->number = HOST;
    answer_destroy(&without);
    return passed;
}

/* A step that would read the strings of a coded image makes the request invalid. */
static bool
check_coded_strings(Trial *trial)
{
    GsPanel *panel = (GsPanel *) trial->buffer;
    GsStep *steps = (GsStep *) (trial->buffer + panel->steps_offset);

    for (GsStep *step = steps; step < steps + panel->nsteps; step++)
        if (step->kind == GS_STEP_BITS &&
            trial->scenario.parts[0].images[step->column].image.kind == GS_IMAGE_CODES)
        {
            step->kind = GS_STEP_STRING_HEAD;

            const char *problem = ask(trial->session, trial->request, &(GsReply){.problem = ""});

            step->kind = GS_STEP_BITS;
            return problem && strcmp(problem, "invalid request for a panel") == 0;
        }
    return true;
}

/* The second run reuses the patterns' results.  This engine can read the strings of codes too. */
static bool
check_cpu(Trial *trial)
{
    const Scenario *scenario = &trial->scenario;
    const GsPanelJob *job = &trial->request.panel.job;
    const Part *part = &scenario->parts[0];
    Answer expected = reference_answer(scenario, job, 0, 1);
    GsPlacedImage images[IMAGES];

    for (Column column = 0; column < IMAGES; column++)
        images[column] =
            part->images[column].image.kind == GS_IMAGE_ENTRIES && scenario->seed % 2 == 0
                ? encode_image(&part->images[column], scenario->seed % 8 > 0)
                : part->images[column];

    uint64_t size = gs_cpu_panel_workspace(scenario->panel, job, images);
    void *workspace = memset(allocate(size), 0x55, size);
    GsRequirement requirements[IMAGES];
    bool passed = true;

    for (Column column = MESSAGE; column <= HOST; column++)
        requirements[column] = requirement_of(gs_panel_program(scenario->panel, column));
    for (int has_matched = 0; has_matched <= 1; has_matched++)
        passed &=
            output_is(&expected, scenario, job,
                      gs_cpu_run_panel(scenario->panel, requirements, job, images, &part->span,
                                       trial->buffer, workspace, has_matched, NULL),
                      trial->buffer);
    for (Column column = 0; column < IMAGES; column++)
        if (images[column].block != part->images[column].block)
            free(images[column].block);
    free(workspace);
    answer_destroy(&expected);
    return passed;
}

/* Fills every slot, so that the count does not depend on the scenarios before. */
static bool
keeps_segments(Trial *trial)
{
    Scenario *scenario = &trial->scenario;
    GsRequest asking = {.kind = GS_REQUEST_REPORT, .path = INDEX_PATH};
    uint64_t entries = 0;

    for (uint32_t slot = 0; slot < PARTS_MAX; slot++)
    {
        uint32_t part = slot < scenario->nparts ? slot : 0;
        bool is_whole = slot == part && scenario->parts[part].is_resident;

        for (Column column = is_whole ? 0 : TIDS; column < IMAGES; column++)
        {
            GsRequest request = keep_request(scenario, part, column, trial->buffer);

            request.keep.name.slot = slot;
            require_success(must(trial->session, request).is_kept ? NULL : "no room for an image");
        }
        entries += scenario->parts[part].nrows;
    }
    gs_residents_free_unused();

    GsResidency total = must(trial->session, asking).report.index;

    return total.segments == PARTS_MAX && total.entries == entries;
}

/*
 * Lets the session use only a random share of its workspace.  Then parts are run in several groups
 * or not at all, and the tables may be too small, but no answer may be wrong.
 */
static bool
check_small_workspace(Trial *trial)
{
    Scenario *scenario = &trial->scenario;
    uint64_t *workspace = &trial->session->buffer->workspace;
    uint64_t granted = *workspace;
    Scenario run = *scenario;

    *workspace = draw(scenario, 256 << draw(scenario, 15));

    GsPanelTotals totals = must(trial->session, trial->request).totals;

    *workspace = granted;
    for (uint32_t i = 0; i < scenario->nparts; i++)
        run.parts[i].span.end = part_of(trial, i)->end;

    Answer expected = reference_answer(&run, &trial->request.panel.job, 0, run.nparts);
    bool passed = totals.overflows == GS_CELLS_OVERFLOW ||
                  output_is(&expected, &run, &trial->request.panel.job, totals, trial->buffer);

    answer_destroy(&expected);
    return passed;
}

static const struct
{
    const char *name;
    bool (*passes)(Trial *trial);
} checks[] = {{"on the CPU engine alone", check_cpu},
              {"over resident and streamed parts", check_whole},
              {"kept by the session", check_kept_panel},
              {"a part at a time", check_slices},
              {"with just enough room, and with less", check_overflows},
              {"with images that are short, absent or of the wrong kind", check_missing},
              {"with a step that reads coded strings", check_coded_strings},
              {"in a small workspace", check_small_workspace}};

#define CHECKS (sizeof(checks) / sizeof(*checks))

static bool
has_mixed_column(const Scenario *scenario)
{
    uint32_t coded = 0;

    for (uint32_t i = 0; i < scenario->nparts; i++)
        coded += scenario->parts[i].images[MESSAGE].image.kind == GS_IMAGE_CODES;
    return coded > 0 && coded < scenario->nparts;
}

/* The most in a part.  It takes over half a million for a GPU's threads to run several each. */
static uint32_t
rows_for(uint64_t seed, bool may_be_large)
{
    if (may_be_large && seed % 100 == 0)
        return 800000;
    return seed % 20 == 0 ? 12000 : 1200;
}

void
test_panels(const GsDevice *given, const GsInventory *inventory, const Case *cases, int ncases)
{
    static GsDevice device;
    bool has_failed[CHECKS] = {false};
    bool are_kept = true;
    uint32_t mixed = 0;

    device = *given;
    gs_turns_init(&device, &inventory->cards[0]);
    gs_pool_init(&device);
    gs_residents_init(&device);

    GsSession session = {&device, inventory, {.socket = -1}};
    bool may_be_large = given == gs_cuda_device() && !is_quick;

    must(&session, (GsRequest){.kind = GS_REQUEST_ATTACH,
                               .attach = {may_be_large ? 512 << 20 : 64 << 20, WORKSPACE_BYTES}});
    for (uint64_t seed = 1; seed <= (is_quick ? 60 : 600); seed++)
    {
        const Case *texts[] = {&cases[seed % ncases], &cases[seed / 3 % ncases]};
        Trial trial = {&session, &device, session.buffer->memory,
                       scenario_create(texts, seed, rows_for(seed, may_be_large))};

        mixed += has_mixed_column(&trial.scenario);
        are_kept &= keeps_segments(&trial);
        trial.request = panel_request(&trial.scenario, trial.buffer, session.buffer->size);
        trial.expected =
            reference_answer(&trial.scenario, &trial.request.panel.job, 0, trial.scenario.nparts);
        for (size_t i = 0; i < CHECKS; i++)
            if (!checks[i].passes(&trial))
            {
                printf("# seed %lu fails %s\n", seed, checks[i].name);
                has_failed[i] = true;
            }
        answer_destroy(&trial.expected);
        scenario_destroy(&trial.scenario);
    }
    gs_end_session(&session, true);

    report(mixed > 0, "random panels", "some have both coded and plain images of a column");
    report(are_kept, "random panels", "a slot counts once, and a new segment replaces its images");
    for (size_t i = 0; i < CHECKS; i++)
        report(!has_failed[i], "random panels", checks[i].name);
}
