/*
 * Damages coded blocks, and gives them to the validator, the decoder and the CPU engine.  Nothing
 * may stray, and a block that still passes as valid must match as its decoded text does.  It is
 * meant for a build with sanitizers.
 *
 *     codes-fuzzer CASES SECONDS
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "engine/coded_texts.h"
#include "engine/codes/decode.h"

#define TEXT_BYTES (1 << 20)
#define ROUNDS_PER_TEXT 40

static uint64_t seed = 1;
static uint64_t accepted;
static uint64_t refused;

static void
decode_some_rows(const GsCodedColumn *column)
{
    uint8_t *value = allocate_exactly(gs_decoded_row_room(&column->header));
    GsRowCursor cursor = {0};

    for (uint32_t row = 0; row < column->header.rows; row += 1 + next_random(&seed) % 100)
    {
        gs_seek_row(column, &cursor, row);
        gs_decode_row(column, &cursor, value, NULL);
    }
    free(value);
}

static bool
agrees_with_text(const GsProgram *program, const Block *block)
{
    static const GsRequirement any_summary = {.count = 1};
    const GsCodedColumn column = gs_coded_column(&block->header, block->bytes);
    uint64_t size = gs_results_size(program->row_bits, column.header.rows);
    Text text = text_create(column.header.text_size + gs_decoded_row_room(&column.header), 1);
    uint32_t *expected = allocate_exactly(size);
    uint32_t *results = match_block(program, &any_summary, block, &(uint32_t){0});

    gs_decode_rows(&column, &(GsRowCursor){0}, column.header.rows, &text.column, UINT64_MAX, NULL);
    gs_cpu_match(program, &text.column, expected, never_stop);

    bool agrees =
        text.column.size == column.header.text_size && memcmp(results, expected, size) == 0;

    free(results);
    free(expected);
    text_destroy(&text);
    return agrees;
}

static void
fuzz_block(const GsProgram *program, const GsRequirement *requirement, Block block)
{
    block.bytes = memcpy(allocate_exactly(block.size), block.bytes, block.size);
    damage_block(&block, &seed);

    const GsCodedColumn column = gs_coded_column(&block.header, block.bytes);
    bool is_valid = gs_coded_block_is_valid(block.bytes, block.size, NULL);

    decode_some_rows(&column);
    free(match_block(program, requirement, &block, &(uint32_t){0}));
    require_success(!is_valid || agrees_with_text(program, &block) ? NULL : "wrong results");
    accepted += is_valid;
    refused += !is_valid;
    free(block.bytes);
}

static void
fuzz_case(const Case *test)
{
    const GsRequirement requirement = requirement_of(test->program);
    Text text = text_create(TEXT_BYTES, next_random(&seed));

    add_digits(&text, next_random(&seed) % (2 * GS_STRETCH_CODES));
    add_scraps(&text, test, text.column.size + (1 << next_random(&seed) % 18));

    Block block =
        next_random(&seed) % 4 == 0 ? spell_text(&text.column) : encode_text(&text.column);

    for (int i = 0; i < ROUNDS_PER_TEXT; i++)
        fuzz_block(test->program, &requirement, block);
    free(block.bytes);
    text_destroy(&text);
}

int
main(int argc, char **argv)
{
    Case cases[CASES_MAX];

    require_success(argc == 3 ? NULL : "usage: codes-fuzzer CASES SECONDS");

    int ncases = read_cases(argv[1], cases);
    time_t end = time(NULL) + strtol(argv[2], NULL, 10);

    do
        fuzz_case(&cases[next_random(&seed) % ncases]);
    while (time(NULL) < end);
    printf("1..1\n%sok 1 - %llu damaged blocks were refused, and %llu were valid ones\n",
           accepted > 0 && refused > 0 ? "" : "not ", (unsigned long long) refused,
           (unsigned long long) accepted);
    return EXIT_SUCCESS;
}
