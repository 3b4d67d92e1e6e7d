/*
 * Functions that make a log line and its time from an integer, for bench/line_tables.py.
 *
 * An index on them holds a billion lines whose heap would fit no disk at hand.  Each is called once
 * for every one, so a process reads the table "events" once, and keeps its messages in memory.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "fmgr.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "compat.h"

PG_MODULE_MAGIC;

/* The multiplier is odd, so no two integers get the same id.  line_tables.py has both too. */
#define ID_LABEL " id="
#define ID_MULTIPLIER 2654435761U
#define ID_DIGITS 8

static text **messages;
static uint32 nmessages;

static void
read_messages(void)
{
    SPI_connect();
    if (SPI_execute("SELECT message FROM public.events ORDER BY n", true, 0) != SPI_OK_SELECT ||
        SPI_processed == 0)
        elog(ERROR, "could not read any event");

    MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

    messages = (text **) palloc(sizeof(text *) * SPI_processed);
    for (uint64 i = 0; i < SPI_processed; i++)
    {
        bool is_null;
        Datum message = SPI_getbinval(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 1, &is_null);

        if (is_null)
            elog(ERROR, "an event has no message");
        messages[i] = DatumGetTextPCopy(message);
    }
    nmessages = SPI_processed;
    MemoryContextSwitchTo(caller);
    SPI_finish();
}

/* line(n integer): the events' messages in turn, each followed by an id. */
PG_FUNCTION_INFO_V1(bench_line);
Datum
bench_line(PG_FUNCTION_ARGS)
{
    uint32 number = PG_GETARG_UINT32(0);

    if (nmessages == 0)
        read_messages();

    const text *message = messages[number % nmessages];
    size_t size = VARSIZE(message) + strlen(ID_LABEL) + ID_DIGITS;
    char *line = palloc(size);
    uint32 id = number * ID_MULTIPLIER;

    memcpy(line, message, VARSIZE(message));
    memcpy(line + VARSIZE(message), ID_LABEL, sizeof(ID_LABEL));
    for (int digit = 1; digit <= ID_DIGITS; digit++, id /= 16)
        line[size - digit] = "0123456789abcdef"[id % 16];
    SET_VARSIZE(line, size);
    PG_RETURN_POINTER(line);
}

/* line_time(n integer, first timestamptz, microseconds_apart bigint) */
PG_FUNCTION_INFO_V1(bench_line_time);
Datum
bench_line_time(PG_FUNCTION_ARGS)
{
    PG_RETURN_TIMESTAMPTZ(PG_GETARG_TIMESTAMPTZ(1) + PG_GETARG_INT32(0) * PG_GETARG_INT64(2));
}
