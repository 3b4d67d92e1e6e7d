/*
 * Runs the NFAs of a warp's rules, each on its own lane's row.
 *
 * The lanes step side by side, a character at a time.  A step follows the branches of its states
 * one after another, and a lane that has many keeps the others waiting.  So while only a few lanes
 * have such heavy steps, the whole warp takes over each one's run in turn: its words, and then its
 * branches, are shared out among the lanes.  The run goes back to its owner when its steps are
 * light again.
 */
#ifndef GS_NFA_CUH
#define GS_NFA_CUH

#include "engine/sets.h"
#include "rows.cuh"

namespace gpustr
{

/*
 * The work of one step, as gs_nfa_step counts it.  The warp takes over a run that reaches
 * kHeavySteps, and hands it back at kLightSteps.
 */
constexpr int kHeavySteps = 12;
constexpr int kLightSteps = 6;

/* With more heavy lanes than this, side by side is quicker. */
constexpr int kHeavyLanesMax = 8;

/* What gs_rule_nfa_passes charges the meter for one of those units. */
constexpr int kNfaStepCost = 4;

constexpr int kWordsPerLane = GS_NFA_WORDS_MAX / kWarpSize;

/* A warp's shared memory. */
struct NfaScratch
{
    uint64_t words[GS_NFA_WORDS_MAX];
    uint2 branches[kWarpSize]; /* the first and end arc of those that wait to be followed */
};

/* What a run of an NFA has besides its set of states. */
struct NfaRun
{
    const GsRule *rule;
    GsCursor row;
    GsMeter meter;
    int32_t last_steps;
    bool is_running;
    bool matches;

