/* No stock function takes these arguments, so they are built on pg_regexec. */
#include "postgres.h"

#include "miscadmin.h"
#include "regex/regex.h"
#include "utils/builtins.h"

#include "compat.h"
#include "compiler/front/regex.h"
#include "expression/split.h"
#include "sql/stock_spans.h"

/* Goes through the matches in a string, as the flag "g" does. */
typedef struct Matches
{
    regex_t *regex;
    const char *text;
    pg_wchar *characters;
    int count;
    regoff_t from;
    int ngroups;
    regmatch_t *groups; /* of the latest match, in characters */

    /* The latest offset that byte_of converted. */
    regoff_t character;
    uint32 byte;
} Matches;

static Matches
begin_matches(FunctionCallInfo fcinfo, bool wants_groups)
{
    const text *string = PG_GETARG_TEXT_PP(0);
    int length = (int) VARSIZE_ANY_EXHDR(string);
    int flags = gs_regex_flags(false) & ~(wants_groups ? REG_NOSUB : 0);
    Matches matches = {RE_compile_and_cache(PG_GETARG_TEXT_PP(1), flags, PG_GET_COLLATION()),
                       VARDATA_ANY(string), palloc(sizeof(pg_wchar) * (length + 1))};

    matches.count = pg_mb2wchar_with_len(matches.text, matches.characters, length);
    matches.ngroups = wants_groups ? (int) matches.regex->re_nsub : 0;
    matches.groups = palloc(sizeof(regmatch_t) * (matches.ngroups + 1));
    return matches;
}

static bool
next_match(Matches *matches)
{
    const regmatch_t *match = matches->groups;
    int status = matches->from > matches->count
                     ? REG_NOMATCH
                     : pg_regexec(matches->regex, matches->characters, matches->count,
                                  matches->from, NULL, matches->ngroups + 1, matches->groups, 0);
    char message[100];

    CHECK_FOR_INTERRUPTS();
    if (status == REG_OKAY)
        matches->from = match->rm_eo + (match->rm_so == match->rm_eo);
    if (status == REG_OKAY || status == REG_NOMATCH)
        return status == REG_OKAY;
    pg_regerror(status, matches->regex, message, sizeof(message));
    ereport(ERROR, errcode(ERRCODE_INVALID_REGULAR_EXPRESSION),
            errmsg("regular expression failed: %s", message));
}

/* Offsets come in ascending order, so each conversion goes on from the last. */
static uint32
byte_of(Matches *matches, regoff_t character)
{
    for (; matches->character < character; matches->character++)
        matches->byte += pg_encoding_mblen(GetDatabaseEncoding(), matches->text + matches->byte);
    return matches->byte;
}

/* As in regexp_match, the whole match is group 1 of a regex that has no groups. */
static GsSpan
span_of(Matches *matches, int32 group)
{
    group = group == 1 && matches->ngroups == 0 ? 0 : group;
    if (group < 0 || group > matches->ngroups || matches->groups[group].rm_so < 0)
        return GS_NULL_PIECE;

    uint32 start = byte_of(matches, matches->groups[group].rm_so);

    return (GsSpan){start, byte_of(matches, matches->groups[group].rm_eo)};
}

/* A split ignores an empty match at either end of the string, or right after another match. */
Datum
gs_split_by_stock(PG_FUNCTION_ARGS)
{
    int32 max_pieces = Max(PG_GETARG_INT32(2), 0);

    if (max_pieces == 0)
        return DirectFunctionCall2Coll(regexp_split_to_array_no_flags, PG_GET_COLLATION(),
                                       PG_GETARG_DATUM(0), PG_GETARG_DATUM(1));

    Matches matches = begin_matches(fcinfo, false);
    const regmatch_t *match = matches.groups;
    StringInfoData pieces;
    GsSpan piece = {0};

    initStringInfo(&pieces);
    for (regoff_t previous_end = 0; max_pieces > 1 && next_match(&matches);
         previous_end = match->rm_eo)
        if (match->rm_so < matches.count && match->rm_eo > previous_end)
        {
            piece.end = byte_of(&matches, match->rm_so);
            appendBinaryStringInfoNT(&pieces, (char *) &piece, sizeof(piece));
            piece.start = byte_of(&matches, match->rm_eo);
            max_pieces--;
        }
    piece.end = byte_of(&matches, matches.count);
    appendBinaryStringInfoNT(&pieces, (char *) &piece, sizeof(piece));
    return gs_array_of_pieces(matches.text, &pieces);
}

Datum
gs_extract_by_stock(PG_FUNCTION_ARGS)
{
    Matches matches = begin_matches(fcinfo, PG_GETARG_INT32(2) > 0);
    GsSpan span = next_match(&matches) ? span_of(&matches, PG_GETARG_INT32(2)) : GS_NULL_PIECE;

    if (span.start == GS_NO_POSITION)
        PG_RETURN_NULL();
    PG_RETURN_TEXT_P(
        cstring_to_text_with_len(matches.text + span.start, (int) (span.end - span.start)));
}

Datum
gs_extract_all_by_stock(PG_FUNCTION_ARGS)
{
    Matches matches = begin_matches(fcinfo, PG_GETARG_INT32(2) > 0);
    StringInfoData spans;

    initStringInfo(&spans);
    while (next_match(&matches))
    {
        GsSpan span = span_of(&matches, PG_GETARG_INT32(2));

        appendBinaryStringInfoNT(&spans, (char *) &span, sizeof(span));
    }
    return gs_array_of_pieces(matches.text, &spans);
}
