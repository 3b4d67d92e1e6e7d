/* Recognises the ways of writing a time bucket, and finds the intervals for each. */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/int.h"
#include "nodes/makefuncs.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"
#include "utils/timestamp.h"

#include "panel/compile/buckets.h"
#include "panel/compile/translate.h"
#include "timescale.h"

/*
 * The years 1970 to 2099, in Unix time, for which a zone's changes are listed.  In those years an
 * epoch has at most 16 digits with its microseconds.  Dividing it by a whole number, as a numeric
 * or as a double, is then too precise to round up to the next integer.
 */
#define FIRST_SECOND 0
#define END_SECOND INT64CONST(4102444800)

typedef enum Form
{
    CALENDAR, /* a unit or field of the local time */
    BIN,      /* date_bin, or TimescaleDB's time_bucket */
    DAYS,     /* time_bucket in a zone, if its width is whole days or months */
    SECONDS   /* floor(extract(epoch ...) / n) */
} Form;

typedef struct Bucket
{
    Form form;
    Expr *time;
    Expr *size;   /* the unit, the stride or the divisor; NULL for a day, or for one second */
    Expr *origin; /* of a bin */
    Expr *zone;   /* NULL for the session's */
    bool has_zone;
} Bucket;

/* The function that a call or an operator runs, and its arguments. */
static Oid
function_of(Expr *expression, List **arguments)
{
    if (IsA(expression, FuncExpr))
    {
        *arguments = ((FuncExpr *) expression)->args;
        return ((FuncExpr *) expression)->funcid;
    }
    if (!IsA(expression, OpExpr))
        return InvalidOid;
    set_opfuncid((OpExpr *) expression);
    *arguments = ((OpExpr *) expression)->args;
    return ((OpExpr *) expression)->opfuncid;
}

/* A timestamp without a zone may be a timestamptz as it reads in some zone. */
static Bucket
of_local_time(const GsBuilder *builder, Expr *time, Expr *unit)
{
    List *arguments = NIL;
    Oid function =
        gs_find_column(builder, time) == GS_NO_COLUMN ? function_of(time, &arguments) : InvalidOid;

    if (function == F_TIMEZONE_TEXT_TIMESTAMPTZ)
        return (Bucket){CALENDAR, lsecond(arguments), unit, NULL, linitial(arguments), true};
    if (function == F_TIMESTAMP_TIMESTAMPTZ)
        return (Bucket){CALENDAR, linitial(arguments), unit, .has_zone = true};
    return (Bucket){CALENDAR, time, unit};
}

/* As date_trunc and extract read it: a DTK_ number, or -1. */
static int
decode_unit(Datum unit)
{
    char *name = TextDatumGetCString(unit);
    char *lower = downcase_truncate_identifier(name, (int) strlen(name), false);
    int field;
    int kind = DecodeUnits(0, lower, &field);

    if (kind == UNKNOWN_FIELD)
        kind = DecodeSpecial(0, lower, &field);
    return kind == UNITS || kind == RESERV ? field : -1;
}

static int
constant_unit(Expr *unit)
{
    return IsA(unit, Const) && !((Const *) unit)->constisnull
               ? decode_unit(((Const *) unit)->constvalue)
               : -1;
}

/* 0 for a unit that is not known to last for a whole interval. */
static int64
unit_width(int unit)
{
    switch (unit)
    {
        case DTK_SECOND:
            return USECS_PER_SEC;
        case DTK_MINUTE:
            return USECS_PER_MINUTE;
        case DTK_HOUR:
            return USECS_PER_HOUR;
        case DTK_DAY:
        case DTK_WEEK:
        case DTK_MONTH:
        case DTK_QUARTER:
        case DTK_YEAR:
        case DTK_DECADE:
        case DTK_CENTURY:
        case DTK_MILLENNIUM:
        case DTK_DOW:
        case DTK_ISODOW:
        case DTK_DOY:
        case DTK_ISOYEAR:
            return USECS_PER_DAY;
        default:
            return 0;
    }
}

static bool
extracts(Oid function, bool *has_zone)
{
    *has_zone = function == F_EXTRACT_TEXT_TIMESTAMPTZ || function == F_DATE_PART_TEXT_TIMESTAMPTZ;
    return *has_zone || function == F_EXTRACT_TEXT_TIMESTAMP ||
           function == F_DATE_PART_TEXT_TIMESTAMP;
}

