/*
 * Finds where a regex and its groups match in one string, as PostgreSQL does.  This is the code of
 * both engines.  It allocates nothing and does not recurse.  The program must be valid.
 *
 *   GsSpanRow row = gs_span_row(program, bytes, length);
 *   GsSpan match, group;
 *
 *   for (uint32_t from = 0; gs_span_next(&row, &from, &match) == GS_SPAN_FOUND;)
 *       if (gs_span_group(&row, match, 1, &group) == GS_SPAN_FOUND) ...
 *
 * PostgreSQL takes the match that starts first, and the longest or shortest of those, as the root
 * of the regex's tree prefers.  It then divides the match from the root down.  A concatenation
 * gives its left side the longest or shortest part that leaves a match for its right side, an
 * alternation takes the first branch that matches, and a repetition captures its last round.  So
 * each choice depends only on those above it, and one group needs only one path through the tree.
 *
 * Trying starts and cuts in turn can take quadratic time, so a row has a budget that is linear in
 * its length.  A row that overdraws it is undecided, and is left to PostgreSQL.
 */
#ifndef GS_SPANS_H
#define GS_SPANS_H

#include "engine/spans_dfa.h"

#define GS_SPAN_BUDGET_BASE 4096
#define GS_SPAN_BUDGET_PER_BYTE 64
#define GS_SPAN_LENGTH_MAX (1U << 30)

typedef enum GsSpanResult
{
    GS_SPAN_NONE,
    GS_SPAN_FOUND,
    GS_SPAN_UNDECIDED
} GsSpanResult;

/* The cuts made so far in one match, which its groups share.  To begin, zero is_known. */
typedef struct GsSpanMemo
{
    bool is_known[GS_SPAN_MEMO_SLOTS];
    uint32_t cuts[GS_SPAN_MEMO_SLOTS];
} GsSpanMemo;

/* The string is UTF-8.  A caller may lower the budget, and set "poll". */
GS_INLINE GsSpanRow
gs_span_row(const GsSpanProgram *program, const uint8_t *bytes, uint32_t length)
{
    GsSpanRow row = {program, bytes, length,
                     GS_SPAN_BUDGET_BASE + (int64_t) length * GS_SPAN_BUDGET_PER_BYTE, NULL};

    if (length > GS_SPAN_LENGTH_MAX)
        row.budget = -1;
    return row;
}

GS_INLINE GsSpanResult
gs_span_result(const GsSpanRow *row, bool is_found)
{
    if (row->budget < 0)
        return GS_SPAN_UNDECIDED;
    return is_found ? GS_SPAN_FOUND : GS_SPAN_NONE;
}

/* The first match that starts at "from" or later, which is a character's start or past the end. */
GS_INLINE GsSpanResult
gs_span_find(GsSpanRow *row, uint32_t from, GsSpan *match)
{
    const GsSpanProgram *program = row->program;
    GsRunGoal goal = program->prefers_shortest != 0 ? GS_RUN_TO_NEXT_END : GS_RUN_TO_LAST_END;
    GsSpan starts;

    match->start = match->end = 0;
    while (row->budget >= 0 && gs_span_search(row, from, &starts))
        for (from = starts.start; from <= starts.end && row->budget >= 0; gs_span_read(row, &from))
        {
            GsSpanRun run = gs_span_begin(row, program->whole, from);

            if (gs_span_advance(row, &run, row->length, goal))
            {
                match->start = from;
                match->end = run.last_end;
                return program->is_filter != 0 ? GS_SPAN_UNDECIDED : gs_span_result(row, true);
            }
        }
    return gs_span_result(row, false);
}

/* gs_span_find, which then sets *from to where the flag "g" looks for the next match. */
GS_INLINE GsSpanResult
gs_span_next(GsSpanRow *row, uint32_t *from, GsSpan *match)
{
    GsSpanResult result = gs_span_find(row, *from, match);

    if (result == GS_SPAN_FOUND)
    {
        *from = match->end;
        if (match->start == match->end)
            gs_span_read(row, from);
    }
    return result;
}

/*
 * Where the head of a span ends, at "least_end" or later.  The span is known to have such a head
 * and a tail, so the last head that there is to try needs no test.
 */
