/*
 * Runs an automaton over codes, through a table with a line for each state and an entry in it for
 * each code.  An entry is worked out when it is first needed.  So the table costs little if few
 * stretches are read, and only the states that the text leads to get a line.  Those that come after
 * the lines have run out are "cold", and their steps are worked out each time.
 *
 * One step waits for the one before, so several streams of whole rows are stepped together.
 */
#include "engine/codes/table.h"

#define STREAMS 4
#define STREAM_CODES 16384

/* The codes that fit one 8-byte load, wherever in a byte the first begins. */
#define CODES_PER_WORD 4

#define START_LINE 0
#define COLD_LINE (GS_TABLE_LINES - 1)
#define UNKNOWN_ENTRY UINT16_MAX

/* Walking this many bytes for each code takes about as long as decoding and the plain engine. */
#define EFFORT_PER_CODE_MAX 3

typedef struct Stream
{
    uint32_t position;
    uint32_t end;
    uint32_t row;
    uint32_t line;
    uint32_t cold_state; /* if the line is COLD_LINE */
} Stream;

static void
clear_line(GsCodeTable *table, uint32_t line)
{
    memset(&table->entries[line * GS_CODES], 0xFF, GS_CODES * sizeof(uint16_t));
}

static uint32_t
line_of(GsCodeTable *table, uint32_t state)
{
    if (table->lines[state] == COLD_LINE && table->nlines < COLD_LINE)
    {
        clear_line(table, table->nlines);
        table->states[table->nlines] = state;
        table->lines[state] = table->nlines++;
    }
    return table->lines[state];
}

void
gs_table_start(GsCodeTable *table, const GsAutomaton *automaton, const GsCodedColumn *column,
               const GsScan *scan)
{
    table->dfa = gs_dfa(automaton, automaton);
    table->column = *column;
    table->scan = *scan;
    table->nlines = START_LINE;
    table->neffects = 1;
    table->effects[0] = (GsEffect){0};
    memset(table->lines, COLD_LINE, automaton->nstates);
    memset(table->has_neutral_step, 0, sizeof(table->has_neutral_step));
    clear_line(table, COLD_LINE);
    line_of(table, automaton->start);
}

/* GS_TABLE_EFFECTS if there is no room for another. */
static uint32_t
effect_number(GsCodeTable *table, GsEffect effect)
{
    uint32_t number = 0;

    while (number < table->neffects && (table->effects[number].value != effect.value ||
                                        table->effects[number].target != effect.target))
        number++;
    if (number == table->neffects && number < GS_TABLE_EFFECTS)
        table->effects[table->neffects++] = effect;
    return number;
}

static inline void
apply_effect(const GsCodeTable *table, uint32_t row, GsEffect effect)
{
    GsOutput output = gs_effect_output(effect);

    gs_scan_apply(&table->scan, row, &output);
}

static uint32_t
walk_in_place(const GsCodeTable *table, uint32_t state, uint32_t position, GsSymbol symbol,
              uint32_t row)
{
    const GsDfa *dfa = &table->dfa;

    for (uint32_t i = 0; i < symbol.length; i++)
    {
        state =
            gs_dfa_next(dfa, state, gs_class_in_place(dfa, &table->column, position, symbol, i));
        if (state >= dfa->first_accepting)
            gs_scan_apply_list(&table->scan, row, dfa->outputs,
                               &dfa->outputs[state - dfa->first_accepting]);
    }
    return state;
}

/* Takes a step that the table lacks, and enters it if it can.  Returns the next line. */
static __attribute__((noinline)) uint32_t
work_out_step(GsCodeTable *table, Stream *stream, uint32_t line, uint32_t position, uint32_t row)
{
    const GsDfa *dfa = &table->dfa;
    uint32_t code = gs_code_at(&table->column, position);
    GsSymbol symbol = gs_symbol(&table->column, code);
    uint32_t state = line == COLD_LINE ? stream->cold_state : table->states[line];

    if (!table->has_neutral_step[code])
    {
        table->neutral_steps[code] = gs_step_symbol(dfa, symbol, dfa->neutral, gs_unknown_step());
        table->has_neutral_step[code] = true;
    }

    GsSymbolStep step = gs_step_symbol(dfa, symbol, state, table->neutral_steps[code]);
    uint32_t effect = GS_TABLE_EFFECTS;

    if (step.effect.target == GS_NO_TARGET)
    {
        step.state = walk_in_place(table, state, position, symbol, row);
        step.effort += symbol.length;
    }
    else
    {
        apply_effect(table, row, step.effect);
        effect = effect_number(table, step.effect);
    }

    uint32_t next = gs_ends_row(&table->column, code) ? START_LINE : line_of(table, step.state);

    if (line != COLD_LINE && next != COLD_LINE && effect < GS_TABLE_EFFECTS)
        table->entries[line * GS_CODES + code] = effect << 8 | next;
    else
        table->effort += step.effort;
    stream->cold_state = step.state;
    return next;
}

