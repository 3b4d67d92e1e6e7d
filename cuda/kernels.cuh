/* Launchers for data that is already on the device.  Each queues work on a stream and returns. */
#ifndef GS_KERNELS_CUH
#define GS_KERNELS_CUH

#include <cuda_runtime.h>

#include "engine/resident.h"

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
    void *scratch;     /* scratch_size(column) bytes */
    GsEntries entries; /* for sifting */
};

/* The batches of one launch.  Row y of the grid works on batch y. */
struct Batches
{
    Batch only;
    const Batch *list; /* on the device; null if there is only one */
    unsigned count;
    uint32_t most_rows;
    uint64_t largest_size;
    uint64_t longest_row;
    uint32_t *flag; /* a word of scratch memory for them all */

    /* Every thread of the block must call this. */
    __device__ const Batch &mine() const
    {
        __shared__ Batch batch;

        if (threadIdx.x == 0)
        {
            if (list != nullptr)
                batch = list[blockIdx.y];
            else
                batch = only;
        }
        __syncthreads();
        return batch;
    }
};

/* The scratch memory that any program can need. */
uint64_t scratch_size(uint64_t text_size, uint64_t longest_row);

/* What launch_program needs besides. */
constexpr uint64_t kFlagBytes = GS_JOB_ALIGN;

/* "program" is the host's copy of "device_program".  The results must be zero. */
cudaError_t launch_passes(const GsProgram *program, const void *device_program,
                          const Batches &batches, cudaStream_t stream);

/* The same for one column.  Clears the results first. */
cudaError_t launch_program(const GsProgram *program, const void *device_program,
                           const GsColumn &column, uint32_t *results, void *scratch,
                           cudaStream_t stream);

cudaError_t launch_literal(const GsLiteral &literal, const Batches &batches, cudaStream_t stream);

cudaError_t launch_automaton(const GsAutomaton &automaton, const GsAutomaton *on_device,
                             const Batches &batches, cudaStream_t stream);

cudaError_t launch_trie(const GsPass *on_device, const Batches &batches, cudaStream_t stream);
cudaError_t launch_verifier(const GsPass *on_device, const Batches &batches, cudaStream_t stream);

/* Writes the wide results that are not blank, and their gs_job_presence, into mapped host memory.
 */
cudaError_t launch_export(const uint32_t *results, uint32_t row_bits, uint32_t rows,
                          uint32_t *host_results, uint8_t *host_presence, cudaStream_t stream);

cudaError_t launch_delimiter(const GsDelimiter &delimiter, const uint8_t *text, uint64_t size,
                             void *places, cudaStream_t stream);

cudaError_t launch_round(const GsRounding &rounding, const void *values, void *results,
                         uint64_t count, cudaStream_t stream);

/* Batches differ in size, so several rounds of blocks keep the card evenly busy. */
constexpr int kWavesForManyBatches = 8;

/* Blocks for "threads" of work in each batch, but not many more than fit the card: kernels loop. */
template <typename Kernel>
cudaError_t
resident_grid(Kernel kernel, uint64_t threads, unsigned batches, int block_size,
              size_t shared_bytes, dim3 *grid)
{
    int multiprocessors = 0;
    int blocks_each = 0;

    GS_TRY(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    GS_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, kernel, block_size,
                                                         shared_bytes));

    uint64_t waves = batches > 1 ? kWavesForManyBatches : 1;
    uint64_t wanted = gs_divide_up(threads, block_size);
    uint64_t allowed = gs_divide_up(waves * multiprocessors * blocks_each, batches);

    *grid = dim3(static_cast<unsigned>(wanted < allowed ? wanted : allowed), batches);
    return cudaSuccess;
}

/* Within the block's batch. */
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