GS_INLINE uint32_t
gs_span_cut_longest(GsSpanRow *row, const GsSpanStep *step, GsSpan span, uint32_t least_end)
{
    for (uint32_t limit = span.end; row->budget >= 0;)
    {
        GsSpanRun run = gs_span_begin(row, step->head, span.start);

        run.least_end = least_end;
        if (!gs_span_advance(row, &run, limit, GS_RUN_FOR_RECENT_ENDS))
            break;
        for (; run.recent_ends != 0 && row->budget >= 0; run.recent_ends &= run.recent_ends - 1)
        {
            uint32_t cut = run.last_end - gs_lowest_bit(run.recent_ends);

            if (step->kind == GS_CUT_ONLY || cut == run.first_end ||
                gs_span_matches(row, step->tail, cut, span.end))
                return cut;
        }
        limit = run.last_end - GS_SPAN_WINDOW;
    }
    return GS_NO_POSITION;
}

GS_INLINE uint32_t
gs_span_cut_shortest(GsSpanRow *row, const GsSpanStep *step, GsSpan span, uint32_t least_end)
{
    GsSpanRun run = gs_span_begin(row, step->head, span.start);

    run.least_end = least_end;
    while (row->budget >= 0 && gs_span_advance(row, &run, span.end, GS_RUN_TO_NEXT_END))
        if (gs_span_matches(row, step->tail, run.last_end, span.end))
            return run.last_end;
    return GS_NO_POSITION;
}

/*
 * Where a step cuts a span; outside it if that is undecided.
 *
 * The tail of a repetition is the whole repetition again, which allows too many rounds if it has a
 * bound.  If the rounds that are best without the bound keep to it, they are also the best with it.
 */
GS_INLINE uint32_t
gs_span_cut(GsSpanRow *row, const GsSpanStep *step, GsSpan span)
{
    if (step->kind == GS_CUT_HEAD_BYTES)
        return span.start + step->head;
    if (step->kind == GS_CUT_TAIL_BYTES)
        return span.end - step->tail;
    if (step->repeats != 0 && span.start == span.end)
        return span.start;
    for (uint32_t round = 1;; round++)
    {
        uint32_t least_end = span.start + (step->repeats != 0 ? 1 : 0);
        uint32_t cut = step->kind == GS_CUT_SHORTEST
                           ? gs_span_cut_shortest(row, step, span, least_end)
                           : gs_span_cut_longest(row, step, span, least_end);

        if (step->repeats == 0 || cut == GS_NO_POSITION)
            return cut;
        if (cut == span.end)
            return span.start;
        if (round == step->repeats)
            return GS_NO_POSITION;
        span.start = cut;
    }
}

/* gs_span_group, for several groups of one match.  "memo" may be NULL. */
GS_INLINE GsSpanResult
gs_span_group_with_memo(GsSpanRow *row, GsSpan match, uint32_t group, GsSpanMemo *memo,
                        GsSpan *span)
{
    const GsSpanProgram *program = row->program;

    *span = match;
    if (group == 0 || group > program->ngroups)
        return gs_span_result(row, group == 0);
    if (group >= GS_SPAN_GROUPS)
        return GS_SPAN_UNDECIDED;

    const GsSpanStep *step = gs_span_steps(program) + program->paths[group];

    for (; step->kind > GS_PATH_UNDECIDED && row->budget >= 0; step++)
    {
        gs_span_charge(row, 0, 0);
        if (step->kind < GS_CUT_HEAD_BYTES)
        {
            if ((step->kind != GS_NEED_MATCH_IF_EMPTY || span->start == span->end) &&
                gs_span_matches(row, step->head, span->start, span->end) ==
                    (step->kind == GS_NEED_MISMATCH))
                return gs_span_result(row, false);
            continue;
        }

        bool has_slot = memo != NULL && step->slot < GS_SPAN_MEMO_SLOTS;
        uint32_t cut = has_slot && memo->is_known[step->slot] ? memo->cuts[step->slot]
                                                              : gs_span_cut(row, step, *span);

        if (cut < span->start || cut > span->end)
            return GS_SPAN_UNDECIDED;
        if (has_slot)
        {
            memo->is_known[step->slot] = true;
            memo->cuts[step->slot] = cut;
        }
        if (step->keeps_tail != 0)
            span->start = cut;
        else
            span->end = cut;
    }
    return step->kind == GS_PATH_UNDECIDED ? GS_SPAN_UNDECIDED
                                           : gs_span_result(row, step->kind == GS_PATH_FOUND);
}

