/* Builds the SQL results of splitting from a token's matches. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "compat.h"
#include "compiler/front/pattern.h"
#include "compiler/front/regex.h"
#include "expression/split.h"

GsToken *
gs_split_token(GsSplitKind kind, const text *delimiter, Oid collation)
{
    if (kind == GS_SPLIT_TO_ARRAY)
        return gs_regex_token(delimiter, gs_regex_flags(false), collation);
    return gs_collation_limitation(collation) ? NULL : gs_literal_token(delimiter);
}

/*
 * Builds the array in place.  With construct_array, each piece would first be copied into a text.
 */
Datum
gs_array_of_pieces(const char *string, const StringInfoData *pieces)
{
    const GsSpan *spans = (const GsSpan *) pieces->data;
    int count = pieces->len / (int) sizeof(GsSpan);
    bool has_nulls = false;
    Size size = 0;

    if (count == 0)
        return PointerGetDatum(construct_empty_array(TEXTOID));
    for (int i = 0; i < count; i++)
        if (spans[i].start == GS_NO_POSITION)
            has_nulls = true;
        else
            size += INTALIGN(VARHDRSZ + spans[i].end - spans[i].start);

    Size overhead = has_nulls ? ARR_OVERHEAD_WITHNULLS(1, count) : ARR_OVERHEAD_NONULLS(1);

    size += overhead;
    if (!AllocSizeIsValid(size))
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("array size exceeds the maximum allowed (%d)", (int) MaxAllocSize));

    ArrayType *array = palloc(size);
    char *element = (char *) array + overhead;

    memset(array, 0, overhead);
    SET_VARSIZE(array, size);
    array->ndim = 1;
    array->dataoffset = has_nulls ? (int32) overhead : 0;
    array->elemtype = TEXTOID;
    ARR_DIMS(array)[0] = count;
    ARR_LBOUND(array)[0] = 1;
    for (int i = 0; i < count; i++)
    {
        size_t length = spans[i].end - spans[i].start;
        char *next = element + INTALIGN(VARHDRSZ + length);

        CHECK_FOR_INTERRUPTS();
        if (spans[i].start == GS_NO_POSITION)
            continue;
        if (has_nulls)
            ARR_NULLBITMAP(array)[i / 8] |= 1 << (i % 8);
        memset(next - sizeof(int32), 0, sizeof(int32)); /* the alignment padding */
        SET_VARSIZE(element, VARHDRSZ + length);
        memcpy(VARDATA(element), string + spans[i].start, length);
        element = next;
    }
    return PointerGetDatum(array);
}

static Datum
split(const GsToken *token, const GsHaystack *haystack, int32 max_pieces)
{
    StringInfoData pieces;
    GsSpan piece = {0};
    GsSpan match;

    initStringInfo(&pieces);
    for (int count = 1; count != max_pieces && gs_token_find(token, haystack, piece.start, &match);
         count++)
    {
        piece.end = match.start;
        appendBinaryStringInfoNT(&pieces, (char *) &piece, sizeof(piece));
        piece.start = match.end;
    }
    piece.end = haystack->length;
    appendBinaryStringInfoNT(&pieces, (char *) &piece, sizeof(piece));
    return gs_array_of_pieces(haystack->text, &pieces);
}

/*
 * Finds up to "wanted" occurrences, sets *last to the last of them, and returns how many it found.
 * As in Spark, they may overlap.
 */
static int64
find_occurrences(const GsToken *token, const GsHaystack *haystack, int64 wanted, GsSpan *last)
{
    int64 count = 0;

    while (count < wanted && gs_token_find(token, haystack, count > 0 ? last->start + 1 : 0, last))
        count++;
    return count;
}

/* A token is found only forwards, so a negative count is first turned into one from the start. */
static Datum
substring_index(const GsToken *token, const GsHaystack *haystack, int32 count)
{
    GsSpan kept = {0, count == 0 ? 0 : haystack->length};
    GsSpan match;
    int64 number =
        count >= 0 ? count : find_occurrences(token, haystack, PG_INT64_MAX, &match) + 1 + count;

    if (number > 0 && find_occurrences(token, haystack, number, &match) == number)
        kept = count > 0 ? (GsSpan){0, match.start} : (GsSpan){match.end, haystack->length};
    return PointerGetDatum(
        cstring_to_text_with_len(haystack->text + kept.start, (int) (kept.end - kept.start)));
}

Datum
gs_split(GsSplitKind kind, const GsToken *token, const GsHaystack *haystack, int32 number)
{
    GsSpan match;

    if (kind == GS_SPLIT_TO_ARRAY)
        return split(token, haystack, number);
    if (kind == GS_SPLIT_SUBSTRING_INDEX)
        return substring_index(token, haystack, number);
    return Int32GetDatum(gs_token_find(token, haystack, 0, &match)
                             ? 1 + pg_mbstrlen_with_len(haystack->text, (int) match.start)
                             : 0);
}
