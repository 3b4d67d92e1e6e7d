/*
 * Lays a batch out in a buffer, the GPU server's or a private one, and moves it from the first to
 * the second if the server fails.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "client/runner.h"
#include "interrupts.h"
#include "settings.h"

#define RETRY_MS 100
#define RESULT_BITS_MAX (32 << 20)

GsRunner *
gs_runner_create(void)
{
    GsRunner *runner = palloc0(sizeof(GsRunner));

    runner->context = CurrentMemoryContext;
    runner->connection = gs_connection_create();
    return runner;
}

uint32
gs_runner_rows_allowed(const GsBatchWork *work, GsEngine engine)
{
    uint32 rows = engine == GS_GPU ? GS_GPU_BATCH_ROWS : GS_CPU_BATCH_ROWS;

    return work->program ? Max(Min(rows, RESULT_BITS_MAX / work->program->row_bits), 1) : rows;
}

static GsEngine
engine_of(const GsRunner *runner)
{
    return runner->connection->buffer ? GS_GPU : GS_CPU;
}

/* Sets the job's offsets, and returns the size of buffer that they need. */
static uint64
lay_out(GsRunner *runner)
{
    const GsProgram *program = runner->work->program;
    GsJob *job = &runner->job;

    *job = (GsJob){.kind = runner->work->kind,
                   .rows = runner->max_rows,
                   .data_offset = gs_align_up(program ? program->size : 0, GS_JOB_ALIGN),
                   .data_size = runner->capacity,
                   .rounding = runner->work->rounding,
                   .delimiter = runner->work->delimiter};
    job->marks_offset =
        gs_align_up(job->data_offset + runner->capacity + GS_COLUMN_PADDING, GS_JOB_ALIGN);
    job->results_offset = gs_align_up(
        job->marks_offset + gs_mark_count(runner->capacity) * sizeof(uint32), GS_JOB_ALIGN);
    return job->results_offset + gs_job_results_size(job, program);
}

static void
point_column(GsRunner *runner)
{
    GsColumn place = gs_job_column(&runner->job, runner->buffer);

    runner->column.text = place.text;
    runner->column.marks = place.marks;
}

void
gs_runner_release(GsRunner *runner)
{
    if (runner->buffer && engine_of(runner) == GS_CPU)
        pfree(runner->buffer);
    gs_connection_close(runner->connection);
    runner->buffer = NULL;
    runner->buffer_size = 0;
    runner->sent_version = 0;
    runner->awaits_reply = false;
}

static void
note_failure(GsRunner *runner)
{
    runner->next_attempt = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), RETRY_MS);
    gs_connection_give_up(runner->connection);
}

static bool
may_try_gpu(const GsRunner *runner)
{
    return gs_engine == GS_ENGINE_GPU || GetCurrentTimestamp() >= runner->next_attempt;
}

/* Replaces the buffer with an empty one, laid out for the runner's capacity. */
static void
replace_buffer(GsRunner *runner, GsEngine engine)
{
    uint64 size = lay_out(runner);

    gs_runner_release(runner);
    if (engine == GS_GPU &&
        !gs_connection_open(runner->connection, size, 0, gs_engine == GS_ENGINE_GPU))
    {
        note_failure(runner);
        gs_connection_close(runner->connection);
    }
    runner->buffer = runner->connection->buffer ? runner->connection->buffer
                                                : MemoryContextAllocHuge(runner->context, size);
    runner->buffer_size = size;
    point_column(runner);
}

static void
flush_writes(GsRunner *runner)
{
    if (runner->buffers_writes)
        gs_write_buffer_flush(&runner->writes, runner->column.text + runner->column.size);
    runner->buffers_writes = false;
}

