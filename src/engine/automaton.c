/*
 * The CPU engine's automaton pass.  It takes the text a block at a time, and where few positions
 * pass the start filter it skips from one to the next.  Otherwise it steps through the whole block.
 */
#include "engine/find.h"
#include "engine/scan.h"

/*
 * A DFA waits for one load after another, so STREAMS stretches of text are stepped together.  The
 * stride is not a power of two, to keep the streams in different cache sets.
 */
#define STREAMS 8
#define STREAM_BYTES 832
#define BLOCK_BYTES ((uint64_t) STREAMS * STREAM_BYTES)

/*
 * A DFA this small gets a table indexed by byte rather than by class, which halves the loads of a
 * step.  The table is built only if there is enough text to repay filling it.
 */
#define DIRECT_STATES_MAX 64
#define DIRECT_BYTES_PER_STATE 2048

/*
 * Costs, where a step of the interleaved streams is 1: a step that overlaps with no other, the
 * mispredicted branches around a skip, and the least that a position passing the filter takes.
 */
#define LONE_STEP_EFFORT 3
#define SKIP_EFFORT 12
#define START_EFFORT (SKIP_EFFORT + GS_START_FILTER_BYTES * LONE_STEP_EFFORT)

/* After a block where skipping did not pay, this many are stepped through. */
#define PAUSE_BLOCKS 32

typedef struct Dfa
{
    const GsAutomaton *header;
    const uint16_t *transitions;
    const uint16_t *pages;
    const GsOutput *outputs;
    size_t nclasses;
    const uint16_t *direct; /* [state][byte], and its states are multiplied by 256; or NULL */
} Dfa;

typedef enum Stepping
{
    DIRECT,
    BY_CLASS,
    DECODING
} Stepping;

/* The last report of a stream.  It spares finding the row again while matches are dense. */
typedef struct Report
{
    const uint8_t *row_end;
    uint32_t row;
    size_t state;
} Report;

static inline __attribute__((always_inline)) size_t
step(const Dfa *dfa, size_t state, const uint8_t *byte, bool decode)
{
    size_t class = dfa->header->byte_class[*byte];

    if (decode && __builtin_expect(class == GS_CLASS_DECODE, 0))
        class = gs_decode_class(dfa->pages, byte);
    return dfa->transitions[state * dfa->nclasses + class];
}

static void
apply_state(const GsScan *scan, const Dfa *dfa, uint32_t row, size_t state)
{
    gs_scan_apply_list(scan, row, dfa->outputs,
                       &dfa->outputs[state - dfa->header->first_accepting]);
}

static __attribute__((noinline)) void
report(const GsScan *scan, const Dfa *dfa, Report *last, const uint8_t *byte, size_t state)
{
    if (!last->row_end || byte > last->row_end)
    {
        last->row = gs_scan_row_at(scan, byte);
        last->row_end = gs_scan_row_end(scan, byte, STREAM_BYTES);
    }
    else if (state == last->state)
        return;
    last->state = state;
    apply_state(scan, dfa, last->row, state);
}

static size_t
run_serially(const GsScan *scan, const Dfa *dfa, const uint8_t *from, const uint8_t *to,
             size_t state)
{
    size_t first_accepting = dfa->header->first_accepting;
    Report last = {0};

    for (const uint8_t *byte = from; byte < to; byte++)
    {
        state = step(dfa, state, byte, true);
        if (state >= first_accepting)
            report(scan, dfa, &last, byte, state);
    }
    return state;
}

static size_t
guess_state(const Dfa *dfa, const uint8_t *byte)
{
    return byte[-1] == 0 ? dfa->header->start : dfa->header->neutral;
}

/* Corrects a stream that began from a guess, and returns the true state at its end. */
static size_t
correct_stream(const GsScan *scan, const Dfa *dfa, const uint8_t *stream, size_t state,
               size_t guessed_exit)
{
    size_t guess = guess_state(dfa, stream);
    Report last = {0};

    for (const uint8_t *byte = stream; byte < stream + STREAM_BYTES; byte++)
    {
        if (state == guess)
            return guessed_exit;
        guess = step(dfa, guess, byte, true);
        state = step(dfa, state, byte, true);
        if (state >= dfa->header->first_accepting)
            report(scan, dfa, &last, byte, state);
    }
    return state;
}

static inline __attribute__((always_inline)) size_t
run_block(const GsScan *scan, const Dfa *dfa, const uint8_t *block, size_t state, Stepping stepping)
{
    const Dfa in_registers = *dfa;
    const size_t scale = stepping == DIRECT ? 256 : 1;
    size_t first_accepting = dfa->header->first_accepting * scale;
    size_t states[STREAMS] = {state * scale};
    Report last[STREAMS] = {{0}};

#pragma GCC unroll 8
    for (size_t i = 1; i < STREAMS; i++)
        states[i] = guess_state(dfa, block + i * STREAM_BYTES) * scale;
    for (const uint8_t *first = block; first < block + STREAM_BYTES; first++)
    {
#pragma GCC unroll 8
        for (size_t i = 0; i < STREAMS; i++)
        {
            const uint8_t *byte = first + i * STREAM_BYTES;

            states[i] = stepping == DIRECT
                            ? in_registers.direct[states[i] + *byte]
                            : step(&in_registers, states[i], byte, stepping == DECODING);
            if (__builtin_expect(states[i] >= first_accepting, 0))
                report(scan, dfa, &last[i], byte, states[i] / scale);
        }
    }
    state = states[0] / scale;
#pragma GCC unroll 8
    for (size_t i = 1; i < STREAMS; i++)
        state = correct_stream(scan, dfa, block + i * STREAM_BYTES, state, states[i] / scale);
    return state;
}

