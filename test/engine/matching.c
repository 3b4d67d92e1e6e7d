/* Moves matches, near misses and row ends across every boundary that an engine has. */
#include <stdio.h>

#include "rig.h"

#define TEXT_BYTES (16 << 20)
#define RESULT_BYTES (16 << 20)
#define SAMPLE_BYTES 128
#define FILLER '.'

/* The CPU engine's block, the longest period.  It is 13 * 512, and the GPU's are powers of two. */
#define LONGEST_PERIOD 6656

static const char *
after_character(const char *text)
{
    do
        text++;
    while ((*text & 0xC0) == 0x80);
    return text;
}

static bool
naive_like(const char *text, const char *pattern)
{
    const char *retry_pattern = NULL;
    const char *retry_text = NULL;

    while (*text)
    {
        if (*pattern == '%')
        {
            retry_pattern = ++pattern;
            retry_text = text;
        }
        else if (*pattern == '_' || *pattern == *text)
            text = *pattern++ == '_' ? after_character(text) : text + 1;
        else if (!retry_pattern)
            return false;
        else
        {
            pattern = retry_pattern;
            text = retry_text = after_character(retry_text);
        }
    }
    return pattern[strspn(pattern, "%")] == '\0';
}

static uint32_t
expected_result(const Case *test, const char *row)
{
    for (int i = 0; i < test->npatterns; i++)
        if (naive_like(row, test->patterns[i]))
            return test->ranked ? test->npatterns - i : 1;
    return 0;
}

/* Adds the rows that match to *hits, and returns whether all are right. */
static bool
check(Rig *rig, const Case *test, uint64_t *hits)
{
    const uint32_t *results = rig_match(rig, test->program);
    const char *row = (const char *) rig->column.text;

    for (uint32_t i = 0; i < rig->column.rows; i++, row += strlen(row) + 1)
    {
        uint32_t expected = expected_result(test, row);
        uint32_t result = gs_result_word(results, test->program->row_bits, i, 0);

        if (result != expected)
        {
            printf("# row %u, of %zu bytes at offset %td, gave %u instead of %u\n", i, strlen(row),
                   row - (const char *) rig->column.text, result, expected);
            return false;
        }
        *hits += expected != 0;
    }
    return true;
}

/* Adds a row that matches the pattern, with "first_gap" bytes for its first % and "gap" after. */
static void
add_sample(Rig *rig, const char *pattern, size_t first_gap, size_t gap, bool spoil)
{
    static char row[TEXT_BYTES];
    size_t length = 0;
    size_t last_letter = SIZE_MAX;

    for (; *pattern; pattern++)
    {
        if (*pattern == '%')
        {
            memset(row + length, FILLER, first_gap);
            length += first_gap;
            first_gap = gap;
        }
        else if (*pattern == '_')
        {
            row[length++] = (char) 0xC3;
            row[length++] = (char) 0xB1;
        }
        else
        {
            last_letter = length;
            row[length++] = *pattern;
        }
    }
    if (spoil && last_letter != SIZE_MAX)
        row[last_letter] ^= 2;
    gs_column_append(&rig->column, row, length);
}

static void
pad_to(Rig *rig, uint64_t size)
{
    static char filler[2 * LONGEST_PERIOD * 4];

    memset(filler, FILLER, size - rig->column.size - 1);
    gs_column_append(&rig->column, filler, size - rig->column.size - 1);
}

static const char *
pattern_for(const Case *test, uint64_t turn)
{
    return test->patterns[turn % test->npatterns];
}

/* A hit, a near miss and a hit cut in two by a row's end, at a stride prime to every period. */
static bool
slide(Rig *rig, const Case *test, uint64_t *hits)
{
    const uint64_t stride = 3 * SAMPLE_BYTES + 5;

    gs_column_reset(&rig->column);
    for (uint64_t i = 0; i < LONGEST_PERIOD; i++)
    {
        const char *pattern = pattern_for(test, i / 2);
        const char *middle = after_character(pattern[0] == '%' ? pattern + 1 : pattern);
        char first_half[SAMPLE_BYTES] = "";

        add_sample(rig, pattern, 5, 3, false);
        add_sample(rig, pattern, 5, 3, true);
        if (pattern[0] != '\0')
        {
            memcpy(first_half, pattern, middle - pattern);
            add_sample(rig, first_half, 0, 0, false);
            add_sample(rig, middle, 0, 0, false);
        }
        pad_to(rig, (i + 1) * stride);
    }
    return check(rig, test, hits);
}

/* What the last batch left behind the column's end is full of matches. */
static bool
end_batches(Rig *rig, const Case *test, uint64_t *hits)
{
    for (uint64_t gap = 0; gap < 2100; gap += gap >= 530 ? 509 : is_quick ? 51 : 1)
        for (int spoil = 0; spoil < 2; spoil++)
        {
            gs_column_reset(&rig->column);
            add_sample(rig, pattern_for(test, gap), gap, 0, spoil);
            if (!check(rig, test, hits))
                return false;
        }
    return true;
}

/*
 * A warp reads long rows in chunks of 256 bytes, 32 at a time, and guesses from the 16 bytes before
 * each.  After a hit and a near miss comes a hit cut in two, whose start must be forgotten.
 */
