/* Keeps account of the time that a call site has spent in PostgreSQL's matcher and in ours. */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "portability/instr_time.h"
#include "utils/timestamp.h"

#include "compiler/spans/classes.h"
#include "expression/cost.h"
#include "settings.h"
#include "sql/regex_pace.h"

/* The nanoseconds that PostgreSQL has to spend for each one that a site may risk. */
#define PATIENCE 10

/* The same for one of several regexes that take turns, whose times add up to the site's. */
#define SHARED_PATIENCE 1

/* After a regex's first few calls, only one in many is timed. */
#define FIRST_TIMED_CALLS 4
#define UNTIMED_CALLS 63

/* A timed call stands for others, so one that the system interrupted must not count in full. */
#define OUTLIER_FACTOR 8

/* The time of one step of the engine, at worst. */
#define STEP_NS 4

static const GsPredicate any_regex = {GS_SYNTAX_REGEX};

/* Classes whose tables this process is known to have, for one collation. */
static Oid tables_collation;
static uint32 tables_built;

static double
nanoseconds_now(void)
{
    instr_time now;

    INSTR_TIME_SET_CURRENT(now);
    return INSTR_TIME_GET_DOUBLE(now) * 1e9;
}

static double
expected_time(double length)
{
    return gs_stock_time(&any_regex, 1, length);
}

GsPace
gs_pace_begin(bool is_settled)
{
    double compile_time = gs_compile_time(&any_regex);

    return (GsPace){.is_settled = is_settled,
                    .wait = is_settled ? 0 : PATIENCE * compile_time,
                    .compile_time = compile_time,
                    .slowness = 1};
}

/*
 * Regexes that take turns are likely to go on until the statement ends.  If each waited its full
 * time, the site would risk far less than it may, and gain nothing.  Its credit still limits the
 * loss.
 */
void
gs_pace_note_return(GsPace *pace)
{
    if (!pace->has_returned && !pace->is_settled)
        pace->wait *= (double) SHARED_PATIENCE / PATIENCE;
    pace->has_returned = true;
}

Datum
gs_pace_call_stock(GsPace *pace, double *credit, uint64 length, PGFunction function,
                   FunctionCallInfo fcinfo)
{
    double expected = expected_time((double) length);
    double start = nanoseconds_now();
    Datum result = function(fcinfo);
    double elapsed = nanoseconds_now() - start;

    /*
     * The first call includes PostgreSQL's compiling of the regex.  Our own compiling does that
     * twice more, so the wait grows to match.
     */
    if (pace->timed_calls++ == 0)
        pace->wait += pace->is_settled ? 0 : 2 * PATIENCE * elapsed;
    else
    {
        pace->measured += Min(elapsed, OUTLIER_FACTOR * pace->slowness * expected);
        pace->expected += expected;
        pace->slowness = pace->measured / pace->expected;
    }
    if (pace->untimed_calls > 0)
        elapsed += pace->slowness * pace->untimed_calls *
                   expected_time((double) pace->untimed_bytes / pace->untimed_calls);
    pace->wait -= elapsed;
    *credit += elapsed / PATIENCE;

    bool is_waiting = !pace->is_settled || pace->wait > 0;

    pace->untimed_left = is_waiting && pace->timed_calls >= FIRST_TIMED_CALLS ? UNTIMED_CALLS : 0;
    pace->untimed_calls = pace->untimed_bytes = 0;
    return result;
}

static uint32
known_tables(Oid collation)
{
    return collation == tables_collation ? tables_built : 0;
}

static double
table_time(const GsPace *pace, Oid collation)
{
    return pg_popcount32(pace->classes & ~known_tables(collation)) * GS_CLASS_TABLE_NS;
}

/* The string at hand counts too, so that one huge value is enough. */
GsSpanProgram *
gs_pace_compile(GsPace *pace, double *credit, uint64 length, const text *source, int flags,
                Oid collation, uint64 groups)
{
    double at_stake = expected_time((double) length);
    double allowance = *credit + at_stake / PATIENCE;

    if (!gs_force &&
        (at_stake < pace->wait || allowance < pace->compile_time + table_time(pace, collation)))
        return NULL;

    double start = nanoseconds_now();

    if (!pace->knows_classes)
        pace->classes = gs_regex_classes(source, flags, collation);
    pace->knows_classes = true;

    double for_automata = allowance - table_time(pace, collation);
    GsSpanProgram *program = NULL;

    if (gs_force || for_automata >= pace->compile_time)
    {
        TimestampTz deadline =
            gs_force ? DT_NOEND : GetCurrentTimestamp() + (TimestampTz) (allowance / 1000);
        bool is_late;

        program = gs_span_compile_by(deadline, source, flags, collation, groups, &is_late);
        tables_built = known_tables(collation) | pace->classes;
        tables_collation = collation;

        /* A try that runs out of time is repeated once the site can offer twice as much. */
        if (is_late)
            pace->compile_time = 2 * for_automata;
        else
        {
            pace->is_settled = true;
            pace->wait = 0;
            pace->untimed_left = 0;
        }
    }
    *credit -= nanoseconds_now() - start;
    return program;
}

/*
 * A program is slower than PostgreSQL if it leaves most rows undecided, or reads them many times
 * over.  Its first pass over a row is not charged, since PostgreSQL too makes one, to convert the
 * row to wide characters.  An undecided row counts as if it had used its whole budget.
 */
void
gs_pace_record_run(GsPace *pace, const GsSpanRow *row)
{
    int64 budget = gs_span_row(row->program, row->bytes, row->length).budget;
    int64 steps = budget - Max(row->budget, 0) - row->length;

    if (row->budget >= 0)
        pace->gain += pace->slowness * expected_time(row->length);
    pace->gain -= (double) (STEP_NS * Max(steps, 0));
    if (pace->gain < 0 && !gs_force)
    {
        pace->wait = -PATIENCE * pace->gain;
        pace->gain = 0;
    }
}
