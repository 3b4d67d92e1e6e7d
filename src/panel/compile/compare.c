/*
 * Translates comparisons and IN lists.
 *
 * A constant need not be of the column's type: a numeric may have more digits, and a date may be
 * compared with a timestamp.  Rather than convert it, we ask PostgreSQL's own comparison function,
 * by bisection, which of the column's stored numbers are equal to it.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "lib/qunique.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "compat.h"
#include "panel/compile/compare.h"
#include "panel/compile/translate.h"

#define ANY_OUTCOME (GS_IF_LESS | GS_IF_EQUAL | GS_IF_GREATER)

/* Further than any time zone is from UTC, or than any has ever moved its clocks. */
#define ZONE_REACH_SECONDS (2 * SECS_PER_DAY)

/* False unless the operator is one of a built-in type's six usual ones. */
static bool
describe(Oid opno, List *operands, Oid collation, GsComparison *result)
{
    static const uint32 outcomes[] = {[BTLessStrategyNumber] = GS_IF_LESS,
                                      [BTLessEqualStrategyNumber] = GS_IF_LESS | GS_IF_EQUAL,
                                      [BTEqualStrategyNumber] = GS_IF_EQUAL,
                                      [BTGreaterEqualStrategyNumber] = GS_IF_GREATER | GS_IF_EQUAL,
                                      [BTGreaterStrategyNumber] = GS_IF_GREATER};

    if (!OidIsValid(opno) || opno >= FirstGenbkiObjectId)
        return false;
    *result = (GsComparison){linitial(operands), lsecond(operands), .collation = collation};
    op_input_types(opno, &result->left_type, &result->right_type);
    result->family = lookup_type_cache(result->left_type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
    result->outcomes = outcomes[get_op_opfamily_strategy(opno, result->family)];
    if (result->outcomes == 0 &&
        get_op_opfamily_strategy(get_negator(opno), result->family) == BTEqualStrategyNumber)
        result->outcomes = GS_IF_UNEQUAL;
    return result->outcomes != 0;
}

bool
gs_describe_comparison(const OpExpr *call, GsComparison *result)
{
    if (list_length(call->args) != 2)
        return false;
    if (!gs_is_constant(linitial(call->args)))
        return describe(call->opno, call->args, call->inputcollid, result);
    return describe(get_commutator(call->opno),
                    list_make2(lsecond(call->args), linitial(call->args)), call->inputcollid,
                    result);
}

static bool
tests_equality(const GsComparison *comparison)
{
    return comparison->outcomes == GS_IF_EQUAL || comparison->outcomes == GS_IF_UNEQUAL;
}

static bool
is_time(Oid type)
{
    return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

/* Whether the two sides' sortable numbers can be compared as they are. */
static bool
have_one_form(const GsComparison *comparison)
{
    return comparison->left_type != NUMERICOID &&
           (comparison->left_type == comparison->right_type || !is_time(comparison->left_type));
}

/* The stored numbers of a type are a range, and for times an infinity far beyond either end. */
typedef struct Domain
{
    int64 least;
    int64 most;
    int64 infinities[2];
} Domain;

static Domain
domain_of(Oid type)
{
    if (type == DATEOID)
        return (Domain){DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE,
                        DATE_END_JULIAN - POSTGRES_EPOCH_JDATE - 1,
                        {DATEVAL_NOBEGIN, DATEVAL_NOEND}};
    if (is_time(type))
        return (Domain){MIN_TIMESTAMP, END_TIMESTAMP - 1, {DT_NOBEGIN, DT_NOEND}};
    return (Domain){PG_INT64_MIN, PG_INT64_MAX, {PG_INT64_MIN, PG_INT64_MAX}};
}

/* The least number whose comparison with the constant gives at least "sign". */
static int128
bisect(const GsComparison *comparison, GsStoredType type, Datum constant, int sign)
{
    Domain domain = domain_of(comparison->left_type);
    int128 low = domain.infinities[0];
    int128 high = (int128) domain.infinities[1] + 1;
    FmgrInfo compare;

    fmgr_info(get_opfamily_proc(comparison->family, comparison->left_type, comparison->right_type,
                                BTORDER_PROC),
              &compare);
    while (low < high)
    {
        int64 middle = (int64) (low + (high - low) / 2);
        int64 valid = middle < domain.least  ? domain.infinities[0]
                      : middle > domain.most ? domain.infinities[1]
                                             : middle;

        if (DatumGetInt32(FunctionCall2(&compare, gs_number_to_datum(type, valid), constant)) >=
            sign)
            high = middle;
        else
            low = (int128) middle + 1;
    }
    return low;
}

GsEquals
gs_find_equals(const GsComparison *comparison, GsStoredType type, Datum constant)
{
    int64 number;

    CHECK_FOR_INTERRUPTS();
    if (!have_one_form(comparison))
        return (GsEquals){bisect(comparison, type, constant, 0),
                          bisect(comparison, type, constant, 1) - 1};
    (void) gs_datum_to_number(
        type.kind == GS_STORED_ENUM ? type : gs_stored_type(comparison->right_type, -1), constant,
        &number);
    if (gs_is_stored_as_float(type))
        number = gs_float_order(number, false);
    return (GsEquals){number, number};
}

static bool
reads_as_local_time(const GsComparison *comparison)
{
    return comparison->left_type == TIMESTAMPOID && comparison->right_type == TIMESTAMPTZOID;
}

int64
gs_disorder_near(const GsComparison *comparison, Datum constant)
{
    if (!reads_as_local_time(comparison) || TIMESTAMP_NOT_FINITE(DatumGetTimestampTz(constant)))
        return 0;

    pg_time_t time = timestamptz_to_time_t(DatumGetTimestampTz(constant));
    pg_time_t change = time - ZONE_REACH_SECONDS;
    int64 jumps = 0;
    long before;
    long after;
    int is_summer;

    while (pg_next_dst_boundary(&(pg_time_t){change}, &before, &is_summer, &change, &after,
                                &is_summer, session_timezone) == 1 &&
           change <= time + ZONE_REACH_SECONDS)
        jumps += labs(after - before);
    return jumps * USECS_PER_SEC;
}

static GsStoredType
push_sortable(GsBuilder *builder, const GsComparison *comparison, Expr *operand)
{
    GsStoredType type = gs_translate(builder, operand);

    if (type.kind != GS_STORED_ENUM || !tests_equality(comparison))
        gs_make_sortable(builder, operand, type);
    return type;
}

/*
 * A limit outside the range of int64 gives the same answer for every number.  A comparison is added
 * even so, because NULL must still give NULL.
 */
static void
compare_with_limit(GsBuilder *builder, uint32 outcomes, int128 limit)
{
    if (limit > PG_INT64_MAX || limit < PG_INT64_MIN)
        gs_compare_with(builder,
                        outcomes & (limit > 0 ? GS_IF_LESS : GS_IF_GREATER) ? ANY_OUTCOME : 0, 0);
    else
        gs_compare_with(builder, outcomes, (int64) limit);
}

/* The left side is on the stack already. */
static void
test_within(GsBuilder *builder, const GsComparison *comparison, GsEquals range)
{
    if (range.first >= range.last)
    {
        compare_with_limit(builder, range.first == range.last ? GS_IF_EQUAL : 0, range.first);
        return;
    }
    compare_with_limit(builder, GS_IF_GREATER | GS_IF_EQUAL, range.first);
    (void) push_sortable(builder, comparison, comparison->left);
    compare_with_limit(builder, GS_IF_LESS | GS_IF_EQUAL, range.last);
    gs_add_plain_step(builder, GS_STEP_AND);
}

static void
compare_with_constant(GsBuilder *builder, const GsComparison *comparison, GsStoredType type,
                      Datum constant)
{
    GsEquals equals = gs_find_equals(comparison, type, constant);
    int64 disorder = gs_disorder_near(comparison, constant);
    uint32 outcomes = comparison->outcomes;

    if (tests_equality(comparison))
        test_within(builder, comparison, equals);
    else if (outcomes == GS_IF_LESS || outcomes == (GS_IF_GREATER | GS_IF_EQUAL))
        compare_with_limit(builder, outcomes, equals.first);
    else
        compare_with_limit(builder, outcomes, equals.last);
    if (outcomes == GS_IF_UNEQUAL)
        gs_add_plain_step(builder, GS_STEP_NOT);
    if (disorder == 0)
        return;
    (void) push_sortable(builder, comparison, comparison->left);
    test_within(builder, comparison, (GsEquals){equals.first - disorder, equals.last + disorder});
    gs_push_state(builder, GS_VALUE_UNDECIDED);
    gs_add_plain_step(builder, GS_STEP_SELECT);
}

/* In place of a column's number. */
#define EXTRACTED_TEXT (-2)

/*
 * The column on the left, or EXTRACTED_TEXT, if comparing the bytes of its strings gives
 * PostgreSQL's answer.  Otherwise GS_NO_COLUMN.  For char(n) that holds only for equality, and only
 * if the column has a declared length, to which the constant can be padded.
 */
static int
comparable_string_column(const GsBuilder *builder, const GsComparison *comparison)
{
    int column = gs_find_string_column(builder, comparison->left);
    Oid type = comparison->left_type;

    if (type != comparison->right_type || !gs_is_safe_constant(builder, comparison->right))
        return GS_NO_COLUMN;
    if (type == TEXTOID && gs_is_extracted_text(builder, comparison->left))
        column = EXTRACTED_TEXT;
    if (column == GS_NO_COLUMN || type == UUIDOID ||
        (type == TEXTOID && OidIsValid(comparison->collation) &&
         gs_sorts_by_bytes(comparison->collation)))
        return column;

    Node *stored = type == BPCHAROID ? list_nth(builder->shape->columns, column) : NULL;
    bool is_padded = stored && exprType(stored) == BPCHAROID && exprTypmod(stored) > 0;

    return (type == TEXTOID || is_padded) && tests_equality(comparison) &&
                   OidIsValid(comparison->collation) &&
                   get_collation_isdeterministic(comparison->collation)
               ? column
               : GS_NO_COLUMN;
}

/* "step" is GS_STEP_STRING_IN or GS_STEP_STRING_SIGN. */
static void
read_left_string(GsBuilder *builder, const GsComparison *comparison, int column, GsStep step)
{
    if (column != EXTRACTED_TEXT)
    {
        step.column = column;
        gs_add_step(builder, step);
        return;
    }
    step.kind = step.kind == GS_STEP_STRING_IN ? GS_STEP_TEXT_IN : GS_STEP_TEXT_SIGN;
    (void) gs_read_text(builder, comparison->left, step);
}

/* The constant as the column would hold it. */
static char *
stored_string(const GsBuilder *builder, const GsComparison *comparison, int column, Datum constant)
{
    if (comparison->left_type == UUIDOID)
    {
        char *digits = palloc0(GS_UUID_DIGITS + 1);

        gs_uuid_to_string(constant, digits);
        return digits;
    }

    char *string = TextDatumGetCString(constant);

    if (comparison->left_type != BPCHAROID)
        return string;

    int length = bpchartruelen(string, (int) strlen(string));
    int padding = exprTypmod(list_nth(builder->shape->columns, column)) - VARHDRSZ -
                  pg_mbstrlen_with_len(string, length);

    string[length] = '\0';
    return psprintf("%s%*s", string, Max(padding, 0), "");
}

static void
compare_strings(GsBuilder *builder, const GsComparison *comparison, int column)
{
    NullableDatum constant = gs_constant_value(builder, comparison->right);
    const char *literal =
        constant.isnull ? "" : stored_string(builder, comparison, column, constant.value);

    read_left_string(
        builder, comparison, column,
        (GsStep){GS_STEP_STRING_SIGN, .a = gs_add_table(builder, literal, strlen(literal) + 1)});
    if (constant.isnull)
        gs_make_null(builder);
    else
        gs_compare_with(builder, comparison->outcomes, 0);
}

GsStoredType
gs_translate_comparison(GsBuilder *builder, OpExpr *call)
{
    GsComparison comparison;

    if (!gs_describe_comparison(call, &comparison))
        return GS_UNTRANSLATED;

    int column = comparable_string_column(builder, &comparison);

    if (column != GS_NO_COLUMN)
    {
        compare_strings(builder, &comparison, column);
        return GS_TRUTH;
    }

    GsStoredType left = push_sortable(builder, &comparison, comparison.left);

    if (left.kind == GS_STORED_NONE)
        return GS_UNTRANSLATED;
    if (have_one_form(&comparison) || !gs_is_constant((Node *) comparison.right))
    {
        GsStoredType right = push_sortable(builder, &comparison, comparison.right);
        bool is_alike = have_one_form(&comparison) ||
                        (left.kind == GS_STORED_DECIMAL && left.scale == right.scale);

        gs_add_step(builder, (GsStep){GS_STEP_COMPARE, .a = comparison.outcomes});
        return right.kind != GS_STORED_NONE && is_alike ? GS_TRUTH : GS_UNTRANSLATED;
    }
    if (!gs_is_safe_constant(builder, comparison.right))
        return GS_UNTRANSLATED;

    NullableDatum constant = gs_constant_value(builder, comparison.right);

    /*
     * Once the constant is known, a comparison of times may push its left side four times.  A dry
     * run pushes it twice, so that gs_builder_fits leaves room for that.
     */
    if (!builder->context && is_time(comparison.left_type))
    {
        (void) push_sortable(builder, &comparison, comparison.left);
        gs_add_plain_step(builder, GS_STEP_AND);
    }
    if (constant.isnull)
        gs_make_null(builder);
    else
        compare_with_constant(builder, &comparison, left, constant.value);
    return GS_TRUTH;
}

GsElements
gs_read_elements(const GsBuilder *builder, Expr *list)
{
    NullableDatum constant = gs_constant_value(builder, list);
    GsElements elements = {constant.isnull};

    if (constant.isnull)
        return elements;

    ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(constant.value), 0, NULL);
    ArrayType *array = DatumGetArrayTypeP(constant.value);
    bool is_null;

    elements.values =
        palloc(sizeof(Datum) * (ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) + 1));
    while (array_iterate(iterator, &elements.values[elements.count], &is_null))
    {
        elements.has_null |= is_null;
        elements.count += !is_null;
    }
    return elements;
}

