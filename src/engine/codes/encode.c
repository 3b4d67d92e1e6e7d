/* Encodes a column by taking the longest symbol at each place, and lays out its block. */
#include "engine/codes/encode.h"

#include "engine/codes/summary.h"
#include "engine/codes/train.h"

/* What a code takes in a block, with its share of the marks and summaries. */
#define BITS_PER_CODE                                                                              \
    (GS_CODE_BITS + 32.0 / GS_MARK_CODES + (double) GS_SUMMARY_BITS / GS_STRETCH_CODES)

struct GsEncoder
{
    GsTrainer trainer;
    GsSummarizer summarizer;
    uint32_t stretch_starts[GS_STRETCHES_MAX + 1]; /* in the text */
};

size_t
gs_encoder_size(void)
{
    return sizeof(GsEncoder);
}

GsEncoder *
gs_encoder_init(void *memory)
{
    GsEncoder *encoder = memory;

    encoder->trainer.codes_per_byte = 0;
    encoder->trainer.reuses = 0;
    encoder->trainer.pieces = 0;
    return encoder;
}

/* Writes a whole mark's codes, filled up with zeros.  Returns how many stand for text. */
static uint32_t
encode_mark(const GsSymbolIndex *index, const uint8_t **cursor, const uint8_t *end, uint8_t *packed)
{
    uint16_t codes[GS_MARK_CODES] = {0};
    const uint8_t *text = *cursor;
    uint32_t count = 0;

    while (count < GS_MARK_CODES && text < end)
    {
        GsPrefix prefix = gs_longest_symbol(index, text);

        codes[count++] = prefix.code;
        text += prefix.length;
    }
    for (uint32_t i = 0; i < GS_MARK_CODES; i += 2)
    {
        uint32_t pair = codes[i] | (uint32_t) codes[i + 1] << GS_CODE_BITS;

        *packed++ = pair;
        *packed++ = pair >> 8;
        *packed++ = pair >> 16;
    }
    *cursor = text;
    return count;
}

/* Sets header->ncodes.  Returns false if the block outgrows its capacity. */
static bool
write_codes(GsEncoder *encoder, const GsColumn *column, GsCodedHeader *header, uint8_t *block,
            uint64_t capacity, GsPoll poll)
{
    uint8_t *codes = block + gs_coded_codes_offset(header);
    const uint8_t *text = column->text;
    const uint8_t *end = text + column->size;

    while (text < end)
    {
        GsCodedHeader grown = *header;

        grown.ncodes++;
        if (gs_coded_size(&grown) > capacity)
            return false;
        if (header->ncodes % GS_STRETCH_CODES == 0)
        {
            encoder->stretch_starts[header->ncodes / GS_STRETCH_CODES] = text - column->text;
            gs_poll(poll);
        }
        header->ncodes +=
            encode_mark(&encoder->trainer.index, &text, end, codes + gs_code_byte(header->ncodes));
    }
    encoder->stretch_starts[gs_coded_stretches(header)] = column->size;
    return true;
}

/* Also sets the header's rows and longest_row.  A GsColumn may have only a bound on the latter. */
static void
write_marks(GsCodedHeader *header, uint8_t *block, GsPoll poll)
{
    const GsCodedColumn column = gs_coded_column(header, block);
    uint32_t *marks = (uint32_t *) (block + gs_coded_marks_offset(header));
    uint32_t rows = 0;
    uint32_t row_size = 0;
    uint32_t largest = 0;

    for (uint32_t position = 0; position < column.header.ncodes; position++)
    {
        uint32_t code = gs_code_at(&column, position);
        uint32_t ends_row = gs_ends_row(&column, code);

        if (position % GS_MARK_CODES == 0)
        {
            marks[position / GS_MARK_CODES] = rows;
            if (position % GS_STRETCH_CODES == 0)
                gs_poll(poll);
        }
        row_size += gs_symbol(&column, code).length;
        largest = row_size > largest ? row_size : largest;
        row_size &= ends_row - 1;
        rows += ends_row;
    }
    header->rows = rows;
    header->longest_row = largest - 1;
}

static void
write_dictionary(const GsDictionary *dictionary, const GsCodedHeader *header, uint8_t *block)
{
    memset(block, 0, gs_coded_codes_offset(header));
    memcpy(block + GS_SYMBOLS_OFFSET, dictionary->symbols, sizeof(dictionary->symbols));
    memcpy(block + GS_SPELLINGS_OFFSET, dictionary->spellings, dictionary->spellings_size);
}

uint64_t
gs_encode_column(GsEncoder *encoder, const GsColumn *column, void *block, uint64_t capacity,
                 GsPoll poll)
{
    const GsDictionary *dictionary = &encoder->trainer.dictionary;
    GsCodedHeader header = {.magic = GS_CODED_MAGIC, .text_size = column->size};
    uint64_t least_size = gs_coded_size(&(GsCodedHeader){.ncodes = 1});

    if (column->size == 0 || column->size > GS_CODED_TEXT_MAX || capacity < least_size ||
        !gs_train(&encoder->trainer, column, (uint64_t) ((double) capacity * 8 / BITS_PER_CODE),
                  poll))
        return 0;
    header.nenders = dictionary->nenders;
    header.spellings_size = dictionary->spellings_size;
    if (!write_codes(encoder, column, &header, block, capacity, poll))
        return 0;
    write_dictionary(dictionary, &header, block);
    write_marks(&header, block, poll);
    gs_summarize(&encoder->summarizer, column, encoder->stretch_starts, &header,
                 (uint8_t *) block + gs_coded_summaries_offset(&header), poll);
    memcpy(block, &header, sizeof(header));
    return gs_coded_size(&header);
}
