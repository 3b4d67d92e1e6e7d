/* Makes and examines the operands of terms. */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "expression/operands.h"

Const *
gs_text_constant(const char *string)
{
    return makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, CStringGetTextDatum(string), false,
                     false);
}

bool
gs_is_fixed_operand(const Expr *operand)
{
    return IsA(operand, Const) ||
           (IsA(operand, Param) && ((const Param *) operand)->paramkind == PARAM_EXTERN);
}

int
gs_constant_array_length(const Expr *array, int otherwise)
{
    if (!array || !IsA(array, Const) || ((const Const *) array)->constisnull)
        return otherwise;

    ArrayType *value = DatumGetArrayTypeP(((const Const *) array)->constvalue);

    return ArrayGetNItems(ARR_NDIM(value), ARR_DIMS(value));
}
