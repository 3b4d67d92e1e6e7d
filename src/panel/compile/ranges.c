/* Finds the range of a column's values that a qual allows. */
#include "postgres.h"

#include "panel/compile/compare.h"
#include "panel/compile/ranges.h"

/*
 * A range on the column that excludes no number, for the caller to narrow.  NULL if a segment's
 * summary cannot be used: an enum's stored numbers are not in its order, and for strings a summary
 * tells only whether there are NULLs.
 */
static GsRange *
whole_range(const GsBuilder *builder, Expr *expression, bool wants_null)
{
    int column = gs_find_column(builder, gs_strip_relabeling(expression));
    GsStoredType type = gs_type_of(gs_strip_relabeling(expression));

    if (column == GS_NO_COLUMN ||
        (!wants_null && (gs_is_stored_as_string(type) || type.kind == GS_STORED_ENUM)))
        return NULL;

    GsRange *range = palloc(sizeof(GsRange));

    *range = (GsRange){column, wants_null, PG_INT64_MIN, PG_INT64_MAX};
    return range;
}

static int64
clamp(int128 number)
{
    return (int64) Min(Max(number, PG_INT64_MIN), PG_INT64_MAX);
}

static GsRange *
range_of_comparison(const GsBuilder *builder, const GsComparison *comparison)
{
    GsRange *range = whole_range(builder, comparison->left, false);

    if (!range || comparison->outcomes == GS_IF_UNEQUAL ||
        !gs_is_safe_constant(builder, comparison->right))
        return NULL;

    NullableDatum constant = gs_constant_value(builder, comparison->right);

    if (constant.isnull)
        return range;

    GsEquals equals = gs_find_equals(comparison, gs_type_of(gs_strip_relabeling(comparison->left)),
                                     constant.value);
    int64 disorder = gs_disorder_near(comparison, constant.value);
    bool if_equal = comparison->outcomes & GS_IF_EQUAL;

    if (!(comparison->outcomes & GS_IF_LESS))
        range->least = clamp((if_equal ? equals.first : equals.last + 1) - disorder);
    if (!(comparison->outcomes & GS_IF_GREATER))
        range->most = clamp((if_equal ? equals.last : equals.first - 1) + disorder);
    return range;
}

static GsRange *
range_of_list(const GsBuilder *builder, const GsComparison *comparison)
{
    GsRange *range = whole_range(builder, comparison->left, false);
    GsPair *numbers;

    if (!range)
        return NULL;

    GsElements elements = gs_read_elements(builder, comparison->right);
    int count = gs_list_numbers(comparison, gs_type_of(gs_strip_relabeling(comparison->left)),
                                &elements, &numbers);

    if (count > 0)
        *range = (GsRange){range->column, false, numbers[0].key, numbers[count - 1].key};
    return range;
}

GsRange *
gs_range_of_qual(const GsBuilder *builder, Expr *qual)
{
    GsComparison comparison;

    if (gs_find_column(builder, qual) != GS_NO_COLUMN)
        return NULL;
    if (IsA(qual, NullTest))
        return whole_range(builder, ((NullTest *) qual)->arg,
                           ((NullTest *) qual)->nulltesttype == IS_NULL);
    if (IsA(qual, OpExpr) && gs_describe_comparison((OpExpr *) qual, &comparison))
        return range_of_comparison(builder, &comparison);
    if (IsA(qual, ScalarArrayOpExpr) && ((ScalarArrayOpExpr *) qual)->useOr &&
        gs_describe_list_test(builder, (ScalarArrayOpExpr *) qual, &comparison))
        return range_of_list(builder, &comparison);
    return NULL;
}
