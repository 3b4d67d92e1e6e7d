/*
 * The functions that the planner puts in place of PostgreSQL's regex functions and split_part, and
 * gpustr's own that split and extract by a regex.  Each takes the arguments of the longest form of
 * the stock function, so that it can hand any call on to that.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "compat.h"
#include "expression/split.h"
#include "sql/regex_site.h"
#include "sql/stock_spans.h"

static Datum
text_of(const GsSpanRow *row, GsSpan span)
{
    return PointerGetDatum(cstring_to_text_with_len((const char *) row->bytes + span.start,
                                                    (int) (span.end - span.start)));
}

static void
append_span(StringInfo spans, GsSpan span)
{
    appendBinaryStringInfoNT(spans, (char *) &span, sizeof(span));
}

/* Where the character of this number, from 1, starts.  Past the end if the string is too short. */
static uint32
position_of(const GsSpanRow *row, int32 number)
{
    uint32 position = 0;

    for (; number > 1 && position <= row->length; number--)
        gs_span_read(row, &position);
    return position;
}

/* Passes over matches, and returns where to look for the one of this number, from 1. */
static uint32
skip_to_match(GsSpanRow *row, uint32 from, int32 number)
{
    GsSpan match;

    for (; number > 1; number--)
        if (!gs_is_found(row, gs_span_next(row, &from, &match)))
            return GS_NO_POSITION;
    return from;
}

static bool
next_match(GsSpanRow *row, uint32 *from, GsSpan *match)
{
    return gs_is_found(row, gs_span_next(row, from, match));
}

/* As in PostgreSQL's functions, the whole match is group 1 of a regex that has no groups. */
static bool
find_group(GsSpanRow *row, GsSpan match, int32 group, GsSpanMemo *memo, GsSpan *span)
{
    group = group == 1 && row->program->ngroups == 0 ? 0 : group;
    return gs_is_found(row, gs_span_group_with_memo(row, match, group, memo, span));
}

/* A group of the next match, as text. */
static Datum
extract_from(FunctionCallInfo fcinfo, GsSpanRow *row, uint32 from, int32 group)
{
    GsSpan span;

    if (!next_match(row, &from, &span) || !find_group(row, span, group, NULL, &span))
        PG_RETURN_NULL();
    return text_of(row, span);
}

static Datum
substring_by_spans(FunctionCallInfo fcinfo, GsSpanRow *row, bool is_global)
{
    return extract_from(fcinfo, row, 0, 1);
}

PG_FUNCTION_INFO_V1(gpustr_substring);
Datum
gpustr_substring(PG_FUNCTION_ARGS)
{
    return gs_call_regex(fcinfo, &(GsRegexCall){substring_by_spans, textregexsubstr, GS_GROUP(1)});
}

/* (string, regex, start, n, flags, group) */
static Datum
substr_by_spans(FunctionCallInfo fcinfo, GsSpanRow *row, bool is_global)
{
    uint32 from = skip_to_match(row, position_of(row, PG_GETARG_INT32(2)), PG_GETARG_INT32(3));

    return extract_from(fcinfo, row, from, PG_GETARG_INT32(5));
}

PG_FUNCTION_INFO_V1(gpustr_regexp_substr);
Datum
gpustr_regexp_substr(PG_FUNCTION_ARGS)
{
    int32 group = PG_GETARG_INT32(5);

    if (PG_GETARG_INT32(2) < 1 || PG_GETARG_INT32(3) < 1 || group < 0)
        return regexp_substr(fcinfo);
    return gs_call_regex(fcinfo,
                         &(GsRegexCall){substr_by_spans, regexp_substr, GS_GROUP(group), 4});
}

/* (string, regex, start, n, whether the end is wanted, flags, group) */
static Datum
instr_by_spans(FunctionCallInfo fcinfo, GsSpanRow *row, bool is_global)
{
    uint32 from = skip_to_match(row, position_of(row, PG_GETARG_INT32(2)), PG_GETARG_INT32(3));
    int32 number = 1;
    GsSpan span;

    if (!next_match(row, &from, &span) || !find_group(row, span, PG_GETARG_INT32(6), NULL, &span))
        PG_RETURN_INT32(0);
    for (uint32 i = 0, end = PG_GETARG_INT32(4) == 1 ? span.end : span.start; i < end; i++)
        number += !gs_span_is_inside_character(row, i);
    PG_RETURN_INT32(number);
}

PG_FUNCTION_INFO_V1(gpustr_regexp_instr);
Datum
gpustr_regexp_instr(PG_FUNCTION_ARGS)
{
    int32 group = PG_GETARG_INT32(6);

    if (PG_GETARG_INT32(2) < 1 || PG_GETARG_INT32(3) < 1 || PG_GETARG_UINT32(4) > 1 || group < 0)
        return regexp_instr(fcinfo);
    return gs_call_regex(fcinfo, &(GsRegexCall){instr_by_spans, regexp_instr, GS_GROUP(group), 5});
}

