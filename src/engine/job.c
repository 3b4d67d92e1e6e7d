#include "engine/job.h"

GsColumn
gs_job_column(const GsJob *job, void *buffer)
{
    return (GsColumn){.text = (uint8_t *) buffer + job->data_offset,
                      .marks = (uint32_t *) ((char *) buffer + job->marks_offset),
                      .size = job->data_size,
                      .longest_row = job->longest_row,
                      .rows = job->rows};
}

uint64_t
gs_job_results_size(const GsJob *job, const GsProgram *program)
{
    if (job->kind == GS_JOB_MATCH)
        return gs_results_size(program->row_bits, job->rows);
    return job->kind == GS_JOB_DELIMIT ? gs_places_size(job->data_size) : job->data_size;
}

bool
gs_claim(uint64_t *used, uint64_t offset, uint64_t size, uint64_t buffer_size)
{
    if (offset % GS_JOB_ALIGN != 0 || offset < *used || offset > buffer_size ||
        size > buffer_size - offset)
        return false;
    *used = offset + size;
    return true;
}

bool
gs_job_is_valid(const GsJob *job, const GsProgram *program, uint64_t buffer_size)
{
    uint64_t used = program ? program->size : 0;

    if (job->rows == 0 || !gs_claim(&used, job->data_offset, job->data_size, buffer_size))
        return false;
    if (job->kind == GS_JOB_MATCH)
    {
        used += GS_COLUMN_PADDING;
        if (!program || job->data_size < job->rows ||
            !gs_claim(&used, job->marks_offset, gs_mark_count(job->data_size) * sizeof(uint32_t),
                      buffer_size))
            return false;
    }
    else if (job->kind == GS_JOB_DELIMIT)
    {
        used += GS_COLUMN_PADDING;
        if (job->data_size == 0 || job->delimiter.length > GS_LITERAL_MAX)
            return false;
    }
    else if (job->kind != GS_JOB_ROUND || job->rounding.type >= GS_NUMBER_TYPES ||
             job->data_size != job->rows * gs_number_width(job->rounding.type))
        return false;
    return gs_claim(&used, job->results_offset, gs_job_results_size(job, program), buffer_size);
}

void
gs_job_run_on_cpu(const GsJob *job, const GsProgram *program, void *buffer, GsPoll poll)
{
    void *results = (char *) buffer + job->results_offset;

    if (job->kind == GS_JOB_MATCH)
    {
        GsColumn column = gs_job_column(job, buffer);

        gs_cpu_match(program, &column, results, poll);
    }
    else if (job->kind == GS_JOB_DELIMIT)
        gs_cpu_delimit(&job->delimiter, (uint8_t *) buffer + job->data_offset, job->data_size,
                       results, poll);
    else
        gs_cpu_round(&job->rounding, (char *) buffer + job->data_offset, results, job->rows);
}
