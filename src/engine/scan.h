/* What the CPU engine's passes share: finding a byte's row, and applying outputs to it. */
#ifndef GS_SCAN_H
#define GS_SCAN_H

#include "engine/cpu.h"

/* One pass over a column, or over a lone value, which has no marks and is all row 0. */
typedef struct GsScan
{
    const uint8_t *text;
    const uint8_t *end;
    const uint32_t *marks;
    uint32_t rows;
    uint32_t row_bits;
    uint32_t *results;
    GsPoll poll;
} GsScan;

static inline void
gs_scan_poll(const GsScan *scan)
{
    if (scan->poll)
        scan->poll();
}

static inline uint32_t
gs_scan_row_at(const GsScan *scan, const uint8_t *byte)
{
    if (!scan->marks)
        return 0;

    const uint64_t low7 = 0x7F7F7F7F7F7F7F7FULL;
    uint64_t mark = (uint64_t) (byte - scan->text) / GS_MARK_BYTES;
    const uint8_t *cursor = scan->text + mark * GS_MARK_BYTES;
    uint32_t row = scan->marks[mark];
    uint64_t zeros = 0; /* eight counters, whose sum is below GS_MARK_BYTES */

    for (; cursor + sizeof(uint64_t) <= byte; cursor += sizeof(uint64_t))
    {
        uint64_t word;

        memcpy(&word, cursor, sizeof(word));
        zeros += ~(((word & low7) + low7) | word | low7) >> 7;
    }
    for (; cursor < byte; cursor++)
        row += *cursor == 0;
    return row + (uint32_t) ((zeros * 0x0101010101010101ULL) >> 56);
}

/* The row's terminator, or the last byte of the "limit" that are looked at. */
static inline const uint8_t *
gs_scan_row_end(const GsScan *scan, const uint8_t *byte, size_t limit)
{
    size_t left = (size_t) (scan->end - byte);
    size_t length = left < limit ? left : limit;
    const uint8_t *terminator = memchr(byte, 0, length);

    return terminator ? terminator : byte + length - 1;
}

static inline void
gs_scan_apply(const GsScan *scan, uint32_t row, const GsOutput *output)
{
    uint64_t bit = (uint64_t) row * scan->row_bits;
    uint32_t *word = &scan->results[bit / 32 + output->word];

    /* In the emulator the marks come from another process, so the row cannot be trusted. */
    if (row >= scan->rows)
        return;
    if (!output->keep_max)
        *word |= output->value << (bit % 32);
    else if (output->value > *word)
        *word = output->value;
}

static inline void
gs_scan_apply_list(const GsScan *scan, uint32_t row, const GsOutput *outputs,
                   const GsOutput *output)
{
    for (; output->next != 0; output = &outputs[output->next])
        gs_scan_apply(scan, row, output);
    gs_scan_apply(scan, row, output);
}

extern void gs_scan_automaton(const GsScan *scan, const GsAutomaton *automaton);

#endif
