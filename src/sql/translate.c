/* gpustr_translate, and gpustr_try_translate, which returns the error that the other raises. */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "compat.h"
#include "compiler/front/regex.h"
#include "dialects/translate.h"
#include "interrupts.h"

#define EXCERPT_CHARS 20

static const char *const dialect_names[] = {
    [GS_JAVA] = "java", [GS_JAVA17] = "java17", [GS_PCRE] = "pcre", [GS_RE2] = "re2"};

static const int sqlstates[] = {[GS_REFUSED_INVALID] = ERRCODE_INVALID_REGULAR_EXPRESSION,
                                [GS_REFUSED_UNSUPPORTED] = ERRCODE_FEATURE_NOT_SUPPORTED,
                                [GS_REFUSED_TOO_LARGE] = ERRCODE_PROGRAM_LIMIT_EXCEEDED};

static GsForeignDialect
dialect_named(const char *name)
{
    for (size_t i = 0; i < lengthof(dialect_names); i++)
        if (pg_strcasecmp(name, dialect_names[i]) == 0)
            return (GsForeignDialect) i;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("unknown dialect of regular expressions \"%s\"", name),
            errhint("The dialects are java, java17, pcre and re2."));
    pg_unreachable();
}

/* Returns NULL if it sets *refusal. */
static text *
translate_call(FunctionCallInfo fcinfo, GsRefusal *refusal)
{
    static const GsTranslationHost host = {palloc, gs_check_interrupts};
    GsForeignDialect dialect = dialect_named(text_to_cstring(PG_GETARG_TEXT_PP(1)));

    if (GetDatabaseEncoding() != PG_UTF8)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot translate regular expressions unless the database's encoding is "
                       "UTF8"));

    /* One byte past the limit is enough for a refusal. */
    text *pattern = PG_GETARG_TEXT_P_SLICE(0, 0, GS_FOREIGN_BYTES_MAX + 1);
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr translation", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    const char *regex = gs_translate_regex(VARDATA_ANY(pattern), VARSIZE_ANY_EXHDR(pattern),
                                           dialect, &host, refusal);

    MemoryContextSwitchTo(caller);

    text *result = regex ? cstring_to_text(regex) : NULL;

    MemoryContextDelete(scratch);

    /* Only PostgreSQL's compiler knows its limits, and one bad rule would fail a whole join. */
    if (result && !gs_regex_is_valid(result, gs_regex_flags(false), C_COLLATION_OID))
    {
        *refusal = (GsRefusal){GS_REFUSED_TOO_LARGE, "a pattern too complex for PostgreSQL"};
        return NULL;
    }
    return result;
}

static char *
message_of(const GsRefusal *refusal)
{
    return psprintf("%s %s%s",
                    refusal->kind == GS_REFUSED_INVALID ? "invalid regular expression:"
                                                        : "cannot translate",
                    refusal->construct,
                    refusal->position > 0 ? psprintf(" at position %d", refusal->position) : "");
}

static int
errdetail_excerpt(const text *pattern, int position)
{
    const char *rest = text_to_cstring(pattern);

    rest += pg_mbcharcliplen(rest, (int) strlen(rest), position - 1);

    int size = pg_mbcharcliplen(rest, (int) strlen(rest), EXCERPT_CHARS);

    return errdetail("From there the pattern reads \"%.*s%s\".", size, rest,
                     rest[size] ? "..." : "");
}

PG_FUNCTION_INFO_V1(gpustr_translate);
Datum
gpustr_translate(PG_FUNCTION_ARGS)
{
    GsRefusal refusal;
    text *regex = translate_call(fcinfo, &refusal);

    if (!regex)
        ereport(ERROR, errcode(sqlstates[refusal.kind]), errmsg("%s", message_of(&refusal)),
                refusal.position > 0 ? errdetail_excerpt(PG_GETARG_TEXT_PP(0), refusal.position)
                                     : 0);
    PG_RETURN_TEXT_P(regex);
}

PG_FUNCTION_INFO_V1(gpustr_try_translate);
Datum
gpustr_try_translate(PG_FUNCTION_ARGS)
{
    GsRefusal refusal = {0};
    text *regex = translate_call(fcinfo, &refusal);
    Datum values[] = {PointerGetDatum(regex), 0, 0, Int32GetDatum(refusal.position)};
    bool nulls[] = {!regex, regex != NULL, regex != NULL, refusal.position == 0};
    TupleDesc columns;

    if (!regex)
    {
        values[1] = CStringGetTextDatum(message_of(&refusal));
        values[2] = CStringGetTextDatum(unpack_sql_state(sqlstates[refusal.kind]));
    }
    if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE ||
        columns->natts != lengthof(values))
        elog(ERROR, "the function's SQL declaration does not match the gpustr library");
    PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values, nulls)));
}
