/*
 * Binds predicates, and turns the results of single patterns into SQL values.  The same code reads
 * those results from an engine's bits and from PostgreSQL's functions (see ResultSource).
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "client/shared.h"
#include "compat.h"
#include "compiler/front/regex.h"
#include "compiler/regex_cache.h"
#include "engine/sets.h"
#include "expression/predicate.h"
#include "interrupts.h"

static const NullableDatum null_answer = {.isnull = true};

/* Where the results of single patterns come from: PostgreSQL's function, or a row's bits. */
typedef struct ResultSource
{
    const GsBoundPredicate *bound;
    const text *subject; /* NULL to read the bits */
    GsRowResult row;
    int first_bit;
    int current;     /* the pattern being tried, for an error's context */
    bool is_recheck; /* and not a plain call that has yet to compile */
} ResultSource;

/*
 * Whether the predicate combines its patterns as ANY does.  A lone pattern is both ANY and ALL of
 * one.  It is taken as ALL if negated, so that either way a match decides the answer.
 */
static bool
is_any(const GsPredicate *predicate)
{
    return predicate->form == GS_FORM_ONE ? !predicate->negated : predicate->form == GS_FORM_ANY;
}

/*
 * One bit for "some pattern matches" is enough for LIKE ANY and NOT LIKE ALL.  LIKE ALL and NOT
 * LIKE ANY are decided by a pattern that does not match, so they need a bit for each.
 */
static GsGroupKind
group_kind(const GsPredicate *predicate)
{
    if (predicate->form == GS_FORM_FIRST || predicate->form == GS_FORM_FIRST_RULE)
        return GS_GROUP_FIRST;
    if (predicate->form > GS_FORM_ALL || is_any(predicate) == predicate->negated)
        return GS_GROUP_EACH;
    return GS_GROUP_ANY;
}

bool
gs_predicate_can_chain(const GsPredicate *predicate)
{
    return is_any(predicate) && !predicate->negated;
}

static void
read_patterns(GsBoundPredicate *bound, Datum patterns)
{
    Datum *elements = &patterns;
    bool *nulls = NULL;

    bound->count = 1;
    if (bound->predicate.form != GS_FORM_ONE)
    {
        ArrayType *array = DatumGetArrayTypeP(patterns);

        deconstruct_array(array, ARR_ELEMTYPE(array), -1, false, TYPALIGN_INT, &elements, &nulls,
                          &bound->count);
    }
    bound->patterns = palloc0(sizeof(text *) * bound->count);
    for (int i = 0; i < bound->count; i++)
        if (nulls && nulls[i])
            bound->has_null_element = true;
        else
            bound->patterns[i] = DatumGetTextPP(elements[i]);
}

static const text *
apply_escape(const text *pattern, const text *escape)
{
    return DatumGetTextPP(
        DirectFunctionCall2(like_escape, PointerGetDatum(pattern), PointerGetDatum(escape)));
}

/* False if PostgreSQL would refuse the option. */
static bool
apply_option(const GsBoundPredicate *bound, GsGroup *group)
{
    const text *option = bound->option;

    if (group->dialect.syntax == GS_SYNTAX_REGEX)
        return gs_regex_apply_options(option, &group->dialect.regex_flags);
    if (pg_mbstrlen_with_len(VARDATA_ANY(option), (int) VARSIZE_ANY_EXHDR(option)) > 1)
        return false;

    /* Only the form with one pattern takes an escape. */
    group->sources = palloc(sizeof(text *));
    group->sources[0] = apply_escape(bound->patterns[0], option);
    return true;
}

GsBoundPredicate
gs_bind_predicate(const GsPredicate *predicate, NullableDatum patterns, NullableDatum option)
{
    GsBoundPredicate bound = {.predicate = *predicate,
                              .is_null =
                                  patterns.isnull || (predicate->has_option && option.isnull)};
    bool is_regex = predicate->syntax == GS_SYNTAX_REGEX;

    if (!bound.is_null)
        read_patterns(&bound, patterns.value);
    bound.group = (GsGroup){.kind = group_kind(predicate),
                            .dialect = {predicate->syntax,
                                        is_regex ? gs_regex_flags(predicate->ignore_case) : 0,
                                        predicate->collation},
                            .folding = predicate->folding,
                            .count = bound.count,
                            .sources = bound.patterns};
    if (predicate->has_option && !bound.is_null)
    {
        bound.option = DatumGetTextPP(option.value);
        bound.group.is_stock = !apply_option(&bound, &bound.group);
    }
    return bound;
}

