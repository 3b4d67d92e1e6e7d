/*
 * A coded column: the text of a GsColumn, compressed so that an automaton can run on it as it is.
 * This is a disk format.  It is one block with no pointers, whose parts follow one another:
 *
 *     header      a GsCodedHeader, from which every offset follows
 *     symbols     for each of GS_CODES codes, a uint32_t: offset into the spellings << 8 | length
 *     spellings   the symbols' bytes, and padding
 *     codes       12 bits each, from the low bits of the first byte; zeros fill the last mark
 *     marks       for every GS_MARK_CODES codes, a uint32_t: the rows that ended before them
 *     summaries   for each of GS_SUMMARY_BITS bits, a "slice" that has that bit of every stretch
 *
 * The symbols and spellings are the dictionary, and the text is the codes' symbols back to back.  A
 * zero byte can only end a symbol, so no code belongs to two rows.  Those "enders" have the lowest
 * codes, so rows are counted without the dictionary.  A symbol may end inside a character.
 *
 * A stretch is GS_STRETCH_CODES codes, which is about 256 kB of logs.  summary.h says what its
 * summary holds.
 *
 * Given a header that passes gs_coded_header_is_valid, and that is kept apart from the block, the
 * decoder and both engines stay inside the block whatever it holds.  So it need not all be read,
 * and it may lie in memory that another process can write.
 */
#ifndef GS_CODES_FORMAT_H
#define GS_CODES_FORMAT_H

#include "engine/cpu.h"

#define GS_CODED_MAGIC 0x31435347U /* "GSC1" */
#define GS_CODED_TEXT_MAX (1U << 28)

#define GS_CODE_BITS 12
#define GS_CODES (1U << GS_CODE_BITS)
#define GS_SYMBOL_MAX 255
#define GS_SPELLINGS_MAX (1U << 18)

/* Lets the longest symbol be read, in whole vectors, from any offset. */
#define GS_SPELLINGS_PADDING 256

#define GS_MARK_CODES 128
#define GS_STRETCH_CODES 32768
#define GS_STRETCHES_MAX (GS_CODED_TEXT_MAX / GS_STRETCH_CODES)
#define GS_SUMMARY_BITS 32768

/* The alignment of the codes in a block.  The block itself needs 16, and is fastest with this. */
#define GS_CODES_ALIGN 128

typedef struct GsCodedHeader
{
    uint32_t magic;
    uint32_t rows;
    uint32_t text_size; /* with the terminators */
    uint32_t longest_row;
    uint32_t ncodes;
    uint32_t nenders; /* the codes below this end a row */
    uint32_t spellings_size;
    uint32_t unused;
} GsCodedHeader;

/* A trusted header, and where the parts of its block are. */
typedef struct GsCodedColumn
{
    GsCodedHeader header;
    const uint32_t *symbols;
    const uint8_t *spellings;
    const uint8_t *codes;
    const uint32_t *marks;
    const uint8_t *summaries;
} GsCodedColumn;

typedef struct GsSymbol
{
    const uint8_t *bytes;
    uint32_t length; /* 0 for a code that is not in use */
} GsSymbol;

#define GS_SYMBOLS_OFFSET sizeof(GsCodedHeader)
#define GS_SPELLINGS_OFFSET (GS_SYMBOLS_OFFSET + GS_CODES * sizeof(uint32_t))

GS_INLINE uint32_t
gs_coded_marks(const GsCodedHeader *header)
{
    return (uint32_t) gs_divide_up(header->ncodes, GS_MARK_CODES);
}

GS_INLINE uint32_t
gs_coded_stretches(const GsCodedHeader *header)
{
    return (uint32_t) gs_divide_up(header->ncodes, GS_STRETCH_CODES);
}

/* The bytes of a slice, or of any set of stretches: stretch i is bit i % 8 of byte i / 8. */
GS_INLINE uint32_t
gs_slice_size(const GsCodedHeader *header)
{
    return (uint32_t) gs_divide_up(gs_coded_stretches(header), 8);
}

