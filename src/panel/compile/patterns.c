/* Translates the tests of text against patterns, with the meaning that predicate.c gives them. */
#include "postgres.h"

#include "panel/compile/translate.h"

/*
 * Finds the column that the term can test, and sets the term's folding to suit it.  An index may
 * hold lower(s) rather than s.
 */
static int
adopt_column(const GsBuilder *builder, GsTerm *term)
{
    int column = gs_find_string_column(builder, term->argument);

    if (column == GS_NO_COLUMN)
        column = gs_find_string_column(builder, term->subject);
    if (column == GS_NO_COLUMN ||
        !gs_term_adopt_subject(term, list_nth(builder->shape->columns, column)))
        return GS_NO_COLUMN;
    return column;
}

/* If the term's subject is coalesce(s, 'constant'), makes it s and returns the constant. */
static const Const *
take_fallback(GsTerm *term)
{
    List *choices = IsA(term->subject, CoalesceExpr) ? ((CoalesceExpr *) term->subject)->args : NIL;
    const Const *fallback = list_length(choices) == 2 ? lsecond(choices) : NULL;

    if (!fallback || !IsA(fallback, Const) || fallback->constisnull)
        return NULL;
    term->subject = gs_strip_relabeling(linitial(choices));
    return fallback;
}

/*
 * Returns the predicate's number.  A single pattern that is tested again shares the number, and so
 * the result bits, of the first test, unless it is part of a chain.
 */
static int
add_predicate(List **predicates, GsBoundPredicate *bound)
{
    const GsGroup *group = &bound->group;
    ListCell *cell;

    foreach(cell, group->chain == GS_NO_CHAIN && group->count == 1 && group->sources[0]
                      ? *predicates
                      : NIL)
    {
        const GsGroup *known = &((GsBoundPredicate *) lfirst(cell))->group;

        if (memcmp(known, group, offsetof(GsGroup, count) + sizeof(int)) == 0 &&
            known->sources[0] && VARSIZE_ANY(known->sources[0]) == VARSIZE_ANY(group->sources[0]) &&
            memcmp(known->sources[0], group->sources[0], VARSIZE_ANY(group->sources[0])) == 0)
            return foreach_current_index(cell);
    }
    *predicates = lappend(*predicates, bound);
    return list_length(*predicates) - 1;
}

bool
gs_bind_pattern_test(GsBuilder *builder, Expr *expression, int chain, GsPatternTest *test)
{
    GsTerm term;

    if (!gs_term_recognize((Node *) expression, &term) || term.kind != GS_TERM_PREDICATE ||
        (term.predicate.form > GS_FORM_ALL && term.predicate.form != GS_FORM_FIRST) ||
        !gs_is_safe_constant(builder, term.operand) || !gs_is_safe_constant(builder, term.option) ||
        gs_collation_limitation(term.predicate.collation))
        return false;

    int column = adopt_column(builder, &term);
    const Const *fallback = column == GS_NO_COLUMN ? take_fallback(&term) : NULL;

    if (fallback)
        column = adopt_column(builder, &term);
    if (column == GS_NO_COLUMN)
        return false;
    builder->terms = lappend(builder->terms, expression);
    *test = (GsPatternTest){
        {GS_STEP_PATTERN, column},
        .type = {term.predicate.form == GS_FORM_FIRST ? GS_STORED_INT32 : GS_STORED_BOOL},
        .fallback = fallback};
    if (!builder->context)
        return true;

    GsBoundPredicate *bound = palloc(sizeof(GsBoundPredicate));

    *bound = gs_bind_predicate(&term.predicate, gs_constant_value(builder, term.operand),
                               gs_constant_value(builder, term.option));
    bound->group.chain = gs_predicate_can_chain(&term.predicate) && !fallback ? chain : GS_NO_CHAIN;
    test->bound = bound;
    if (bound->count > 0)
        test->step.a = add_predicate(&builder->predicates[column], bound);
    return true;
}

/* With no pattern to try, the answer is the same for all text. */
static void
push_without_patterns(GsBuilder *builder, const GsPatternTest *test)
{
    NullableDatum answer = gs_answer_for_null(test->bound);

    if (!answer.isnull)
        gs_push_number(builder, DatumGetBool(answer.value));
    else if (test->bound->is_null)
        gs_push_state(builder, GS_VALUE_NULL);
    else
        gs_add_step(builder, (GsStep){GS_STEP_NUMBER, test->step.column});
}

/*
 * The step tells whether any pattern matches, which NOT LIKE ALL negates, or whether all do, which
 * NOT LIKE ANY negates.  A NULL among the patterns counts as a test whose answer is NULL.
 */
static void
push_column_test(GsBuilder *builder, const GsPatternTest *test)
{
    const GsBoundPredicate *bound = test->bound;

    if (!bound)
        gs_add_step(builder, test->step);
    else if (bound->count == 0)
        push_without_patterns(builder, test);
    else if (bound->has_null_element && bound->group.kind == GS_GROUP_EACH)
        gs_push_state(builder, GS_VALUE_UNDECIDED);
    else
    {
        gs_add_step(builder, test->step);
        if (bound->has_null_element && bound->group.kind == GS_GROUP_ANY)
        {
            gs_push_state(builder, GS_VALUE_NULL);
            gs_add_plain_step(builder, GS_STEP_OR);
        }
        if (bound->predicate.negated)
            gs_add_plain_step(builder, GS_STEP_NOT);
    }
}

/*
 * Pushes the answer for the fallback constant.  If the pattern may be invalid that is undecided, so
 * that PostgreSQL raises the error, and only if a row gets to the test.
 */
static void
push_fallback_answer(GsBuilder *builder, const GsPatternTest *test)
{
    const GsMatcher *matcher = test->bound ? gs_matcher_compile(&test->bound->group, 1) : NULL;

    if (!matcher || matcher->has_stock)
    {
        gs_push_state(builder, GS_VALUE_UNDECIDED);
        return;
    }

    NullableDatum answer =
        gs_answer_by_matcher(test->bound, matcher, DatumGetTextPP(test->fallback->constvalue));

    if (answer.isnull)
        gs_push_state(builder, GS_VALUE_NULL);
    else
        gs_push_number(builder, DatumGetInt32(answer.value));
}

/* With a fallback, this is CASE WHEN s IS NULL THEN its answer ELSE the test of s END. */
void
gs_push_pattern_test(GsBuilder *builder, const GsPatternTest *test)
{
    push_column_test(builder, test);
    if (!test->fallback)
        return;
    gs_add_step(builder, (GsStep){GS_STEP_NUMBER, test->step.column});
    gs_add_plain_step(builder, GS_STEP_IS_NULL);
    push_fallback_answer(builder, test);
    gs_add_plain_step(builder, GS_STEP_SELECT);
}
