/*
 * Whether batching is worth it.  PostgreSQL costs any pattern as one comparison, however long the
 * text, so this is decided in nanoseconds and not by the paths' costs.
 */
#ifndef GS_PAYOFF_H
#define GS_PAYOFF_H

#include "nodes/pathnodes.h"

/* True if a plan of this cost clearly reads too little text.  "table" may be InvalidOid. */
extern bool gs_is_tiny(Cost cost, Oid table);

/* The average size of a subject. */
extern double gs_subject_bytes(PlannerInfo *root, Expr *subject);

/*
 * Nanoseconds saved by batching these GsOccurrence, which share a subject, for a row that needs
 * them.
 */
extern double gs_time_saved_per_row(List *occurrences, double bytes, bool copies_rows);

/* Nanoseconds that a value of this size costs a batch, at most. */
extern double gs_time_to_batch(double bytes);

/* Nanoseconds that batching these GsOccurrence must save, to make up for compiling them. */
extern double gs_time_to_start(List *occurrences);

#endif
