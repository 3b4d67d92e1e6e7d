/*
 * A row's answers are the values of the node's terms for that row.  They are kept in a slot of
 * their own, and the node's expressions are rewritten to read them there, as INNER_VARs.
 *
 * An engine cannot always give a term's value: a pattern may be invalid, or have a backreference.
 * It then asks for a recheck, and the term is evaluated by PostgreSQL, as the user wrote it.  That
 * happens only where the expression gets to the term, so errors come when the stock ones would.
 */
#ifndef GS_ANSWERS_H
#define GS_ANSWERS_H

#include "nodes/execnodes.h"

#include "expression/occurrences.h"

/* Positions in the slot's arrays.  Each term has its value, and whether it needs a recheck. */
#define GS_WEIGHT_COLUMN 0
#define GS_VALUE_COLUMN(term) (1 + 2 * (term))
#define GS_RECHECK_COLUMN(term) (2 + 2 * (term))

/*
 * The places where the planner's eligible terms stand in these expressions, as GsOccurrence.  Their
 * positions in the list number the terms.
 */
extern List *gs_find_eligible_terms(List *quals, List *outputs, List *eligible);

/* A copy of those quals or outputs that reads each term's answer. */
extern List *gs_read_answers(List *expressions, List *terms);

/*
 * Makes the result of gs_read_answers evaluate the terms that need a recheck.  Unless "demands" is
 * NIL, it has a call for each term (need.h), which is asked first whether that is still so.
 */
extern List *gs_allow_rechecks(List *expressions, List *terms, List *demands);

extern TupleTableSlot *gs_create_answers(List *terms, EState *estate);

extern Expr *gs_answer_var(int term, List *terms);
extern Expr *gs_weight_var(void);

/* These two take a result of gs_read_answers.  Whether it reads the row, and not only answers. */
extern bool gs_reads_row(void *expression);

/* Whether it has the same value for all rows with the same pattern results. */
extern bool gs_follows_from_patterns(void *expression, List *terms);

#endif
