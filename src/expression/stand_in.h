/*
 * A stand-in is a call of gpustr_match that takes the place of a stock test which no batch answers.
 *
 *     upper(line) LIKE '%X%'        gpustr_match(line, '%X%', 'upper like')
 *     line !~ ALL ('{a,b}')         gpustr_match_set(line, '{a,b}', 'not regex all')
 *
 * It is evaluated just where and when the test would have been, so it keeps every short circuit and
 * early stop, and suits any node.  It starts with PostgreSQL's function, and compiles the pattern
 * once that is sure to pay (sql/call_site.c).
 */
#ifndef GS_STAND_IN_H
#define GS_STAND_IN_H

#include "expression/term.h"

/* Whether the node is a stock test that a stand-in would be quicker for. */
extern bool gs_deserves_stand_in(Node *node, GsTerm *term);

/* A copy of the expression with stand-ins.  Adds the functions that those call to *functions. */
extern void *gs_use_stand_ins(void *expression, List **functions);

/* For a node that is starting: the same, if the settings and the database allow it. */
extern List *gs_with_stand_ins(List *expressions);

/* Reads a stand-in's last argument.  Raises an error if it names no test. */
extern GsPredicate gs_parse_stand_in(const char *test, bool is_set, Oid collation);

/*
 * An index is searched only by an operator on its column.  So a test of one pattern can also be
 * written with a *key*:  line @# '{upper like, %X%}'.  This is that operator's number in its
 * family.
 */
#define GS_KEY_STRATEGY 15

/* The term must deserve a stand-in, and have one pattern. */
extern Expr *gs_key_condition(const GsTerm *term, Oid key_operator);

extern bool gs_is_key_function(Oid function);

/* Raises an error if the array is no key. */
extern GsBoundPredicate gs_bind_key(NullableDatum key, Oid collation);

#endif
