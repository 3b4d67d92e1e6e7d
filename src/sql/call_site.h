/*
 * State for plain function calls, which no plan node has taken over.  A call site keeps what it has
 * prepared from its patterns in fn_extra.
 */
#ifndef GS_CALL_SITE_H
#define GS_CALL_SITE_H

#include "fmgr.h"

#include "expression/predicate.h"

#define GS_SITE_ARGUMENTS_MAX 2

/*
 * Runs in a memory context that is kept at least until the pattern changes.  "arguments" are copies
 * in the same context, so the result may point into them.
 */
typedef void *(*GsPrepare)(const Datum *arguments, Oid collation, const void *context);

/*
 * Returns what "prepare" made of the pattern, calling it only if the pattern or the collation is
 * new.  The pattern is the "count" arguments after the first, which are varlenas and not NULL.
 */
extern void *gs_prepared(FunctionCallInfo fcinfo, int count, GsPrepare prepare,
                         const void *context);

/* Evaluates a predicate whose subject, pattern and any option are the arguments of the call. */
extern NullableDatum gs_call_predicate(FunctionCallInfo fcinfo, const GsPredicate *predicate);

/* The same for a stand-in (expression/stand_in.h), whose last argument names the predicate. */
extern NullableDatum gs_call_stand_in(FunctionCallInfo fcinfo, bool is_set);

/* The same for a call whose second argument is a search key (gs_bind_key). */
extern NullableDatum gs_call_with_key(FunctionCallInfo fcinfo);

#endif