static bool
stock_matches(const GsBoundPredicate *bound, const text *subject_text, const text *pattern_text)
{
    const GsPredicate *predicate = &bound->predicate;
    Datum subject = PointerGetDatum(subject_text);
    PGFunction function = predicate->syntax == GS_SYNTAX_EQUALS ? texteq : text_starts_with;

    if (predicate->syntax == GS_SYNTAX_CONTAINS)
        return DatumGetInt32(DirectFunctionCall2Coll(textpos, predicate->collation, subject,
                                                     PointerGetDatum(pattern_text))) > 0;
    if (predicate->syntax == GS_SYNTAX_REGEX && bound->option)
        return DatumGetBool(DirectFunctionCall3Coll(regexp_like, predicate->collation, subject,
                                                    PointerGetDatum(pattern_text),
                                                    PointerGetDatum(bound->option)));
    if (predicate->syntax == GS_SYNTAX_REGEX)
        function = predicate->ignore_case ? texticregexeq : textregexeq;
    else if (predicate->syntax == GS_SYNTAX_LIKE || predicate->syntax == GS_SYNTAX_ILIKE)
        function = predicate->syntax == GS_SYNTAX_LIKE ? textlike : texticlike;
    if (bound->option)
        pattern_text = apply_escape(pattern_text, bound->option);
    return DatumGetBool(DirectFunctionCall2Coll(function, predicate->collation, subject,
                                                PointerGetDatum(pattern_text)));
}

/*
 * Runs a regex from our own cache.  All else goes to stock_matches, including a regex that fails
 * there, so that the error is PostgreSQL's.
 */
static bool
cached_or_stock_matches(const GsBoundPredicate *bound, const text *subject, const text *pattern)
{
    const GsDialect *dialect = &bound->group.dialect;
    GsRegexOutcome outcome = GS_REGEX_FAILED;

    if (dialect->syntax == GS_SYNTAX_REGEX && !bound->group.is_stock)
        outcome = gs_run_cached_regex(pattern, dialect->regex_flags, dialect->collation, subject);
    return outcome == GS_REGEX_FAILED ? stock_matches(bound, subject, pattern)
                                      : outcome == GS_REGEX_MATCH;
}

/* A plain call's lone regex may never come again, so at first it is left to PostgreSQL's cache. */
static bool
ask_stock(ResultSource *source, int index)
{
    const GsBoundPredicate *bound = source->bound;
    bool uses_cache =
        source->is_recheck || bound->predicate.form != GS_FORM_ONE || bound->keeps_regex;

    CHECK_FOR_INTERRUPTS();
    source->current = index;

    bool result = uses_cache
                      ? cached_or_stock_matches(bound, source->subject, bound->patterns[index])
                      : stock_matches(bound, source->subject, bound->patterns[index]);

    if (source->is_recheck)
        gs_count_recheck(GS_PAIRS_RECHECKED);
    if (source->is_recheck && !result)
        gs_count_recheck(GS_PAIRS_REJECTED);
    return result;
}

static bool
matches(ResultSource *source, int index)
{
    if (source->subject)
        return ask_stock(source, index);
    return gs_row_has(source->row, source->first_bit + index);
}

/* The position, from 1, of the first pattern with this result; 0 if there is none. */
static int
find_first(ResultSource *source, bool result)
{
    for (int i = 0; i < source->bound->count; i++)
        if (source->bound->patterns[i] && matches(source, i) == result)
            return i + 1;
    return 0;
}

/*
 * The answer of ANY or ALL.  "decided" says that some pattern made ANY true, or ALL false.  Failing
 * that, a NULL element makes the answer NULL.
 */
static NullableDatum
quantify(const GsBoundPredicate *bound, bool decided)
{
    if (!decided && bound->has_null_element)
        return null_answer;
    return (NullableDatum){BoolGetDatum(decided == is_any(&bound->predicate))};
}

