/* Builds the summaries that summary.h describes. */
#include "engine/codes/summary.h"

#include "engine/sets.h"

/*
 * A stretch gets every bit if its first or last row reaches further out of it than this.  Otherwise
 * a long row would be read again for each of its stretches.
 */
#define REACH_MAX (64 << 10)

#define PRESENT 0xFF

/* Plain stores, unlike ORs into a bitmap, do not wait for one another. */
static void
add_grams(uint8_t *restrict bits, const uint8_t *text, const uint8_t *end)
{
#pragma GCC unroll 8
    for (; text < end; text++)
        bits[gs_gram_bit((uint32_t) gs_load_word(text))] = PRESENT;
    memset(bits, 0, GS_FIRST_GRAM_BIT);
}

/* The character outside ASCII that begins here, or 0 if it is malformed. */
static uint32_t
code_point_at(const uint8_t *text)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint32_t length = gs_character_length(text[0]);
    uint32_t code_point = text[0] & (0x7FU >> length);

    if (!gs_starts_character(text[0]) || text[0] >= 0xF8)
        return 0;
    for (uint32_t i = 1; i < length; i++)
    {
        if (gs_starts_character(text[i]))
            return 0;
        code_point = code_point << 6 | (text[i] & 0x3FU);
    }
    return code_point >= least[length] && code_point < GS_CODE_POINT_LIMIT ? code_point : 0;
}

/* Returns false if the text is not valid UTF-8. */
static bool
add_characters(uint8_t *bits, const uint8_t *text, const uint8_t *end)
{
    while (text < end)
    {
        uint64_t high_bits = gs_load_word(text) & 0x8080808080808080ULL;

        if (high_bits == 0)
        {
            text += sizeof(high_bits);
            continue;
        }
        text += gs_lowest_bit(high_bits) / 8;
        if (text >= end)
            break;

        uint32_t code_point = code_point_at(text);

        if (code_point == 0)
            return false;
        bits[GS_NON_ASCII_BIT] = bits[gs_character_bit(code_point)] = PRESENT;
        text += gs_character_length(*text);
    }
    return true;
}

/* Returns false if the stretch must get every bit. */
static bool
summarize_stretch(uint8_t *bits, const GsColumn *column, uint64_t start, uint64_t end)
{
    const uint8_t *text = column->text;
    const uint8_t *last = text + column->size - 1;
    const uint8_t *first = text + start;

    if (end < column->size)
        last = memchr(text + end, 0, gs_least(REACH_MAX, column->size - end));
    while (first > text && first[-1] != 0)
        if (text + start - --first > REACH_MAX)
            return false;
    if (!last)
        return false;
    memset(bits, 0, GS_SUMMARY_BITS);
    add_grams(bits, first, last - gs_least(last - first, GS_GRAM_BYTES - 1));
    return add_characters(bits, first, last);
}

void
gs_summarize(GsSummarizer *summarizer, const GsColumn *column, const uint32_t *starts,
             const GsCodedHeader *header, uint8_t *summaries, GsPoll poll)
{
    uint32_t nstretches = gs_coded_stretches(header);
    size_t slice_size = gs_slice_size(header);

    for (uint32_t first = 0; first < nstretches; first += 8)
    {
        memset(summarizer->eight, 0, GS_SUMMARY_BITS);
        for (uint32_t stretch = first; stretch < gs_least(first + 8, nstretches); stretch++)
        {
            uint8_t mask = 1U << (stretch - first);

            if (!summarize_stretch(summarizer->one, column, starts[stretch], starts[stretch + 1]))
                memset(summarizer->one, PRESENT, GS_SUMMARY_BITS);
            for (uint32_t bit = 0; bit < GS_SUMMARY_BITS; bit++)
                summarizer->eight[bit] |= summarizer->one[bit] & mask;
            gs_poll(poll);
        }
        for (uint32_t bit = 0; bit < GS_SUMMARY_BITS; bit++)
            summaries[bit * slice_size + first / 8] = summarizer->eight[bit];
    }
}
