/*
 * A hash table that many threads add to at once, in shared or in global memory.  It holds the
 * places of entries that lie elsewhere, such as cells or strings, and entries are never removed.
 *
 * A slot has an entry's hash and its place.  The thread that claims a free slot makes the entry,
 * and only then publishes the place.  Others with that hash wait for it, and then compare the entry
 * itself, so no two entries are equal and no hash is trusted.  Waiting for a lane of the same warp
 * is safe because every card since Volta schedules lanes independently.
 */
#ifndef GS_PLACES_CUH
#define GS_PLACES_CUH

#include "kernels.cuh"

namespace gpustr
{

constexpr uint32_t kNoPlace = UINT32_MAX - 1;

/* A volatile load.  It bypasses the L1 cache, which does not see what other blocks write. */
template <typename Value>
__device__ Value
fresh(const Value *address)
{
    return *static_cast<const volatile Value *>(address);
}

enum class Scope
{
    kBlock,
    kCard
};

/* Its slots and its count start as zeros. */
template <Scope kScope> struct PlaceTable
{
    unsigned long long *slots;
    uint32_t nslots; /* a power of two, and more than "limit" */
    uint32_t limit;
    uint32_t *count; /* of claims, which passes the limit once an entry has been refused */

    /*
     * "create" makes the entry that has a given number, and returns its place or kNoPlace.
     * "is_equal" must read an entry with fresh(): the address comes from the slot, so the read
     * cannot be earlier than the slot's.  Once one entry has been refused for lack of room, any
     * call may return kNoPlace.
     */
    template <typename IsEqual, typename Create>
    __device__ uint32_t find_or_add(uint32_t hash, IsEqual is_equal, Create create) const
    {
        for (uint32_t probe = 1;; probe++)
        {
            unsigned long long *slot = slots + ((hash + probe) & (nslots - 1));
            unsigned long long seen = fresh(slot);

            /*
             * Refused claims can fill every slot, and the search would then never meet a free one.
             * So a long search checks the count now and then too.
             */
            if ((seen == 0 || probe % kPatience == 0) && fresh(count) > limit)
                return kNoPlace;
            if (seen == 0)
                seen = atomicCAS(slot, 0, content(hash, kPending));
            if (seen == 0)
                return publish(slot, hash, create);
            if (seen >> 32 != hash)
                continue;
            for (; seen == content(hash, kPending); seen = fresh(slot))
                __nanosleep(kPauseNanoseconds);

            uint32_t place = static_cast<uint32_t>(seen) - 1;

            if (place == kNoPlace || is_equal(place))
                return place;
        }
    }

private:
    static constexpr uint32_t kPending = kNoPlace - 1;
    static constexpr uint32_t kPatience = 8;
    static constexpr uint32_t kPauseNanoseconds = 50;

    /* Never 0. */
    __device__ static unsigned long long content(uint32_t hash, uint32_t place)
    {
        return static_cast<unsigned long long>(hash) << 32 | (place + 1);
    }

    template <typename Create>
    __device__ uint32_t publish(unsigned long long *slot, uint32_t hash, Create create) const
    {
        uint32_t number = atomicAdd(count, 1);
        uint32_t place = number < limit ? create(number) : kNoPlace;

        if (kScope == Scope::kBlock)
            __threadfence_block();
        else
            __threadfence();
        atomicExch(slot, content(hash, place));
        return place;
    }
};

} // namespace gpustr

#endif
