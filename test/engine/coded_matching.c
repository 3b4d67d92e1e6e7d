/*
 * A program gives the same results on a coded column as the plain engine does on its text.  Each
 * text is run as the encoder writes it, and with a code for each byte, which lets a test put a
 * match on any boundary.  Summaries are always used, and a GPU gets all of a case's blocks in one
 * call.
 */
#include <stdio.h>
#include <stdlib.h>

#include "coded_gpu.h"
#include "rig.h"

#define TEXT_BYTES (8 << 20)

static const char *
pattern_for(const Case *test, uint64_t turn)
{
    return test->patterns[turn % test->npatterns];
}

static void
make_scraps(Text *text, const Case *test)
{
    add_scraps(text, test, is_quick ? 200000 : 600000);
}

/* The gap grows by a byte each time, which moves the match across symbols, groups and marks. */
static void
make_slide(Text *text, const Case *test)
{
    for (uint64_t gap = 0; gap < 3 * GS_MARK_CODES; gap++)
    {
        add_instance(text, pattern_for(test, gap), gap, false);
        add_instance(text, "", 0, false);
        add_instance(text, pattern_for(test, gap), gap, true);
    }
}

/* Lone matches that slide across the starts of stretches, with others that can be skipped between.
 */
static void
make_sparse(Text *text, const Case *test)
{
    add_instance(text, pattern_for(test, 0), 0, false);
    for (uint64_t i = 0; i < (is_quick ? 4 : 16); i++)
    {
        add_digits(text, 3 * (i + 1) * GS_STRETCH_CODES - i * (i + 1) / 3);
        add_instance(text, pattern_for(test, i), i % 3, false);
    }
    add_digits(text, text->column.size + 3 * GS_STRETCH_CODES);
    add_instance(text, pattern_for(test, 1), 0, false);
}

/* A row's literals lie in different stretches, near enough to be summarized and then too far. */
static void
make_long_rows(Text *text, const Case *test)
{
    const size_t gaps[] = {1500, 20000, 20000, is_quick ? 100000 : 1000000};

    for (size_t i = 0; i < sizeof(gaps) / sizeof(*gaps); i++)
    {
        add_digits(text, text->column.size + 2 * GS_STRETCH_CODES);
        add_instance(text, pattern_for(test, i), gaps[i], i == 2);
    }
}

static void
make_one_row(Text *text, const Case *test)
{
    add_instance(text, pattern_for(test, 0), 0, false);
}

/* An automaton ignores a stray continuation byte, so the match has none of the expected grams. */
static void
make_malformed(Text *text, const Case *test)
{
    char pattern[256] = "";
    size_t length = 0;

    for (const char *next = pattern_for(test, 0); *next && length + 2 < sizeof(pattern); next++)
    {
        pattern[length++] = *next;
        if ((*next & 0x80) == 0)
            pattern[length++] = (char) 0x80;
    }
    add_instance(text, pattern, 1, false);
    add_digits(text, 3 * GS_STRETCH_CODES);
    add_noise(text, 256, 4 * GS_STRETCH_CODES);

    /* The plain engine would take the next row's bytes for the rest of a character. */
    for (uint8_t *byte = text->column.text; byte < text->column.text + text->column.size; byte++)
        if (*byte >= 0x80 && memchr(byte, 0, 4))
            *byte = '2';
    add_instance(text, pattern_for(test, 0), 0, false);
    add_digits(text, text->column.size + 10);
}

static const struct
{
    const char *name;
    void (*make)(Text *text, const Case *test);
} layouts[] = {{"coded, in random rows", make_scraps},
               {"coded, at every offset", make_slide},
               {"coded, between skipped stretches", make_sparse},
               {"coded, in long rows", make_long_rows},
               {"coded, in a single row", make_one_row},
               {"coded, among malformed characters", make_malformed}};

#define LAYOUTS (sizeof(layouts) / sizeof(*layouts))
#define BLOCKS (2 * LAYOUTS)

/* Returns the rows that have a result, or 0 if any is wrong. */
static uint32_t
compare(const GsProgram *program, const GsColumn *column, const uint32_t *expected,
        uint32_t *results, bool on_gpu)
{
    uint32_t hits = 0;

    if (on_gpu)
        gs_cpu_finish(program, column, results, NULL, never_stop);
    for (uint32_t row = 0; row < column->rows; row++)
        for (uint32_t word = 0; word * 32 < program->row_bits; word++)
        {
            uint32_t wanted = gs_result_word(expected, program->row_bits, row, word);
            uint32_t result = gs_result_word(results, program->row_bits, row, word);

            if (result != wanted)
            {
                printf("# word %u of row %u gave %u instead of %u\n", word, row, result, wanted);
                return 0;
            }
            hits += wanted != 0;
        }
    return hits;
}

