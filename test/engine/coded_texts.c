/* Makes the texts and blocks of coded_texts.h. */
#include "coded_texts.h"

#include <stdlib.h>

#include "engine/codes/encode.h"
#include "engine/codes/match.h"
#include "engine/codes/summary.h"

#define ROW_BYTES (4 << 20)

static char row[ROW_BYTES];

void *
allocate_exactly(uint64_t size)
{
    void *memory = malloc(size);

    if (!memory)
        abort();
    return memory;
}

void
never_stop(void)
{
}

Text
text_create(uint64_t capacity, uint64_t seed)
{
    Text text = {{allocate_pages(capacity + GS_COLUMN_PADDING),
                  allocate_pages(gs_mark_count(capacity) * sizeof(uint32_t))},
                 capacity,
                 seed};

    return text;
}

void
text_destroy(Text *text)
{
    free_pages(text->column.text, text->capacity + GS_COLUMN_PADDING);
    free_pages(text->column.marks, gs_mark_count(text->capacity) * sizeof(uint32_t));
}

static void
add_row(Text *text, size_t length)
{
    require_success(text->column.size + length < text->capacity ? NULL : "the text is too long");
    gs_column_append(&text->column, row, length);
}

static uint64_t
below(Text *text, uint64_t limit)
{
    return next_random(&text->random) % limit;
}

static char
random_digit(Text *text)
{
    return (char) ('2' + below(text, 8));
}

void
add_instance(Text *text, const char *pattern, size_t gap, bool spoil)
{
    size_t length = 0;
    size_t last_letter = SIZE_MAX;

    for (; *pattern; pattern++)
    {
        if (*pattern == '%')
            for (size_t i = 0; i < gap; i++)
                row[length++] = random_digit(text);
        else if (*pattern == '_')
            length = stpcpy(row + length, below(text, 2) ? "ñ" : "=") - row;
        else
            row[last_letter = length++] = *pattern;
    }
    if (spoil && last_letter != SIZE_MAX)
        row[last_letter] ^= 2;
    add_row(text, length);
}

/* Whole characters from the middle of a pattern. */
static size_t
append_scrap(Text *text, const char *pattern, size_t length)
{
    const char *next = pattern + (below(text, 2) ? 0 : below(text, strlen(pattern) + 1));

    while ((*next & 0xC0) == 0x80)
        next++;
    for (; *next && ((*next & 0xC0) == 0x80 || below(text, 12) != 0); next++)
        if (*next != '%')
            row[length++] = *next;
    return length;
}

/* Too many to get a symbol each, and with the same first bytes as the cases' characters. */
static size_t
append_rare_character(Text *text, size_t length)
{
    static const char *const starts[] = {"\xC3", "\xD0", "\xE2\x82", "\xE4\xB8", "\xF0\x90\x90"};

    length = stpcpy(row + length, starts[below(text, sizeof(starts) / sizeof(*starts))]) - row;
    row[length] = (char) (0x80 + below(text, 64));
    return length + 1;
}

void
add_scraps(Text *text, const Case *test, uint64_t size)
{
    while (text->column.size < size)
    {
        size_t wanted = below(text, below(text, 2000) == 0 ? 20000 : 1 << below(text, 9));
        size_t length = 0;

        while (length < wanted)
        {
            uint64_t choice = below(text, 32);

            if (choice == 0)
                length = append_rare_character(text, length);
            else if (choice < 10)
                row[length++] = random_digit(text);
            else
                length = append_scrap(text, test->patterns[below(text, test->npatterns)], length);
        }
        add_row(text, length);

        /* Repeats make long symbols, which hold several matches. */
        for (uint64_t repeats = below(text, 200) == 0 && length < 256 ? 40 : 0; repeats > 0;
             repeats--)
            add_row(text, length);
    }
}

void
add_digits(Text *text, uint64_t size)
{
    while (text->column.size < size)
    {
        size_t left = size - text->column.size - 1;
        size_t length = left < 200 ? left : 1 + below(text, 100);

        for (size_t i = 0; i < length; i++)
            row[i] = random_digit(text);
        add_row(text, length);
    }
}

void
add_noise(Text *text, uint32_t limit, uint64_t size)
{
    while (text->column.size < size)
    {
        size_t length = below(text, 300);

        for (size_t i = 0; i < length; i++)
            row[i] = (char) (1 + below(text, limit - 1));
        add_row(text, length);
    }
}

Block
encode_text(const GsColumn *column)
{
    static GsEncoder *encoder;
    uint64_t capacity = 2 * column->size + (1 << 20);
    uint8_t *room = allocate_exactly(capacity);
    Block block;

    if (!encoder)
        encoder = gs_encoder_init(allocate_exactly(gs_encoder_size()));
    block.size = gs_encode_column(encoder, column, room, capacity, never_stop);
    if (block.size == 0)
        abort();
    block.bytes = memcpy(allocate_exactly(block.size), room, block.size);
    memcpy(&block.header, room, sizeof(block.header));
    free(room);
    return block;
}

