/* The GsDevice for CUDA: memory, copies, and which errors are the end of the device. */
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "arena.cuh"
#include "engine/device.h"
#include "panel.cuh"
#include "search.cuh"
#include "streams.cuh"

namespace gpustr
{
namespace
{

constexpr int kOldestCapability = 75;

/* An H100 reads this in 5 ms. */
constexpr uint64_t kBytesPerSlice = uint64_t{16} << 30;

std::atomic<const char *> last_failure;

/*
 * CUDA has one error for a missing driver and for an old one.  It comes from the server's first
 * call to CUDA, so no other thread can be using the message.
 */
const char *
describe_driver()
{
    static char message[GS_MESSAGE_SIZE];
    int version = 0; /* 1000 * major + 10 * minor, or 0 with no driver */

    (void) cudaDriverGetVersion(&version);
    if (version == 0)
        return "no NVIDIA driver was found (libcuda.so.1 could not be loaded)";
    (void) snprintf(message, sizeof(message),
                    "the NVIDIA driver is too old: it supports CUDA %d.%d, and this build of "
                    "gpustr needs CUDA %d",
                    version / 1000, version % 1000 / 10, CUDART_VERSION / 1000);
    return message;
}

const char *
describe(cudaError_t status)
{
    if (status == cudaSuccess)
        return nullptr;

    /* Clear it, or this thread's next launch would report it again. */
    (void) cudaGetLastError();
    if (status == cudaErrorInsufficientDriver)
        return describe_driver();
    return cudaGetErrorString(status);
}

/* Describes an error, and takes it for a failure of the device. */
const char *
check(cudaError_t status)
{
    if (status == cudaSuccess)
        return nullptr;
    if (status == kAbandoned)
        return GS_ABANDONED;
    return last_failure = describe(status);
}

/*
 * The same for a request for memory, which the card or the kernel may simply refuse.  An error that
 * has spoilt the context shows in every later call, in any thread, and is never one of these.
 */
const char *
check_allocation(cudaError_t status)
{
    bool is_refusal = status == cudaErrorMemoryAllocation || status == cudaErrorInvalidValue ||
                      status == cudaErrorOperatingSystem || status == cudaErrorNotSupported;

    return is_refusal ? describe(status) : check(status);
}

const char *
failure()
{
    return last_failure;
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
        card->multiprocessors = properties.multiProcessorCount;
    }
    return cudaSuccess;
}

const char *
open_device(GsInventory *inventory)
{
    request_queues();

    /* Loading a kernel at its first launch would wait for the kernels that are running. */
    (void) setenv("CUDA_MODULE_LOADING", "EAGER", 0);
    if (const char *problem = describe(list_cards(inventory)))
        return problem;
    if (inventory->cards[0].major * 10 + inventory->cards[0].minor < kOldestCapability)
        return "the first card is older than Turing (compute capability 7.5)";

    /* Threads sleep while they wait: the cores are busy scanning tables. */
    if (const char *problem = describe(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync)))
        return problem;
    if (const char *problem = describe(cudaSetDevice(0)))
        return problem;
    if (const char *problem = describe(create_arena()))
        return problem;
    return describe(create_streams());
}

uint64_t
footprint(uint64_t size, uint64_t workspace)
{
    return gs_align_up(size, GS_JOB_ALIGN) +
           std::max({kLaunchStateBytes + scratch_size(size, size), search_overhead() + workspace,
                     panel_overhead() + workspace});
}

void
detach(GsMirror *mirror)
{
    if (mirror->host != nullptr)
        (void) check(cudaHostUnregister(mirror->host));
    if (mirror->device != nullptr)
        (void) check(cudaFree(mirror->device));
    if (mirror->totals != nullptr)
        (void) check(cudaFreeHost(mirror->totals));
    delete mirror;
}

cudaError_t
equip(GsMirror *mirror, void *buffer)
{
    GS_TRY(cudaMalloc(&mirror->device, footprint(mirror->size, mirror->workspace)));
    if (mirror->workspace > 0)
        GS_TRY(cudaHostAlloc(&mirror->totals, sizeof(GsPanelTotals), cudaHostAllocMapped));
    GS_TRY(cudaHostRegister(buffer, mirror->size, cudaHostRegisterMapped));
    mirror->host = static_cast<char *>(buffer);
    return cudaHostGetDevicePointer(&mirror->mapped_host, buffer, 0);
}

const char *
attach(void *buffer, uint64_t size, uint64_t workspace, GsMirror **result)
{
    auto *mirror =
        new (std::nothrow) GsMirror{nullptr, nullptr, nullptr, size, workspace, false, nullptr};

    if (mirror == nullptr)
        return "out of memory";
    if (const char *problem = check_allocation(equip(mirror, buffer)))
    {
        detach(mirror);
        return problem;
    }
    *result = mirror;
    return nullptr;
}

