/*
 * Searches several resident segments at once, and accounts for each of their entries.  Each search
 * runs on all the kinds of turn, which must make no difference to the hits.  Nor must it
 * matter which segments are coded.
 */
#include <stdio.h>
#include <stdlib.h>

#include "coded_images.h"
#include "engine/sets.h"
#include "rig.h"

#define SEGMENTS 7
#define SOME_SEGMENTS 0x5B
#define ROWS_MAX 20000
#define TEXT_BYTES (1 << 20)
#define MAP_BYTES 4096
#define TOMBSTONE_BYTES (ROWS_MAX / 8)
#define HITS_OFFSET (2 << 20)
#define ROWS_PER_BLOCK 10
#define DROPPED_RESULT 0
#define RESULTS (PATTERNS_MAX + 2) /* the last stands for NULL */

/* What should come out: counts by result, and for each entry 0, or 1 + its result if listed. */
typedef struct Account
{
    int64_t counts[RESULTS];
    uint8_t listed[SEGMENTS * ROWS_MAX];
} Account;

/* A turn that is over at once, so that a verifier has to renew it again and again. */
typedef struct Hurried
{
    GsTurn turn;
    const char *name;
    uint32_t later_multiprocessors;
    uint32_t renewals_allowed;
    uint32_t renewals;
    bool went_back;
    double done;
} Hurried;

static bool
renew(GsTurn *turn, double done)
{
    Hurried *hurried = (Hurried *) turn;
    uint32_t multiprocessors = turn->multiprocessors;

    turn->multiprocessors = hurried->later_multiprocessors;
    hurried->later_multiprocessors = multiprocessors;
    hurried->went_back |= done < hurried->done || done > 1;
    hurried->done = done;
    return hurried->renewals++ < hurried->renewals_allowed;
}

static void
add_row(GsColumn *column, const Case *test, uint64_t *random)
{
    static char row[64 << 10];
    size_t gap = next_random(random) % 5000 == 0 ? 15000 : next_random(random) % 3;
    size_t length = 0;

    for (const char *next = test->patterns[next_random(random) % test->npatterns]; *next; next++)
    {
        size_t size = *next == '%' ? gap : 1;

        memset(row + length, *next, size);
        length += size;
    }
    gs_column_append(column, row, next_random(random) % 2 == 0 ? length : 0);
}

/* Replaces the image at the start of the buffer with a coded one. */
static GsImage
encode_in_place(Rig *rig, GsImage image, bool is_spelled)
{
    GsPlacedImage coded = encode_image(&(GsPlacedImage){image, rig->buffer}, is_spelled);

    require_success(gs_image_size(&coded.image) <= rig->size ? NULL : "an image does not fit");
    memcpy(rig->buffer, coded.block, gs_image_size(&coded.image));
    free(coded.block);
    return coded.image;
}

/* "input" is the visibility map and then the tombstones. */
static GsTarget
keep_segment(Rig *rig, const Case *test, uint32_t number, bool is_coded, const uint8_t *input,
             Account *account)
{
    GsTarget target = {.image = {.capacity = TEXT_BYTES}};
    GsColumn column = gs_image_column(&target.image, rig->buffer);
    GsTid *tids = gs_image_tids(&target.image, rig->buffer);
    static uint32_t results[ROWS_MAX * 8];
    uint64_t random = 1 + number;

    gs_column_reset(&column);
    while (column.rows < (number == 0 ? 1 : ROWS_MAX / number) &&
           column.size < TEXT_BYTES - (64 << 10))
        add_row(&column, test, &random);
    gs_cpu_match(test->program, &column, results, NULL);
    target.entries = column.rows - (number == 2 ? 100 : 0);
    for (uint32_t row = 0; row < column.rows; row++)
    {
        uint32_t entry = number * ROWS_MAX + row;
        uint32_t block = entry / ROWS_PER_BLOCK;
        bool is_null = row % 17 == 3;
        uint32_t result =
            is_null ? RESULTS - 1 : gs_result_word(results, test->program->row_bits, row, 0);

        tids[row] = (GsTid){0, block, entry % ROWS_PER_BLOCK | (is_null ? GS_ENTRY_NULL : 0)};
        if (row >= target.entries || result == DROPPED_RESULT ||
            (number % 2 == 1 && (input[MAP_BYTES + row / 8] >> (row % 8) & 1)))
            continue;
        if (input[block / 4] >> (block % 4 * 2) & 1)
            account->counts[result]++;
        else
            account->listed[entry] = 1 + result;
    }
    gs_column_survey(&column);
    target.image = (GsImage){TEXT_BYTES, column.size, column.longest_row, column.rows};
    if (is_coded)
        target.image = encode_in_place(rig, target.image, number % 3 == 0);
    require_success(rig->device->keep(rig->mirror, gs_image_size(&target.image), &target.block));
    return target;
}