GS_INLINE uint32_t
take_step(GsCodeTable *table, Stream *stream, uint32_t line, uint32_t code, uint32_t ahead,
          uint32_t row)
{
    uint32_t entry = table->entries[(size_t) line * GS_CODES + code];

    if (__builtin_expect(entry < GS_TABLE_LINES, 1))
        return entry;
    if (entry == UNKNOWN_ENTRY)
        return work_out_step(table, stream, line, stream->position + ahead, row);
    apply_effect(table, row, table->effects[entry >> 8]);
    return entry & UINT8_MAX;
}

/* Steps all the streams for as long as they all have codes, or until a poll is overdue. */
static void
run_together(GsCodeTable *table, Stream *streams)
{
    const uint8_t *codes = table->column.codes;
    const uint32_t nenders = table->column.header.nenders;
    uint32_t shortest = 2 * STREAM_CODES;

    for (size_t i = 0; i < STREAMS; i++)
        shortest = gs_least(shortest, streams[i].end - streams[i].position);
    for (uint32_t words = shortest / CODES_PER_WORD; words > 0; words--)
    {
#pragma GCC unroll 8
        for (Stream *stream = streams; stream < streams + STREAMS; stream++)
        {
            uint32_t position = stream->position;
            uint64_t word = gs_load_word(codes + gs_code_byte(position)) >> (position % 2 * 4);
            uint32_t line = stream->line;
            uint32_t row = stream->row;

#pragma GCC unroll 4
            for (uint32_t i = 0; i < CODES_PER_WORD; i++, word >>= GS_CODE_BITS)
            {
                uint32_t code = word % GS_CODES;

                line = take_step(table, stream, line, code, i, row);
                row += code < nenders;
            }
            stream->position = position + CODES_PER_WORD;
            stream->line = line;
            stream->row = row;
        }
    }
}

static void
run_alone(GsCodeTable *table, Stream *stream)
{
    for (; stream->position < stream->end; stream->position++)
    {
        uint32_t code = gs_code_at(&table->column, stream->position);

        stream->line = take_step(table, stream, stream->line, code, 0, stream->row);
        stream->row += gs_ends_row(&table->column, code);
        if (stream->position % STREAM_CODES == 0)
            gs_scan_poll(&table->scan);
    }
}

/* Takes whole rows, of about this many codes, off the front of a range. */
static Stream
take_stream(const GsCodedColumn *column, GsRowRange *range, uint32_t ncodes)
{
    GsRowCursor start = range->start;
    uint32_t mark = (start.position + ncodes) / GS_MARK_CODES + 1;

    if (mark * GS_MARK_CODES < range->end)
        gs_seek_row(column, &range->start, column->marks[mark] + 1);
    if (range->start.position <= start.position || range->start.position > range->end)
        range->start.position = range->end;
    return (Stream){start.position, range->start.position, start.row, START_LINE};
}

bool
gs_table_run(GsCodeTable *table, GsRowRange range)
{
    while (range.start.position < range.end)
    {
        uint32_t first = range.start.position;
        uint32_t each = gs_least((range.end - first) / STREAMS, STREAM_CODES);
        Stream streams[STREAMS];

        for (size_t i = 0; i < STREAMS; i++)
            streams[i] = take_stream(&table->column, &range, each);
        table->effort = 0;
        run_together(table, streams);
        for (size_t i = 0; i < STREAMS; i++)
            run_alone(table, &streams[i]);
        gs_scan_poll(&table->scan);
        if (range.start.position < range.end &&
            table->effort > (uint64_t) EFFORT_PER_CODE_MAX * (range.start.position - first))
            return false;
    }
    return true;
}
