#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "client/lane.h"
#include "interrupts.h"
#include "settings.h"

#define RETRY_MS 100
#define RESULT_BITS_MAX (32 << 20)

GsLane *
gs_lane_create(void)
{
    GsLane *lane = palloc0(sizeof(GsLane));

    lane->context = CurrentMemoryContext;
    lane->link = gs_link_create();
    return lane;
}

uint32
gs_lane_rows_allowed(const GsWork *work, GsEngine engine)
{
    uint32 rows = engine == GS_GPU ? GS_GPU_BATCH_ROWS : GS_CPU_BATCH_ROWS;

    return work->program ? Max(Min(rows, RESULT_BITS_MAX / work->program->row_bits), 1) : rows;
}

static GsEngine
engine_of(const GsLane *lane)
{
    return lane->link->buffer ? GS_GPU : GS_CPU;
}

/* Sets the job's offsets, and returns the size of buffer that they need. */
static uint64
lay_out(GsLane *lane)
{
    const GsProgram *program = lane->work->program;
    GsJob *job = &lane->job;

    *job = (GsJob){.kind = lane->work->kind,
                   .rows = lane->max_rows,
                   .data_offset = gs_align_up(program ? program->size : 0, GS_JOB_ALIGN),
                   .data_size = lane->capacity,
                   .rounding = lane->work->rounding,
                   .delimiter = lane->work->delimiter};
    job->marks_offset =
        gs_align_up(job->data_offset + lane->capacity + GS_COLUMN_PADDING, GS_JOB_ALIGN);
    job->results_offset = gs_align_up(
        job->marks_offset + gs_mark_count(lane->capacity) * sizeof(uint32), GS_JOB_ALIGN);
    return job->results_offset + gs_job_results_size(job, program);
}

static void
point_column(GsLane *lane)
{
    GsColumn place = gs_job_column(&lane->job, lane->buffer);

    lane->column.text = place.text;
    lane->column.marks = place.marks;
}

void
gs_lane_release(GsLane *lane)
{
    if (lane->buffer && engine_of(lane) == GS_CPU)
        pfree(lane->buffer);
    gs_link_close(lane->link);
    lane->buffer = NULL;
    lane->buffer_size = 0;
    lane->sent_version = 0;
    lane->awaits_reply = false;
}

static void
note_failure(GsLane *lane)
{
    lane->next_attempt = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), RETRY_MS);
    gs_link_give_up(lane->link);
}

static bool
may_try_gpu(const GsLane *lane)
{
    return gs_engine == GS_ENGINE_GPU || GetCurrentTimestamp() >= lane->next_attempt;
}

/* Replaces the buffer with an empty one, laid out for the lane's capacity. */
static void
replace_buffer(GsLane *lane, GsEngine engine)
{
    uint64 size = lay_out(lane);

    gs_lane_release(lane);
    if (engine == GS_GPU && !gs_link_open(lane->link, size, 0, gs_engine == GS_ENGINE_GPU))
    {
        note_failure(lane);
        gs_link_close(lane->link);
    }
    lane->buffer =
        lane->link->buffer ? lane->link->buffer : MemoryContextAllocHuge(lane->context, size);
    lane->buffer_size = size;
    point_column(lane);
}

static void
flush_spool(GsLane *lane)
{
    if (lane->is_spooling)
        gs_spool_flush(&lane->spool, lane->column.text + lane->column.size);
    lane->is_spooling = false;
}

/* Moves the batch to a new buffer by way of a private copy, so that one link is open at most. */
static void
move_batch(GsLane *lane, GsEngine engine)
{
    uint64 text_size = lane->column.size;
    uint64 marks_size =
        lane->work->kind != GS_JOB_ROUND ? gs_mark_count(text_size) * sizeof(uint32) : 0;
    char *saved = MemoryContextAllocHuge(lane->context, text_size + marks_size);

    flush_spool(lane);
    memcpy(saved, lane->column.text, text_size);
    memcpy(saved + text_size, lane->column.marks, marks_size);
    replace_buffer(lane, engine);
    memcpy(lane->column.text, saved, text_size);
    memcpy(lane->column.marks, saved + text_size, marks_size);
    pfree(saved);
}

GsEngine
gs_lane_begin(GsLane *lane, const GsWork *work, GsEngine engine, uint64 capacity, uint32 max_rows)
{
    if (lane->awaits_reply && !gs_link_wait(lane->link))
        gs_lane_release(lane);
    lane->awaits_reply = false;

    /* A lane that has grown stays so, since more long values are likely. */
    lane->work = work;
    lane->capacity = Max(lane->capacity, capacity);
    lane->max_rows = max_rows;
    if (engine == GS_GPU && engine_of(lane) == GS_CPU && !may_try_gpu(lane))
        engine = GS_CPU;
    if (engine != engine_of(lane) || lay_out(lane) > lane->buffer_size)
        replace_buffer(lane, engine);
    point_column(lane);
    gs_column_reset(&lane->column);
    lane->spool.used = 0;

    /* A cut reads its text again. */
    lane->is_spooling = engine_of(lane) == GS_GPU && work->kind == GS_JOB_MATCH;
    return engine_of(lane);
}

void
gs_lane_grow(GsLane *lane, uint64 size)
{
    lane->capacity = lane->column.size + size;
    lane->capacity += lane->capacity / 4;
    move_batch(lane, engine_of(lane));
}

static void
describe_batch(GsLane *lane)
{
    lane->job.rows = lane->column.rows;
    lane->job.data_size = lane->column.size;
    lane->job.longest_row = lane->column.longest_row;
}

static void
fall_back(GsLane *lane)
{
    note_failure(lane);
    move_batch(lane, GS_CPU);
}

void
gs_lane_submit(GsLane *lane)
{
    const GsProgram *program = lane->work->program;
    GsRequest request = {.kind = GS_REQUEST_RUN};

    if (engine_of(lane) == GS_CPU)
        return;
    flush_spool(lane);
    if (program && lane->sent_version != lane->work->version)
    {
        memcpy(lane->buffer, program, program->size);
        request.program_size = program->size;
        lane->sent_version = lane->work->version;
    }
    describe_batch(lane);
    request.run = lane->job;
    lane->awaits_reply = gs_link_send(lane->link, &request);
    if (!lane->awaits_reply)
        fall_back(lane);
}

GsEngine
gs_lane_finish(GsLane *lane)
{
    if (lane->awaits_reply && !gs_link_wait(lane->link))
        fall_back(lane);
    lane->awaits_reply = false;

    GsEngine engine = engine_of(lane);

    if (engine == GS_CPU)
    {
        describe_batch(lane);
        gs_job_run_on_cpu(&lane->job, lane->work->program, lane->buffer, gs_check_interrupts);
    }
    else if (lane->work->kind == GS_JOB_MATCH)
        gs_cpu_finish(lane->work->program, &lane->column,
                      (uint32 *) (lane->buffer + lane->job.results_offset), gs_lane_presence(lane),
                      gs_check_interrupts);
    gs_count(engine, GS_BATCHES, 1);
    gs_count(engine, GS_ROWS, lane->column.rows);
    gs_count(engine, GS_BYTES, lane->column.size);
    return engine;
}

const uint32 *
gs_lane_whole_results(GsLane *lane)
{
    return gs_job_fill_absent(&lane->job, lane->work->program, lane->buffer, 0);
}
