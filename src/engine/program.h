/*
 * A program: what both engines run over a column.  It is plain bytes with no pointers, so it can
 * be copied between processes and to a GPU.
 *
 * A program is a header followed by passes.  Each pass reads the text once and, wherever it finds
 * a match, applies outputs to that row's result.  Applying an output is an OR or a maximum, so
 * matches may be reported in any order and any number of times.
 *
 * Results are 32-bit words, zero to begin with.  Row r owns row_bits bits from bit r * row_bits.
 */
#ifndef GS_PROGRAM_H
#define GS_PROGRAM_H

#include "engine/portable.h"

#define GS_PROGRAM_MAGIC 0x31505347U /* "GSP1" */
#define GS_PROGRAM_ALIGN 16

/* Bounds the work of checking one candidate.  Longer needles become automata. */
#define GS_LITERAL_MAX 32

#define GS_START_FILTER_BYTES 4

#define GS_STATES_MAX 65535
#define GS_CODE_POINT_LIMIT 0x110000

/* Characters outside ASCII find their class in a two-level table with pages of this size. */
#define GS_CLASS_PAGE_SIZE 128
#define GS_CLASS_PAGES (GS_CODE_POINT_LIMIT / GS_CLASS_PAGE_SIZE)

/* In byte_class: the characters that start with this byte differ in class. */
#define GS_CLASS_DECODE 255

typedef struct GsProgram
{
    uint32_t magic;
    uint32_t size;
    uint32_t row_bits; /* a power of two up to 32, or a multiple of 32 */
    uint32_t npasses;
} GsProgram;

typedef struct GsOutput
{
    uint32_t value;
    uint32_t word;     /* within the row's result */
    uint32_t keep_max; /* else OR; needs row_bits >= 32 */
    uint32_t next;     /* a later output of the same state, or 0 */
} GsOutput;

typedef enum GsPassKind
{
    GS_PASS_LITERAL = 1,
    GS_PASS_AUTOMATON,
    GS_PASS_TRIE,    /* these two are in sets.h */
    GS_PASS_VERIFIER /* comes last, if at all */
} GsPassKind;

typedef struct GsPass
{
    uint32_t kind;
    uint32_t size; /* with this header; the next pass follows */
} GsPass;

/* Reports the rows that contain a string of bytes. */
typedef struct GsLiteral
{
    GsPass pass;
    uint32_t length;
    uint32_t unused;
    GsOutput output;
    uint8_t bytes[GS_LITERAL_MAX];
} GsLiteral;

/*
 * Tells the CPU engine where a run from an automaton's neutral state has to begin.  The tables give
 * a mask of eight "buckets" for the low and the high four bits of each of GS_START_FILTER_BYTES
 * bytes.  A position passes if some bucket is in all the masks of the bytes from there, or if one
 * of those is outside ASCII.  A run from any other position reports the same as a run from the
 * next, and joins it within those bytes.  compiler/emit/start_filter.c builds the filter.
 */
typedef struct GsStartFilter
{
    uint8_t low[GS_START_FILTER_BYTES][16];
    uint8_t high[GS_START_FILTER_BYTES][16];
} GsStartFilter;

/*
 * A DFA over classes of characters, stepped once for each byte.  A character takes effect at its
 * first byte, and its other bytes have a class that leaves the state alone.  The terminator has a
 * class too, which leads to a state that reports matches at the row's end and then behaves as
 * "start".  Entering a state at or above first_accepting applies that state's outputs.
 *
 * "neutral" lets an engine begin in the middle of a row: whatever came before, a run from it
 * reports only true matches.  It can miss those that began earlier, so the run that covers the
 * text before carries on until the two are in the same state.
 */
typedef struct GsAutomaton
{
    GsPass pass;
    uint32_t nstates;
    uint32_t nclasses;
    uint32_t start;
    uint32_t neutral;
    uint32_t first_accepting;
    uint32_t noutputs;
    uint32_t transitions_offset; /* uint16_t[nstates][nclasses]; offsets count from "pass" */
    uint32_t outputs_offset; /* GsOutput[noutputs]; each accepting state's first, then the rest */
    uint32_t pages_offset;   /* uint16_t[GS_CLASS_PAGES], then the pages they number */
    uint32_t npages;         /* 0 when no byte is GS_CLASS_DECODE */
    uint8_t byte_class[256];
    GsStartFilter start_filter;
    uint32_t has_start_filter;
    uint32_t unused[3];
} GsAutomaton;

GS_INLINE const GsPass *
gs_first_pass(const GsProgram *program)
{
    return (const GsPass *) (program + 1);
}

GS_INLINE const void *
gs_pass_part(const GsPass *pass, uint32_t offset)
{
    return (const char *) pass + offset;
}

GS_INLINE const GsPass *
gs_next_pass(const GsPass *pass)
{
    return (const GsPass *) gs_pass_part(pass, pass->size);
}

/* The class of the multibyte character at "bytes".  Stays inside the tables for any input. */
GS_INLINE uint32_t
gs_decode_class(const uint16_t *pages, const uint8_t *bytes)
{
    uint32_t lead = bytes[0];
    uint32_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    uint32_t code = lead & (0x7FU >> length);

    for (uint32_t i = 1; i < length; i++)
        code = code << 6 | (bytes[i] & 0x3FU);
    if (code >= GS_CODE_POINT_LIMIT)
        code = GS_CODE_POINT_LIMIT - 1;
    return pages[GS_CLASS_PAGES + pages[code / GS_CLASS_PAGE_SIZE] * GS_CLASS_PAGE_SIZE +
                 code % GS_CLASS_PAGE_SIZE];
}

GS_INLINE uint64_t
gs_results_size(uint32_t row_bits, uint32_t rows)
{
    return gs_divide_up((uint64_t) rows * row_bits, 32) * sizeof(uint32_t);
}

/* Word "word" of a row's result.  A result under 32 bits wide has only word 0. */
GS_INLINE uint32_t
gs_result_word(const uint32_t *results, uint32_t row_bits, uint32_t row, uint32_t word)
{
    uint64_t bit = (uint64_t) row * row_bits;
    uint32_t value = results[bit / 32 + word];

    return row_bits >= 32 ? value : (value >> (bit % 32)) & ((1U << row_bits) - 1);
}

/* Whether "size" untrusted bytes are a program that an engine can run without leaving them. */
GS_EXTERN bool gs_program_is_valid(const GsProgram *program, uint64_t size);

#endif
