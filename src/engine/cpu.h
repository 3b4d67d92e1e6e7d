/* The CPU engine: runs the programs of program.h in the calling thread. */
#ifndef GS_CPU_H
#define GS_CPU_H

#include "engine/column.h"
#include "engine/program.h"

/* Called at least once a megabyte.  The engine holds nothing, so it need not return. */
typedef void (*GsPoll)(void);

/* Fills gs_results_size(program->row_bits, column->rows) bytes.  "poll" may be NULL. */
GS_EXTERN void gs_cpu_match(const GsProgram *program, const GsColumn *column, uint32_t *results,
                            GsPoll poll);

/* The same for one value, which needs no terminator and no padding. */
GS_EXTERN void gs_cpu_match_value(const GsProgram *program, const uint8_t *value, uint64_t length,
                                  uint32_t *results, GsPoll poll);

#endif
