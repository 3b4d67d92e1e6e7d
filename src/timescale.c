/* Recognises TimescaleDB's tables and functions. */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/syscache.h"

#include "timescale.h"

/* Its library is loaded, and defines this setting, only in a database that has the extension. */
bool
gs_has_timescale(void)
{
    return GetConfigOption("timescaledb.enable_chunk_append", true, false) != NULL;
}

bool
gs_may_be_hypertable(Oid table)
{
    return gs_has_timescale() && (has_subclass(table) || has_superclass(table));
}

/* By its C symbol, which only a superuser can give a function, and which no schema can hide. */
GsTimeBucket
gs_time_bucket_kind(Oid function)
{
    HeapTuple row = function >= FirstNormalObjectId
                        ? SearchSysCache1(PROCOID, ObjectIdGetDatum(function))
                        : NULL;
    bool is_null;

    if (!row)
        return GS_NO_TIME_BUCKET;

    const char *symbol =
        ((Form_pg_proc) GETSTRUCT(row))->prolang == ClanguageId
            ? TextDatumGetCString(SysCacheGetAttr(PROCOID, row, Anum_pg_proc_prosrc, &is_null))
            : "";

    ReleaseSysCache(row);
    if (strcmp(symbol, "ts_timestamptz_timezone_bucket") == 0)
        return GS_TIME_BUCKET_IN_ZONE;
    return strcmp(symbol, "ts_timestamptz_bucket") == 0 ||
                   strcmp(symbol, "ts_timestamp_bucket") == 0
               ? GS_TIME_BUCKET
               : GS_NO_TIME_BUCKET;
}
