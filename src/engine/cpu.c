#include "engine/cpu.h"

#include "engine/find.h"
#include "engine/sets.h"

#define POLL_BYTES (1 << 20)

/*
 * A DFA waits for one load after another, so STREAMS stretches of text are stepped together.  The
 * stride is not a power of two, to keep the streams in different cache sets.
 */
#define STREAMS 8
#define STREAM_BYTES 832
#define BLOCK_BYTES ((uint64_t) STREAMS * STREAM_BYTES)

/* A DFA this small gets a table by bytes, which halves the work of a step, if there is enough text.
 */
#define DIRECT_STATES_MAX 64
#define DIRECT_BYTES_PER_STATE 2048

/* One pass over a column, or over a lone value, which has no marks and is all row 0. */
typedef struct Scan
{
    const uint8_t *text;
    const uint8_t *end;
    const uint32_t *marks;
    uint32_t rows;
    uint32_t row_bits;
    uint32_t *results;
    GsPoll poll;
} Scan;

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

static void
poll_caller(const Scan *scan)
{
    if (scan->poll)
        scan->poll();
}

static uint32_t
row_at(const Scan *scan, const uint8_t *byte)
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
static const uint8_t *
row_end_within(const Scan *scan, const uint8_t *byte, size_t limit)
{
    size_t left = (size_t) (scan->end - byte);
    size_t length = left < limit ? left : limit;
    const uint8_t *terminator = memchr(byte, 0, length);

    return terminator ? terminator : byte + length - 1;
}

static void
apply_output(const Scan *scan, uint32_t row, const GsOutput *output)
{
    uint64_t bit = (uint64_t) row * scan->row_bits;
    uint32_t *word = &scan->results[bit / 32 + output->word];

    /* In the emulator, the marks are another process's word. */
    if (row >= scan->rows)
        return;
    if (!output->keep_max)
        *word |= output->value << (bit % 32);
    else if (output->value > *word)
        *word = output->value;
}

static void
apply_list(const Scan *scan, uint32_t row, const GsOutput *outputs, const GsOutput *output)
{
    for (; output->next != 0; output = &outputs[output->next])
        apply_output(scan, row, output);
    apply_output(scan, row, output);
}

static void
run_literal(const Scan *scan, const GsLiteral *literal)
{
    const uint8_t *cursor = scan->text;

    while (cursor < scan->end)
    {
        size_t left = (size_t) (scan->end - cursor);
        size_t window = left < POLL_BYTES + GS_LITERAL_MAX ? left : POLL_BYTES + GS_LITERAL_MAX;
        const uint8_t *match = gs_find(cursor, window, literal->bytes, literal->length);

        if (match)
        {
            apply_output(scan, row_at(scan, match), &literal->output);
            if (!scan->marks)
                return;
            cursor = row_end_within(scan, match, POLL_BYTES) + 1;
        }
        else
            cursor += window == left ? left : POLL_BYTES;
        poll_caller(scan);
    }
}

static inline __attribute__((always_inline)) size_t
step(const Dfa *dfa, size_t state, const uint8_t *byte, bool decode)
{
    size_t class = dfa->header->byte_class[*byte];

    if (decode && __builtin_expect(class == GS_CLASS_DECODE, 0))
        class = gs_decode_class(dfa->pages, byte);
    return dfa->transitions[state * dfa->nclasses + class];
}

static void
apply_state(const Scan *scan, const Dfa *dfa, uint32_t row, size_t state)
{
    apply_list(scan, row, dfa->outputs, &dfa->outputs[state - dfa->header->first_accepting]);
}

static __attribute__((noinline)) void
report(const Scan *scan, const Dfa *dfa, Report *last, const uint8_t *byte, size_t state)
{
    if (!last->row_end || byte > last->row_end)
    {
        last->row = row_at(scan, byte);
        last->row_end = row_end_within(scan, byte, STREAM_BYTES);
    }
    else if (state == last->state)
        return;
    last->state = state;
    apply_state(scan, dfa, last->row, state);
}

