/*
 * A job: one batch, described by offsets into a buffer, so that the same description serves a
 * backend's own memory, memory shared with the GPU server, and its mirror on the device.
 */
#ifndef GS_JOB_H
#define GS_JOB_H

#include "engine/delimiter.h"
#include "engine/round.h"

#define GS_JOB_ALIGN 256

/*
 * Results of more bits than this are "wide".  Most wide results are "blank", that is all zeros, and
 * blank ones are not worth moving or reading.
 */
#define GS_DENSE_BITS_MAX 64

typedef enum GsJobKind
{
    GS_JOB_MATCH = 1, /* the data is a column's text, and the program is at offset 0 */
    GS_JOB_ROUND,     /* the data is an array of numbers */
    GS_JOB_DELIMIT    /* the data is a column's text */
} GsJobKind;

typedef struct GsJob
{
    uint32_t kind;
    uint32_t rows;
    uint64_t data_offset;
    uint64_t data_size;
    uint64_t results_offset;
    uint64_t marks_offset;
    uint64_t longest_row;
    GsRounding rounding;
    GsDelimiter delimiter;
} GsJob;

GS_EXTERN GsColumn gs_job_column(const GsJob *job, void *buffer);

/* Here and below, "program" is NULL unless the job is GS_JOB_MATCH. */
GS_EXTERN uint64_t gs_job_results_size(const GsJob *job, const GsProgram *program);

/*
 * Wide results are followed by a byte for each row.  Where that is 0 the row's result is blank, and
 * may not have been written.  NULL for other results.
 */
GS_EXTERN uint8_t *gs_job_presence(const GsJob *job, const GsProgram *program, void *buffer);

/* Works out those bytes, if there are any, from results that have all been written. */
GS_EXTERN void gs_job_mark_present(const GsJob *job, const GsProgram *program, void *buffer);

/* Fills the result of each row that is not present with "byte", and returns all the results. */
GS_EXTERN uint32_t *gs_job_fill_absent(const GsJob *job, const GsProgram *program, void *buffer,
                                       uint8_t byte);

/* Takes the next part of a buffer.  False unless it is aligned, fits, and starts after *used. */
GS_EXTERN bool gs_claim(uint64_t *used, uint64_t offset, uint64_t size, uint64_t buffer_size);

/* Whether an untrusted job stays inside a buffer of this size, and clear of its program. */
GS_EXTERN bool gs_job_is_valid(const GsJob *job, const GsProgram *program, uint64_t buffer_size);

GS_EXTERN void gs_job_run_on_cpu(const GsJob *job, const GsProgram *program, void *buffer,
                                 GsPoll poll);

#endif
