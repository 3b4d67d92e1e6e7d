/* Runs the DFAs of a span program over one string.  This is the lower half of spans.h. */
#ifndef GS_SPANS_DFA_H
#define GS_SPANS_DFA_H

#include "engine/find.h"
#include "engine/spans_format.h"

#define GS_NO_POSITION 0xFFFFFFFFU

/* How many bytes back a run remembers where matches ended. */
#define GS_SPAN_WINDOW 64

#define GS_UTF8_BYTES_MAX 4
#define GS_SPAN_POLL_SHIFT 20

/* Positions are in bytes. */
typedef struct GsSpan
{
    uint32_t start;
    uint32_t end;
} GsSpan;

/* A program at work on a string. */
typedef struct GsSpanRow
{
    const GsSpanProgram *program;
    const uint8_t *bytes;
    uint32_t length;

    /*
     * The steps left.  Once it is negative, every result is undecided.  It is charged after each
     * run of a DFA, so the last run may overdraw it by the string's length.
     */
    int64_t budget;
    void (*poll)(void); /* if set, the CPU calls it about every million steps */
} GsSpanRow;

/* A DFA that is partway through the string, and the ends of the matches that it has seen. */
typedef struct GsSpanRun
{
    uint32_t move;
    uint32_t position;
    uint32_t least_end; /* earlier ones are ignored */
    uint32_t first_end;
    uint32_t last_end;
    uint64_t recent_ends; /* bit n is for last_end - n */
} GsSpanRun;

typedef enum GsRunGoal
{
    GS_RUN_TO_NEXT_END,
    GS_RUN_TO_LAST_END,
    GS_RUN_FOR_RECENT_ENDS
} GsRunGoal;

/*
 * Charges the budget for a run that has stopped at "move".  A move into a part of the DFA that was
 * not built overdraws the budget, and so leaves the row undecided.
 */
GS_INLINE void
gs_span_charge(GsSpanRow *row, uint32_t steps, uint32_t move)
{
    int64_t left = (move & GS_MOVE_UNKNOWN) != 0 ? -1 : row->budget - steps - 1;

#ifndef __CUDA_ARCH__
    if ((uint64_t) (left ^ row->budget) >> GS_SPAN_POLL_SHIFT != 0 && row->poll != NULL)
        row->poll();
#endif
    row->budget = left;
}

GS_INLINE bool
gs_span_is_inside_character(const GsSpanRow *row, uint32_t position)
{
    return position < row->length && (row->bytes[position] & 0xC0) == 0x80;
}

/* The start of the character that holds this byte. */
GS_INLINE uint32_t
gs_span_character_start(const GsSpanRow *row, uint32_t position)
{
    for (int i = 1;
         i < GS_UTF8_BYTES_MAX && position > 0 && gs_span_is_inside_character(row, position); i++)
        position--;
    return position;
}

GS_INLINE uint32_t
gs_span_wide_class(const GsSpanProgram *program, uint32_t character)
{
    const uint32_t *ranges = gs_span_ranges(program);
    uint64_t block = gs_least(character / GS_SPAN_BLOCK_SIZE, GS_SPAN_BLOCKS - 1);
    uint32_t low = program->block_range[block];
    uint32_t high = program->block_range[block + 1];

    while (low < high)
    {
        uint32_t middle = (low + high + 1) / 2;

        if (ranges[middle] >> GS_RANGE_SHIFT <= character)
            low = middle;
        else
            high = middle - 1;
    }
    return ranges[low] % GS_SPAN_CLASSES_MAX;
}

/* Returns the class of a character and moves past it.  The string's end counts as one byte. */
GS_INLINE uint32_t
gs_span_read(const GsSpanRow *row, uint32_t *position)
{
    uint32_t start = (*position)++;

    if (start >= row->length)
        return GS_SPAN_EDGE;

    uint32_t character = row->bytes[start];

    if (__builtin_expect(character < 0x80, 1))
        return row->program->ascii_class[character];
    character &= character < 0xE0 ? 0x1F : character < 0xF0 ? 0x0F : 0x07;
    while (*position - start < GS_UTF8_BYTES_MAX && gs_span_is_inside_character(row, *position))
        character = character << 6 | (row->bytes[(*position)++] & 0x3FU);
    return gs_span_wide_class(row->program, character);
}

/* Returns the class of the character before a position, and moves to its start. */
GS_INLINE uint32_t
gs_span_read_back(const GsSpanRow *row, uint32_t *position)
{
    if (*position == 0)
        return GS_SPAN_EDGE;

    uint32_t start = *position = gs_span_character_start(row, *position - 1);

    return gs_span_read(row, &start);
}

/* Whether a lookaround's DFA matches any text that starts here, or that ends here. */
GS_INLINE bool
gs_span_looks_true(GsSpanRow *row, uint32_t move, uint32_t position)
{
    const uint32_t *moves = gs_span_moves(row->program);
    bool is_behind = (move & GS_LOOK_BEHIND) != 0;
    uint32_t context = position;
    uint32_t steps = 0;
    uint32_t kind = is_behind ? gs_span_read(row, &context) : gs_span_read_back(row, &context);

    move = moves[(move >> GS_MOVE_SHIFT) + kind];
    for (bool is_over = false; !is_over && (move & (GS_MOVE_ENDS | GS_MOVE_LAST)) == 0; steps++)
    {
        kind = is_behind ? gs_span_read_back(row, &position) : gs_span_read(row, &position);
        move = moves[(move >> GS_MOVE_SHIFT) + kind];
        is_over = kind == GS_SPAN_EDGE;
    }
    gs_span_charge(row, steps, move);
    return (move & GS_MOVE_ENDS) != 0;
}

