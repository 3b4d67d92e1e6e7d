/*
 * Decides when a call site compiles a regex, and when it stops using, for a while, a program that
 * turns out slower than PostgreSQL.
 *
 * Compiling costs far more than one call of PostgreSQL's own function, and a site cannot know how
 * many rows will come.  So it starts with PostgreSQL's function.  It times that, since finding
 * groups can take a hundred times as long for one regex as for another.  Only a small share of that
 * time may go into work that might not pay: compiling, or running a program that loses to
 * PostgreSQL on these rows.  A statement that ends at the worst moment has lost only that share.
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
    double wait;         /* the time to spend in PostgreSQL's function before trying ours */
    double compile_time; /* the least time worth giving the compiler, besides tables of classes */
    double gain;         /* the time that the program has saved so far */
    bool has_returned;   /* after the site had gone on to another regex */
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

/* Call this when the regex comes again, after another. */
extern void gs_pace_note_return(GsPace *pace);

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

/*
 * Compiles the regex, as gs_span_compile does, if enough time has been spent on it or is about to
 * be on a string of this length.  Otherwise returns NULL.
 */
extern GsSpanProgram *gs_pace_compile(GsPace *pace, double *credit, uint64 length,
                                      const text *source, int flags, Oid collation, uint64 groups);

/* Takes note of a row that the program has finished with, and may set "wait". */
extern void gs_pace_record_run(GsPace *pace, const GsSpanRow *row);

#endif
