/* The functions behind gpustr_devices, gpustr_stats and gpustr_recheck_stats. */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "client/server.h"
#include "search/resident.h"

#define COLUMNS_MAX 9

typedef struct Row
{
    int count;
    Datum values[COLUMNS_MAX];
    bool nulls[COLUMNS_MAX];
} Row;

static void
add_if(Row *row, bool known, Datum value)
{
    row->values[row->count] = value;
    row->nulls[row->count++] = !known;
}

static void
add(Row *row, Datum value)
{
    add_if(row, true, value);
}

static void
emit(FunctionCallInfo fcinfo, Row *row)
{
    ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

    if (result->setDesc->natts != row->count)
        elog(ERROR, "the function's SQL declaration does not match the gpustr library");
    tuplestore_putvalues(result->setResult, result->setDesc, row->values, row->nulls);
}

static const char *
card_state(const GsServerStatus *server, uint32 card)
{
    if (server->state != GS_SERVER_RUNNING)
        return "unavailable";
    return card == 0 ? "running" : "unused";
}

/* With no card there is still one row, to say why. */
PG_FUNCTION_INFO_V1(gpustr_devices);
Datum
gpustr_devices(PG_FUNCTION_ARGS)
{
    GsServerStatus server;
    const GsInventory *inventory = &server.inventory;

    InitMaterializedSRF(fcinfo, 0);
    gs_server_request(true, &server);
    for (uint32 i = 0; i < Max(inventory->ncards, 1); i++)
    {
        const GsCard *card = &inventory->cards[i];
        bool exists = i < inventory->ncards;
        Row row = {0};

        add_if(&row, exists, Int32GetDatum(i));
        add_if(&row, exists, CStringGetTextDatum(card->name));
        add_if(&row, exists, CStringGetTextDatum(psprintf("%d.%d", card->major, card->minor)));
        add_if(&row, exists, Int64GetDatum(card->memory));
        add(&row, CStringGetTextDatum(card_state(&server, i)));
        add_if(&row, inventory->problem[0] != '\0', CStringGetTextDatum(inventory->problem));
        add_if(&row, server.pid != 0, Int32GetDatum(server.pid));
        add(&row, Int64GetDatum(server.starts));
        add(&row, Int64GetDatum(i == 0 ? gs_resident_report(NULL).report.device_bytes : 0));
        emit(fcinfo, &row);
    }
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(gpustr_stats);
Datum
gpustr_stats(PG_FUNCTION_ARGS)
{
    GsShared *shared = gs_shared();

    InitMaterializedSRF(fcinfo, 0);
    SpinLockAcquire(&shared->lock);

    TimestampTz stats_reset = shared->stats_reset;

    SpinLockRelease(&shared->lock);
    for (int engine = 0; engine < GS_ENGINES; engine++)
    {
        Row row = {0};

        add(&row, CStringGetTextDatum(gs_engine_name(engine)));
        for (int counter = 0; counter < GS_COUNTERS; counter++)
            add(&row, Int64GetDatum(pg_atomic_read_u64(&shared->counters[engine][counter])));
        add(&row, TimestampTzGetDatum(stats_reset));
        emit(fcinfo, &row);
    }
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(gpustr_recheck_stats);
Datum
gpustr_recheck_stats(PG_FUNCTION_ARGS)
{
    Row row = {0};

    InitMaterializedSRF(fcinfo, 0);
    for (int counter = 0; counter < GS_RECHECK_COUNTERS; counter++)
        add(&row, Int64GetDatum(pg_atomic_read_u64(&gs_shared()->recheck_counters[counter])));
    emit(fcinfo, &row);
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(gpustr_stats_reset);
Datum
gpustr_stats_reset(PG_FUNCTION_ARGS)
{
    GsShared *shared = gs_shared();
    TimestampTz now = GetCurrentTimestamp();

    for (int engine = 0; engine < GS_ENGINES; engine++)
        for (int counter = 0; counter < GS_COUNTERS; counter++)
            pg_atomic_write_u64(&shared->counters[engine][counter], 0);
    for (int counter = 0; counter < GS_RECHECK_COUNTERS; counter++)
        pg_atomic_write_u64(&shared->recheck_counters[counter], 0);
    SpinLockAcquire(&shared->lock);
    shared->stats_reset = now;
    SpinLockRelease(&shared->lock);
    PG_RETURN_VOID();
}
