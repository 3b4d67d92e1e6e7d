/*
 * Feeds the server's request handler with valid conversations in which a few bytes are wrong: in
 * the messages, the program, the panel or the rest of the buffer.  It is meant for a build with
 * sanitizers.
 *
 *     request-fuzzer CASES SECONDS
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "engine/coded_images.h"
#include "engine/scenario.h"
#include "server/emulator.h"
#include "server/request.h"
#include "server/residents.h"

#define BUFFER_SIZE (2 << 20)
#define TEXT_OFFSET (768 << 10)
#define IMAGE_OFFSET (1 << 20)
#define TEXT_BYTES 8192
#define PART_BYTES (32 << 10)

/* A scenario with no more than these fits the buffer. */
#define PANEL_ROWS 40
#define PANEL_PROGRAM_BYTES (64 << 10)

static uint64_t seed = 1;
static uint64_t accepted;
static uint64_t accepted_panels;
static uint64_t refused;

static void
spoil(void *bytes, size_t size)
{
    static const uint32_t edges[] = {0,       1,           0xFF,       0x100,      0xFFFF,
                                     0x10000, BUFFER_SIZE, 0x7FFFFFFF, 0xFFFFFF00, 0xFFFFFFFF};

    while (next_random(&seed) % 4 == 0)
    {
        /* Headers come first, so favour the start. */
        size_t reach = next_random(&seed) % 2 == 0 && size > 512 ? 512 : size;
        uint32_t *word = (uint32_t *) bytes + next_random(&seed) % (reach / sizeof(uint32_t));
        uint64_t choice = next_random(&seed);

        *word = choice % 2 == 0 ? *word ^ 1U << (choice / 2 % 32)
                                : edges[choice / 2 % (sizeof(edges) / sizeof(*edges))];
    }
}

static bool
send_message(GsSession *session, GsRequest request, bool may_spoil)
{
    GsReply reply = {.problem = ""};

    request.version = GS_PROTOCOL_VERSION;
    (void) snprintf(request.path, sizeof(request.path), INDEX_PATH);
    if (may_spoil)
        spoil(&request, sizeof(request));

    /* The pool would really allocate whatever size it is allowed to. */
    request.memory_limit = request.pinned_limit = 128 << 20;

    bool is_accepted = !gs_answer_request(session, &request, sizeof(request), &reply);

    ++*(is_accepted ? &accepted : &refused);
    return is_accepted;
}

static bool
ask(GsSession *session, GsRequest request)
{
    return send_message(session, request, true);
}

static void
fill_column(GsColumn *column, const Case *test)
{
    gs_column_reset(column);
    while (column->size < TEXT_BYTES - 256)
    {
        const char *row = test->patterns[next_random(&seed) % test->npatterns];

        gs_column_append(column, row, strlen(row));
    }
}

static void
spoil_column(GsColumn *column)
{
    spoil(column->text, column->size);
    spoil(column->marks, gs_mark_count(column->size) * sizeof(uint32_t));
}

/* Each part by itself, since the summaries are most of a small block. */
static void
spoil_codes(const GsPlacedImage *placed)
{
    const GsCodedHeader *header = &placed->image.coded;
    const uint64_t starts[] = {GS_SYMBOLS_OFFSET, gs_coded_codes_offset(header),
                               gs_coded_marks_offset(header), gs_coded_summaries_offset(header),
                               gs_image_size(&placed->image)};

    for (size_t i = 0; i + 1 < sizeof(starts) / sizeof(*starts); i++)
        spoil((char *) placed->block + starts[i], starts[i + 1] - starts[i]);
}

/* Plain or coded. */
static GsImage
write_image(void *block, const Case *test)
{
    GsPlacedImage plain = {{.capacity = TEXT_BYTES}, block};
    GsColumn column = gs_image_column(&plain.image, block);

    fill_column(&column, test);
    plain.image = (GsImage){TEXT_BYTES, column.size, column.longest_row, column.rows};
    if (next_random(&seed) % 2 == 0)
    {
        spoil_column(&column);
        return plain.image;
    }

    GsPlacedImage coded = encode_image(&plain, next_random(&seed) % 16 > 0);

    spoil_codes(&coded);
    memcpy(block, coded.block, gs_image_size(&coded.image));
    free(coded.block);
    return coded.image;
}

static bool
send_image(GsSession *session, const Case *test)
{
    GsRequest request = {.kind = GS_REQUEST_KEEP,
                         .keep.image = write_image(session->buffer->memory, test)};

    return ask(session, (GsRequest){.kind = GS_REQUEST_OFFER, .keep.offered_size = TEXT_BYTES}) &&
           ask(session, request);
}

static bool
send_job(GsSession *session, const Case *test)
{
    GsRequest request = {.program_size = test->program->size, .kind = GS_REQUEST_RUN};
    GsJob *job = &request.run;

    *job = (GsJob){.kind = GS_JOB_MATCH + next_random(&seed) % 3,
                   .data_offset = TEXT_OFFSET,
                   .marks_offset = TEXT_OFFSET + PART_BYTES,
                   .results_offset = TEXT_OFFSET + 2 * PART_BYTES,
                   .rounding = gs_rounding(next_random(&seed) % GS_NUMBER_TYPES, -1, false),
                   .delimiter = {2, "ab"}};

    GsColumn column = gs_job_column(job, session->buffer->memory);

    fill_column(&column, test);
    spoil_column(&column);
    job->rows = column.rows;
    job->data_size =
        job->kind == GS_JOB_ROUND ? job->rows * gs_number_width(job->rounding.type) : column.size;
    memcpy(session->buffer->memory, test->program, test->program->size);
    spoil(session->buffer->memory, test->program->size);
    return ask(session, request);
}

