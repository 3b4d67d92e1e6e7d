/*
 * Decides when a call site compiles a regex, and when it rests a program that does not pay.
 *
 * Compiling costs far more than one call of PostgreSQL's own function, and a site cannot know how
 * many rows will come.  So it starts with PostgreSQL's function and times it, since finding groups
 * can take that a hundred times as long for one regex as for another.  Only a small share of that
 * time may go into work that might not pay: compiling, or running a program that loses to
 * PostgreSQL on these rows.  A statement that ends at the worst moment has lost that share.
 */
#ifndef GS_REGEX_PACE_H
#define GS_REGEX_PACE_H

#include "fmgr.h"

#include "compiler/spans/compile.h"

/* A call on a longer string is always timed. */
#define GS_UNTIMED_BYTES_MAX 4096

/* Of one regex at one site.  Times are in nanoseconds. */
typedef struct GsPace
{
    bool is_settled;     /* the regex has its program, or will never have one */
    double wait;         /* for PostgreSQL to spend, before the regex is compiled or run again */
    double compile_time; /* the least that is worth a try, besides the tables of classes */
    double gain;         /* of the program over PostgreSQL, so far */
    bool knows_classes;
    uint32 classes;

    /* PostgreSQL's timed calls took "measured", where gs_stock_time said "expected". */
    uint64 timed_calls;
    double measured;
    double expected;
    double slowness; /* their ratio */

    /* The calls that may go to PostgreSQL with no look at the clock, and those that have. */
    int untimed_left;
    int untimed_calls;
    int untimed_bytes;
} GsPace;

extern GsPace gs_pace_begin(bool is_settled);

/* Whether a call goes straight to PostgreSQL.  Most do while a site waits, so this is inline. */
static inline bool
gs_pace_passes_on(GsPace *pace, uint64 length)
{
    if (pace->untimed_left == 0 || length > GS_UNTIMED_BYTES_MAX)
        return false;
    pace->untimed_left--;
    pace->untimed_calls++;
    pace->untimed_bytes += (int) length;
    return true;
}

/*
 * Calls PostgreSQL's function on a string of this length, and times it.  *credit is the time that
 * the site may still spend on compiling any of its regexes.
 */
extern Datum gs_pace_call_stock(GsPace *pace, double *credit, uint64 length, PGFunction function,
                                FunctionCallInfo fcinfo);

/* gs_span_compile if that is due, with a string of this length at hand, and otherwise NULL. */
extern GsSpanProgram *gs_pace_compile(GsPace *pace, double *credit, uint64 length,
                                      const text *source, int flags, Oid collation, uint64 groups);

/* Takes note of a row that the program has finished with, and may set "wait". */
extern void gs_pace_record_run(GsPace *pace, const GsSpanRow *row);

#endif
