/*
 * How a value of each supported type is held in an index and in an image: as a 64-bit number or as
 * a string.  Indexes on disk depend on this, so no type's form may change.
 */
#ifndef GS_STORED_H
#define GS_STORED_H

#include "utils/uuid.h"

#include "engine/image.h"

typedef enum GsStoredKind
{
    GS_STORED_NONE, /* the type is not supported */
    GS_STORED_BOOL,
    GS_STORED_INT16,
    GS_STORED_INT32,   /* and date */
    GS_STORED_INT64,   /* and both timestamps */
    GS_STORED_ENUM,    /* its label's OID */
    GS_STORED_FLOAT32, /* both as the bits of a double */
    GS_STORED_FLOAT64,
    GS_STORED_DECIMAL, /* times 10^scale; NaN is not stored */
    GS_STORED_TEXT,    /* text, varchar, char(n) with its padding, and citext: the bytes */
    GS_STORED_UUID     /* 32 hex digits in lower case, which sort as the uuid does */
} GsStoredKind;

typedef struct GsStoredType
{
    GsStoredKind kind;
    int scale;
} GsStoredType;

#define GS_DECIMAL_DIGITS_MAX 18
#define GS_UUID_DIGITS (2 * UUID_LEN)

/* Looks through domains. */
extern GsStoredType gs_stored_type(Oid type, int32 typmod);

static inline bool
gs_is_stored_as_string(GsStoredType type)
{
    return type.kind == GS_STORED_TEXT || type.kind == GS_STORED_UUID;
}

static inline bool
gs_is_stored_as_float(GsStoredType type)
{
    return type.kind == GS_STORED_FLOAT32 || type.kind == GS_STORED_FLOAT64;
}

/* False for a value that no number stands for, which is then GS_VALUE_UNDECIDED.  May allocate. */
extern bool gs_datum_to_number(GsStoredType type, Datum value, int64 *number);
extern Datum gs_number_to_datum(GsStoredType type, int64 number);

/* Writes GS_UUID_DIGITS, and no terminator. */
extern void gs_uuid_to_string(Datum value, char *digits);
extern Datum gs_string_to_datum(GsStoredType type, const char *string);

#endif
