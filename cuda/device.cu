/* The GsDevice for CUDA: memory, streams and copies. */
#include <cstdio>
#include <new>

#include "engine/device.h"
#include "kernels.cuh"

struct GsMirror
{
    char *host;
    char *device; /* "size" bytes at the host buffer's offsets, then scratch memory */
    uint64_t size;
    cudaStream_t stream;
};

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
footprint(uint64_t size)
{
    return gs_align_up(size, GS_JOB_ALIGN) + scratch_size(size);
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
    GS_TRY(cudaMalloc(&mirror->device, footprint(mirror->size)));
    GS_TRY(cudaHostRegister(buffer, mirror->size, cudaHostRegisterDefault));
    mirror->host = static_cast<char *>(buffer);
    return cudaStreamCreateWithFlags(&mirror->stream, cudaStreamNonBlocking);
}

const char *
attach(void *buffer, uint64_t size, GsMirror **result)
{
    auto *mirror = new (std::nothrow) GsMirror{nullptr, nullptr, size, nullptr};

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
run_job(GsMirror *mirror, const GsJob *job, const GsProgram *program)
{
    char *results = mirror->device + job->results_offset;

    GS_TRY(upload(mirror, job->data_offset, job->data_size));
    if (job->kind == GS_JOB_MATCH)
    {
        GS_TRY(upload(mirror, job->marks_offset, gs_mark_count(job->data_size) * sizeof(uint32_t)));
        GS_TRY(launch_program(program, mirror->device, gs_job_column(job, mirror->device),
                              reinterpret_cast<uint32_t *>(results),
                              mirror->device + gs_align_up(mirror->size, GS_JOB_ALIGN),
                              mirror->stream));
    }
    else
        GS_TRY(launch_round(job->rounding, mirror->device + job->data_offset, results, job->rows,
                            mirror->stream));
    GS_TRY(cudaMemcpyAsync(mirror->host + job->results_offset, results,
                           gs_job_results_size(job, program), cudaMemcpyDeviceToHost,
                           mirror->stream));
    return cudaStreamSynchronize(mirror->stream);
}

const char *
run(GsMirror *mirror, const GsJob *job, const GsProgram *program)
{
    return describe(run_job(mirror, job, program));
}

} // namespace
} // namespace gpustr

const GsDevice *
gs_cuda_device(void)
{
    using namespace gpustr;
    static const GsDevice device = {open_device, footprint, attach, detach, load, run};

    return &device;
}