void
forget_program(GsMirror *mirror)
{
    mirror->has_program = false;
}

/* For a GsProgram or a GsPanel. */
template <typename Program>
cudaError_t
upload_program(GsMirror *mirror, const Program *program, cudaStream_t stream)
{
    if (mirror->has_program)
        return cudaSuccess;
    mirror->has_program = true;
    return cudaMemcpyAsync(mirror->device, program, program->size, cudaMemcpyHostToDevice, stream);
}

cudaError_t
download_results(GsMirror *mirror, const GsJob *job, const GsProgram *program, cudaStream_t stream)
{
    const char *results = mirror->device + job->results_offset;

    if (uint8_t *presence = gs_job_presence(job, program, mirror->mapped_host))
        return launch_export(
            reinterpret_cast<const uint32_t *>(results), program->row_bits, job->rows,
            reinterpret_cast<uint32_t *>(mirror->mapped_host + job->results_offset), presence,
            stream);
    return cudaMemcpyAsync(mirror->host + job->results_offset, results,
                           gs_job_results_size(job, program), cudaMemcpyDeviceToHost, stream);
}

cudaError_t
run_job(GsMirror *mirror, const GsJob *job, const GsProgram *program, GsTurn *turn,
        cudaStream_t stream)
{
    char *results = mirror->device + job->results_offset;

    if (job->kind == GS_JOB_MATCH)
        GS_TRY(upload_program(mirror, program, stream));
    GS_TRY(mirror->upload(job->data_offset, job->data_size, stream));
    if (job->kind == GS_JOB_MATCH)
    {
        GS_TRY(mirror->upload(job->marks_offset, gs_mark_count(job->data_size) * sizeof(uint32_t),
                              stream));
        GS_TRY(run_program(program, mirror->device, gs_job_column(job, mirror->device),
                           reinterpret_cast<uint32_t *>(results), mirror->scratch(), turn, stream));
    }
    else if (job->kind == GS_JOB_DELIMIT)
        GS_TRY(launch_delimiter(job->delimiter, gs_job_column(job, mirror->device).text,
                                job->data_size, results, stream));
    else
        GS_TRY(launch_round(job->rounding, mirror->device + job->data_offset, results, job->rows,
                            stream));
    GS_TRY(wait_before_download(*turn, stream));
    GS_TRY(download_results(mirror, job, program, stream));
    return cudaStreamSynchronize(stream);
}

const char *
run(GsMirror *mirror, const GsJob *job, const GsProgram *program, GsTurn *turn)
{
    const BorrowedStream stream(turn->is_urgent);

    return check(run_job(mirror, job, program, turn, stream.get()));
}

void
discard(void *block)
{
    (void) check(free_in_arena(block));
}

void
trim()
{
    (void) check(trim_arena());
}

uint64_t
arena_size()
{
    uint64_t bytes = 0;

    (void) check(measure_arena(&bytes));
    return bytes;
}

const char *
keep(GsMirror *mirror, uint64_t size, void **block)
{
    if (check_allocation(allocate_in_arena(size, block)) != nullptr)
    {
        *block = nullptr;
        return failure();
    }

    const BorrowedStream stream(true);
    cudaError_t status =
        cudaMemcpyAsync(*block, mirror->host, size, cudaMemcpyHostToDevice, stream.get());

    return check(status == cudaSuccess ? cudaStreamSynchronize(stream.get()) : status);
}

const char *
search(GsMirror *mirror, const GsSearchJob *job, const GsProgram *program,
       const GsRequirement *requirement, const GsTarget *targets, uint32_t ntargets, GsTurn *turn,
       uint64_t *nhits)
{
    const BorrowedStream stream(turn->is_urgent);

    if (const char *problem = check(upload_program(mirror, program, stream.get())))
        return problem;
    return check(run_search(*mirror, *job, program, requirement, targets, ntargets, turn,
                            stream.get(), nhits));
}

const char *
run_panel(GsMirror *mirror, const GsPanel *panel, const GsPanelJob *job, const GsPanelSlice *slice,
          GsTurn *turn, GsPanelTotals *totals)
{
    const BorrowedStream stream(turn->is_urgent);

    if (const char *problem = check(upload_program(mirror, panel, stream.get())))
        return problem;
    return check(run_panel_slice(*mirror, panel, *job, *slice, turn, stream.get(), totals));
}

} // namespace
} // namespace gpustr

const GsDevice *
gs_cuda_device(void)
{
    using namespace gpustr;
    static const GsDevice device = {
        kBytesPerSlice, open_device,    failure,       footprint, attach,
        detach,         forget_program, run,           keep,      discard,
        trim,           arena_size,     workspace_for, search,    panel_workspace_for,
        run_panel};

    return &device;
}
