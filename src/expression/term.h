/*
 * A term is an expression that an engine can compute for many rows at once, such as
 * lower(line) LIKE '%x%'.  Its subject is the value that changes from row to row, here "line".
 */
#ifndef GS_TERM_H
#define GS_TERM_H

#include "nodes/primnodes.h"

#include "engine/round.h"
#include "expression/predicate.h"
#include "expression/split.h"

typedef enum GsTermKind
{
    GS_TERM_PREDICATE,
    GS_TERM_EXTRACTION, /* NULL where its predicate is false, and otherwise left to the function */
    GS_TERM_ROUNDING,
    GS_TERM_SPLIT
} GsTermKind;

typedef struct GsTerm
{
    GsTermKind kind;
    Expr *argument;
    Expr *subject;   /* the same inside any lower() or upper(), which is then the folding */
    Expr *operand;   /* the pattern, the array of them, or the scale */
    Expr *option;    /* the escape, the flags, "ansi" or a split's number; may be NULL */
    bool is_builtin; /* PostgreSQL's own operator or function, rather than one of gpustr's */

    GsSplitKind split;
    bool half_even;
    GsNumberType number_type;
    GsPredicate predicate;
} GsTerm;

/* Such terms can share a program. */
static inline bool
gs_term_has_predicate(const GsTerm *term)
{
    return term->kind == GS_TERM_PREDICATE || term->kind == GS_TERM_EXTRACTION;
}

/* Goes by the expression's form alone, and not by whether its parts are safe to compute early. */
extern bool gs_term_recognize(Node *expression, GsTerm *term);

/* The same for a call of this function, whether or not a node for it exists. */
extern bool gs_term_recognize_call(Oid function, List *arguments, Oid collation, GsTerm *term);

/* The same for a function alone.  Leaves the term's expressions NULL, and its collation unset. */
extern bool gs_term_recognize_function(Oid function, GsTerm *term);

/*
 * The term by which the text side of a rule join matches a value against the rules.  It has no
 * operand, since its patterns come from the join.
 */
extern GsTerm gs_term_for_rules(Expr *argument);

/*
 * Whether the term is a predicate on this subject.  If the subject is the term's whole argument,
 * such as lower(line) for an index on that, the term is changed to have it, and no folding.
 */
extern bool gs_term_adopt_subject(GsTerm *term, const Expr *subject);

extern Expr *gs_strip_relabeling(Expr *expression);

/* The SQL function that has this name and C symbol; else InvalidOid. */
extern Oid gs_find_function(const char *name, const char *symbol);

/* Whether the settings, and this database's having the extension, allow taking stock SQL over. */
extern bool gs_may_take_builtins(void);

#endif
