/*
 * Tells EXPLAIN why terms were left to PostgreSQL.
 *
 * While paths are offered, nobody knows which will win.  So each term that is met gets a note with
 * the reason that holds if a stock path does.  A path of ours that becomes a plan then withdraws
 * the notes on its terms.  Outside EXPLAIN, and for queries that run while its own is being
 * planned, these functions do nothing.
 */
#ifndef GS_NOTES_H
#define GS_NOTES_H

#include "expression/eligibility.h"

#define GS_ANOTHER_PLAN_IS_CHEAPER "another plan is expected to be cheaper"
#define GS_NODE_EVALUATES_IT "this kind of node has to evaluate it itself"

/* Drops all the notes on a table, for when the paths that they were about have been replaced. */
extern void gs_forget_notes(PlannerInfo *root, RelOptInfo *rel);

extern void gs_install_notes(void);

extern bool gs_is_taking_notes(const PlannerInfo *root);

/* "refusals" is a list of GsRefusedTerm.  A term keeps the note that it got first. */
extern void gs_note_refusals(PlannerInfo *root, RelOptInfo *rel, List *refusals);

/* Gives all the terms in these expressions the same reason. */
extern void gs_note_terms(PlannerInfo *root, RelOptInfo *rel, List *expressions,
                          const char *reason);

/* For a path that has won: "taken" lists its terms as expressions, and its refusals are final. */
extern void gs_settle_notes(PlannerInfo *root, RelOptInfo *rel, List *taken, List *refusals);

#endif
