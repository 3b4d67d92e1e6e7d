/*
 * Runs a program over resident segments, and collects the hits.  As many segments as the workspace
 * has room for share each launch.  In an urgent search the host waits only once, for the hits.
 */
#include <algorithm>
#include <cassert>
#include <vector>

#include "engine/sets.h"
#include "search.cuh"

namespace gpustr
{
namespace
{

/* Most searches have few hits, and fetching these with their count saves a second wait. */
constexpr uint64_t kEagerBytes = uint64_t{32} << 10;

/* "table" is next to the workspace, so that one memset clears it and the results. */
struct alignas(GS_JOB_ALIGN) Overhead
{
    unsigned long long nhits;
    LaunchState state;
    Batch batches[GS_TARGETS_MAX];
    alignas(GS_JOB_ALIGN) CountTable table;
};

/* Batches that are in the workspace together: results from its start, and scratch from its end. */
struct Group
{
    Batches batches;
    uint64_t results_size;
    uint64_t scratch_size;
    uint64_t entries;
};

/* The entries of a group may all be counted in one hit. */
bool
has_room(const Group &group, const GsMirror &mirror, const GsTarget &target, uint32_t row_bits)
{
    uint64_t needed = workspace_for(&target.image, row_bits);

    return group.results_size + group.scratch_size + needed <= mirror.workspace &&
           group.entries + target.entries <= GS_HIT_COUNT_MAX;
}

uint64_t
results_size(const GsImage &image, uint32_t row_bits)
{
    return gs_align_up(gs_results_size(row_bits, image.rows), GS_JOB_ALIGN);
}

Batch
add_to_group(Group &group, const GsMirror &mirror, const GsTarget &target, uint32_t row_bits)
{
    const GsImage &image = target.image;
    char *workspace = mirror.scratch() + sizeof(Overhead);
    auto *results = reinterpret_cast<uint32_t *>(workspace + group.results_size);
    const char *tombstones =
        target.tombstones_offset != 0 ? mirror.device + target.tombstones_offset : nullptr;

    assert(has_room(group, mirror, target, row_bits));
    group.entries += target.entries;
    group.results_size += results_size(image, row_bits);
    group.scratch_size += scratch_size(image.text_size, image.longest_row);
    group.batches.most_rows = std::max(group.batches.most_rows, image.rows);
    group.batches.count++;
    group.batches.largest_size = std::max(group.batches.largest_size, image.text_size);
    group.batches.longest_row = std::max(group.batches.longest_row, image.longest_row);
    return Batch{gs_image_column(&image, target.block), results, row_bits,
                 workspace + mirror.workspace - group.scratch_size,
                 GsEntries{results, gs_image_tids(&image, target.block),
                           reinterpret_cast<const uint8_t *>(tombstones), 0, target.entries}};
}

cudaError_t
copy_hits(const GsMirror &mirror, const GsSearchJob &job, uint64_t size, cudaStream_t stream)
{
    return cudaMemcpyAsync(mirror.host + job.hits_offset, mirror.device + job.hits_offset, size,
                           cudaMemcpyDeviceToHost, stream);
}

cudaError_t
fetch_hits(const GsMirror &mirror, const GsSearchJob &job, const Overhead *overhead,
           cudaStream_t stream, uint64_t *nhits)
{
    uint64_t hit_size = gs_hit_size(&job.filter);

    GS_TRY(copy_hits(mirror, job, std::min(kEagerBytes, job.hits_max * hit_size), stream));
    GS_TRY(
        cudaMemcpyAsync(nhits, &overhead->nhits, sizeof(*nhits), cudaMemcpyDeviceToHost, stream));
    GS_TRY(cudaStreamSynchronize(stream));
    if (*nhits > job.hits_max || *nhits * hit_size <= kEagerBytes)
        return cudaSuccess;
    GS_TRY(copy_hits(mirror, job, *nhits * hit_size, stream));
    return cudaStreamSynchronize(stream);
}

} // namespace

uint64_t
search_overhead()
{
    return sizeof(Overhead);
}

uint64_t
workspace_for(const GsImage *image, uint32_t row_bits)
{
    return results_size(*image, row_bits) + scratch_size(image->text_size, image->longest_row);
}

cudaError_t
run_search(const GsMirror &mirror, const GsSearchJob &job, const GsProgram *program,
           const GsTarget *targets, uint32_t ntargets, GsTurn *turn, cudaStream_t stream,
           uint64_t *nhits)
{
    auto *overhead = reinterpret_cast<Overhead *>(mirror.scratch());
    const GsVisibility visibility{reinterpret_cast<uint8_t *>(mirror.device + job.input_offset),
                                  job.map_size, job.map_start};
    const HitList list{mirror.device + job.hits_offset, &overhead->nhits, job.hits_max};
    std::vector<Batch> batches(ntargets);
    std::vector<Group> groups;

    for (uint32_t i = 0; i < ntargets; i++)
    {
        if (i == 0 || !has_room(groups.back(), mirror, targets[i], program->row_bits))
            groups.push_back(
                Group{Batches{{}, overhead->batches + i, 0, 0, 0, 0, &overhead->state}, 0, 0, 0});
        batches[i] = add_to_group(groups.back(), mirror, targets[i], program->row_bits);
    }

    GS_TRY(cudaMemcpyAsync(overhead->batches, batches.data(), ntargets * sizeof(Batch),
                           cudaMemcpyHostToDevice, stream));
    GS_TRY(mirror.upload(job.input_offset, job.input_size, stream));
    GS_TRY(cudaMemsetAsync(&overhead->nhits, 0, sizeof(overhead->nhits), stream));
    for (const Group &group : groups)
    {
        auto before = static_cast<double>(group.batches.list - overhead->batches);
        const TurnPart part{turn, before / ntargets,
                            static_cast<double>(group.batches.count) / ntargets};

        /* A verifier may have used up the turn just as it finished the group before. */
        if (before > 0 && gs_program_verifier(program) != nullptr)
        {
            GS_TRY(cudaStreamSynchronize(stream));
            GS_TRY(part.renew(0));
        }
        GS_TRY(
            cudaMemsetAsync(&overhead->table, 0, sizeof(CountTable) + group.results_size, stream));
        GS_TRY(run_passes(program, mirror.device, group.batches, part, stream));
        GS_TRY(launch_collect_hits(job.filter, visibility, group.batches, &overhead->table, list,
                                   stream));
    }
    GS_TRY(wait_before_download(*turn, stream));
    return fetch_hits(mirror, job, overhead, stream, nhits);
}

} // namespace gpustr
