/*
 * The kernels' interface, for data that is already on the device.  A launch_ function queues work
 * on a stream and returns.  A run_ function may wait for the stream, and renew its turn meanwhile.
 */
#ifndef GS_KERNELS_CUH
#define GS_KERNELS_CUH

#include <cuda_runtime.h>

#include "engine/device.h"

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
constexpr unsigned kWholeWarp = 0xFFFFFFFFU;

/* What a run_ function returns if its turn is not renewed.  None of our CUDA calls gives it. */
constexpr cudaError_t kAbandoned = cudaErrorNotReady;

/* Where a pass reads and writes.  The pointers are device pointers. */
struct Batch
{
    GsColumn column;
    uint32_t *results;
    uint32_t row_bits;
    void *scratch;     /* as many bytes as scratch_size gives for the column */
    GsEntries entries; /* for collecting hits */
};

/* Hands out a verifier's rows. */
struct RowQueue
{
    unsigned long long next_task;
    unsigned long long deadline_ns; /* 0 until the launch's first warp sets it */
};

/* Device memory that all the blocks of a launch share. */
struct LaunchState
{
    RowQueue queue;
    uint32_t has_stalled; /* see automaton.cu */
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
    LaunchState *state;

    /* Copies the block's batch to shared memory.  Every thread of the block must call this. */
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

/* The scratch memory that run_program needs on top of that, for its LaunchState. */
constexpr uint64_t kLaunchStateBytes = GS_JOB_ALIGN;

static_assert(sizeof(LaunchState) <= kLaunchStateBytes,
              "the state comes before the scratch memory");

/* A turn, and which part of the whole call some batches are, as shares from 0 to 1. */
struct TurnPart
{
    GsTurn *turn;
    double start;
    double length;

    /*
     * Waits for the next turn.  "done" is a share of this part.  The stream must be idle, since the
     * buffer is given up if the client has left.
     */
    cudaError_t renew(double done) const
    {
        return turn->renew(turn, start + length * done) ? cudaSuccess : kAbandoned;
    }
};

/*
 * A copy that is queued behind a long kernel can hold up the copies of other streams.  So all but
 * urgent work waits for its kernels before it asks for their results.
 */
inline cudaError_t
wait_before_download(const GsTurn &turn, cudaStream_t stream)
{
    return turn.is_urgent ? cudaSuccess : cudaStreamSynchronize(stream);
}

/* "program" is the host's copy of "device_program".  The results must be zero. */
cudaError_t run_passes(const GsProgram *program, const void *device_program, const Batches &batches,
                       TurnPart part, cudaStream_t stream);

/* The same for one column.  Clears the results first. */
cudaError_t run_program(const GsProgram *program, const void *device_program,
                        const GsColumn &column, uint32_t *results, void *scratch, GsTurn *turn,
                        cudaStream_t stream);

cudaError_t launch_literal(const GsLiteral &literal, const Batches &batches, cudaStream_t stream);

cudaError_t launch_automaton(const GsAutomaton &automaton, const GsAutomaton *on_device,
                             const Batches &batches, cudaStream_t stream);

cudaError_t launch_trie(const GsPass *on_device, const Batches &batches, cudaStream_t stream);
cudaError_t run_verifier(const GsPass *on_device, const Batches &batches, TurnPart part,
                         cudaStream_t stream);

/* Writes the wide results that are not blank, and their gs_job_presence, to mapped host memory. */
cudaError_t launch_export(const uint32_t *results, uint32_t row_bits, uint32_t rows,
                          uint32_t *host_results, uint8_t *host_presence, cudaStream_t stream);

cudaError_t launch_delimiter(const GsDelimiter &delimiter, const uint8_t *text, uint64_t size,
                             void *places, cudaStream_t stream);

cudaError_t launch_round(const GsRounding &rounding, const void *values, void *results,
                         uint64_t count, cudaStream_t stream);

/*
 * A wave is as many blocks as the card runs at once.  Several waves even out batches of unequal
 * size, and let urgent work in, which can start only where a block has ended.
 */
constexpr int kWavesForManyBatches = 8;

/*
 * Sizes a grid for "threads" threads in each batch, but to no more than a few waves in all.  The
 * kernel must cover the rest with a grid-stride loop.
 */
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