static NullableDatum
list_each(ResultSource *source)
{
    int count = source->bound->count;
    int lower_bound = 1;
    Datum *values = palloc(sizeof(Datum) * count);
    bool *nulls = palloc(sizeof(bool) * count);

    for (int i = 0; i < count; i++)
    {
        nulls[i] = source->bound->patterns[i] == NULL;
        values[i] = BoolGetDatum(!nulls[i] && matches(source, i));
    }
    return (NullableDatum){PointerGetDatum(construct_md_array(
        values, nulls, 1, &count, &lower_bound, BOOLOID, sizeof(bool), true, TYPALIGN_CHAR))};
}

static NullableDatum
list_positions(const GsBoundPredicate *bound, Datum *positions, int count)
{
    if (count == 0 && bound->predicate.form != GS_FORM_WHICH)
        return null_answer;
    return (NullableDatum){PointerGetDatum(
        construct_array(positions, count, INT4OID, sizeof(int32), true, TYPALIGN_INT))};
}

static NullableDatum
give_first(const GsBoundPredicate *bound, int position)
{
    Datum value = Int32GetDatum(position);

    return bound->predicate.form == GS_FORM_FIRST ? (NullableDatum){value}
                                                  : list_positions(bound, &value, position != 0);
}

/*
 * The first pattern, from "index" on, that may match; at least the count if there is none.  A row's
 * bits are skipped a word at a time, since few patterns of a large set match.
 */
static int
next_possible(const ResultSource *source, int index)
{
    int count = source->bound->count;
    uint64 first = source->row.first_bit + source->first_bit;

    if (source->subject || index >= count)
        return index;

    uint64 word = (first + index) / 32;
    uint32 bits = source->row.words[word] & ~0U << (first + index) % 32;

    while (bits == 0 && ++word * 32 < first + count)
        bits = source->row.words[word];
    return bits == 0 ? count : (int) (word * 32 + gs_lowest_bit(bits) - first);
}

static NullableDatum
list_which(ResultSource *source)
{
    const GsBoundPredicate *bound = source->bound;
    StringInfoData positions;

    initStringInfo(&positions);
    for (int i = 0; (i = next_possible(source, i)) < bound->count; i++)
        if (bound->patterns[i] && matches(source, i))
            appendBinaryStringInfo(&positions, (char *) &(Datum){Int32GetDatum(i + 1)},
                                   sizeof(Datum));
    return list_positions(bound, (Datum *) positions.data, positions.len / (int) sizeof(Datum));
}

static NullableDatum
answer_from_each(ResultSource *source)
{
    const GsBoundPredicate *bound = source->bound;

    if (bound->predicate.form == GS_FORM_EACH)
        return list_each(source);
    if (bound->group.kind == GS_GROUP_FIRST)
        return give_first(bound, find_first(source, true));
    if (bound->predicate.form > GS_FORM_ALL)
        return list_which(source);
    return quantify(bound, find_first(source, bound->group.kind == GS_GROUP_ANY) != 0);
}

NullableDatum
gs_answer_for_null(const GsBoundPredicate *bound)
{
    GsForm form = bound->predicate.form;

    /* ANY and ALL over no patterns never look at the subject. */
    if (!bound->is_null && bound->count == 0 && (form == GS_FORM_ANY || form == GS_FORM_ALL))
        return quantify(bound, false);
    return null_answer;
}

/*
 * Adds a line to an error's context, to say which pattern of a set raised it.  The line has the
 * position alone, since the patterns may come from a table that the user is not allowed to read.
 */
static void
blame_current(void *context)
{
    const ResultSource *source = context;

    if (source->bound->predicate.form != GS_FORM_ONE && source->current != GS_NOWHERE)
        errcontext("pattern %d of the set", source->current + 1);
}

bool
gs_one_matches_by_stock(const GsBoundPredicate *bound, const text *subject, int index)
{
    ResultSource source = {bound, subject, .current = GS_NOWHERE, .is_recheck = true};
    ErrorContextCallback context = {error_context_stack, blame_current, &source};

    error_context_stack = &context;
    bool result = bound->patterns[index] && ask_stock(&source, index);
    error_context_stack = context.previous;
    return result;
}