/* (string, regex, start, flags) */
static Datum
count_by_spans(FunctionCallInfo fcinfo, GsSpanRow *row, bool is_global)
{
    int32 count = 0;
    GsSpan match;

    for (uint32 from = position_of(row, PG_GETARG_INT32(2)); next_match(row, &from, &match);)
        count++;
    PG_RETURN_INT32(count);
}

PG_FUNCTION_INFO_V1(gpustr_regexp_count);
Datum
gpustr_regexp_count(PG_FUNCTION_ARGS)
{
    if (PG_GETARG_INT32(2) < 1)
        return regexp_count(fcinfo);
    return gs_call_regex(fcinfo, &(GsRegexCall){count_by_spans, regexp_count, GS_NO_GROUPS, 3});
}

/* The length of the array that a match gives. */
static int32
count_groups(const GsSpanRow *row)
{
    return Max((int32) row->program->ngroups, 1);
}

static void
append_groups(GsSpanRow *row, GsSpan match, StringInfo spans)
{
    GsSpanMemo memo;
    GsSpan span;

    memset(memo.is_known, 0, sizeof(memo.is_known));
    for (int32 group = 1; group <= count_groups(row); group++)
        append_span(spans, find_group(row, match, group, &memo, &span) ? span : GS_NULL_PIECE);
}

static Datum
match_by_spans(FunctionCallInfo fcinfo, GsSpanRow *row, bool is_global)
{
    StringInfoData spans;
    GsSpan match;

    if (!next_match(row, &(uint32){0}, &match))
        PG_RETURN_NULL();
    initStringInfo(&spans);
    append_groups(row, match, &spans);
    return gs_array_of_pieces((const char *) row->bytes, &spans);
}

PG_FUNCTION_INFO_V1(gpustr_regexp_match);
Datum
gpustr_regexp_match(PG_FUNCTION_ARGS)
{
    return gs_call_regex(fcinfo, &(GsRegexCall){match_by_spans, regexp_match, GS_ALL_GROUPS, 2});
}

static Datum
set_of(const GsSpanRow *row, StringInfoData spans, int array_length)
{
    GsSpanSet *set = palloc(sizeof(GsSpanSet));

    *set = (GsSpanSet){(const char *) row->bytes, spans, array_length};
    PG_RETURN_POINTER(set);
}

static Datum
matches_by_spans(FunctionCallInfo fcinfo, GsSpanRow *row, bool is_global)
{
    StringInfoData spans;
    GsSpan match;

    initStringInfo(&spans);
    for (uint32 from = 0; (is_global || spans.len == 0) && next_match(row, &from, &match);)
        append_groups(row, match, &spans);
    return set_of(row, spans, count_groups(row));
}

PG_FUNCTION_INFO_V1(gpustr_regexp_matches);
Datum
gpustr_regexp_matches(PG_FUNCTION_ARGS)
{
    return gs_call_regex_for_set(
        fcinfo, &(GsRegexCall){matches_by_spans, regexp_matches, GS_ALL_GROUPS, 2, true});
}

/* A result that comes near the largest size of a text is left to PostgreSQL, for its error. */
static Datum
replace_from(GsSpanRow *row, const text *template, uint32 from, bool is_global)
{
    GsReplacement walk = gs_replacement((const uint8 *) VARDATA_ANY(template),
                                        VARSIZE_ANY_EXHDR(template), is_global);
    size_t room = VARHDRSZ + row->length;
    size_t size = VARHDRSZ;
    char *result = palloc(room);
    GsTextPiece piece;

    walk.from = from;
    while (gs_is_found(row, gs_replacement_next(&walk, row, &piece)))
    {
        if (size + piece.length > MaxAllocSize / 2)
            return gs_is_found(row, GS_SPAN_UNDECIDED);
        if (size + piece.length > room)
            result = repalloc(result, room = 2 * (size + piece.length));
        memcpy(result + size, piece.bytes, piece.length);
        size += piece.length;
    }
    SET_VARSIZE(result, size);
    PG_RETURN_TEXT_P(result);
}

static uint64
groups_of(const text *template)
{
    return gs_template_groups((const uint8 *) VARDATA_ANY(template), VARSIZE_ANY_EXHDR(template));
}

/* (string, regex, template, flags) */
static Datum
replace_by_spans(FunctionCallInfo fcinfo, GsSpanRow *row, bool is_global)
{
    return replace_from(row, PG_GETARG_TEXT_PP(2), 0, is_global);
}

PG_FUNCTION_INFO_V1(gpustr_regexp_replace);
Datum
gpustr_regexp_replace(PG_FUNCTION_ARGS)
{
    return gs_call_regex(fcinfo, &(GsRegexCall){replace_by_spans, textregexreplace,
                                                groups_of(PG_GETARG_TEXT_PP(2)), 3, true});
}

