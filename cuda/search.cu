/*
 * Runs a program over resident segments, and collects the hits.  As many segments as the workspace
 * has room for share each launch.  In an urgent search the host waits once for each group of
 * coded segments, and once for the hits.
 */
#include <algorithm>
#include <cassert>
#include <vector>

#include "codes.cuh"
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

/*
 * Batches that are in the workspace together, either all plain or all coded.  Their results are at
 * its start.  Plain ones each have scratch memory at its end, and coded ones share all that the
 * results leave.
 */
struct Group
{
    Batches batches;
    uint64_t results_size;
    uint64_t scratch_size;
    uint64_t entries;
    std::vector<CodedBatch> coded;
};

bool
is_coded(const GsTarget &target)
{
    return target.image.kind == GS_IMAGE_CODES;
}

uint64_t
results_size(const GsImage &image, uint32_t row_bits)
{
    return gs_align_up(gs_results_size(row_bits, image.rows), GS_JOB_ALIGN);
}

/* The scratch memory that the group would need with this image in it. */
uint64_t
scratch_with(const Group &group, const GsImage &image)
{
    if (image.kind == GS_IMAGE_CODES)
        return std::max(group.scratch_size, coded_scratch_size(image));
    return group.scratch_size + scratch_size(image.text_size, image.longest_row);
}

/*
 * Whether a group that is not empty can take the target too.  The group's entries may all be alike,
 * so their number must fit one hit's count.  Coded batches leave half the workspace free, so that
 * many can be decoded at once.
 */
bool
has_room(const Group &group, const GsMirror &mirror, const GsTarget &target, uint32_t row_bits)
{
    uint64_t results = group.results_size + results_size(target.image, row_bits);

    return is_coded(target) == !group.coded.empty() &&
           results + scratch_with(group, target.image) <= mirror.workspace &&
           (!is_coded(target) || results <= mirror.workspace / 2) &&
           group.entries + target.entries <= GS_HIT_COUNT_MAX;
}

char *
workspace_of(const GsMirror &mirror)
{
    return mirror.scratch() + sizeof(Overhead);
}

/* The Batch of a coded target serves only to collect its hits. */
Batch
add_to_group(Group &group, const GsMirror &mirror, const GsTarget &target, uint32_t row_bits)
{
    const GsImage &image = target.image;
    void *block = mirror.on_device(target.block);
    auto *results = reinterpret_cast<uint32_t *>(workspace_of(mirror) + group.results_size);
    const char *tombstones =
        target.tombstones_offset != 0 ? mirror.device + target.tombstones_offset : nullptr;
    Batch batch{{},
                results,
                row_bits,
                nullptr,
                GsEntries{results, gs_image_tids(&image, block),
                          reinterpret_cast<const uint8_t *>(tombstones), 0, target.entries}};

    group.entries += target.entries;
    group.results_size += results_size(image, row_bits);
    group.scratch_size = scratch_with(group, image);
    assert(group.results_size + group.scratch_size <= mirror.workspace);
    group.batches.most_rows = std::max(group.batches.most_rows, image.rows);
    group.batches.count++;
    group.batches.largest_size = std::max(group.batches.largest_size, image.text_size);
    group.batches.longest_row = std::max(group.batches.longest_row, image.longest_row);
    if (is_coded(target))
        group.coded.push_back(CodedBatch{gs_coded_column(&image.coded, block), results});
    else
    {
        batch.column = gs_image_column(&image, block);
        batch.scratch = workspace_of(mirror) + mirror.workspace - group.scratch_size;
    }
    return batch;
}

cudaError_t
run_group(const GsMirror &mirror, const GsProgram *program, const GsRequirement *requirement,
          const Group &group, TurnPart part, cudaStream_t stream)
{
    if (group.coded.empty())
        return run_passes(program, mirror.device, group.batches, part, stream);

    const CodedScratch rest{workspace_of(mirror) + group.results_size,
                            mirror.workspace - group.results_size};

    return run_coded_passes(program, mirror.device, *requirement, group.coded, rest, part, stream);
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
    return results_size(*image, row_bits) + scratch_with(Group{}, *image);
}

cudaError_t
run_search(const GsMirror &mirror, const GsSearchJob &job, const GsProgram *program,
           const GsRequirement *requirement, const GsTarget *targets, uint32_t ntargets,
           GsTurn *turn, cudaStream_t stream, uint64_t *nhits)
{
    auto *overhead = reinterpret_cast<Overhead *>(mirror.scratch());
    const GsVisibility visibility{reinterpret_cast<uint8_t *>(mirror.device + job.input_offset),
                                  job.map_size, job.map_start};
    const HitList list{mirror.device + job.hits_offset, &overhead->nhits, job.hits_max};
    std::vector<Batch> batches(ntargets);
    std::vector<GsTarget> sorted(targets, targets + ntargets);
    std::vector<Group> groups;

    /* Hits come in no order, and the two kinds would otherwise break up each other's groups. */
    std::partition(sorted.begin(), sorted.end(), is_coded);
    for (uint32_t i = 0; i < ntargets; i++)
    {
        if (i == 0 || !has_room(groups.back(), mirror, sorted[i], program->row_bits))
            groups.push_back(Group{
                Batches{{}, overhead->batches + i, 0, 0, 0, 0, &overhead->state}, 0, 0, 0, {}});
        batches[i] = add_to_group(groups.back(), mirror, sorted[i], program->row_bits);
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
        GS_TRY(run_group(mirror, program, requirement, group, part, stream));
        GS_TRY(launch_collect_hits(job.filter, visibility, group.batches, &overhead->table, list,
                                   stream));
    }
    GS_TRY(wait_before_download(*turn, stream));
    return fetch_hits(mirror, job, overhead, stream, nhits);
}

} // namespace gpustr
