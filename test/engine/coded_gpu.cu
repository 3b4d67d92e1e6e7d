/* Gives each block, result and scratch area its own allocation, for compute-sanitizer to watch. */
#include "coded_gpu.h"

#include <algorithm>

#include "codes.cuh"

namespace
{

void
check(cudaError_t status)
{
    require_success(status == cudaSuccess ? nullptr : cudaGetErrorString(status));
}

void *
allocate(std::vector<void *> &allocations, uint64_t size, int filler)
{
    check(cudaMalloc(&allocations.emplace_back(), size));
    check(cudaMemset(allocations.back(), filler, size));
    return allocations.back();
}

void *
upload(std::vector<void *> &allocations, const void *bytes, uint64_t size)
{
    check(cudaMemcpy(allocate(allocations, size, 0), bytes, size, cudaMemcpyHostToDevice));
    return allocations.back();
}

} // namespace

void
match_blocks_on_gpu(const GsProgram *program, const GsRequirement *requirement, const Block *blocks,
                    int count, bool has_room_for_all, uint32_t **results)
{
    std::vector<void *> allocations;
    std::vector<gpustr::CodedBatch> batches;
    GsTurn turn{true, 0, UINT32_MAX, [](GsTurn *, double) { return true; }};
    uint64_t room = 0;

    for (const Block *block = blocks; block < blocks + count; block++)
    {
        const void *bytes = upload(allocations, block->bytes, block->size);
        void *words =
            allocate(allocations, gs_results_size(program->row_bits, block->header.rows), 0);
        uint64_t needed = gpustr::decoding_size(block->header);

        batches.push_back({gs_coded_column(&block->header, bytes), static_cast<uint32_t *>(words)});
        room = has_room_for_all ? room + needed : std::max(room, needed);
    }
    room += gpustr::coded_overhead(count);
    check(gpustr::run_coded_passes(program, upload(allocations, program, program->size),
                                   *requirement, batches, {allocate(allocations, room, 0x55), room},
                                   {&turn, 0, 1}, nullptr));
    for (int i = 0; i < count; i++)
    {
        uint64_t size = gs_results_size(program->row_bits, blocks[i].header.rows);

        results[i] = static_cast<uint32_t *>(allocate_exactly(size));
        check(cudaMemcpy(results[i], batches[i].results, size, cudaMemcpyDeviceToHost));
    }
    for (void *memory : allocations)
        check(cudaFree(memory));
}