/*
 * The span of a group in a match that was found in this row.  Group 0 is the match.  GS_SPAN_NONE
 * if the regex has no such group, or if it took no part.  Undecided if it was not compiled.
 */
GS_INLINE GsSpanResult
gs_span_group(GsSpanRow *row, GsSpan match, uint32_t group, GsSpan *span)
{
    return gs_span_group_with_memo(row, match, group, NULL, span);
}

/* A template is regexp_replace's third argument, just as it was written.  Any bytes are valid. */
#define GS_TEMPLATE_TEXT 0xFFFFFFFFU

/*
 * Reads the piece at *position, which is before the template's end, and moves past it.  Returns
 * the group that it stands for, or else GS_TEMPLATE_TEXT, with its bytes in the template in *text.
 */
GS_INLINE uint32_t
gs_template_next(const uint8_t *bytes, uint32_t length, uint32_t *position, GsSpan *text)
{
    uint32_t start = (*position)++;
    uint32_t escaped = bytes[start] == '\\' && *position < length ? bytes[*position] : 0;

    text->start = start;
    text->end = *position;
    if (escaped == '\\' || escaped == '&' || (escaped >= '1' && escaped <= '9'))
    {
        (*position)++;
        return escaped == '\\' ? GS_TEMPLATE_TEXT : escaped == '&' ? 0 : escaped - '0';
    }
    while (*position < length && bytes[*position] != '\\')
        (*position)++;
    text->end = *position;
    return GS_TEMPLATE_TEXT;
}

/* A bit for each group from 1 to 9 that a template uses. */
GS_INLINE uint64_t
gs_template_groups(const uint8_t *bytes, uint32_t length)
{
    uint64_t groups = 0;
    GsSpan text;

    for (uint32_t position = 0; position < length;)
    {
        uint32_t group = gs_template_next(bytes, length, &position, &text);

        if (group != GS_TEMPLATE_TEXT && group != 0)
            groups |= 1ULL << group;
    }
    return groups;
}

/* Some bytes of a string or of a template, perhaps none. */
typedef struct GsTextPiece
{
    const uint8_t *bytes;
    uint32_t length;
} GsTextPiece;

/* Walks through the result of regexp_replace, with no buffer. */
typedef struct GsReplacement
{
    const uint8_t *template_bytes;
    uint32_t template_length;
    uint32_t template_position;
    uint32_t from;   /* where to look for a match; a caller may raise it before the first piece */
    uint32_t copied; /* how much of the string has been dealt with */
    GsSpan match;
    bool is_global;
} GsReplacement;

GS_INLINE GsReplacement
gs_replacement(const uint8_t *template_bytes, uint32_t template_length, bool is_global)
{
    GsReplacement replacement = {template_bytes, template_length, template_length, 0, 0,
                                 {0, 0},         is_global};

    return replacement;
}

/* The next piece of the result.  GS_SPAN_NONE once there are no more. */
GS_INLINE GsSpanResult
gs_replacement_next(GsReplacement *walk, GsSpanRow *row, GsTextPiece *piece)
{
    const uint8_t *source = row->bytes;
    GsSpanResult result = GS_SPAN_FOUND;
    GsSpan span = {walk->copied, row->length};

    if (walk->template_position < walk->template_length)
    {
        uint32_t group = gs_template_next(walk->template_bytes, walk->template_length,
                                          &walk->template_position, &span);

        gs_span_charge(row, 0, 0);
        if (group == GS_TEMPLATE_TEXT)
            source = walk->template_bytes;
        else
            result = gs_span_group(row, walk->match, group, &span);
        if (result != GS_SPAN_FOUND)
            span.end = span.start;
    }
    else if (walk->copied == GS_NO_POSITION)
        return GS_SPAN_NONE;
    else
    {
        result = gs_span_next(row, &walk->from, &walk->match);
        walk->copied = GS_NO_POSITION;
        if (result == GS_SPAN_FOUND)
        {
            span.end = walk->match.start;
            walk->copied = walk->match.end;
            walk->template_position = 0;
            if (!walk->is_global)
                walk->from = GS_NO_POSITION;
        }
    }
    piece->bytes = source + span.start;
    piece->length = span.end - span.start;
    return result == GS_SPAN_UNDECIDED ? result : gs_span_result(row, true);
}

#endif
