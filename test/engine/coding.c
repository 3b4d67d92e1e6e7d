/* Any text comes back from its block, and a block that contradicts itself is refused. */
#include <stdlib.h>

#include "coded_texts.h"
#include "engine/codes/decode.h"
#include "engine/codes/encode.h"
#include "rig.h"

#define TEXT_BYTES (8 << 20)
#define SUBJECT "coded columns"

static bool
decodes_whole(const GsCodedColumn *coded, const GsColumn *column)
{
    Text copy = text_create(column->size + gs_decoded_row_room(&coded->header), 1);
    GsRowCursor cursor = {0};

    while (cursor.row < column->rows)
        gs_decode_rows(coded, &cursor, column->rows, &copy.column, copy.column.size + 5000, NULL);

    bool passed = copy.column.size == column->size &&
                  coded->header.longest_row == column->longest_row &&
                  memcmp(copy.column.text, column->text, column->size) == 0;

    text_destroy(&copy);
    return passed;
}

static bool
decodes_single_rows(const GsCodedColumn *coded, Text *text)
{
    uint8_t *value = allocate_exactly(gs_decoded_row_room(&coded->header));
    GsRowCursor cursor = {0};
    bool passed = true;

    for (uint32_t row = 0; row < text->column.rows && passed;
         row += 1 + next_random(&text->random) % (1 << row % 11))
    {
        const char *expected = (char *) text->column.text + gs_column_row_start(&text->column, row);

        cursor = row % 3 == 0 ? (GsRowCursor){0} : cursor;
        gs_seek_row(coded, &cursor, row);
        passed = gs_decode_row(coded, &cursor, value, NULL) == strlen(expected) &&
                 strcmp((char *) value, expected) == 0;
    }
    free(value);
    return passed;
}

/* Empties the text afterwards. */
static void
check_round_trip(Text *text, const char *name)
{
    Block block = encode_text(&text->column);
    GsCodedColumn coded = gs_coded_column(&block.header, block.bytes);

    report(gs_coded_block_is_valid(block.bytes, block.size, NULL) &&
               decodes_whole(&coded, &text->column) && decodes_single_rows(&coded, text),
           SUBJECT, name);
    gs_column_reset(&text->column);
    free(block.bytes);
}

static void
test_round_trips(Text *text, const Case *test)
{
    static char same[3 << 20];

    add_instance(text, "", 0, false);
    check_round_trip(text, "one empty row comes back");
    for (int i = 0; i < 2 * GS_STRETCH_CODES; i++)
        add_instance(text, "", 0, false);
    check_round_trip(text, "empty rows that fill their stretches come back");
    add_noise(text, 256, 1 << 20);
    check_round_trip(text, "any bytes come back");
    add_scraps(text, test, 2 << 20);
    check_round_trip(text, "scraps come back");
    add_scraps(text, test, 2 << 20);
    add_noise(text, 256, text->column.size + 1000);
    check_round_trip(text, "so do they with the last column's dictionary");
    memset(same, 'a', sizeof(same));
    gs_column_append(&text->column, same, sizeof(same));
    add_instance(text, "x%y", 2 << 20, false);
    check_round_trip(text, "rows of megabytes come back");

    /* These would make more long symbols than the spellings have room for. */
    add_noise(text, 128, 400 << 10);
    for (int i = 0; i < 4; i++)
    {
        memcpy(text->column.text + text->column.size, text->column.text, text->column.size);
        text->column.size *= 2;
    }
    text->column.rows *= 16;

    uint64_t longest_row = text->column.longest_row;

    gs_column_survey(&text->column);
    text->column.longest_row = longest_row;
    check_round_trip(text, "long repeats come back");
}

static void
test_capacity(Text *text)
{
    void *memory = allocate_exactly(gs_encoder_size());
    uint64_t capacity = gs_worthwhile_size(1 << 20);
    void *block = allocate_exactly(capacity);

    add_noise(text, 96, 1 << 20);
    report(gs_encode_column(gs_encoder_init(memory), &text->column, block, capacity, NULL) == 0,
           SUBJECT, "random text stays plain");
    gs_column_reset(&text->column);
    add_digits(text, 1 << 20);

    uint64_t size = gs_encode_column(gs_encoder_init(memory), &text->column, block, capacity, NULL);
    uint8_t *exact = allocate_exactly(size + 1);

    report(
        size > 0 &&
            gs_encode_column(gs_encoder_init(memory), &text->column, exact, size - 1, NULL) == 0 &&
            gs_encode_column(gs_encoder_init(memory), &text->column, exact, size, NULL) == size &&
            memcmp(exact, block, size) == 0,
        SUBJECT, "a block has the same bytes each time, and takes no more than its capacity");
    gs_column_reset(&text->column);
    free(exact);
    free(block);
    free(memory);
}

static bool
is_refused_with(const Block *block, uint64_t offset, uint8_t flipped)
{
    block->bytes[offset] ^= flipped;

    bool is_refused = !gs_coded_block_is_valid(block->bytes, block->size, NULL);

    block->bytes[offset] ^= flipped;
    return is_refused;
}

static void
test_validation(Text *text)
{
    add_digits(text, 100000);

    Block block = spell_text(&text->column);
    const uint64_t offsets[] = {offsetof(GsCodedHeader, magic),
                                offsetof(GsCodedHeader, rows),
                                offsetof(GsCodedHeader, text_size),
                                offsetof(GsCodedHeader, ncodes),
                                offsetof(GsCodedHeader, nenders),
                                offsetof(GsCodedHeader, unused),
                                GS_SYMBOLS_OFFSET + '2' * sizeof(uint32_t),
                                GS_SYMBOLS_OFFSET + '2' * sizeof(uint32_t) + 3,
                                GS_SPELLINGS_OFFSET,
                                gs_coded_codes_offset(&block.header) + 1,
                                gs_coded_marks_offset(&block.header) + sizeof(uint32_t)};
    bool passed = gs_coded_block_is_valid(block.bytes, block.size, NULL) &&
                  !gs_coded_block_is_valid(block.bytes, block.size - 1, NULL);

    for (size_t i = 0; i < sizeof(offsets) / sizeof(*offsets); i++)
        passed &= is_refused_with(&block, offsets[i], 2);
    report(passed, SUBJECT, "a damaged header, symbol, spelling, code or mark is refused");
    free(block.bytes);
}

void
test_coding(const Case *cases, int ncases)
{
    Text text = text_create(TEXT_BYTES, 1);

    test_round_trips(&text, &cases[ncases - 1]);
    test_capacity(&text);
    test_validation(&text);
    text_destroy(&text);
}
