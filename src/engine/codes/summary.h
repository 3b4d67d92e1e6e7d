/*
 * Summaries, by which an engine skips the stretches of a coded column that cannot match.  What the
 * bits mean is part of the disk format.
 *
 * A stretch's summary covers, whole, every row that has a code in it, and the row of the code that
 * follows it.  So a row that matches has all of its stretches read, and an engine that starts after
 * a skipped stretch may ignore the text up to the first terminator.  For those rows it has
 *
 *     GS_NON_ASCII_BIT    if there is any character outside ASCII
 *     gs_character_bit    of each such character
 *     gs_gram_bit         of every four consecutive bytes, unless that is below GS_FIRST_GRAM_BIT
 *
 * Characters have bits of their own so that a rare one, such as the Kelvin sign that ILIKE takes
 * for a "k", is known to be absent even where most bits are set.  A summary may have further bits
 * set.  It has all of them if its text is not valid UTF-8.
 */
#ifndef GS_CODES_SUMMARY_H
#define GS_CODES_SUMMARY_H

#include "engine/codes/format.h"

#define GS_GRAM_BYTES 4
#define GS_NON_ASCII_BIT 0
#define GS_FIRST_GRAM_BIT 256

/* The bit in which the two cases of an ASCII letter differ.  Grams ignore it in every byte. */
#define GS_CASE_BIT 0x20U

/* The first byte is in the low bits. */
GS_INLINE uint32_t
gs_gram_bit(uint32_t gram)
{
    return (gram | GS_CASE_BIT * 0x01010101U) * 0x9E3779B1U / (UINT32_MAX / GS_SUMMARY_BITS + 1);
}

GS_INLINE uint32_t
gs_character_bit(uint32_t code_point)
{
    return 1 + code_point % (GS_FIRST_GRAM_BIT - 1);
}

/* Working space, with a byte for each bit. */
typedef struct GsSummarizer
{
    uint8_t one[GS_SUMMARY_BITS];   /* of a stretch; 0 or 0xFF */
    uint8_t eight[GS_SUMMARY_BITS]; /* of the stretches that share a byte of each slice */
} GsSummarizer;

/* "starts" has each stretch's place in the text, and then the text's size. */
GS_EXTERN void gs_summarize(GsSummarizer *summarizer, const GsColumn *column,
                            const uint32_t *starts, const GsCodedHeader *header, uint8_t *summaries,
                            GsPoll poll);

#endif