/* (string, regex, template, start, n, flags), where n is 0 for every match and g is ignored */
static Datum
replace_nth_by_spans(FunctionCallInfo fcinfo, GsSpanRow *row, bool is_global)
{
    uint32 from = skip_to_match(row, position_of(row, PG_GETARG_INT32(3)), PG_GETARG_INT32(4));

    return replace_from(row, PG_GETARG_TEXT_PP(2), from, PG_GETARG_INT32(4) == 0);
}

PG_FUNCTION_INFO_V1(gpustr_regexp_replace_nth);
Datum
gpustr_regexp_replace_nth(PG_FUNCTION_ARGS)
{
    if (PG_GETARG_INT32(3) < 1 || PG_GETARG_INT32(4) < 0)
        return textregexreplace_extended(fcinfo);
    return gs_call_regex(fcinfo, &(GsRegexCall){replace_nth_by_spans, textregexreplace_extended,
                                                groups_of(PG_GETARG_TEXT_PP(2)), 5, true});
}

/*
 * The spans between matches, "max_pieces" at most if that is positive.  A split ignores an empty
 * match at either end of the string, or right after another match.
 */
static StringInfoData
find_pieces(GsSpanRow *row, int32 max_pieces)
{
    StringInfoData pieces;
    uint32 previous_end = 0;
    uint32 start = 0;
    GsSpan match;

    initStringInfo(&pieces);
    max_pieces = Max(max_pieces, 0);
    for (uint32 from = 0; max_pieces != 1 && next_match(row, &from, &match);
         previous_end = match.end)
        if (match.start < row->length && match.end > previous_end)
        {
            append_span(&pieces, (GsSpan){start, match.start});
            start = match.end;
            max_pieces--;
        }
    append_span(&pieces, (GsSpan){start, row->length});
    return pieces;
}

static Datum
split_to_array_by_spans(FunctionCallInfo fcinfo, GsSpanRow *row, bool is_global)
{
    StringInfoData pieces = find_pieces(row, 0);

    return gs_array_of_pieces((const char *) row->bytes, &pieces);
}

PG_FUNCTION_INFO_V1(gpustr_regexp_split_to_array);
Datum
gpustr_regexp_split_to_array(PG_FUNCTION_ARGS)
{
    return gs_call_regex(
        fcinfo, &(GsRegexCall){split_to_array_by_spans, regexp_split_to_array, GS_NO_GROUPS, 2});
}

static Datum
split_to_table_by_spans(FunctionCallInfo fcinfo, GsSpanRow *row, bool is_global)
{
    return set_of(row, find_pieces(row, 0), 0);
}

PG_FUNCTION_INFO_V1(gpustr_regexp_split_to_table);
Datum
gpustr_regexp_split_to_table(PG_FUNCTION_ARGS)
{
    return gs_call_regex_for_set(
        fcinfo, &(GsRegexCall){split_to_table_by_spans, regexp_split_to_table, GS_NO_GROUPS, 2});
}

/* (string, regex, max_pieces) */
static Datum
split_by_spans(FunctionCallInfo fcinfo, GsSpanRow *row, bool is_global)
{
    StringInfoData pieces = find_pieces(row, PG_GETARG_INT32(2));

    return gs_array_of_pieces((const char *) row->bytes, &pieces);
}

PG_FUNCTION_INFO_V1(gpustr_split);
Datum
gpustr_split(PG_FUNCTION_ARGS)
{
    return gs_call_regex(fcinfo, &(GsRegexCall){split_by_spans, gs_split_by_stock, GS_NO_GROUPS});
}

/* (string, regex, group) */
static Datum
extract_by_spans(FunctionCallInfo fcinfo, GsSpanRow *row, bool is_global)
{
    return extract_from(fcinfo, row, 0, PG_GETARG_INT32(2));
}

PG_FUNCTION_INFO_V1(gpustr_extract);
Datum
gpustr_extract(PG_FUNCTION_ARGS)
{
    return gs_call_regex(fcinfo, &(GsRegexCall){extract_by_spans, gs_extract_by_stock,
                                                GS_GROUP(PG_GETARG_INT32(2))});
}

static Datum
extract_all_by_spans(FunctionCallInfo fcinfo, GsSpanRow *row, bool is_global)
{
    StringInfoData spans;
    GsSpan span;

    initStringInfo(&spans);
    for (uint32 from = 0; next_match(row, &from, &span);)
        append_span(&spans,
                    find_group(row, span, PG_GETARG_INT32(2), NULL, &span) ? span : GS_NULL_PIECE);
    return gs_array_of_pieces((const char *) row->bytes, &spans);
}

PG_FUNCTION_INFO_V1(gpustr_extract_all);
Datum
gpustr_extract_all(PG_FUNCTION_ARGS)
{
    return gs_call_regex(fcinfo, &(GsRegexCall){extract_all_by_spans, gs_extract_all_by_stock,
                                                GS_GROUP(PG_GETARG_INT32(2))});
}