static bool
spread(Rig *rig, const Case *test, uint64_t *hits)
{
    const uint64_t chunk = GS_MARK_BYTES;

    gs_column_reset(&rig->column);
    for (uint64_t i = 0; i < (is_quick ? 40 : 150); i++)
    {
        const char *pattern = pattern_for(test, i);
        const char *last_gap = strrchr(pattern, '%');
        uint64_t first_gap = (1 + i % 35) * chunk - i % 23;
        uint64_t gap = (1 + i * 7 % 33) * chunk - i % 3;
        char first_part[SAMPLE_BYTES] = "";

        for (int spoil = 0; spoil < 2; spoil++)
        {
            pad_to(rig, gs_align_up(rig->column.size + 4, chunk) - 2 + i % 4);
            add_sample(rig, pattern, first_gap, gap / (1 + strlen(pattern) / 16), spoil);
        }
        if (!last_gap)
            continue;
        if (last_gap[1] == '\0' && last_gap > pattern)
            last_gap--;
        while (last_gap > pattern && *last_gap != '%')
            last_gap--;
        memcpy(first_part, pattern, last_gap + 1 - pattern);
        add_sample(rig, first_part, first_gap, chunk + i, false);
        add_sample(rig, last_gap, gap, 1, false);
    }
    return check(rig, test, hits);
}

/* A row that covers an aligned megabyte is cut into pieces.  These just do, or just do not. */
static bool
outgrow(Rig *rig, const Case *test, uint64_t *hits)
{
    const uint64_t huge = 1 << 20;

    gs_column_reset(&rig->column);
    for (uint64_t i = 0; i < (is_quick ? 2 : 6); i++)
    {
        uint64_t start = gs_align_up(rig->column.size + 9000, huge) + (i % 3 == 2 ? -8200 : i % 3);

        while (start - rig->column.size > 2 * LONGEST_PERIOD)
            pad_to(rig, rig->column.size + LONGEST_PERIOD);
        pad_to(rig, start);
        add_sample(rig, pattern_for(test, i), i < 3 ? huge - 3 : 8190, i < 3 ? 5000 : huge / 2,
                   false);
    }
    return check(rig, test, hits);
}

/* Pieces of huge rows are 8 kB or a larger power of two, and the CPU polls at each megabyte. */
static bool
stretch(Rig *rig, const Case *test, uint64_t *hits)
{
    const uint64_t piece = 8192;
    bool passed = true;

    gs_column_reset(&rig->column);
    for (uint64_t shift = 0; shift < 40; shift++)
        for (int spoil = 0; spoil < 2; spoil++)
        {
            pad_to(rig, gs_align_up(rig->column.size + 1, piece));
            add_sample(rig, pattern_for(test, shift), 3 * piece - shift, 2 * piece + shift % 3,
                       spoil);
        }
    passed &= check(rig, test, hits);
    for (uint64_t shift = 0; shift < 4; shift++)
    {
        gs_column_reset(&rig->column);
        add_sample(rig, pattern_for(test, shift), (1 << 20) - shift * shift * 3, 600000,
                   shift == 1);
        add_sample(rig, pattern_for(test, shift), 0, 300000, shift == 2);
        passed &= check(rig, test, hits);
    }
    return passed;
}

/* Adds rows made of scraps of the patterns, some with up to "gap" bytes of filler after them. */
static void
add_scraps(Rig *rig, const Case *test, int rows, size_t unit, size_t gap)
{
    static char row[(64 << 10) + SAMPLE_BYTES + LONGEST_PERIOD];
    uint64_t random = 1;

    for (int i = 0; i < rows; i++)
    {
        size_t wanted = next_random(&random) % (i % 500 == 0 ? 64 << 10 : unit << (i % 9));
        size_t length = 0;

        while (length < wanted)
        {
            const char *scrap = pattern_for(test, next_random(&random));

            for (uint64_t skip = next_random(&random) % 4; skip > 0 && *scrap; skip--)
                scrap = after_character(scrap);
            for (bool stop = false; *scrap && !stop; scrap++)
            {
                if (*scrap != '%')
                    row[length++] = *scrap;
                stop = (scrap[1] & 0xC0) != 0x80 && next_random(&random) % 16 == 0;
            }
            if (length == 0 || next_random(&random) % 4 == 0)
                for (size_t n = 1 + next_random(&random) % gap; n > 0; n--)
                    row[length++] = FILLER;
        }
        gs_column_append(&rig->column, row, length);
    }
}

/* Rows of all lengths.  In the last ones, what a pattern remembers changes every few chunks. */
static bool
scramble(Rig *rig, const Case *test, uint64_t *hits)
{
    gs_column_reset(&rig->column);
    add_scraps(rig, test, 6000, 1, 1);
    add_scraps(rig, test, 200, 128, LONGEST_PERIOD);
    return check(rig, test, hits);
}

void
test_matching(const GsDevice *device, const Case *test)
{
    static const struct
    {
        const char *name;
        bool (*run)(Rig *rig, const Case *test, uint64_t *hits);
    } layouts[] = {{"at every offset", slide}, {"at the end of a batch", end_batches},
                   {"across chunks", spread},  {"in rows that are nearly huge", outgrow},
                   {"in long rows", stretch},  {"in random rows", scramble}};
    Rig rig = rig_create(device, TEXT_BYTES, RESULT_BYTES);

    for (size_t i = 0; i < sizeof(layouts) / sizeof(layouts[0]); i++)
    {
        uint64_t hits = 0;
        bool passed = layouts[i].run(&rig, test, &hits);

        report(passed && hits > 0, test->name, layouts[i].name);
    }
    rig_destroy(&rig);
}
