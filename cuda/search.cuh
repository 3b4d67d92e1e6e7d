/* What device.cu, search.cu and hits.cu share in order to search resident segments. */
#ifndef GS_SEARCH_CUH
#define GS_SEARCH_CUH

#include "mirror.cuh"

namespace gpustr
{

/* A hash table of the distinct results that have been counted.  It starts as zeros. */
struct CountTable
{
    static constexpr int kSlotBits = 13;
    static constexpr int kSlots = 1 << kSlotBits;

    unsigned long long examples[kSlots]; /* (1 + batch) << 32 | entry; 0 if the slot is free */
    uint32_t counts[kSlots];
};

static_assert(sizeof(CountTable::counts[0]) == sizeof(GsHit::count), "a count becomes a hit's");

/* Hits past "limit" are counted and not written. */
struct HitList
{
    char *hits;
    unsigned long long *count;
    uint64_t limit;
};

cudaError_t launch_collect_hits(const GsHitFilter &filter, GsVisibility visibility,
                                const Batches &batches, CountTable *table, HitList list,
                                cudaStream_t stream);

/* The scratch memory of a search is this much and then its workspace. */
uint64_t search_overhead();

uint64_t workspace_for(const GsImage *image, uint32_t row_bits);

/* GsDevice.search.  Each target fits the mirror's workspace. */
cudaError_t run_search(const GsMirror &mirror, const GsSearchJob &job, const GsProgram *program,
                       const GsRequirement *requirement, const GsTarget *targets, uint32_t ntargets,
                       GsTurn *turn, cudaStream_t stream, uint64_t *nhits);

} // namespace gpustr

#endif
