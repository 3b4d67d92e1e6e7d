/*
 * Collects the hits of many segments into one hit list.
 *
 * Entries that may be counted are grouped by result in a hash table.  A slot is claimed by the
 * first entry with its result, which stays there as the "example" that others are compared with.
 * Each block counts in shared memory, and adds its counts to the table's at the end.
 */
#include <cooperative_groups.h>

#include "rows.cuh"
#include "search.cuh"

namespace gpustr
{
namespace
{

namespace cg = cooperative_groups;

constexpr int kBlockSize = 512;
constexpr int kEntriesPerThread = 32;
constexpr int kProbes = 8;
constexpr uint32_t kNoSlot = CountTable::kSlots;

__device__ void
append_hit(const GsHitFilter &filter, const GsEntries &entries, uint32_t entry, uint32_t count,
           const HitList &list)
{
    cg::coalesced_group writers = cg::coalesced_threads();
    unsigned long long first = 0;

    if (writers.thread_rank() == 0)
        first = atomicAdd(list.count, writers.size());

    uint64_t position = writers.shfl(first, 0) + writers.thread_rank();

    if (position < list.limit)
        gs_write_hit(&filter, &entries, entry, count,
                     reinterpret_cast<GsHit *>(list.hits + position * gs_hit_size(&filter)));
}

__device__ const GsEntries &
entries_of(const Batches &batches, unsigned long long example)
{
    return batches.list[(example >> 32) - 1].entries;
}

__device__ uint32_t
find_slot(const GsHitFilter &filter, const Batches &batches, const GsEntries &entries,
          uint32_t entry, CountTable *table)
{
    uint32_t first = gs_entry_hash(&filter, &entries, entry) >> (32 - CountTable::kSlotBits);

    for (uint32_t probe = 0; probe < kProbes; probe++)
    {
        uint32_t slot = (first + probe) % CountTable::kSlots;

        /* A plain read will do: a slot is set only once, so a stale zero just leads to the CAS. */
        unsigned long long example = table->examples[slot];

        if (example == 0)
            example = atomicCAS(&table->examples[slot], 0, (blockIdx.y + 1ULL) << 32 | entry);
        if (example == 0 || gs_entries_are_alike(&filter, &entries_of(batches, example),
                                                 static_cast<uint32_t>(example), &entries, entry))
            return slot;
    }
    return kNoSlot;
}

__global__ void
__launch_bounds__(kBlockSize)
    collect_hits(const __grid_constant__ GsHitFilter filter, const GsVisibility visibility,
                 const Batches batches, CountTable *table, const HitList list)
{
    __shared__ uint32_t counts[CountTable::kSlots];

    for (uint32_t slot = threadIdx.x; slot < CountTable::kSlots; slot += kBlockSize)
        counts[slot] = 0;

    const GsEntries entries = batches.mine().entries;
    const uint32_t lane = threadIdx.x % kWarpSize;

    for (uint32_t first = thread_index() - lane; first < entries.count; first += thread_count())
    {
        uint32_t entry = first + lane;
        uint32_t rows = min(entries.count - first, kWarpSize);

        /* The warp reads wide results together, so that a lane need not read a blank one alone. */
        uint32_t row_words = filter.row_bits / 32;
        uint32_t present =
            filter.row_bits > GS_DENSE_BITS_MAX
                ? present_rows(entries.results + uint64_t{first} * row_words, row_words, rows)
                : ~0U;

        if (lane >= rows)
            break;

        uint32_t nwords = (present >> lane & 1) != 0 ? filter.nwords : 1;
        GsFate fate = gs_entry_fate(&filter, visibility, &entries, entry, nwords);
        uint32_t slot =
            fate == GS_COUNT ? find_slot(filter, batches, entries, entry, table) : kNoSlot;

        if (slot != kNoSlot)
        {
            cg::coalesced_group alike = cg::labeled_partition(cg::coalesced_threads(), slot);

            if (alike.thread_rank() == 0)
                atomicAdd(&counts[slot], alike.size());
        }
        else if (fate != GS_DROP)
            append_hit(filter, entries, entry, fate == GS_COUNT ? 1 : 0, list);
    }
    __syncthreads();
    for (uint32_t slot = threadIdx.x; slot < CountTable::kSlots; slot += kBlockSize)
        if (counts[slot] != 0)
            atomicAdd(&table->counts[slot], counts[slot]);
}

/* One thread for each slot. */
__global__ void
list_counts(const GsHitFilter filter, const Batches batches, const CountTable *table,
            const HitList list)
{
    unsigned long long example = table->examples[thread_index()];

    if (example != 0)
        append_hit(filter, entries_of(batches, example), static_cast<uint32_t>(example),
                   table->counts[thread_index()], list);
}

} // namespace

cudaError_t
launch_collect_hits(const GsHitFilter &filter, GsVisibility visibility, const Batches &batches,
                    CountTable *table, HitList list, cudaStream_t stream)
{
    uint64_t blocks = gs_divide_up(batches.most_rows, uint64_t{kBlockSize} * kEntriesPerThread);
    dim3 grid(static_cast<unsigned>(blocks), batches.count);

    collect_hits<<<grid, kBlockSize, 0, stream>>>(filter, visibility, batches, table, list);
    list_counts<<<CountTable::kSlots / kBlockSize, kBlockSize, 0, stream>>>(filter, batches, table,
                                                                            list);
    return cudaGetLastError();
}

} // namespace gpustr