static bool
send_search(GsSession *session, const Case *test)
{
    GsSegmentQuery *query = (GsSegmentQuery *) ((char *) session->buffer->memory + TEXT_OFFSET);
    GsSearchJob job = {.filter = {test->program->row_bits, 1},
                       .input_offset = TEXT_OFFSET + PART_BYTES,
                       .input_size = PART_BYTES,
                       .map_size = 64,
                       .hits_offset = TEXT_OFFSET + 2 * PART_BYTES,
                       .hits_max = 1000};

    *query = (GsSegmentQuery){.entries = 100, .tombstones_offset = job.input_offset + job.map_size};
    spoil(query, sizeof(*query));

    GsRequest request = {.kind = GS_REQUEST_SEARCH, .search = {job, TEXT_OFFSET, 1}};

    /* The image is the resident one, or else is sent at the end of the input. */
    if (next_random(&seed) % 2 == 0)
    {
        request.search.image_offset = IMAGE_OFFSET;
        request.search.image = write_image((char *) session->buffer->memory + IMAGE_OFFSET, test);
        request.search.job.input_size =
            IMAGE_OFFSET + gs_image_size(&request.search.image) - job.input_offset;
        request.search.job.hits_offset = BUFFER_SIZE - PART_BYTES;
    }
    return ask(session, request);
}

/* Its last bytes are the ones that say where to read: starts, codes and flags. */
static void
spoil_image(const GsPlacedImage *placed)
{
    const GsImage *image = &placed->image;
    uint64_t marks = image->kind == GS_IMAGE_NUMBERS ? 0 : gs_image_marks_offset(image);

    if (image->kind == GS_IMAGE_CODES)
    {
        spoil_codes(placed);
        return;
    }
    if (image->text_size >= sizeof(uint32_t))
        spoil(placed->block, image->text_size);
    if (gs_image_size(image) - marks >= sizeof(uint32_t))
        spoil((char *) placed->block + marks, gs_image_size(image) - marks);
}

/* Spoiling every message would leave few conversations that get as far as the panel. */
static bool
send_images(GsSession *session, const Scenario *scenario)
{
    for (uint32_t part = 0; part < scenario->nparts; part++)
        for (Column column = 0; column < IMAGES; column++)
        {
            spoil_image(&scenario->parts[part].images[column]);
            if (!scenario->parts[part].is_resident)
                continue;

            GsRequest request = keep_request(scenario, part, column, session->buffer->memory);

            if (!send_message(session, request, next_random(&seed) % 16 == 0))
                return false;
        }
    return true;
}

static bool
send_panel(GsSession *session, const Case *test)
{
    if (test->program->size > PANEL_PROGRAM_BYTES)
        return true;

    Scenario scenario =
        scenario_create((const Case *[]){test, test}, next_random(&seed), PANEL_ROWS);
    const GsPanel *panel = scenario.panel;
    char *buffer = session->buffer->memory;
    bool is_accepted = send_images(session, &scenario);

    if (is_accepted)
    {
        GsRequest request = panel_request(&scenario, buffer, BUFFER_SIZE);
        uint32_t programs_end = panel->columns[HOST].program_offset + test->program->size;

        spoil(buffer, sizeof(GsPanel));
        spoil(buffer + panel->steps_offset, (panel->nsteps + 1) * sizeof(GsStep));
        spoil(buffer + panel->columns[HOST].program_offset, test->program->size);
        spoil(buffer + programs_end, panel->size - programs_end + sizeof(uint32_t));
        spoil(request_part(&scenario, &request, buffer, draw(&scenario, scenario.nparts)),
              gs_panel_part_size(panel));
        is_accepted = ask(session, request);
        accepted_panels += is_accepted;
    }
    scenario_destroy(&scenario);
    return is_accepted;
}

int
main(int argc, char **argv)
{
    const GsDevice *device = gs_emulated_device();
    GsInventory inventory = {0};
    Case cases[CASES_MAX];
    int deserted[2] = {-1, -1};

    require_success(argc == 3 ? device->open(&inventory) : "usage: request-fuzzer CASES SECONDS");

    int ncases = read_cases(argv[1], cases);

    /* One conversation in eight is with a client that has left. */
    require_success(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, deserted) == 0 && close(deserted[1]) == 0
                        ? NULL
                        : "no socket");
    gs_turns_init(device, &inventory.cards[0]);
    gs_pool_init(device);
    gs_residents_init(device);
    for (time_t end = time(NULL) + strtol(argv[2], NULL, 10); time(NULL) <= end;)
    {
        GsSession session = {device, &inventory, {next_random(&seed) % 8 == 0 ? deserted[0] : -1}};
        const Case *test = &cases[next_random(&seed) % ncases];

        if (ask(&session, (GsRequest){.kind = GS_REQUEST_ATTACH, .attach = {BUFFER_SIZE, 1}}) &&
            session.buffer && session.buffer->size == BUFFER_SIZE && send_image(&session, test) &&
            send_job(&session, test) && send_search(&session, test))
            (void) send_panel(&session, test);
        gs_end_session(&session, true);
        gs_residents_free_unused();
    }
    printf("%sok 1 - %lu requests were accepted, %lu of them panels, and %lu refused\n1..1\n",
           accepted_panels > 0 && refused > 0 ? "" : "not ", accepted, accepted_panels, refused);
    return EXIT_SUCCESS;
}
