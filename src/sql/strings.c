/*
 * The SQL functions that search for a literal, as plain calls.  The planner puts gpustr_split_part
 * in place of split_part, and gpustr_count_literal and gpustr_replace_literal in place of
 * regexp_count and regexp_replace when the regex is really a literal.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "compat.h"
#include "compiler/front/pattern.h"
#include "expression/split.h"
#include "sql/call_site.h"

static GsHaystack
haystack_of(const text *string)
{
    return (GsHaystack){VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string)};
}

static void *
prepare_literal(const Datum *arguments, Oid collation, const void *unused)
{
    return gs_literal_token(DatumGetTextPP(arguments[0]));
}

PG_FUNCTION_INFO_V1(gpustr_instr);
Datum
gpustr_instr(PG_FUNCTION_ARGS)
{
    return DirectFunctionCall2Coll(textpos, PG_GET_COLLATION(), PG_GETARG_DATUM(0),
                                   PG_GETARG_DATUM(1));
}

/*
 * Converts to or from UTF-8 if the database has another multibyte encoding, in which a search by
 * bytes could match in the middle of a character.
 */
static text *
convert(const text *string, char *(*conversion)(const char *, int, int) )
{
    if (GetDatabaseEncoding() == PG_UTF8 || pg_database_encoding_max_length() == 1)
        return unconstify(text *, string);

    char *plain = text_to_cstring(string);

    return cstring_to_text(conversion(plain, (int) strlen(plain), PG_UTF8));
}

PG_FUNCTION_INFO_V1(gpustr_substring_index);
Datum
gpustr_substring_index(PG_FUNCTION_ARGS)
{
    const GsToken *token = gs_literal_token(convert(PG_GETARG_TEXT_PP(1), pg_server_to_any));
    GsHaystack haystack = haystack_of(convert(PG_GETARG_TEXT_PP(0), pg_server_to_any));

    if (!token)
        PG_RETURN_TEXT_P(cstring_to_text(""));

    Datum kept = gs_split(GS_SPLIT_SUBSTRING_INDEX, token, &haystack, PG_GETARG_INT32(2));

    PG_RETURN_TEXT_P(convert(DatumGetTextPP(kept), pg_any_to_server));
}

/* Where the field that starts here ends. */
static size_t
field_end(const GsHaystack *string, const GsHaystack *delimiter, size_t start)
{
    const uint8 *bytes = (const uint8 *) string->text;
    const uint8 *found = delimiter->length == 1
                             ? memchr(bytes + start, *delimiter->text, string->length - start)
                             : gs_find(bytes + start, string->length - start,
                                       (const uint8 *) delimiter->text, delimiter->length);

    CHECK_FOR_INTERRUPTS();
    return found ? (size_t) (found - bytes) : string->length;
}

/* Finds "wanted" fields at most, or all if that is -1.  Sets *last, and returns how many. */
static int64
find_fields(const GsHaystack *string, const GsHaystack *delimiter, int64 wanted, GsSpan *last)
{
    int64 count = 0;

    for (size_t start = 0; count != wanted && start <= string->length; count++)
    {
        *last = (GsSpan){start, field_end(string, delimiter, start)};
        start = last->end + delimiter->length;
    }
    return count;
}

/* Whether the call's collation compares by bytes.  fn_extra holds the last one that did. */
static bool
compares_bytes(FunctionCallInfo fcinfo)
{
    void *collation = DatumGetPointer(ObjectIdGetDatum(PG_GET_COLLATION()));

    if (!collation || fcinfo->flinfo->fn_extra != collation)
        fcinfo->flinfo->fn_extra = gs_collation_limitation(PG_GET_COLLATION()) ? NULL : collation;
    return fcinfo->flinfo->fn_extra != NULL;
}

PG_FUNCTION_INFO_V1(gpustr_split_part);
Datum
gpustr_split_part(PG_FUNCTION_ARGS)
{
    GsHaystack delimiter = haystack_of(PG_GETARG_TEXT_PP(1));
    int64 number = PG_GETARG_INT32(2);

    if (number == 0 || delimiter.length == 0 || delimiter.length > GS_LITERAL_MAX ||
        !compares_bytes(fcinfo))
        return split_part(fcinfo);

    text *whole = PG_GETARG_TEXT_PP(0);
    GsHaystack string = haystack_of(whole);
    GsSpan field = {0};

    /*
     * Delimiters are matched from the left, so fields counted from the end are found that way too.
     */
    if (number < -1)
    {
        number += find_fields(&string, &delimiter, -1, &field) + 1;
        number = Max(number, 0);
    }
    if (number == 0 || find_fields(&string, &delimiter, number, &field) < number)
        field.end = field.start;
    if (field.end - field.start == string.length)
        PG_RETURN_TEXT_P(whole);
    PG_RETURN_TEXT_P(
        cstring_to_text_with_len(string.text + field.start, (int) (field.end - field.start)));
}

PG_FUNCTION_INFO_V1(gpustr_count_literal);
Datum
gpustr_count_literal(PG_FUNCTION_ARGS)
{
    const GsToken *token = gs_prepared(fcinfo, 1, prepare_literal, NULL);
    GsHaystack haystack = haystack_of(PG_GETARG_TEXT_PP(0));
    int32 count = 0;

    for (GsSpan match = {0}; token && gs_token_find(token, &haystack, match.end, &match);)
        count++;
    PG_RETURN_INT32(count);
}

PG_FUNCTION_INFO_V1(gpustr_replace_literal);
Datum
gpustr_replace_literal(PG_FUNCTION_ARGS)
{
    const GsToken *token = gs_prepared(fcinfo, 1, prepare_literal, NULL);
    GsHaystack haystack = haystack_of(PG_GETARG_TEXT_PP(0));
    GsHaystack replacement = haystack_of(PG_GETARG_TEXT_PP(2));
    StringInfoData result;
    size_t done = 0;
    GsSpan match;

    initStringInfo(&result);
    appendStringInfoSpaces(&result, VARHDRSZ);
    while (token && (done == 0 || PG_GETARG_BOOL(3)) &&
           gs_token_find(token, &haystack, done, &match))
    {
        appendBinaryStringInfoNT(&result, haystack.text + done, (int) (match.start - done));
        appendBinaryStringInfoNT(&result, replacement.text, (int) replacement.length);
        done = match.end;
    }
    appendBinaryStringInfoNT(&result, haystack.text + done, (int) (haystack.length - done));
    SET_VARSIZE(result.data, result.len);
    PG_RETURN_TEXT_P(result.data);
}