static void
find_among_strings(GsBuilder *builder, const GsComparison *comparison, int column,
                   const GsElements *elements)
{
    char **strings = palloc(sizeof(char *) * elements->count);
    uint32 *offsets = palloc(sizeof(uint32) * elements->count);

    for (int i = 0; i < elements->count; i++)
        strings[i] = stored_string(builder, comparison, column, elements->values[i]);
    qsort(strings, elements->count, sizeof(char *), pg_qsort_strcmp);
    for (int i = 0; i < elements->count; i++)
        offsets[i] = gs_add_table(builder, strings[i], strlen(strings[i]) + 1);
    read_left_string(builder, comparison, column,
                     (GsStep){GS_STEP_STRING_IN,
                              .a = gs_add_table(builder, offsets, sizeof(uint32) * elements->count),
                              .b = elements->count});
}

int
gs_list_numbers(const GsComparison *comparison, GsStoredType type, const GsElements *elements,
                GsPair **numbers)
{
    int count = 0;

    *numbers = palloc(sizeof(GsPair) * elements->count);
    for (int i = 0; i < elements->count; i++)
    {
        GsEquals equals = gs_find_equals(comparison, type, elements->values[i]);

        Assert(equals.last <= equals.first);
        if (equals.first == equals.last)
            (*numbers)[count++] = (GsPair){(int64) equals.first, true};
    }
    qsort(*numbers, count, sizeof(GsPair), gs_compare_pairs);
    return (int) qunique(*numbers, count, sizeof(GsPair), gs_compare_pairs);
}