static Bucket
of_floor(Expr *argument)
{
    List *arguments = NIL;
    Oid function = function_of(argument, &arguments);
    Expr *divisor = NULL;
    bool has_zone;

    if (function == F_NUMERIC_DIV || function == F_FLOAT8DIV)
    {
        divisor = lsecond(arguments);
        function = function_of(linitial(arguments), &arguments);
    }
    if (!extracts(function, &has_zone) || constant_unit(linitial(arguments)) != DTK_EPOCH)
        return (Bucket){0};
    return (Bucket){SECONDS, lsecond(arguments), divisor};
}

static bool
is_null_constant(const Expr *expression)
{
    return IsA(expression, Const) && ((const Const *) expression)->constisnull;
}

static Bucket
of_time_bucket(GsTimeBucket kind, List *arguments)
{
    if (kind == GS_TIME_BUCKET_IN_ZONE && list_length(arguments) == 5 &&
        is_null_constant(lfourth(arguments)) && is_null_constant(llast(arguments)))
        return (Bucket){DAYS, lsecond(arguments), linitial(arguments),
                        NULL, lthird(arguments),  true};
    if (kind != GS_TIME_BUCKET)
        return (Bucket){0};

    Expr *origin = list_length(arguments) > 2
                       ? lthird(arguments)
                       : (Expr *) makeConst(TIMESTAMPOID, -1, InvalidOid, sizeof(Timestamp),
                                            TimestampGetDatum(GS_TIME_BUCKET_ORIGIN), false, true);

    return (Bucket){BIN, lsecond(arguments), linitial(arguments), origin};
}

/* Its time is NULL if the expression is no bucket. */
static Bucket
recognize(const GsBuilder *builder, Expr *expression)
{
    List *arguments = NIL;
    Oid function = function_of(expression, &arguments);
    bool has_zone;

    /* The field of seconds has their fraction too. */
    if (extracts(function, &has_zone) &&
        unit_width(constant_unit(linitial(arguments))) > USECS_PER_SEC)
        function = has_zone ? F_DATE_TRUNC_TEXT_TIMESTAMPTZ : F_DATE_TRUNC_TEXT_TIMESTAMP;
    switch (function)
    {
        case F_DATE_TRUNC_TEXT_TIMESTAMP:
            return of_local_time(builder, lsecond(arguments), linitial(arguments));
        case F_DATE_TIMESTAMP:
            return of_local_time(builder, linitial(arguments), NULL);
        case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
            return (Bucket){CALENDAR, lsecond(arguments), linitial(arguments), .has_zone = true};
        case F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT:
            return (Bucket){CALENDAR, lsecond(arguments), linitial(arguments),
                            NULL,     lthird(arguments),  true};
        case F_DATE_TIMESTAMPTZ:
            return (Bucket){CALENDAR, linitial(arguments), .has_zone = true};
        case F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP:
        case F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ:
            return (Bucket){BIN, lsecond(arguments), linitial(arguments), lthird(arguments)};
        case F_FLOOR_NUMERIC:
        case F_FLOOR_FLOAT8:
            return of_floor(linitial(arguments));
        default:
            return of_time_bucket(gs_time_bucket_kind(function), arguments);
    }
}

Expr *
gs_bucketed_time(const GsBuilder *builder, Expr *expression)
{
    Bucket bucket = recognize(builder, expression);

    if (!bucket.time || !gs_is_safe_constant(builder, bucket.size) ||
        !gs_is_safe_constant(builder, bucket.origin) ||
        !gs_is_safe_constant(builder, bucket.zone) ||
        gs_can_translate(builder, bucket.time).kind != GS_STORED_INT64)
        return NULL;
    return bucket.time;
}

static void
add_stretch(StringInfo stretches, int64 start, int64 shift)
{
    appendBinaryStringInfo(stretches, (const char *) &(GsPair){start, shift}, sizeof(GsPair));
}

/*
 * NULL if the name might be an abbreviation.  Those take precedence over zones of the same name,
 * and some have meant different offsets at different times.
 */
static pg_tz *
find_zone(const GsBuilder *builder, Expr *zone)
{
    if (!zone)
        return session_timezone;

    NullableDatum value = gs_constant_value(builder, zone);
    const char *name = value.isnull ? "" : TextDatumGetCString(value.value);

    return strchr(name, '/') || pg_strcasecmp(name, "UTC") == 0 || pg_strcasecmp(name, "GMT") == 0
               ? pg_tzset(name)
               : NULL;
}

