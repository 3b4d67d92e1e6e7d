/* Launchers for data that is already on the device.  Each queues work on a stream and returns. */
#ifndef GS_KERNELS_CUH
#define GS_KERNELS_CUH

#include <cuda_runtime.h>

#include "engine/job.h"

#define GS_TRY(call)                                                                               \
    do                                                                                             \
    {                                                                                              \
        cudaError_t status_ = (call);                                                              \
        if (status_ != cudaSuccess)                                                                \
            return status_;                                                                        \
    } while (0)

namespace gpustr
{

constexpr int kWarpSize = 32;

/* Where a pass reads and writes.  The pointers are device pointers. */
struct Batch
{
    GsColumn column;
    uint32_t *results;
    uint32_t row_bits;
};

/* The scratch memory that any program can need for this much text. */
uint64_t scratch_size(uint64_t text_size);

/* "program" is the host's copy of "device_program".  Clears the results first. */
cudaError_t launch_program(const GsProgram *program, const void *device_program,
                           const GsColumn &column, uint32_t *results, void *scratch,
                           cudaStream_t stream);

cudaError_t launch_literal(const GsLiteral &literal, const Batch &batch, cudaStream_t stream);

cudaError_t launch_automaton(const GsAutomaton &automaton, const GsAutomaton *on_device,
                             const Batch &batch, void *scratch, cudaStream_t stream);

cudaError_t launch_round(const GsRounding &rounding, const void *values, void *results,
                         uint64_t count, cudaStream_t stream);

/* Blocks for "threads" of work, but no more than the card holds at once: kernels loop. */
template <typename Kernel>
cudaError_t
resident_grid(Kernel kernel, uint64_t threads, int block_size, size_t shared_bytes, unsigned *grid)
{
    int multiprocessors = 0;
    int blocks_each = 0;

    GS_TRY(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    GS_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, kernel, block_size,
                                                         shared_bytes));

    uint64_t wanted = gs_divide_up(threads, block_size);
    uint64_t resident = static_cast<uint64_t>(multiprocessors) * blocks_each;

    *grid = static_cast<unsigned>(wanted < resident ? wanted : resident);
    return cudaSuccess;
}

__device__ inline uint64_t
thread_index()
{
    return static_cast<uint64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline uint64_t
thread_count()
{
    return static_cast<uint64_t>(gridDim.x) * blockDim.x;
}

} // namespace gpustr

#endif
