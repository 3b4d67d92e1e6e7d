/*
 * Time buckets.  The engines know nothing of calendars.  They round a time down to the start of an
 * interval over which an expression such as date_trunc is sure to be constant, and PostgreSQL then
 * evaluates the expression for that start.  A time for which no interval is known stays as it is.
 */
#ifndef GS_BUCKETS_H
#define GS_BUCKETS_H

#include "panel/compile/builder.h"

/* The time in this expression that may be rounded down without changing its value, or NULL. */
extern Expr *gs_bucketed_time(const GsBuilder *builder, Expr *expression);

/* Pushes that time, rounded down. */
extern void gs_push_bucket(GsBuilder *builder, Expr *expression);

#endif