static bool
settles(const Account *expected, char *hits, uint64_t nhits, const GsHitFilter *filter)
{
    static const Account nothing_left;
    static Account account;

    account = *expected;
    for (uint64_t i = 0; i < nhits; i++)
    {
        GsHit *hit = (GsHit *) (hits + i * gs_hit_size(filter));
        uint32_t result = hit->tid.offset & GS_ENTRY_NULL ? RESULTS - 1 : *gs_hit_words(hit);
        uint32_t entry =
            gs_tid_block(hit->tid) * ROWS_PER_BLOCK + (hit->tid.offset & ~GS_ENTRY_FLAGS);

        if (result >= RESULTS || entry >= SEGMENTS * ROWS_MAX)
            return false;
        account.counts[result] -= hit->count;
        account.listed[entry] -= hit->count == 0 ? 1 + result : 0;
    }
    return memcmp(&account, &nothing_left, sizeof(Account)) == 0;
}

/* Gives the rig so many times the least workspace that will do. */
static void
fit_workspace(Rig *rig, const GsTarget *targets, uint32_t row_bits, uint32_t roominess)
{
    uint64_t least = 0;

    for (uint32_t i = 0; i < SEGMENTS; i++)
        if (rig->device->workspace_for(&targets[i].image, row_bits) > least)
            least = rig->device->workspace_for(&targets[i].image, row_bits);
    rig->device->detach(rig->mirror);
    require_success(rig->device->attach(rig->buffer, rig->size, least * roominess, &rig->mirror));
}

/* "coded" has a bit for each segment. */
static void
search_segments(const GsDevice *device, const Case *test, uint32_t coded, uint32_t roominess,
                const char *name)
{
    GsRequirement requirement = requirement_of(test->program);
    Rig rig = rig_create(device, 4 << 20, 0);
    GsSearchJob job = {.filter = {test->program->row_bits, 1, .drops = {1U << DROPPED_RESULT}},
                       .input_offset = rig.job.data_offset,
                       .input_size = MAP_BYTES + TOMBSTONE_BYTES,
                       .map_size = MAP_BYTES,
                       .hits_offset = HITS_OFFSET,
                       .hits_max = SEGMENTS * ROWS_MAX};
    Hurried turns[] = {{{true, 0, UINT32_MAX, renew}, "resident segments", 0, UINT32_MAX},
                       {{false, 3, UINT32_MAX, renew}, "on few multiprocessors", 3, UINT32_MAX},
                       {{false, 1, 0, renew}, "in a turn that is not renewed", 1, 0},
                       {{false, 1, 0, renew}, "in many turns, confined", 1, UINT32_MAX},
                       {{false, 0, 0, renew}, "in many turns, confined or not", 1, UINT32_MAX}};
    bool has_verifier = gs_program_verifier(test->program) != NULL;
    Account *account = allocate_pages(sizeof(Account));
    uint8_t input[MAP_BYTES + TOMBSTONE_BYTES];
    GsTarget targets[SEGMENTS];
    uint64_t random = 1;
    uint64_t nhits = 0;

    for (size_t i = 0; i < sizeof(input); i++)
        input[i] = next_random(&random) >> 32;
    for (uint32_t i = 0; i < SEGMENTS; i++)
    {
        targets[i] = keep_segment(&rig, test, i, coded >> i & 1, input, account);
        targets[i].tombstones_offset = i % 2 == 1 ? job.input_offset + MAP_BYTES : 0;
    }
    if (coded != 0)
        fit_workspace(&rig, targets, test->program->row_bits, roominess);
    memcpy(rig.buffer + job.input_offset, input, sizeof(input));
    for (size_t i = 0; i < sizeof(turns) / sizeof(turns[0]); i++)
    {
        Hurried *hurried = &turns[i];
        bool is_hurried = has_verifier && hurried->turn.milliseconds == 0;
        const char *problem =
            device->search(rig.mirror, &job, test->program, coded != 0 ? &requirement : NULL,
                           targets, SEGMENTS, &hurried->turn, &nhits);

        if (is_hurried && hurried->renewals_allowed == 0)
            report(problem && strcmp(problem, GS_ABANDONED) == 0 && !device->failure(), name,
                   hurried->name);
        else
            report(
                !problem && nhits > 0 &&
                    settles(account, rig.buffer + HITS_OFFSET, nhits, &job.filter) &&
                    !hurried->went_back &&
                    (is_hurried ? hurried->renewals > 0 : has_verifier || hurried->renewals == 0),
                name, hurried->name);
        memset(rig.buffer + HITS_OFFSET, 0x55, job.hits_max * gs_hit_size(&job.filter));
    }
    for (uint32_t i = 0; i < SEGMENTS; i++)
        device->discard(targets[i].block);
    free_pages(account, sizeof(Account));
    rig_destroy(&rig);
}

void
test_searching(const GsDevice *device, const Case *test)
{
    char name[100];

    search_segments(device, test, 0, 0, test->name);
    (void) snprintf(name, sizeof(name), "%s, with some segments coded", test->name);
    search_segments(device, test, SOME_SEGMENTS, 1, name);
    (void) snprintf(name, sizeof(name), "%s, with all but one coded", test->name);
    search_segments(device, test, (1 << SEGMENTS) - 2, SEGMENTS, name);
}