static void
match_blocks(const GsProgram *program, const GsRequirement *requirement, const Block *blocks,
             bool on_gpu, uint32_t **results, uint32_t *skipped)
{
    static bool has_room_for_all;

    has_room_for_all = !has_room_for_all;
    if (on_gpu)
        match_blocks_on_gpu(program, requirement, blocks, BLOCKS, has_room_for_all, results);
    for (size_t i = 0; i < BLOCKS && !on_gpu; i++)
        results[i] = match_block(program, requirement, &blocks[i], skipped);
}

/* The cases that have four letters in a row in every match, and no trie. */
static bool
should_skip(const Case *test)
{
    static const char *const names[] = {"a word",
                                        "a longer one",
                                        "several literals",
                                        "keywords",
                                        "a sign that folds to a letter",
                                        "verified literals"};

    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
        if (strcmp(test->name, names[i]) == 0)
            return true;
    return false;
}

/* With several blocks for each multiprocessor, a GPU divides its work by blocks. */
static void
test_many_blocks(const Case *test, const GsRequirement *requirement)
{
    enum
    {
        KINDS = 3,
        COUNT = 601
    };
    const GsProgram *program = test->program;
    Text texts[KINDS];
    Block blocks[COUNT];
    uint32_t *expected[KINDS];
    uint32_t *results[COUNT];
    bool passed = true;

    for (int i = 0; i < KINDS; i++)
    {
        texts[i] = text_create(TEXT_BYTES, i + 1);
        add_scraps(&texts[i], test, 20000 + 25000 * i);
        blocks[i] = spell_text(&texts[i].column);
        expected[i] = allocate_exactly(gs_results_size(program->row_bits, texts[i].column.rows));
        gs_cpu_match(program, &texts[i].column, expected[i], never_stop);
    }
    for (int i = KINDS; i < COUNT; i++)
        blocks[i] = blocks[i % KINDS];
    match_blocks_on_gpu(program, requirement, blocks, COUNT, false, results);
    for (int i = 0; i < COUNT; i++)
    {
        passed &=
            compare(program, &texts[i % KINDS].column, expected[i % KINDS], results[i], true) > 0;
        free(results[i]);
    }
    report(passed, test->name, "coded, in hundreds of blocks");
    for (int i = 0; i < KINDS; i++)
    {
        text_destroy(&texts[i]);
        free(blocks[i].bytes);
        free(expected[i]);
    }
}

void
test_coded_matching(const Case *test, bool on_gpu)
{
    const GsProgram *program = test->program;
    const GsRequirement requirement = requirement_of(program);
    Text texts[LAYOUTS];
    Block blocks[BLOCKS];
    uint32_t *results[BLOCKS];
    uint32_t skipped = 0;
    uint64_t random = program->size;

    for (size_t i = 0; i < LAYOUTS; i++)
    {
        texts[i] = text_create(TEXT_BYTES, i + 1);
        layouts[i].make(&texts[i], test);
        blocks[2 * i] = encode_text(&texts[i].column);
        blocks[2 * i + 1] = spell_text(&texts[i].column);
    }
    match_blocks(program, &requirement, blocks, on_gpu, results, &skipped);
    for (size_t i = 0; i < LAYOUTS; i++)
    {
        const GsColumn *column = &texts[i].column;
        uint32_t *expected = allocate_exactly(gs_results_size(program->row_bits, column->rows));
        bool passed = true;

        gs_cpu_match(program, column, expected, never_stop);
        for (size_t j = 2 * i; j < 2 * i + 2; j++)
        {
            passed &= compare(program, column, expected, results[j], on_gpu) > 0;
            damage_block(&blocks[j], &random);
            free(results[j]);
        }
        report(passed, test->name, layouts[i].name);
        text_destroy(&texts[i]);
        free(expected);
    }
    if (!on_gpu && should_skip(test))
        report(skipped >= 10, test->name, "summaries skip stretches");
    if (on_gpu && !is_quick && should_skip(test))
        test_many_blocks(test, &requirement);

    /* Only a crash or a sanitizer can fail this. */
    match_blocks(program, &requirement, blocks, on_gpu, results, &skipped);
    report(true, test->name, "damaged blocks are harmless");
    for (size_t i = 0; i < BLOCKS; i++)
    {
        free(results[i]);
        free(blocks[i].bytes);
    }
}
