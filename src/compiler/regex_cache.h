/*
 * PostgreSQL's own matcher, with a larger cache of compiled regexes than its own.  That one holds
 * 32, so a row that is tried on more of them has every one compiled again.
 */
#ifndef GS_REGEX_CACHE_H
#define GS_REGEX_CACHE_H

/* How many regexes PostgreSQL's own cache holds. */
#define GS_STOCK_CACHED_REGEXES 32

typedef enum GsRegexOutcome
{
    GS_REGEX_NO_MATCH,
    GS_REGEX_MATCH,
    GS_REGEX_FAILED /* the caller has the stock function raise the error */
} GsRegexOutcome;

extern GsRegexOutcome gs_run_cached_regex(const text *source, int flags, Oid collation,
                                          const text *subject);

#endif
