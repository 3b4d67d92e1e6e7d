/*
 * How often a node's expressions get to a term is not guessed, but seen as the query runs.
 *
 * In "id < 10 OR body ~ 'x'" the subject is *guarded*: a row may never need it.  A batch can leave
 * such a value out, or *defer* it.  An expression that does get to it then *demands* it, and it is
 * read and matched there and then.  A subject is batched only while most rows demand it, and a
 * value that would have to be detoasted is always deferred.
 *
 * A node that may need few rows, or none of its subjects, starts by *stepping*: it takes one row at
 * a time and evaluates the terms as stock PostgreSQL does.  It turns to batches once that has cost
 * more than starting them would.
 */
#ifndef GS_NEED_H
#define GS_NEED_H

#include "executor/batch.h"

/* NULL if the database lacks the function.  The call returns whether the term needs a recheck. */
extern Expr *gs_demand_call(GsTermState *term);

/* What such a call does. */
extern bool gs_demand(GsTermState *term);

/* Whether every subject is guarded. */
extern bool gs_may_need_nothing(const GsBatcher *batcher);

extern void gs_begin_stepping(GsBatcher *batcher);

/* Call this before each row.  Returns false, and ends the stepping, once batches would pay. */
extern bool gs_keep_stepping(GsBatcher *batcher);

/* Call this as a batch is opened.  Returns the most rows that it should have. */
extern uint32 gs_plan_deferrals(GsBatcher *batcher, GsBatch *batch);

/* Call this when a batch has been used.  Returns whether it would have been quicker to step. */
extern bool gs_review_deferrals(GsBatcher *batcher, const GsBatch *batch);

#endif
