/* Running an automaton over one thread's chunk of the text, with its tables in shared memory. */
#ifndef GS_CHUNK_CUH
#define GS_CHUNK_CUH

#include "dfa.cuh"

namespace gpustr
{

/* On an H100, more loads in flight or more blocks cost registers and speed. */
constexpr int kChunkBlockSize = 256;
constexpr int kChunkBlocksPerMultiprocessor = 4;
constexpr int kGroupsInFlight = 4;

constexpr int kChunkBytes = GS_MARK_BYTES;
constexpr size_t kClassTableBytes = sizeof(GsAutomaton::byte_class);

/*
 * A block gets 48 kB of shared memory on any card without opting in, and the kernel's static
 * variables take a little of that.  Larger tables are read through the L1 cache.
 */
constexpr size_t kSharedTablesMax = size_t{48} * 1024 - 2 * sizeof(Batch);

static_assert(kChunkBytes + 4 <= GS_COLUMN_PADDING, "chunks overrun the text");

__host__ __device__ inline size_t
transitions_bytes(const Dfa &dfa)
{
    return gs_align_up(sizeof(uint16_t) * dfa.nstates * dfa.nclasses, sizeof(uint4));
}

inline bool
shares_transitions(const Dfa &dfa)
{
    return kClassTableBytes + transitions_bytes(dfa) <= kSharedTablesMax;
}

inline size_t
shared_tables_bytes(const Dfa &dfa)
{
    return kClassTableBytes + (shares_transitions(dfa) ? transitions_bytes(dfa) : 0);
}

__device__ inline void
copy_table(uint4 *shared, const void *source, size_t bytes)
{
    for (size_t i = threadIdx.x; i * sizeof(uint4) < bytes; i += kChunkBlockSize)
        shared[i] = __ldg(static_cast<const uint4 *>(source) + i);
}

/* Points the automaton at copies of its tables.  Every thread of the block must call this. */
template <bool kSharedTransitions>
__device__ void
share_tables(Dfa &dfa)
{
    extern __shared__ uint4 shared[];

    copy_table(shared, dfa.byte_class, kClassTableBytes);
    dfa.byte_class = reinterpret_cast<const uint8_t *>(shared);
    if (kSharedTransitions)
    {
        uint4 *transitions = shared + kClassTableBytes / sizeof(uint4);

        copy_table(transitions, dfa.transitions, transitions_bytes(dfa));
        dfa.transitions = reinterpret_cast<const uint16_t *>(transitions);
    }
    __syncthreads();
}

/* states[index], without the indexed load that would move the array out of registers. */
__device__ inline uint32_t
select_state(const uint32_t (&states)[kGroupBytes], int index)
{
    uint32_t pair = 0;

#pragma unroll
    for (int i = 0; i < kGroupBytes; i += 2)
        if (index / 2 == i / 2)
            pair = __byte_perm(states[i], states[i + 1], 0x5410);
    return index % 2 != 0 ? pair >> 16 : pair & 0xFFFFU;
}

/* 0 unless some byte is outside ASCII. */
__device__ inline uint32_t
high_bits(uint4 group)
{
    return (group.x | group.y | group.z | group.w) & 0x80808080U;
}

/* Takes byte i of a group that has no character to decode. */
__device__ inline uint32_t
step_in_group(const Dfa &dfa, uint32_t state, uint4 group, int i)
{
    const uint32_t words[] = {group.x, group.y, group.z, group.w};

    return dfa.step(state, dfa.byte_class[__byte_perm(words[i / 4], 0, 0x4440 + i % 4)]);
}

/*
 * Steps over 16 bytes with no branch.  Accepting states have the highest numbers, so the states are
 * searched for matches only afterwards, and only if the highest of them accepts.
 */
template <typename Report>
__device__ void
run_group(const Dfa &dfa, uint4 group, uint32_t &state, uint32_t &row, Report report)
{
    uint32_t terminators = zero_mask(group);
    uint32_t states[kGroupBytes];
    uint32_t highest = 0;

#pragma unroll
    for (int i = 0; i < kGroupBytes; i++)
    {
        state = step_in_group(dfa, state, group, i);
        states[i] = state;
        highest = max(highest, state);
    }
    if (highest >= dfa.first_accepting)
    {
        /* Matches with the same state and row need one report, however many they are. */
        const bool are_alike = highest == dfa.first_accepting && terminators == 0;
        uint32_t matches = are_alike ? 1 : 0;

        if (!are_alike)
#pragma unroll
            for (int i = 0; i < kGroupBytes; i++)
                if (states[i] >= dfa.first_accepting)
                    matches |= 1U << i;
        for (; matches != 0; matches &= matches - 1)
        {
            int offset = __ffs(static_cast<int>(matches)) - 1;

            report(are_alike ? highest : select_state(states, offset),
                   row + bits_below(terminators, offset));
        }
    }
    row += __popc(terminators);
}

/* Calls report(state, row) for each accepting state that it enters. */
template <typename Report>
__device__ void
run_chunk(const Dfa &dfa, const uint8_t *chunk, uint32_t &state, uint32_t &row, Report report)
{
    constexpr int stride = kGroupsInFlight * kGroupBytes;

#pragma unroll 1
    for (const uint8_t *bytes = chunk; bytes < chunk + kChunkBytes; bytes += stride)
    {
        uint4 groups[kGroupsInFlight];
        uint32_t outside_ascii = 0;

#pragma unroll
        for (int i = 0; i < kGroupsInFlight; i++)
        {
            groups[i] = __ldg(reinterpret_cast<const uint4 *>(bytes) + i);
            outside_ascii |= high_bits(groups[i]);
        }
        if (dfa.pages != nullptr && outside_ascii != 0)
        {
#pragma unroll 1
            for (int i = 0; i < stride; i++)
                dfa.advance(bytes + i, state, row, report);
            continue;
        }
#pragma unroll
        for (int i = 0; i < kGroupsInFlight; i++)
            run_group(dfa, groups[i], state, row, report);
    }
}

} // namespace gpustr

#endif
