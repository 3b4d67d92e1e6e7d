/* gpustr_explain, and gpustr_program for the engine's tests and benchmark. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "compat.h"
#include "compiler/cache.h"
#include "compiler/describe.h"
#include "expression/predicate.h"

static GsPredicate
predicate_of_kind(const char *kind, Oid collation)
{
    static const struct
    {
        const char *name;
        GsSyntax syntax;
        bool ignore_case;
    } kinds[] = {{"like", GS_SYNTAX_LIKE},
                 {"ilike", GS_SYNTAX_ILIKE},
                 {"regex", GS_SYNTAX_REGEX},
                 {"iregex", GS_SYNTAX_REGEX, true},
                 {"contains", GS_SYNTAX_CONTAINS}};

    for (size_t i = 0; i < lengthof(kinds); i++)
        if (pg_strcasecmp(kind, kinds[i].name) == 0)
            return (GsPredicate){.syntax = kinds[i].syntax,
                                 .ignore_case = kinds[i].ignore_case,
                                 .collation = collation};
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("unknown kind of pattern \"%s\"", kind),
            errhint("The kinds are like, ilike, regex, iregex and contains."));
    pg_unreachable();
}

static GsBoundPredicate
bind_call(FunctionCallInfo fcinfo, GsForm form)
{
    GsPredicate predicate =
        predicate_of_kind(text_to_cstring(PG_GETARG_TEXT_PP(1)), PG_GET_COLLATION());

    predicate.form = form;
    return gs_bind_predicate(&predicate, fcinfo->args[0], (NullableDatum){0});
}

static Datum
text_array(List *strings)
{
    Datum *elements = palloc(sizeof(Datum) * list_length(strings));
    ListCell *cell;

    foreach(cell, strings)
        elements[foreach_current_index(cell)] = CStringGetTextDatum(lfirst(cell));
    return PointerGetDatum(
        construct_array(elements, list_length(strings), TEXTOID, -1, false, TYPALIGN_INT));
}

/* From a "[", returns the "]" that closes it, or the end of the regex. */
static const char *
end_of_brackets(const char *c)
{
    c += c[1] == '^' ? 2 : 1;
    for (c += *c == ']'; *c && *c != ']'; c++)
        if (*c == '\\' && c[1])
            c++;
        else if (*c == '[' && c[1] && strchr(":.=", c[1]) && strchr(c + 2, ']'))
            c = strchr(c + 2, ']');
    return c;
}

/* Finds a \b or \B outside brackets, in a regex whose options leave those as escapes. */
static const char *
find_false_boundary(const char *regex)
{
    const char *c = regex + (strncmp(regex, "***:", 4) == 0 ? 4 : 0);

    if (strncmp(regex, "***=", 4) == 0 ||
        (strncmp(c, "(?", 2) == 0 && strcspn(c + 2, "beq") < strspn(c + 2, "bceimnpqstwx")))
        return NULL;
    for (; *c; c += *c != '\0')
        if (*c == '[')
            c = end_of_brackets(c);
        else if (*c == '\\' && (c[1] == 'b' || c[1] == 'B'))
            return c;
        else if (*c == '\\')
            c++;
    return NULL;
}

/*
 * In other dialects these test for a word boundary.  Here the regex is valid too, and so it
 * silently fails to match what its author meant.
 */
static void
warn_of_false_boundary(const char *regex)
{
    const char *escape = find_false_boundary(regex);

    if (escape)
        ereport(WARNING,
                errmsg("%.2s at position %d matches a %s, and does not test for a word boundary",
                       escape, pg_mbstrlen_with_len(regex, (int) (escape - regex)) + 1,
                       escape[1] == 'b' ? "backspace" : "backslash"),
                errhint("Write \\%c, or use gpustr_translate on a pattern from Java, PCRE or RE2.",
                        escape[1] == 'b' ? 'y' : 'Y'));
}

PG_FUNCTION_INFO_V1(gpustr_explain);
Datum
gpustr_explain(PG_FUNCTION_ARGS)
{
    GsBoundPredicate bound = bind_call(fcinfo, GS_FORM_ONE);
    TupleDesc columns;

    gs_cache_trim();

    const GsPattern *pattern = gs_pattern_compile(bound.group.dialect, bound.patterns[0]);

    /* An invalid regex is best explained by its own error. */
    if (pattern->shape == GS_SHAPE_STOCK && bound.predicate.syntax == GS_SYNTAX_REGEX)
        (void) gs_answer_by_stock(&bound, cstring_to_text(""));
    if (bound.predicate.syntax == GS_SYNTAX_REGEX)
        warn_of_false_boundary(text_to_cstring(PG_GETARG_TEXT_PP(0)));

    Datum values[] = {CStringGetTextDatum(gs_shape_name(pattern->shape)),
                      text_array(pattern->literals),
                      Int32GetDatum(pattern->machine ? pattern->machine->nstates : 0),
                      BoolGetDatum(pattern->limitation != NULL),
                      CStringGetTextDatum(pattern->limitation ? pattern->limitation : "")};
    bool nulls[] = {false, !pattern->literals, pattern->shape != GS_SHAPE_AUTOMATON, false,
                    !pattern->limitation};

    if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE ||
        columns->natts != lengthof(values))
        elog(ERROR, "the function's SQL declaration does not match the gpustr library");
    PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values, nulls)));
}

/*
 * Returns the program for an array of patterns: for "which matches first" if the third argument is
 * true, and otherwise for "does any match".  Tests declare this function; the extension does not.
 */
PG_FUNCTION_INFO_V1(gpustr_program);
Datum
gpustr_program(PG_FUNCTION_ARGS)
{
    GsBoundPredicate bound = bind_call(fcinfo, PG_GETARG_BOOL(2) ? GS_FORM_FIRST : GS_FORM_ANY);
    const GsProgram *program = gs_matcher_program(gs_matcher_compile(&bound.group, 1));

    PG_RETURN_BYTEA_P(cstring_to_text_with_len((const char *) program, (int) program->size));
}