GS_INLINE bool
gs_has_stretch(const uint8_t *stretches, uint32_t stretch)
{
    return (stretches[stretch / 8] >> (stretch % 8) & 1) != 0;
}

/* The offset, in bytes from the first code, at which the code at this position begins. */
GS_INLINE uint32_t
gs_code_byte(uint32_t position)
{
    return position + position / 2;
}

GS_INLINE uint64_t
gs_coded_codes_offset(const GsCodedHeader *header)
{
    return gs_align_up(GS_SPELLINGS_OFFSET + header->spellings_size + GS_SPELLINGS_PADDING,
                       GS_CODES_ALIGN);
}

/* Where a stretch's codes begin, and those of the one before end. */
GS_INLINE uint64_t
gs_coded_stretch_offset(const GsCodedHeader *header, uint32_t stretch)
{
    uint64_t mark =
        gs_least((uint64_t) stretch * (GS_STRETCH_CODES / GS_MARK_CODES), gs_coded_marks(header));

    return gs_coded_codes_offset(header) + mark * gs_code_byte(GS_MARK_CODES);
}

GS_INLINE uint64_t
gs_coded_marks_offset(const GsCodedHeader *header)
{
    return gs_coded_stretch_offset(header, gs_coded_stretches(header));
}

GS_INLINE uint64_t
gs_coded_summaries_offset(const GsCodedHeader *header)
{
    return gs_coded_marks_offset(header) + gs_coded_marks(header) * sizeof(uint32_t);
}

GS_INLINE uint64_t
gs_coded_size(const GsCodedHeader *header)
{
    return gs_coded_summaries_offset(header) + (uint64_t) GS_SUMMARY_BITS * gs_slice_size(header);
}

/* Does not read the block, which may be on a device. */
GS_INLINE GsCodedColumn
gs_coded_column(const GsCodedHeader *header, const void *block)
{
    const uint8_t *bytes = (const uint8_t *) block;
    GsCodedColumn column = {*header,
                            (const uint32_t *) (bytes + GS_SYMBOLS_OFFSET),
                            bytes + GS_SPELLINGS_OFFSET,
                            bytes + gs_coded_codes_offset(header),
                            (const uint32_t *) (bytes + gs_coded_marks_offset(header)),
                            bytes + gs_coded_summaries_offset(header)};

    return column;
}

GS_INLINE uint32_t
gs_code_at(const GsCodedColumn *column, uint32_t position)
{
    const uint8_t *bytes = column->codes + gs_code_byte(position);

    return (uint32_t) (bytes[0] | bytes[1] << 8) >> (position % 2 * 4) & (GS_CODES - 1);
}

GS_INLINE bool
gs_ends_row(const GsCodedColumn *column, uint32_t code)
{
    return code < column->header.nenders;
}

GS_INLINE GsSymbol
gs_symbol(const GsCodedColumn *column, uint32_t code)
{
    uint32_t packed = column->symbols[code];
    uint32_t limit = column->header.spellings_size;
    GsSymbol symbol = {column->spellings + (packed >> 8 < limit ? packed >> 8 : limit),
                       packed & GS_SYMBOL_MAX};

    return symbol;
}

/* The length of the UTF-8 character that begins with this byte, which is outside ASCII. */
GS_INLINE uint32_t
gs_character_length(uint32_t lead)
{
    return lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
}

/* Eight bytes, with the first in the low bits. */
static inline uint64_t
gs_load_word(const uint8_t *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof(word));
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

/* "poll" is NULL if the caller cannot be interrupted. */
static inline void
gs_poll(GsPoll poll)
{
    if (poll != NULL)
        poll();
}

/* Whether an untrusted header describes a block of exactly this size. */
GS_EXTERN bool gs_coded_header_is_valid(const GsCodedHeader *header, uint64_t size);

/*
 * Whether an untrusted block's header, dictionary, codes and marks agree.  A change that turns it
 * into another valid block, or that touches only the summaries, takes a checksum to notice.
 */
GS_EXTERN bool gs_coded_block_is_valid(const void *block, uint64_t size, GsPoll poll);

#endif
