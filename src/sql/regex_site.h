/*
 * Chooses, for each call of a function that needs a regex's spans, between the span engine and
 * PostgreSQL's matcher.  Whatever may be an error is left to PostgreSQL, which then raises it.
 */
#ifndef GS_REGEX_SITE_H
#define GS_REGEX_SITE_H

#include "fmgr.h"
#include "lib/stringinfo.h"

#include "compiler/spans/compile.h"

/* The string and the regex are the first two arguments of the call. */
typedef struct GsRegexCall
{
    /*
     * Computes the result with the span engine.  If it passes GS_SPAN_UNDECIDED to gs_is_found,
     * what it returns is ignored, and by_stock is called instead.
     */
    Datum (*by_spans)(FunctionCallInfo fcinfo, GsSpanRow *row, bool is_global);
    PGFunction by_stock;
    uint64 groups;
    int flags_argument; /* or 0 */
    bool allows_g;
} GsRegexCall;

/* This and gs_call_regex_for_set keep their state in fn_extra. */
extern Datum gs_call_regex(FunctionCallInfo fcinfo, const GsRegexCall *call);

/* A set's rows are kept as spans, which take far less memory, and are built as they are read. */
typedef struct GsSpanSet
{
    const char *string;
    StringInfoData spans; /* an array of GsSpan */
    int array_length;     /* 0 if each row is a text, and not a text[] */
} GsSpanSet;

/* For a function that returns a set, a row for each call.  "by_spans" returns a GsSpanSet. */
extern Datum gs_call_regex_for_set(FunctionCallInfo fcinfo, const GsRegexCall *call);

/* Makes the whole row undecided if this result is. */
static inline bool
gs_is_found(GsSpanRow *row, GsSpanResult result)
{
    if (result == GS_SPAN_UNDECIDED)
        row->budget = -1;
    return result == GS_SPAN_FOUND;
}

#endif