    __device__ void end_step(uint32_t char_class, int32_t steps, bool has_match, bool has_states)
    {
        last_steps = steps;
        matches = has_match;
        is_running =
            !has_match && char_class != 0 && has_states && gs_spend(&meter, kNfaStepCost * steps);
    }
};

template <typename Item>
__device__ const Item *
pointer_from_lane(const Item *pointer, int lane)
{
    const auto address = reinterpret_cast<uintptr_t>(pointer);

    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const Item *>(__shfl_sync(kWholeWarp, address, lane));
}

/* Shared memory has no native 64-bit atomic OR, so this takes two of 32 bits. */
__device__ inline void
add_targets(NfaScratch &scratch, const GsNfaArc &arc)
{
    auto *halves = reinterpret_cast<uint32_t *>(&scratch.words[arc.word]);

    atomicOr(halves, static_cast<uint32_t>(arc.to));
    atomicOr(halves + 1, static_cast<uint32_t>(arc.to >> 32));
}

/* gs_follow_arcs, for the first "count" of scratch.branches at once.  Every lane must call this. */
__device__ inline void
follow_branches(const GsNfaArc *arcs, uint32_t count, uint32_t char_class, NfaScratch &scratch)
{
    const uint32_t lane = threadIdx.x % kWarpSize;

    __syncwarp();
    if (lane < count)
    {
        const GsNfaArc *arc = arcs + scratch.branches[lane].x;
        const GsNfaArc *end = arcs + scratch.branches[lane].y;

        for (; char_class != 0 && arc < end && end[-1].char_class == GS_RULE_ANY_CLASS; end--)
            add_targets(scratch, end[-1]);
        for (arc = gs_find_arcs(arc, end, char_class); arc < end && arc->char_class == char_class;
             arc++)
            add_targets(scratch, *arc);
    }
    __syncwarp();
}

/*
 * One step by the whole warp.  Word w of the set is now[w / 32] of lane w % 32, and scratch.words
 * is zero before and after.
 */
__device__ inline void
step_together(const GsPass *pass, NfaRun &run, uint64_t (&now)[kWordsPerLane], NfaScratch &scratch)
{
    const uint32_t lane = threadIdx.x % kWarpSize;
    const GsRule *rule = run.rule;
    const uint32_t char_class = gs_take_class(pass, &rule->alphabet, &run.row);
    const auto *words = static_cast<const GsNfaWord *>(gs_pass_part(pass, rule->words_offset));
    const auto *arcs = static_cast<const GsNfaArc *>(gs_pass_part(pass, rule->arcs_offset));
    const auto *shifts = static_cast<const uint64_t *>(gs_pass_part(pass, rule->shifts_offset)) +
                         uint64_t{char_class} * rule->nfa_words;
    uint32_t waiting = 0;
    uint64_t any_states = 0;
    int32_t steps = 0;

#pragma unroll
    for (uint32_t i = 0; i < kWordsPerLane; i++)
    {
        const uint32_t word = i * kWarpSize + lane;
        uint64_t states = 0;

        steps += __popc(__ballot_sync(kWholeWarp, now[i] != 0));
        if (now[i] != 0)
        {
            states = now[i] & words[word].branching;
            now[i] = (now[i] & shifts[word]) << 1;
        }
        while (const uint32_t lanes = __ballot_sync(kWholeWarp, states != 0))
        {
            if (waiting + __popc(lanes) > kWarpSize)
            {
                follow_branches(arcs, waiting, char_class, scratch);
                waiting = 0;
            }
            if (states != 0)
            {
                const GsNfaBranch branch = words[word].branches[gs_lowest_bit(states)];

                scratch.branches[waiting + bits_below(lanes, static_cast<int>(lane))] =
                    uint2{branch.first_arc, branch.end_arc};
                states &= (states - 1) & ~branch.peers;
            }
            waiting += __popc(lanes);

            /* Counting the arcs would cost more than it tells, so a branch is taken to have one. */
            steps += 2 * __popc(lanes);
        }
    }
    follow_branches(arcs, waiting, char_class, scratch);
#pragma unroll
    for (uint32_t i = 0; i < kWordsPerLane; i++)
    {
        now[i] |= scratch.words[i * kWarpSize + lane];
        scratch.words[i * kWarpSize + lane] = 0;
        any_states |= now[i];
    }
    run.end_step(char_class, steps, __any_sync(kWholeWarp, lane == 0 && (now[0] & 1) != 0) != 0,
                 __any_sync(kWholeWarp, any_states != 0) != 0);
}

/* Takes the owner's run on until it ends or is light.  Every lane must call this. */
__device__ inline void
run_together(const GsPass *pass, int owner, NfaRun &own, GsNfaSet &own_set, NfaScratch &scratch)
{
    const uint32_t lane = threadIdx.x % kWarpSize;
    const bool is_owner = static_cast<int>(lane) == owner;
    uint64_t used = __shfl_sync(kWholeWarp, own_set.used, owner);
    NfaRun run{pointer_from_lane(own.rule, owner),
               {pointer_from_lane(own.row.next, owner), own.row.end},
               {__shfl_sync(kWholeWarp, own.meter.steps, owner), nullptr},
               0,
               true,
               false};
    uint64_t now[kWordsPerLane];

    for (uint64_t left = is_owner ? used : 0; left != 0; left &= left - 1)
        scratch.words[gs_lowest_bit(left)] = own_set.words[gs_lowest_bit(left)];
    __syncwarp();
#pragma unroll
    for (uint32_t i = 0; i < kWordsPerLane; i++)
    {
        const uint32_t word = i * kWarpSize + lane;

        now[i] = (used >> word & 1) != 0 ? scratch.words[word] : 0;
        scratch.words[word] = 0;
    }
    do
        step_together(pass, run, now, scratch);
    while (run.is_running && run.last_steps > kLightSteps);

    used = 0;
#pragma unroll
    for (uint32_t i = 0; i < kWordsPerLane; i++)
    {
        scratch.words[i * kWarpSize + lane] = now[i];
        used |= uint64_t{__ballot_sync(kWholeWarp, now[i] != 0)} << (i * kWarpSize);
    }
    __syncwarp();
    if (is_owner)
    {
        own = run;
        own_set.used = used;
        for (; used != 0; used &= used - 1)
            own_set.words[gs_lowest_bit(used)] = scratch.words[gs_lowest_bit(used)];
    }
    __syncwarp();
}

/*
 * gs_rule_nfa_passes for the lanes that want it, and false for the others.  Every lane must call
 * this, with a row of the same column.
 */
__device__ inline bool
nfas_pass(const GsPass *pass, const GsRule *rule, bool is_wanted, GsCursor row, GsMeter *meter,
          NfaScratch &scratch)
{
    uint64_t storage[2][GS_NFA_WORDS_MAX];
    GsNfaSet now{0, storage[0]};
    NfaRun run{rule, row, *meter, 0, is_wanted, false};

    gs_nfa_set_add(&now, 0, 2);
    for (uint32_t side = 1; __any_sync(kWholeWarp, run.is_running); side ^= 1)
    {
        if (run.is_running)
        {
            const uint32_t char_class = gs_take_class(pass, &run.rule->alphabet, &run.row);
            GsNfaSet next{0, storage[side]};
            const int32_t steps = gs_nfa_step(pass, run.rule, char_class, &now, &next);

            run.end_step(char_class, steps, (next.used & 1) != 0 && (next.words[0] & 1) != 0,
                         next.used != 0);
            now = next;
        }

        uint32_t heavy = __ballot_sync(kWholeWarp, run.is_running && run.last_steps >= kHeavySteps);

        if (__popc(heavy) <= kHeavyLanesMax)
            for (; heavy != 0; heavy &= heavy - 1)
                run_together(pass, static_cast<int>(gs_lowest_bit(heavy)), run, now, scratch);
    }
    *meter = run.meter;
    return run.matches;
}

} // namespace gpustr

#endif
