/* Rough times in nanoseconds, for deciding whether compiling a predicate will pay. */
#ifndef GS_PATTERN_COST_H
#define GS_PATTERN_COST_H

#include "portability/instr_time.h"

#include "expression/term.h"

/* To set up a node's batches. */
#define GS_NODE_START_NS 1e6

/* To learn which characters are in a class of a regex, such as \w. */
#define GS_CLASS_TABLE_NS 30e6

/* How many patterns the term has, or a guess if that is not known yet. */
extern int gs_expected_count(const GsTerm *term);

/* PostgreSQL's time for this many patterns on a value of this size, reading all of it. */
extern double gs_stock_time(const GsPredicate *predicate, int count, double bytes);

/* The time to compile one pattern. */
extern double gs_compile_time(const GsPredicate *predicate);

/*
 * The time to build the collation's case and class tables, which a process does only once.
 * "pattern" is NULL unless there is one, and it is known.
 */
extern double gs_table_time(const GsPredicate *predicate, const text *pattern);
extern double gs_table_time_of_term(const GsTerm *term);

/*
 * How long to go on as stock PostgreSQL would, before spending this time on a quicker way.  If the
 * query ends just afterwards, it has then lost little.
 */
extern double gs_time_to_risk(double time);

extern double gs_time_since(instr_time started);

#endif
