/* The GsDevice for CUDA: memory, streams and copies. */
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "engine/device.h"
#include "search.cuh"

namespace gpustr
{
namespace
{

constexpr int kOldestCapability = 75;

const char *
describe(cudaError_t status)
{
    if (status == cudaSuccess)
        return nullptr;

    /* Clear it, or this thread's next launch would report it again. */
    (void) cudaGetLastError();
    if (status == cudaErrorInsufficientDriver)
        return "no NVIDIA driver was found, or it is older than this build's CUDA runtime";
    return cudaGetErrorString(status);
}

cudaError_t
list_cards(GsInventory *inventory)
{
    int count = 0;

    GS_TRY(cudaGetDeviceCount(&count));
    for (int i = 0; i < count && i < GS_MAX_CARDS; i++)
    {
        GsCard *card = &inventory->cards[inventory->ncards++];
        cudaDeviceProp properties{};

        GS_TRY(cudaGetDeviceProperties(&properties, i));
        (void) snprintf(card->name, sizeof(card->name), "%.*s",
                        static_cast<int>(sizeof(card->name)) - 1, properties.name);
        card->memory = properties.totalGlobalMem;
        card->major = properties.major;
        card->minor = properties.minor;
    }
    return cudaSuccess;
}

const char *
open_device(GsInventory *inventory)
{
    /* With the default of 8 queues, a short search would wait behind other clients' long ones. */
    (void) setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    if (const char *problem = describe(list_cards(inventory)))
        return problem;
    if (inventory->cards[0].major * 10 + inventory->cards[0].minor < kOldestCapability)
        return "the first card is older than Turing (compute capability 7.5)";

    /* Threads sleep while they wait: the cores are busy scanning tables. */
    if (const char *problem = describe(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync)))
        return problem;
    return describe(cudaSetDevice(0));
}

uint64_t
footprint(uint64_t size, uint64_t workspace)
{
    return gs_align_up(size, GS_JOB_ALIGN) +
           std::max(kFlagBytes + scratch_size(size, size), search_overhead() + workspace);
}

void
detach(GsMirror *mirror)
{
    if (mirror->stream != nullptr)
        (void) cudaStreamDestroy(mirror->stream);
    if (mirror->host != nullptr)
        (void) cudaHostUnregister(mirror->host);
    (void) cudaFree(mirror->device);
    delete mirror;
}

cudaError_t
equip(GsMirror *mirror, void *buffer)
{
    GS_TRY(cudaMalloc(&mirror->device, footprint(mirror->size, mirror->workspace)));
    GS_TRY(cudaHostRegister(buffer, mirror->size, cudaHostRegisterMapped));
    mirror->host = static_cast<char *>(buffer);
    GS_TRY(cudaHostGetDevicePointer(&mirror->mapped_host, buffer, 0));
    return cudaStreamCreateWithFlags(&mirror->stream, cudaStreamNonBlocking);
}

const char *
attach(void *buffer, uint64_t size, uint64_t workspace, GsMirror **result)
{
    auto *mirror = new (std::nothrow) GsMirror{nullptr, nullptr, nullptr, size, workspace, nullptr};

    if (mirror == nullptr)
        return "out of memory";
    if (const char *problem = describe(equip(mirror, buffer)))
    {
        detach(mirror);
        return problem;
    }
    *result = mirror;
    return nullptr;
}

const char *
load(GsMirror *mirror, const GsProgram *program)
{
    return describe(cudaMemcpyAsync(mirror->device, program, program->size, cudaMemcpyHostToDevice,
                                    mirror->stream));
}

cudaError_t
upload(GsMirror *mirror, uint64_t offset, uint64_t size)
{
    return cudaMemcpyAsync(mirror->device + offset, mirror->host + offset, size,
                           cudaMemcpyHostToDevice, mirror->stream);
}

cudaError_t
download_results(GsMirror *mirror, const GsJob *job, const GsProgram *program)
{
    const char *results = mirror->device + job->results_offset;

    if (uint8_t *presence = gs_job_presence(job, program, mirror->mapped_host))
        return launch_export(
            reinterpret_cast<const uint32_t *>(results), program->row_bits, job->rows,
            reinterpret_cast<uint32_t *>(mirror->mapped_host + job->results_offset), presence,
            mirror->stream);
    return cudaMemcpyAsync(mirror->host + job->results_offset, results,
                           gs_job_results_size(job, program), cudaMemcpyDeviceToHost,
                           mirror->stream);
}

cudaError_t
run_job(GsMirror *mirror, const GsJob *job, const GsProgram *program)
{
    char *results = mirror->device + job->results_offset;

    GS_TRY(upload(mirror, job->data_offset, job->data_size));
    if (job->kind == GS_JOB_MATCH)
    {
        GS_TRY(upload(mirror, job->marks_offset, gs_mark_count(job->data_size) * sizeof(uint32_t)));
        GS_TRY(launch_program(program, mirror->device, gs_job_column(job, mirror->device),
                              reinterpret_cast<uint32_t *>(results), mirror->scratch(),
                              mirror->stream));
    }
    else if (job->kind == GS_JOB_DELIMIT)
        GS_TRY(launch_delimiter(job->delimiter, gs_job_column(job, mirror->device).text,
                                job->data_size, results, mirror->stream));
    else
        GS_TRY(launch_round(job->rounding, mirror->device + job->data_offset, results, job->rows,
                            mirror->stream));
    GS_TRY(download_results(mirror, job, program));
    return cudaStreamSynchronize(mirror->stream);
}

const char *
run(GsMirror *mirror, const GsJob *job, const GsProgram *program)
{
    return describe(run_job(mirror, job, program));
}

void
discard(void *block)
{
    (void) cudaFree(block);
}

const char *
keep(GsMirror *mirror, uint64_t size, void **block)
{
    cudaError_t status = cudaMalloc(block, size);

    if (status == cudaErrorMemoryAllocation)
    {
        (void) cudaGetLastError();
        *block = nullptr;
        return nullptr;
    }
    if (status == cudaSuccess)
        status =
            cudaMemcpyAsync(*block, mirror->host, size, cudaMemcpyHostToDevice, mirror->stream);
    return describe(status == cudaSuccess ? cudaStreamSynchronize(mirror->stream) : status);
}

const char *
search(GsMirror *mirror, const GsSearchJob *job, const GsProgram *program, const GsTarget *targets,
       uint32_t ntargets, uint64_t *nhits)
{
    return describe(run_search(*mirror, *job, program, targets, ntargets, nhits));
}

} // namespace
} // namespace gpustr

const GsDevice *
gs_cuda_device(void)
{
    using namespace gpustr;
    static const GsDevice device = {open_device, footprint, attach,  detach,        load,
                                    run,         keep,      discard, workspace_for, search};

    return &device;
}
