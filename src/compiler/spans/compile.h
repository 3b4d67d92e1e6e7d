/* Compiles a regex into a span program, which engine/spans.h runs. */
#ifndef GS_SPAN_COMPILE_H
#define GS_SPAN_COMPILE_H

#include "datatype/timestamp.h"

#include "engine/spans.h"

/* Sets of groups.  The whole match, which is group 0, comes with any set. */
#define GS_NO_GROUPS UINT64CONST(0)
#define GS_ALL_GROUPS PG_UINT64_MAX
#define GS_GROUP(number) ((uint32) (number) < GS_SPAN_GROUPS ? UINT64CONST(1) << (number) : 0)

/*
 * "flags" are gs_regex_flags, after any gs_regex_apply_options or gs_regex_apply_options_with_g.
 * The program finds only these groups, and the fewer they are, the smaller it is.  A group that the
 * regex lacks is ignored; the program's ngroups says how many it has.
 *
 * The result is the caller's own copy of a cached program.  It is NULL, with the reason in
 * *limitation, if the regex is invalid or cannot be compiled.  That raises no error.  This calls
 * gs_cache_trim, so the caller must hold no cached GsPattern.
 */
extern GsSpanProgram *gs_span_compile(const text *source, int flags, Oid collation, uint64 groups,
                                      const char **limitation);

/* The same, but it gives up soon after the deadline.  Then it caches nothing, and sets *is_late. */
extern GsSpanProgram *gs_span_compile_by(TimestampTz deadline, const text *source, int flags,
                                         Oid collation, uint64 groups, bool *is_late);

/* The same, but NULL unless this process has the program already. */
extern GsSpanProgram *gs_span_cached(const text *source, int flags, Oid collation, uint64 groups);

#endif
