/*
 * A lane holds one batch of values and gets it computed, on the GPU if asked and able, and
 * otherwise in this process.  Its user sees no difference, except under gpustr.engine = gpu, where
 * not getting the GPU is an error.
 *
 * A batch goes: begin, append..., submit, finish.  The caller may do other work before finishing.
 */
#ifndef GS_LANE_H
#define GS_LANE_H

#include "client/link.h"
#include "client/shared.h"
#include "client/spool.h"

/* A CPU batch stays in the core's cache.  A GPU batch is large enough to hide the round trip. */
#define GS_CPU_BATCH_BYTES (128 << 10)
#define GS_CPU_BATCH_ROWS 4096
#define GS_GPU_BATCH_BYTES (4 << 20)
#define GS_GPU_BATCH_ROWS 65536

typedef struct GsWork
{
    GsJobKind kind; /* which of the next three it is */
    const GsProgram *program;
    GsRounding rounding;
    GsDelimiter delimiter;
    uint64 version; /* changes whenever the program does, and is never 0 */
} GsWork;

typedef struct GsLane
{
    MemoryContext context;
    GsLink *link;
    TimestampTz next_attempt; /* at the GPU, after a failure */
    bool awaits_reply;

    char *buffer; /* the link's, or private */
    uint64 buffer_size;
    uint64 sent_version;

    const GsWork *work;
    uint64 capacity; /* bytes of values */
    uint32 max_rows;
    GsJob job;
    GsColumn column; /* for numbers, only text, size and rows are used */
    bool is_spooling;
    GsSpool spool;
} GsLane;

/* The lane gives back its link when the current memory context goes. */
extern GsLane *gs_lane_create(void);

/* The most rows that a batch should have. */
extern uint32 gs_lane_rows_allowed(const GsWork *work, GsEngine engine);

/* Returns the engine that the batch is likely to run on.  Drops any batch that was under way. */
extern GsEngine gs_lane_begin(GsLane *lane, const GsWork *work, GsEngine engine, uint64 capacity,
                              uint32 max_rows);

/* Makes room for a value of this size, beyond the capacity that the batch began with. */
extern void gs_lane_grow(GsLane *lane, uint64 size);

extern void gs_lane_submit(GsLane *lane);

/* Returns the engine that computed the results. */
extern GsEngine gs_lane_finish(GsLane *lane);

/* Gives up the buffer, and any batch in it, until the next batch begins. */
extern void gs_lane_release(GsLane *lane);

/* The results of a match, with any that are not present written out. */
extern const uint32 *gs_lane_whole_results(GsLane *lane);

static inline void
gs_lane_append_text(GsLane *lane, const char *value, uint64 length)
{
    if (unlikely(lane->column.size + length >= lane->capacity))
        gs_lane_grow(lane, length + 1);
    if (!lane->is_spooling)
    {
        gs_column_append(&lane->column, value, length);
        return;
    }
    gs_spool_append(&lane->spool, lane->column.text + lane->column.size, value, length);
    gs_column_extend(&lane->column, length);
}

/* Returns where to store the number.  The capacity covers max_rows of them. */
static inline void *
gs_lane_append_number(GsLane *lane, size_t width)
{
    lane->column.size += width;
    return lane->column.text + (size_t) lane->column.rows++ * width;
}

static inline const void *
gs_lane_results(const GsLane *lane)
{
    return lane->buffer + lane->job.results_offset;
}

/* See gs_job_presence. */
static inline const uint8 *
gs_lane_presence(const GsLane *lane)
{
    return gs_job_presence(&lane->job, lane->work->program, lane->buffer);
}

#endif
