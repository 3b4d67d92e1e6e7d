/*
 * Turns SQL expressions into steps.  Each function adds steps that push the expression's value, and
 * returns its type.  If the engines cannot compute it, that is GS_STORED_NONE and the builder is
 * spoilt, so a caller asks gs_can_translate first.
 */
#ifndef GS_TRANSLATE_H
#define GS_TRANSLATE_H

#include "panel/compile/builder.h"

#define GS_UNTRANSLATED ((GsStoredType){GS_STORED_NONE})
#define GS_TRUTH ((GsStoredType){GS_STORED_BOOL})

/* translate.c.  Strings are never on the stack, so an expression of such a type is refused. */
extern GsStoredType gs_translate(GsBuilder *builder, Expr *expression);
extern GsStoredType gs_can_translate(const GsBuilder *builder, Expr *expression);

/* Replaces the value on top, of this expression, with an integer that sorts as the value does. */
extern void gs_make_sortable(GsBuilder *builder, Expr *expression, GsStoredType type);

/* spans.c.  Whether the expression is text that the engines can extract from a column. */
extern bool gs_is_extracted_text(const GsBuilder *builder, Expr *expression);

/* Adds the steps for such text, and then this one, which reads it.  False if it is not. */
extern bool gs_read_text(GsBuilder *builder, Expr *expression, GsStep step);

/* For the length of such text, or its cast to an integer or a float. */
extern GsStoredType gs_translate_number_of_text(GsBuilder *builder, Expr *expression);

/* compare.c */
extern GsStoredType gs_translate_comparison(GsBuilder *builder, OpExpr *comparison);
extern GsStoredType gs_translate_list_test(GsBuilder *builder, ScalarArrayOpExpr *test);

/* patterns.c.  A pattern's test is bound first, and pushed later by the step that this gives. */
typedef struct GsPatternTest
{
    GsStep step;
    const GsBoundPredicate *bound; /* NULL in a dry run */
    GsStoredType type;
    const Const *fallback; /* what coalesce gives for a NULL in the column, if anything */
} GsPatternTest;

extern bool gs_bind_pattern_test(GsBuilder *builder, Expr *expression, int chain,
                                 GsPatternTest *test);
extern void gs_push_pattern_test(GsBuilder *builder, const GsPatternTest *test);

#endif
