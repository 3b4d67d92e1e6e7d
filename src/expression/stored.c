/* Converts between Datums and their stored forms. */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/syscache.h"

#include "engine/panel.h"
#include "expression/stored.h"

/* citext has no fixed OID.  It is known by its name, and by reading its values as text does. */
static bool
is_citext(Oid type)
{
    HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));

    if (!tuple)
        elog(ERROR, "cache lookup failed for type %u", type);

    const FormData_pg_type *form = (Form_pg_type) GETSTRUCT(tuple);
    Oid input = strcmp(NameStr(form->typname), "citext") == 0 ? form->typinput : InvalidOid;
    FmgrInfo function;

    ReleaseSysCache(tuple);
    if (!OidIsValid(input))
        return false;
    fmgr_info(input, &function);
    return function.fn_addr == textin;
}

/* A negative scale has its sign in the 11 bits that hold it, and so reads as a large one here. */
static GsStoredType
decimal_type(int32 typmod)
{
    int precision = (typmod - VARHDRSZ) >> 16;
    int scale = (typmod - VARHDRSZ) & 0xFFFF;

    if (typmod < VARHDRSZ || precision > GS_DECIMAL_DIGITS_MAX || scale > GS_DECIMAL_DIGITS_MAX)
        return (GsStoredType){GS_STORED_NONE};
    return (GsStoredType){GS_STORED_DECIMAL, scale};
}

GsStoredType
gs_stored_type(Oid type, int32 typmod)
{
    if (type >= FirstGenbkiObjectId)
        type = getBaseTypeAndTypmod(type, &typmod);
    switch (type)
    {
        case BOOLOID:
            return (GsStoredType){GS_STORED_BOOL};
        case INT2OID:
            return (GsStoredType){GS_STORED_INT16};
        case INT4OID:
        case DATEOID:
            return (GsStoredType){GS_STORED_INT32};
        case INT8OID:
        case TIMESTAMPOID:
        case TIMESTAMPTZOID:
            return (GsStoredType){GS_STORED_INT64};
        case FLOAT4OID:
            return (GsStoredType){GS_STORED_FLOAT32};
        case FLOAT8OID:
            return (GsStoredType){GS_STORED_FLOAT64};
        case NUMERICOID:
            return decimal_type(typmod);
        case TEXTOID:
        case VARCHAROID:
        case BPCHAROID:
            return (GsStoredType){GS_STORED_TEXT};
        case UUIDOID:
            return (GsStoredType){GS_STORED_UUID};
        default:
            if (type_is_enum(type))
                return (GsStoredType){GS_STORED_ENUM};
            return (GsStoredType){is_citext(type) ? GS_STORED_TEXT : GS_STORED_NONE};
    }
}

/*
 * The type's modifier has rounded the value to the scale, and so it prints with that many digits.
 */
static bool
decimal_to_number(int scale, Datum value, int64 *number)
{
    char *printed = DatumGetCString(DirectFunctionCall1(numeric_out, value));
    const char *point = strchr(printed, '.');
    bool fits = (point ? (int) strlen(point + 1) : 0) == scale;

    *number = 0;
    for (const char *digit = printed + (*printed == '-'); fits && *digit; digit++)
        if (digit != point)
        {
            fits = isdigit((unsigned char) *digit) && *number < INT64CONST(100000000000000000);
            *number = fits ? *number * 10 + (*digit - '0') : 0;
        }
    *number = *printed == '-' ? -*number : *number;
    pfree(printed);
    return fits;
}

bool
gs_datum_to_number(GsStoredType type, Datum value, int64 *number)
{
    switch (type.kind)
    {
        case GS_STORED_BOOL:
            *number = DatumGetBool(value);
            return true;
        case GS_STORED_INT16:
            *number = DatumGetInt16(value);
            return true;
        case GS_STORED_INT32:
            *number = DatumGetInt32(value);
            return true;
        case GS_STORED_ENUM:
            *number = DatumGetObjectId(value);
            return true;
        case GS_STORED_FLOAT32:
            *number = gs_float_bits(DatumGetFloat4(value));
            return true;
        case GS_STORED_FLOAT64:
            *number = gs_float_bits(DatumGetFloat8(value));
            return true;
        case GS_STORED_DECIMAL:
            return decimal_to_number(type.scale, value, number);
        default:
            Assert(type.kind == GS_STORED_INT64);
            *number = DatumGetInt64(value);
            return true;
    }
}

Datum
gs_number_to_datum(GsStoredType type, int64 number)
{
    switch (type.kind)
    {
        case GS_STORED_BOOL:
            return BoolGetDatum(number != 0);
        case GS_STORED_INT16:
            return Int16GetDatum((int16) number);
        case GS_STORED_INT32:
            return Int32GetDatum((int32) number);
        case GS_STORED_ENUM:
            return ObjectIdGetDatum((Oid) number);
        case GS_STORED_FLOAT32:
            return Float4GetDatum((float4) gs_bits_float(number));
        case GS_STORED_FLOAT64:
            return Float8GetDatum(gs_bits_float(number));
        case GS_STORED_DECIMAL:
            return NumericGetDatum(int64_div_fast_to_numeric(number, type.scale));
        default:
            Assert(type.kind == GS_STORED_INT64);
            return Int64GetDatum(number);
    }
}

void
gs_uuid_to_string(Datum value, char *digits)
{
    (void) hex_encode((const char *) DatumGetUUIDP(value)->data, UUID_LEN, digits);
}

Datum
gs_string_to_datum(GsStoredType type, const char *string)
{
    return type.kind == GS_STORED_UUID ? DirectFunctionCall1(uuid_in, CStringGetDatum(string))
                                       : CStringGetTextDatum(string);
}