Block
spell_text(const GsColumn *column)
{
    static GsSummarizer summarizer;
    static uint32_t starts[GS_STRETCHES_MAX + 1];
    GsCodedHeader header = {.magic = GS_CODED_MAGIC,
                            .rows = column->rows,
                            .text_size = column->size,
                            .longest_row = column->longest_row,
                            .ncodes = column->size,
                            .nenders = 1,
                            .spellings_size = UINT8_MAX + 1};
    Block block = {header, allocate_exactly(gs_coded_size(&header)), gs_coded_size(&header)};
    uint8_t *codes = block.bytes + gs_coded_codes_offset(&header);
    uint32_t *marks = (uint32_t *) (block.bytes + gs_coded_marks_offset(&header));

    memset(block.bytes, 0, block.size);
    memcpy(block.bytes, &header, sizeof(header));
    for (uint32_t byte = 0; byte <= UINT8_MAX; byte++)
    {
        ((uint32_t *) (block.bytes + GS_SYMBOLS_OFFSET))[byte] = byte << 8 | 1;
        block.bytes[GS_SPELLINGS_OFFSET + byte] = byte;
    }
    for (uint32_t i = 0, rows = 0; i < header.ncodes; rows += column->text[i++] == 0)
    {
        uint32_t shifted = column->text[i] << (i % 2 * 4);

        codes[gs_code_byte(i)] |= shifted;
        codes[gs_code_byte(i) + 1] |= shifted >> 8;
        if (i % GS_MARK_CODES == 0)
            marks[i / GS_MARK_CODES] = rows;
    }
    for (uint32_t i = 0; i <= gs_coded_stretches(&header); i++)
        starts[i] = gs_least(i * GS_STRETCH_CODES, column->size);
    gs_summarize(&summarizer, column, starts, &header,
                 block.bytes + gs_coded_summaries_offset(&header), NULL);
    return block;
}

static void
damage_word(uint32_t *words, uint64_t count, uint64_t *random)
{
    static const uint32_t edges[] = {0, 1, 0xFF, 0xFFF, 0x1000, 0x7FFFFFFF, 0xFFFFFF00, 0xFFFFFFFF};
    uint32_t *word = words + next_random(random) % count;
    uint64_t choice = next_random(random);

    *word = choice % 2 == 0 ? *word ^ 1U << (choice / 2 % 32)
                            : edges[choice / 2 % (sizeof(edges) / sizeof(*edges))];
}

void
damage_block(Block *block, uint64_t *random)
{
    GsCodedHeader header = block->header;
    const uint64_t bounds[] = {GS_SYMBOLS_OFFSET,
                               GS_SPELLINGS_OFFSET,
                               gs_coded_codes_offset(&header),
                               gs_coded_marks_offset(&header),
                               gs_coded_summaries_offset(&header),
                               block->size};

    do
    {
        const uint64_t *part =
            &bounds[next_random(random) % (sizeof(bounds) / sizeof(*bounds) - 1)];

        for (uint32_t left = 1U << next_random(random) % 12; left > 0; left--)
            damage_word((uint32_t *) (block->bytes + part[0]), (part[1] - part[0]) / 4, random);
    } while (next_random(random) % 2 == 0);
    damage_word((uint32_t *) &header, sizeof(header) / sizeof(uint32_t), random);

    /* A header may truly ask for more memory than a test should take. */
    if (gs_coded_header_is_valid(&header, block->size) &&
        header.text_size <= 2 * block->header.text_size)
        block->header = header;
    memcpy(block->bytes, &block->header, sizeof(header));
}

GsRequirement
requirement_of(const GsProgram *program)
{
    void *workspace = allocate_exactly(gs_derivation_size());
    GsRequirement requirement;

    gs_derive_requirement(program, &requirement, workspace, never_stop);
    require_success(gs_requirement_is_valid(&requirement) ? NULL : "invalid requirement");
    free(workspace);
    return requirement;
}

uint32_t *
match_block(const GsProgram *program, const GsRequirement *requirement, const Block *block,
            uint32_t *skipped)
{
    const GsCodedHeader *header = &block->header;
    uint64_t results_size = gs_results_size(program->row_bits, header->rows);
    uint32_t *results = memset(allocate_exactly(results_size), 0x55, results_size);
    uint8_t *stretches = allocate_exactly(gs_slice_size(header));
    uint8_t *copy = memcpy(allocate_exactly(block->size), block->bytes, block->size);
    void *workspace = allocate_exactly(gs_coded_workspace_size(header));
    GsCodedColumn column = gs_coded_column(header, copy);

    *skipped += gs_coded_stretches(header) -
                gs_select_stretches(requirement, header, gs_read_memory, copy, stretches);
    for (uint32_t i = 0; i < gs_coded_stretches(header); i++)
        if (!gs_has_stretch(stretches, i))
            memset(copy + gs_coded_stretch_offset(header, i), (int) i,
                   gs_coded_stretch_offset(header, i + 1) - gs_coded_stretch_offset(header, i));
    gs_coded_match(program, &column, stretches, results, workspace, never_stop);
    free(workspace);
    free(copy);
    free(stretches);
    return results;
}
