/*
 * What a comparison or an IN list says about a column's stored numbers.  The steps that test a row
 * and the ranges that skip a segment both come from this, and so cannot disagree.
 */
#ifndef GS_COMPARE_H
#define GS_COMPARE_H

#include "panel/compile/builder.h"

#define GS_IF_UNEQUAL (GS_IF_LESS | GS_IF_GREATER)

/* A comparison, turned so that any constant is on the right. */
typedef struct GsComparison
{
    Expr *left;
    Expr *right;
    Oid left_type; /* as the operator declares them */
    Oid right_type;
    Oid family;
    Oid collation;
    uint32 outcomes; /* the GS_IF_ bits for which it is true */
} GsComparison;

/*
 * The range of stored numbers, as gs_make_sortable gives them, that compare equal to a constant.
 * If there are none, first is last + 1.
 */
typedef struct GsEquals
{
    int128 first;
    int128 last;
} GsEquals;

/* The elements of an IN list that are not NULL. */
typedef struct GsElements
{
    bool is_null; /* the list itself */
    bool has_null;
    int count;
    Datum *values;
} GsElements;

/* False unless the operator is one of a built-in type's six usual ones. */
extern bool gs_describe_comparison(const OpExpr *call, GsComparison *result);

/*
 * IN is = ANY, and NOT IN is <> ALL.  A list of times of another type is refused, since one of
 * those can be equal to several of the column's numbers.
 */
extern bool gs_describe_list_test(const GsBuilder *builder, const ScalarArrayOpExpr *test,
                                  GsComparison *result);

/* "type" is that of the left side, and "constant" is the value of the right. */
extern GsEquals gs_find_equals(const GsComparison *comparison, GsStoredType type, Datum constant);

/*
 * A timestamp is compared with a timestamptz by reading it as local time.  That does not keep the
 * order of timestamps where the clocks change, since a time that is skipped reads as a later one.
 * Returns how far from the constant's GsEquals this can matter.  Rows within that distance are left
 * undecided.
 */
extern int64 gs_disorder_near(const GsComparison *comparison, Datum constant);

extern GsElements gs_read_elements(const GsBuilder *builder, Expr *list);

/* The sortable numbers that are equal to an element, in order and each once.  Returns how many. */
extern int gs_list_numbers(const GsComparison *comparison, GsStoredType type,
                           const GsElements *elements, GsPair **numbers);

#endif
