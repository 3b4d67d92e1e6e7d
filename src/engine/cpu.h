/* The CPU engine: runs the programs of program.h in the calling thread. */
#ifndef GS_CPU_H
#define GS_CPU_H

#include "engine/column.h"
#include "engine/program.h"

/*
 * Lets the caller check for interrupts, at least once a megabyte.  The engine holds no memory or
 * locks, so this may leave by a long jump.
 */
typedef void (*GsPoll)(void);

/*
 * Fills gs_results_size(program->row_bits, column->rows) bytes.  Without a "poll" it leaves a row
 * that takes too many steps to verify unfinished, as a GPU does.
 */
GS_EXTERN void gs_cpu_match(const GsProgram *program, const GsColumn *column, uint32_t *results,
                            GsPoll poll);

/* The same without the program's verifier, for a caller that runs that itself. */
GS_EXTERN void gs_cpu_match_unverified(const GsProgram *program, const GsColumn *column,
                                       uint32_t *results);

/*
 * Verifies the rows that were left unfinished.  "is_present" is from gs_job_presence, and "poll"
 * must not be NULL.
 */
GS_EXTERN void gs_cpu_finish(const GsProgram *program, const GsColumn *column, uint32_t *results,
                             const uint8_t *is_present, GsPoll poll);

/* gs_cpu_match for one value, which needs no terminator and no padding. */
GS_EXTERN void gs_cpu_match_value(const GsProgram *program, const uint8_t *value, uint64_t length,
                                  uint32_t *results, GsPoll poll);

#endif
