/*
 * A runner holds one batch of values and gets it computed, on the GPU if asked and able, and
 * otherwise in this process.  Its user sees no difference, except under gpustr.engine = gpu, where
 * not getting the GPU is an error.
 *
 * A batch goes: begin, append..., submit, finish.  The caller may do other work before finishing.
 */
#ifndef GS_RUNNER_H
#define GS_RUNNER_H

#include "client/connection.h"
#include "client/shared.h"
#include "client/write_buffer.h"

/* A CPU batch stays in the core's cache.  A GPU batch is large enough to hide the round trip. */
#define GS_CPU_BATCH_BYTES (128 << 10)
#define GS_CPU_BATCH_ROWS 4096
#define GS_GPU_BATCH_BYTES (4 << 20)
#define GS_GPU_BATCH_ROWS 65536

typedef struct GsBatchWork
{
    GsJobKind kind; /* which of the next three it is */
    const GsProgram *program;
    GsRounding rounding;
    GsDelimiter delimiter;
    uint64 version; /* changes whenever the program does, and is never 0 */
} GsBatchWork;

typedef struct GsRunner
{
    MemoryContext context;
    GsConnection *connection;
    TimestampTz next_attempt; /* at the GPU, after a failure */
    bool awaits_reply;

    char *buffer; /* the connection's, or private */
    uint64 buffer_size;
    uint64 sent_version;

    const GsBatchWork *work;
    uint64 capacity; /* bytes of values */
    uint32 max_rows;
    GsJob job;
    GsColumn column; /* for numbers, only text, size and rows are used */
    bool buffers_writes;
    GsWriteBuffer writes;
} GsRunner;

/* The runner closes its connection when the current memory context goes. */
extern GsRunner *gs_runner_create(void);

/* The most rows that a batch should have. */
extern uint32 gs_runner_rows_allowed(const GsBatchWork *work, GsEngine engine);

/* Returns the engine that the batch is likely to run on.  Drops any batch that was under way. */
extern GsEngine gs_runner_begin(GsRunner *runner, const GsBatchWork *work, GsEngine engine,
                                uint64 capacity, uint32 max_rows);

/* Makes room for a value of this size, beyond the capacity that the batch began with. */
extern void gs_runner_grow(GsRunner *runner, uint64 size);

extern void gs_runner_submit(GsRunner *runner);

/* Returns the engine that computed the results. */
extern GsEngine gs_runner_finish(GsRunner *runner);

/* Gives up the buffer, and any batch in it, until the next batch begins. */
extern void gs_runner_release(GsRunner *runner);

/* The results of a match, with any that are not present written out. */
extern const uint32 *gs_runner_whole_results(GsRunner *runner);

static inline void
gs_runner_append_text(GsRunner *runner, const char *value, uint64 length)
{
    if (unlikely(runner->column.size + length >= runner->capacity))
        gs_runner_grow(runner, length + 1);
    if (!runner->buffers_writes)
    {
        gs_column_append(&runner->column, value, length);
        return;
    }
    gs_write_buffer_append(&runner->writes, runner->column.text + runner->column.size, value,
                           length);
    gs_column_extend(&runner->column, length);
}

/* Returns where to store the number.  The capacity covers max_rows of them. */
static inline void *
gs_runner_append_number(GsRunner *runner, size_t width)
{
    runner->column.size += width;
    return runner->column.text + (size_t) runner->column.rows++ * width;
}

static inline const void *
gs_runner_results(const GsRunner *runner)
{
    return runner->buffer + runner->job.results_offset;
}

/* See gs_job_presence. */
static inline const uint8 *
gs_runner_presence(const GsRunner *runner)
{
    return gs_job_presence(&runner->job, runner->work->program, runner->buffer);
}

#endif