static size_t
run_serially(const Scan *scan, const Dfa *dfa, const uint8_t *from, const uint8_t *to, size_t state)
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
correct_stream(const Scan *scan, const Dfa *dfa, const uint8_t *stream, size_t state,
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
run_block(const Scan *scan, const Dfa *dfa, const uint8_t *block, size_t state, Stepping stepping)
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

/* The table is not used on a block that has a byte to decode. */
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

static void
run_automaton(const Scan *scan, const GsAutomaton *automaton)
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

    if (automaton->nstates <= DIRECT_STATES_MAX &&
        scan->end - block >= automaton->nstates * DIRECT_BYTES_PER_STATE)
        dfa.direct = fill_direct_table(&dfa, table);
    for (; (uint64_t) (scan->end - block) >= BLOCK_BYTES; block += BLOCK_BYTES)
    {
        if (automaton->npages > 0 && !is_ascii(block))
            state = run_block(scan, &dfa, block, state, DECODING);
        else if (dfa.direct)
            state = run_block(scan, &dfa, block, state, DIRECT);
        else
            state = run_block(scan, &dfa, block, state, BY_CLASS);
        poll_caller(scan);
    }
    state = run_serially(scan, &dfa, block, scan->end, state);
    if (!scan->marks)
    {
        state = step(&dfa, state, (const uint8_t *) "", false);
        if (state >= automaton->first_accepting)
            apply_state(scan, &dfa, 0, state);
    }
}

static void
run_trie(const Scan *scan, const GsTrie *trie)
{
    const GsOutput *outputs = gs_pass_part(&trie->pass, trie->outputs_offset);
    uint32_t row = 0;

    for (const uint8_t *byte = scan->text; byte < scan->end; row += *byte++ == 0)
    {
        GsTrieWalk walk = {{byte, scan->end}};

        if ((uintptr_t) byte % (POLL_BYTES / GS_TRIE_DEPTH_MAX) == 0)
            poll_caller(scan);
        if (gs_starts_character(*byte))
            for (const GsOutput *output; (output = gs_trie_next(trie, &walk));)
                apply_list(scan, row, outputs, output);
    }
}

static void
run_verifier(const Scan *scan, const GsVerifier *verifier, bool only_unfinished)
{
    uint32_t unfinished = 1U << (verifier->unfinished_bit % 32);
    const uint8_t *text = scan->text;
    uint32_t text_row = 0;

    for (uint32_t row = 0; row < scan->rows; row++)
    {
        uint32_t *result = scan->results + (uint64_t) row * (scan->row_bits / 32);

        if (only_unfinished && !(result[verifier->unfinished_bit / 32] & unfinished))
            continue;
        for (; text_row < row && text < scan->end; text_row++)
            text = row_end_within(scan, text, SIZE_MAX) + 1;
        result[verifier->unfinished_bit / 32] &= ~unfinished;
        gs_verify_row(verifier, (GsCursor){text, scan->end}, result, scan->poll);
        poll_caller(scan);
    }
}

static void
run_program(const Scan *scan, const GsProgram *program)
{
    const GsPass *pass = gs_first_pass(program);

    memset(scan->results, 0, gs_results_size(program->row_bits, scan->rows));
    for (uint32_t i = 0; i < program->npasses; i++, pass = gs_next_pass(pass))
    {
        if (pass->kind == GS_PASS_LITERAL)
            run_literal(scan, (const GsLiteral *) pass);
        else if (pass->kind == GS_PASS_AUTOMATON)
            run_automaton(scan, (const GsAutomaton *) pass);
        else if (pass->kind == GS_PASS_TRIE)
            run_trie(scan, (const GsTrie *) pass);
        else
            run_verifier(scan, (const GsVerifier *) pass, false);
    }
}

static Scan
scan_of(const GsProgram *program, const GsColumn *column, uint32_t *results, GsPoll poll)
{
    return (Scan){column->text, column->text + column->size, column->marks,
                  column->rows, program->row_bits,           results,
                  poll};
}

void
gs_cpu_match(const GsProgram *program, const GsColumn *column, uint32_t *results, GsPoll poll)
{
    Scan scan = scan_of(program, column, results, poll);

    run_program(&scan, program);
}

void
gs_cpu_finish(const GsProgram *program, const GsColumn *column, uint32_t *results, GsPoll poll)
{
    Scan scan = scan_of(program, column, results, poll);
    const GsPass *pass = gs_first_pass(program);

    for (uint32_t i = 0; i < program->npasses; i++, pass = gs_next_pass(pass))
        if (pass->kind == GS_PASS_VERIFIER)
            run_verifier(&scan, (const GsVerifier *) pass, true);
}

void
gs_cpu_match_value(const GsProgram *program, const uint8_t *value, uint64_t length,
                   uint32_t *results, GsPoll poll)
{
    Scan scan = {value, value + length, NULL, 1, program->row_bits, results, poll};

    run_program(&scan, program);
}