bool
gs_describe_list_test(const GsBuilder *builder, const ScalarArrayOpExpr *test, GsComparison *result)
{
    return describe(test->opno, test->args, test->inputcollid, result) &&
           result->outcomes == (test->useOr ? GS_IF_EQUAL : GS_IF_UNEQUAL) &&
           (have_one_form(result) || !is_time(result->left_type)) &&
           gs_is_safe_constant(builder, result->right);
}

GsStoredType
gs_translate_list_test(GsBuilder *builder, ScalarArrayOpExpr *test)
{
    GsComparison comparison;

    if (!gs_describe_list_test(builder, test, &comparison))
        return GS_UNTRANSLATED;

    int column = comparable_string_column(builder, &comparison);
    GsElements elements = gs_read_elements(builder, comparison.right);

    if (column != GS_NO_COLUMN)
        find_among_strings(builder, &comparison, column, &elements);
    else
    {
        GsStoredType type = push_sortable(builder, &comparison, comparison.left);
        GsPair *numbers;

        if (type.kind == GS_STORED_NONE)
            return GS_UNTRANSLATED;

        int count = gs_list_numbers(&comparison, type, &elements, &numbers);

        gs_add_step(builder, (GsStep){GS_STEP_LOOKUP,
                                      .a = gs_add_table(builder, numbers, sizeof(GsPair) * count),
                                      .b = count});
    }
    if (elements.is_null)
        gs_make_null(builder);
    else if (elements.has_null)
    {
        gs_push_state(builder, GS_VALUE_NULL);
        gs_add_plain_step(builder, GS_STEP_OR);
    }
    else if (elements.count == 0)
    {
        /* Not even NULL is in an empty list. */
        gs_push_number(builder, false);
        gs_add_plain_step(builder, GS_STEP_AND);
    }
    if (!test->useOr)
        gs_add_plain_step(builder, GS_STEP_NOT);
    return GS_TRUTH;
}