/* Bytes of class GS_CLASS_DECODE get no entry: the table is not used on a block that has one. */
static const uint16_t *
fill_direct_table(const Dfa *dfa, uint16_t *table)
{
    for (size_t state = 0; state < dfa->header->nstates; state++)
        for (size_t byte = 0; byte < 256; byte++)
            if (dfa->header->byte_class[byte] != GS_CLASS_DECODE)
                table[state * 256 + byte] = 256 * step(dfa, state, &(uint8_t){byte}, false);
    return table;
}

static bool
is_ascii(const uint8_t *block)
{
    uint8_t seen = 0;

#pragma GCC unroll 4
    for (size_t i = 0; i < BLOCK_BYTES; i++)
        seen |= block[i];
    return seen < 0x80;
}

/* The first start at or after a position; "size" if there is none. */
static size_t
next_start(const uint64_t *starts, size_t size, size_t position)
{
    uint64_t bits = starts[position / 64] >> (position % 64);

    while (bits == 0 && (position = position / 64 * 64 + 64) < size)
        bits = starts[position / 64];
    return bits != 0 ? position + gs_lowest_bit(bits) : size;
}

/*
 * Steps only from each position that passes the start filter, until the run is again one that could
 * have begun from neutral.  Returns the effort, or 0 and does nothing if too many positions pass.
 */
static uint64_t
skip_through(const GsScan *scan, const Dfa *dfa, const uint8_t *text, size_t size, size_t *state)
{
    const size_t neutral = dfa->header->neutral;
    uint64_t starts[BLOCK_BYTES / 64];
    size_t current = *state;
    uint64_t effort = 0;
    Report last = {0};

    if (gs_find_starts(&dfa->header->start_filter, text, size, starts) * START_EFFORT > size)
        return 0;
    for (size_t position = 0; position < size; effort += LONE_STEP_EFFORT)
    {
        const uint8_t *byte = text + position;

        current = step(dfa, current, byte, true);
        if (!(starts[position / 64] >> (position % 64) & 1) &&
            current == step(dfa, neutral, byte, true))
        {
            position = next_start(starts, size, position);
            current = neutral;
            effort += SKIP_EFFORT;
            continue;
        }
        if (current >= dfa->header->first_accepting)
            report(scan, dfa, &last, byte, current);
        position++;
    }
    *state = current;
    return effort;
}

static size_t
step_through_block(const GsScan *scan, Dfa *dfa, const uint8_t *block, size_t state,
                   uint16_t *table)
{
    uint32_t nstates = dfa->header->nstates;

    if (dfa->header->npages > 0 && !is_ascii(block))
        return run_block(scan, dfa, block, state, DECODING);
    if (!dfa->direct && nstates <= DIRECT_STATES_MAX &&
        scan->end - block >= nstates * DIRECT_BYTES_PER_STATE)
        dfa->direct = fill_direct_table(dfa, table);
    return dfa->direct ? run_block(scan, dfa, block, state, DIRECT)
                       : run_block(scan, dfa, block, state, BY_CLASS);
}

void
gs_scan_automaton(const GsScan *scan, const GsAutomaton *automaton)
{
    const GsPass *pass = &automaton->pass;
    uint16_t table[DIRECT_STATES_MAX * 256];
    Dfa dfa = {.header = automaton,
               .transitions = gs_pass_part(pass, automaton->transitions_offset),
               .pages = gs_pass_part(pass, automaton->pages_offset),
               .outputs = gs_pass_part(pass, automaton->outputs_offset),
               .nclasses = automaton->nclasses};
    const uint8_t *block = scan->text;
    size_t state = automaton->start;
    uint64_t stepped_blocks = 0; /* still to come before skipping is tried again */

    while (scan->end - block >= 64 + GS_START_FILTER_BYTES)
    {
        size_t left = (size_t) (scan->end - block - GS_START_FILTER_BYTES) / 64 * 64;
        size_t size = left < BLOCK_BYTES ? left : BLOCK_BYTES;
        uint64_t spent = automaton->has_start_filter && stepped_blocks == 0
                             ? skip_through(scan, &dfa, block, size, &state)
                             : 0;

        if (spent == 0 && size < BLOCK_BYTES)
            break;
        if (spent == 0)
            state = step_through_block(scan, &dfa, block, state, table);
        stepped_blocks = spent > size ? PAUSE_BLOCKS : stepped_blocks - (stepped_blocks > 0);
        block += size;
        gs_scan_poll(scan);
    }
    state = run_serially(scan, &dfa, block, scan->end, state);
    if (!scan->marks)
    {
        state = step(&dfa, state, (const uint8_t *) "", false);
        if (state >= automaton->first_accepting)
            apply_state(scan, &dfa, 0, state);
    }
}