bool
gs_pattern_matches_by_stock(const GsBoundPredicate *bound, const text *subject, const text *pattern,
                            int index)
{
    ResultSource source = {bound, subject, .current = index};
    ErrorContextCallback context = {error_context_stack, blame_current, &source};

    error_context_stack = &context;

    bool result = cached_or_stock_matches(bound, subject, pattern);

    error_context_stack = context.previous;
    return result;
}

static const text *
folded(const GsBoundPredicate *bound, const text *subject)
{
    GsFolding folding = bound->predicate.folding;

    return folding.kind == GS_FOLD_NONE ? subject : gs_fold_text(folding, subject);
}

static NullableDatum
answer_by_stock(const GsBoundPredicate *bound, const text *subject, bool is_recheck)
{
    ResultSource source = {bound, folded(bound, subject), .current = GS_NOWHERE,
                           .is_recheck = is_recheck};
    ErrorContextCallback context = {error_context_stack, blame_current, &source};

    if (bound->is_null)
        return null_answer;
    error_context_stack = &context;
    NullableDatum answer = answer_from_each(&source);
    error_context_stack = context.previous;
    return answer;
}

NullableDatum
gs_answer_by_stock(const GsBoundPredicate *bound, const text *subject)
{
    return answer_by_stock(bound, subject, false);
}

NullableDatum
gs_answer(const GsBoundPredicate *bound, const GsPlacement *placement, GsRowResult row)
{
    if (bound->is_null)
        return null_answer;
    if (bound->group.kind == GS_GROUP_EACH)
        return answer_from_each(
            &(ResultSource){.bound = bound, .row = row, .first_bit = placement->first_bit});
    if (placement->rank_word == GS_NOWHERE)
        return quantify(bound, gs_row_has(row, placement->first_bit));

    uint32 rank = gs_row_rank(row, placement);

    if (bound->group.kind == GS_GROUP_ANY)
        return quantify(bound, rank == placement->rank);
    return give_first(bound, rank == 0 ? 0 : (int) (placement->rank - rank + 1));
}

static void
run_program(const GsMatcher *matcher, const GsProgram *program, const text *subject, uint32 *words)
{
    gs_cpu_match_value(program, (const uint8 *) VARDATA_ANY(subject),
                       gs_matcher_clip(matcher, VARDATA_ANY(subject), VARSIZE_ANY_EXHDR(subject)),
                       words, gs_check_interrupts);
}

/*
 * Calls PostgreSQL only for the patterns whose filters passed the subject, and only if a match
 * would change the result.  In a large set that is far less than rechecking the whole predicate.
 */
static void
recheck_filters(const GsBoundPredicate *bound, const GsMatcher *matcher, const text *subject,
                uint32 *words)
{
    const GsRecheck *rechecks =
        (const GsRecheck *) ((const char *) matcher + matcher->rechecks_offset);
    int count = (int) ((matcher->key_offset - matcher->rechecks_offset) / sizeof(GsRecheck));
    const GsProgram *filters = gs_matcher_filters(matcher);
    uint32 *passed = filters ? palloc(gs_results_size(filters->row_bits, 1)) : NULL;
    ResultSource source = {bound, folded(bound, subject), .is_recheck = true};

    if (filters)
        run_program(matcher, filters, subject, passed);
    for (int i = 0; i < count; i++)
    {
        uint32 *word = &words[rechecks[i].output.word];
        uint32 if_matched = gs_with_output(*word, &rechecks[i].output);

        if (if_matched != *word && (!filters || gs_row_has((GsRowResult){passed}, i)) &&
            ask_stock(&source, rechecks[i].pattern))
            *word = if_matched;
    }
}

NullableDatum
gs_answer_by_matcher(const GsBoundPredicate *bound, const GsMatcher *matcher, const text *subject)
{
    const GsProgram *program = gs_matcher_program(matcher);
    uint32 one_word;
    uint32 *words =
        program->row_bits <= 32 ? &one_word : palloc(gs_results_size(program->row_bits, 1));
    GsRowResult row = {words};

    run_program(matcher, program, subject, words);
    if (matcher->has_stock || gs_row_has(row, matcher->irregular_bit))
        return answer_by_stock(bound, subject, true);
    if (gs_matcher_needs_recheck(matcher, 0, row))
        recheck_filters(bound, matcher, subject, words);
    return gs_answer(bound, &matcher->placements[0], row);
}