/* Each stretch has one offset from UTC. */
static bool
list_offsets(const pg_tz *zone, StringInfo stretches)
{
    for (pg_time_t start = FIRST_SECOND, end; start < END_SECOND; start = end)
    {
        long offset;
        long next_offset;
        int is_summer;
        int found =
            pg_next_dst_boundary(&start, &offset, &is_summer, &end, &next_offset, &is_summer, zone);

        if (found < 0 || (found > 0 && end <= start))
            return false;
        add_stretch(stretches, time_t_to_timestamptz(start), offset * USECS_PER_SEC);
        end = found ? end : END_SECOND;
    }
    add_stretch(stretches, time_t_to_timestamptz(END_SECOND), 0);
    return true;
}

/* This and the next three list the stretches and return the width, or 0 if they cannot. */
static int64
measure_calendar(const GsBuilder *builder, const Bucket *bucket, Datum unit, StringInfo stretches)
{
    if (bucket->has_zone)
    {
        pg_tz *zone = find_zone(builder, bucket->zone);

        if (!zone || !list_offsets(zone, stretches))
            return 0;
    }
    else
    {
        add_stretch(stretches, MIN_TIMESTAMP, 0);
        add_stretch(stretches, END_TIMESTAMP, 0);
    }
    return bucket->size ? unit_width(decode_unit(unit)) : USECS_PER_DAY;
}

/* A shorter bucket need not be constant over any interval of its own width, as clocks change. */
static int64
measure_days(const GsBuilder *builder, Bucket bucket, Datum size, StringInfo stretches)
{
    bucket.size = NULL;
    return DatumGetIntervalP(size)->time == 0 ? measure_calendar(builder, &bucket, 0, stretches)
                                              : 0;
}

/* Minor versions of PostgreSQL differ in how they bin the times before the origin. */
static int64
measure_bin(const GsBuilder *builder, const Bucket *bucket, Datum size, StringInfo stretches)
{
    const Interval *stride = DatumGetIntervalP(size);
    NullableDatum origin = gs_constant_value(builder, bucket->origin);
    int64 start = origin.isnull ? DT_NOEND : DatumGetTimestamp(origin.value);
    int64 end = time_t_to_timestamptz(END_SECOND);
    int64 width;

    /* date_bin refuses months, and time_bucket counts them by the days of UTC. */
    if (stride->month != 0)
        return measure_days(builder, *bucket, size, stretches);
    if (pg_mul_s64_overflow(stride->day, USECS_PER_DAY, &width) ||
        pg_add_s64_overflow(width, stride->time, &width) || width > end || start >= end ||
        start < MIN_TIMESTAMP)
        return 0;
    add_stretch(stretches, start, -start);
    add_stretch(stretches, end, 0);
    return width;
}

static int64
measure_epoch(const Bucket *bucket, Datum divisor, StringInfo stretches)
{
    double seconds = 1;

    if (bucket->size && exprType((Node *) bucket->size) == FLOAT8OID)
        seconds = DatumGetFloat8(divisor);
    else if (bucket->size)
    {
        const char *digits = DatumGetCString(
            DirectFunctionCall1(numeric_out, DirectFunctionCall1(numeric_trim_scale, divisor)));

        seconds = strchr(digits, '.') ? 0 : strtod(digits, NULL);
    }
    if (!(seconds >= 1 && seconds <= END_SECOND) || seconds != floor(seconds))
        return 0;
    add_stretch(stretches, time_t_to_timestamptz(FIRST_SECOND), -time_t_to_timestamptz(0));
    add_stretch(stretches, time_t_to_timestamptz(END_SECOND), 0);
    return (int64) seconds * USECS_PER_SEC;
}

void
gs_push_bucket(GsBuilder *builder, Expr *expression)
{
    Bucket bucket = recognize(builder, expression);
    NullableDatum size = gs_constant_value(builder, bucket.size);
    StringInfoData stretches;
    int64 width;

    (void) gs_translate(builder, bucket.time);
    if (!builder->context || (bucket.size && size.isnull))
        return;
    initStringInfo(&stretches);
    if (bucket.form == CALENDAR)
        width = measure_calendar(builder, &bucket, size.value, &stretches);
    else if (bucket.form == DAYS)
        width = measure_days(builder, bucket, size.value, &stretches);
    else if (bucket.form == BIN)
        width = measure_bin(builder, &bucket, size.value, &stretches);
    else
        width = measure_epoch(&bucket, size.value, &stretches);
    if (width > 0)
        gs_add_step(builder, (GsStep){GS_STEP_BUCKET,
                                      .a = gs_add_table(builder, stretches.data, stretches.len),
                                      .b = stretches.len / sizeof(GsPair), .value = width});
}