/* The move from a state on a class, which brings a run to this position. */
GS_INLINE uint32_t
gs_span_move(GsSpanRow *row, uint32_t state, uint32_t kind, uint32_t position)
{
    const uint32_t *moves = gs_span_moves(row->program);
    uint32_t move = (moves + kind)[state];

    while (__builtin_expect((move & GS_MOVE_LOOKS) != 0, 0))
    {
        const uint32_t *look = moves + (move >> GS_MOVE_SHIFT);

        if (row->budget < 0)
            return GS_MOVE_LAST;
        move = look[gs_span_looks_true(row, look[0], position) ? 1 : 2];
    }
    return move;
}

GS_INLINE GsSpanRun
gs_span_begin(GsSpanRow *row, uint32_t dfa, uint32_t position)
{
    uint32_t before = position;
    GsSpanRun run = {gs_span_move(row, dfa, gs_span_read_back(row, &before), position),
                     position,
                     position,
                     GS_NO_POSITION,
                     GS_NO_POSITION,
                     0};

    return run;
}

/* Goes on with a run, for matches that end at "limit" or before.  Returns whether it saw any. */
GS_INLINE bool
gs_span_advance(GsSpanRow *row, GsSpanRun *run, uint32_t limit, GsRunGoal goal)
{
    uint32_t margin = goal == GS_RUN_FOR_RECENT_ENDS ? GS_SPAN_WINDOW + GS_UTF8_BYTES_MAX : 0;
    uint32_t earlier_end = run->last_end;
    uint32_t steps = 0;

    for (; run->position <= limit && (run->move & GS_MOVE_LAST) == 0; steps++)
    {
        uint32_t at = run->position;
        uint32_t kind = gs_span_read(row, &run->position);

        run->move = gs_span_move(row, run->move >> GS_MOVE_SHIFT, kind, run->position);
        if ((run->move & GS_MOVE_ENDS) != 0 && at >= run->least_end)
        {
            uint32_t gap = at - run->last_end;

            run->recent_ends = (gap < GS_SPAN_WINDOW ? run->recent_ends << gap : 0) | 1;
            run->first_end = run->first_end < at ? run->first_end : at;
            run->last_end = at;
            if (goal == GS_RUN_TO_NEXT_END)
                break;
        }

        /* In a final ".*", the text before the limit makes no difference. */
        if ((run->move & GS_MOVE_IDLE) != 0 && at >= run->least_end &&
            run->position + margin + GS_UTF8_BYTES_MAX < limit)
            run->position = gs_span_character_start(row, limit - margin);
    }
    gs_span_charge(row, steps, run->move);
    return run->last_end != earlier_end;
}

/* Whether a DFA matches just this part of the string. */
GS_INLINE bool
gs_span_matches(GsSpanRow *row, uint32_t dfa, uint32_t start, uint32_t end)
{
    GsSpanRun run = gs_span_begin(row, dfa, start);

    gs_span_advance(row, &run, end, GS_RUN_TO_LAST_END);
    return run.last_end == end;
}

/*
 * The CPU skips the text where no match can start.  The threads of a GPU's warp would wait for
 * each other at every such place, and do better to step through it together.
 */
#ifdef __CUDA_ARCH__
#define GS_SEARCH_STOPS (GS_MOVE_ENDS | GS_MOVE_LAST)
#else
#define GS_SEARCH_STOPS (GS_MOVE_ENDS | GS_MOVE_LAST | GS_MOVE_IDLE)
#endif

GS_INLINE uint32_t
gs_span_skip(const GsSpanRow *row, uint32_t position)
{
#ifndef __CUDA_ARCH__
    const GsSpanProgram *program = row->program;

    if (program->prefix_length > 0)
    {
        const uint8_t *found = gs_find(row->bytes + position, row->length - position,
                                       program->prefix, program->prefix_length);

        return found != NULL ? (uint32_t) (found - row->bytes) : row->length;
    }
    while (position < row->length && program->may_start[row->bytes[position]] == 0)
        position++;
#endif
    return position;
}

/*
 * Finds a range of positions, including both its ends, at which a match may start.  No match starts
 * between "position" and that range.  False if there is no such range.
 */
GS_INLINE bool
gs_span_search(GsSpanRow *row, uint32_t position, GsSpan *starts)
{
    uint32_t move = 0;

    starts->start = starts->end = 0;
    if (row->program->search == 0)
        return position == 0;
    while (position <= row->length && (move & (GS_MOVE_ENDS | GS_MOVE_LAST)) == 0)
    {
        uint32_t from = position;

        starts->start = position = gs_span_skip(row, position);
        move = gs_span_begin(row, row->program->search, position).move;
        do
        {
            starts->end = position;

            uint32_t kind = gs_span_read(row, &position);

            move = gs_span_move(row, move >> GS_MOVE_SHIFT, kind, position);
            if ((move & GS_MOVE_IDLE) != 0)
                starts->start = position;
        } while ((move & GS_SEARCH_STOPS) == 0 && position <= row->length);
        gs_span_charge(row, position - from, move);
    }
    return (move & GS_MOVE_ENDS) != 0 && starts->start <= starts->end;
}

#endif