/* Moves the batch to a new buffer through a private copy, so as never to hold two connections. */
static void
move_batch(GsRunner *runner, GsEngine engine)
{
    uint64 text_size = runner->column.size;
    uint64 marks_size =
        runner->work->kind != GS_JOB_ROUND ? gs_mark_count(text_size) * sizeof(uint32) : 0;
    char *saved = MemoryContextAllocHuge(runner->context, text_size + marks_size);

    flush_writes(runner);
    memcpy(saved, runner->column.text, text_size);
    memcpy(saved + text_size, runner->column.marks, marks_size);
    replace_buffer(runner, engine);
    memcpy(runner->column.text, saved, text_size);
    memcpy(runner->column.marks, saved + text_size, marks_size);
    pfree(saved);
}

GsEngine
gs_runner_begin(GsRunner *runner, const GsBatchWork *work, GsEngine engine, uint64 capacity,
                uint32 max_rows)
{
    if (runner->awaits_reply && !gs_connection_wait(runner->connection))
        gs_runner_release(runner);
    runner->awaits_reply = false;

    /* A runner that has grown stays so, since more long values are likely. */
    runner->work = work;
    runner->capacity = Max(runner->capacity, capacity);
    runner->max_rows = max_rows;
    if (engine == GS_GPU && engine_of(runner) == GS_CPU && !may_try_gpu(runner))
        engine = GS_CPU;
    if (engine != engine_of(runner) || lay_out(runner) > runner->buffer_size)
        replace_buffer(runner, engine);
    point_column(runner);
    gs_column_reset(&runner->column);
    runner->writes.used = 0;

    /* Splitting reads the text again in this process, so its text should stay in the caches. */
    runner->buffers_writes = engine_of(runner) == GS_GPU && work->kind == GS_JOB_MATCH;
    return engine_of(runner);
}

void
gs_runner_grow(GsRunner *runner, uint64 size)
{
    runner->capacity = runner->column.size + size;
    runner->capacity += runner->capacity / 4;
    move_batch(runner, engine_of(runner));
}

static void
describe_batch(GsRunner *runner)
{
    runner->job.rows = runner->column.rows;
    runner->job.data_size = runner->column.size;
    runner->job.longest_row = runner->column.longest_row;
}

static void
fall_back(GsRunner *runner)
{
    note_failure(runner);
    move_batch(runner, GS_CPU);
}

void
gs_runner_submit(GsRunner *runner)
{
    const GsProgram *program = runner->work->program;
    GsRequest request = {.kind = GS_REQUEST_RUN};

    if (engine_of(runner) == GS_CPU)
        return;
    flush_writes(runner);
    if (program && runner->sent_version != runner->work->version)
    {
        memcpy(runner->buffer, program, program->size);
        request.program_size = program->size;
        runner->sent_version = runner->work->version;
    }
    describe_batch(runner);
    request.run = runner->job;
    runner->awaits_reply = gs_connection_send(runner->connection, &request);
    if (!runner->awaits_reply)
        fall_back(runner);
}

GsEngine
gs_runner_finish(GsRunner *runner)
{
    if (runner->awaits_reply && !gs_connection_wait(runner->connection))
        fall_back(runner);
    runner->awaits_reply = false;

    GsEngine engine = engine_of(runner);

    if (engine == GS_CPU)
    {
        describe_batch(runner);
        gs_job_run_on_cpu(&runner->job, runner->work->program, runner->buffer, gs_check_interrupts);
    }
    else if (runner->work->kind == GS_JOB_MATCH)
        gs_cpu_finish(runner->work->program, &runner->column,
                      (uint32 *) (runner->buffer + runner->job.results_offset),
                      gs_runner_presence(runner), gs_check_interrupts);
    gs_count(engine, GS_BATCHES, 1);
    gs_count(engine, GS_ROWS, runner->column.rows);
    gs_count(engine, GS_BYTES, runner->column.size);
    return engine;
}

const uint32 *
gs_runner_whole_results(GsRunner *runner)
{
    return gs_job_fill_absent(&runner->job, runner->work->program, runner->buffer, 0);
}
