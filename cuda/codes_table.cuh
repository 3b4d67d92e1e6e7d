/*
 * The table of (state, code) that a block of threads builds in shared memory, for one automaton and
 * one dictionary.
 *
 * There is room for some forty lines, so a sample of the codes decides which states are "hot" and
 * get one.  An entry is a byte: the next line, and two flags.  It "escapes" if it cannot tell the
 * whole step, as when that ends in a cold state.  Its line is then the neutral state's, from which
 * a run reports only true matches.
 *
 * A code has one effect for all lines, which is nearly always enough: the matches inside a symbol
 * do not depend on the state before it, and few symbols complete two that began earlier.
 */
#ifndef GS_CODES_TABLE_CUH
#define GS_CODES_TABLE_CUH

#include "codes_kernels.cuh"
#include "engine/codes/walk.h"
#include "rows.cuh"

namespace gpustr
{

constexpr int kTableThreads = 1024;

constexpr uint32_t kHasEffect = 1;
constexpr uint32_t kEscapes = 2;
constexpr uint32_t kFlagBits = 2;
constexpr uint32_t kLinesMax = 1U << (8 - kFlagBits);

/* Only an ender leads to the start line, so the entries also say where rows end. */
constexpr uint32_t kStartLine = 0;
constexpr uint32_t kNeutralLine = 1;
constexpr uint32_t kCold = kLinesMax;

/* States are hashed into these.  Of two that collide, the rarer one stays cold. */
constexpr uint32_t kStateSlots = 2048;

/* What each state would cost if it were cold.  Uses the entries' memory until those are filled. */
struct StateCensus
{
    uint32_t efforts[kStateSlots];
    uint32_t states[kStateSlots];
};

constexpr uint32_t kLinesMin = sizeof(StateCensus) / GS_CODES;

/* The entries follow, and then the automaton's transitions if there is room for them. */
struct alignas(uint4) CodeTable
{
    /*
     * Special values in "targets".  kNoTarget: the code's step from the neutral state has an effect
     * that cannot be stored here.  kNotNeutrals, a flag: the stored effect is that of a step from
     * another state, and the step from the neutral state has none.
     */
    static constexpr uint32_t kNoTarget = 0x7F;
    static constexpr uint32_t kNotNeutrals = 0x80;

    uint8_t byte_class[sizeof(GsAutomaton::byte_class)];
    uint32_t values[GS_CODES]; /* of each code's effect */
    uint8_t targets[GS_CODES];
    uint16_t neutral_ends[GS_CODES];
    uint8_t lines[kStateSlots];
    uint16_t states[kLinesMax];
    uint32_t nlines;
    uint32_t cold_effort; /* of the sampled steps that no entry can take */

    __device__ uint8_t *entries()
    {
        return reinterpret_cast<uint8_t *>(this + 1);
    }

    __device__ const uint8_t *entries() const
    {
        return reinterpret_cast<const uint8_t *>(this + 1);
    }

    /* For a state in the middle of a row. */
    __device__ uint32_t line_of(uint32_t state) const
    {
        uint32_t line = lines[state % kStateSlots];

        return states[line] == state ? line : kCold;
    }

    __device__ GsEffect effect(uint32_t code) const
    {
        return GsEffect{values[code], targets[code] & ~kNotNeutrals};
    }

    __device__ GsSymbolStep neutral_step(uint32_t code) const
    {
        uint32_t target = targets[code];

        if (target == kNoTarget)
            return gs_unknown_step();
        return GsSymbolStep{target >= kNotNeutrals ? GsEffect{} : GsEffect{values[code], target},
                            neutral_ends[code], 0};
    }
};

/* Every thread of the block makes one of these, and calls build. */
class TableBuilder
{
public:
    __device__ TableBuilder(CodeTable &table, const GsDfa &dfa, const GsCodedColumn &column)
        : table_(table), dfa_(dfa), column_(column),
          census_(*reinterpret_cast<StateCensus *>(table.entries()))
    {
    }

    /* For the codes from "first" up to "end".  Returns false if decoding them would be faster. */
    __device__ bool build(uint32_t lines_max, uint32_t first, uint32_t end)
    {
        start();
        __syncthreads();
        take_census(first, end);
        __syncthreads();
        choose_hot_states(lines_max);
        if (table_.cold_effort > kColdEffortMax * kSampleCodes * kTableThreads)
            return false;
        for (uint32_t code = threadIdx.x; code < GS_CODES; code += kTableThreads)
            fill_entries(code, min(table_.nlines, lines_max));
        __syncthreads();
        return true;
    }

private:
    static constexpr uint32_t kSampleCodes = 16; /* for each thread */

    /*
     * Effort is counted in bytes walked.  These are the fixed cost of an escape, and the average
     * for each code above which decoding is faster.
     */
    static constexpr uint32_t kEscapeEffort = 4;
    static constexpr uint32_t kColdEffortMax = 4;

    __device__ void start()
    {
        for (uint32_t code = threadIdx.x; code < GS_CODES; code += kTableThreads)
        {
            GsSymbolStep step =
                gs_step_symbol(&dfa_, gs_symbol(&column_, code), dfa_.neutral, gs_unknown_step());

            table_.values[code] = step.effect.value;
            table_.targets[code] = min(step.effect.target, CodeTable::kNoTarget);
            table_.neutral_ends[code] = step.state;
            __syncwarp();
        }
        for (uint32_t slot = threadIdx.x; slot < kStateSlots; slot += kTableThreads)
        {
            table_.lines[slot] = kNeutralLine;
            census_.efforts[slot] = 0;
        }
        if (threadIdx.x == 0)
        {
            table_.states[kStartLine] = dfa_.start;
            table_.states[kNeutralLine] = dfa_.neutral;
            table_.nlines = kNeutralLine + 1;
            table_.cold_effort = 0;
        }
    }

    /* Adds up what each state's steps would cost if it were cold. */
    __device__ void take_census(uint32_t first, uint32_t end)
    {
        uint32_t position = first + uint64_t{end - first} * threadIdx.x / kTableThreads;
        uint32_t state = dfa_.neutral;
        bool starts_row = false;

        for (end = min(end, position + kSampleCodes); position < end; position++)
        {
            uint32_t code = gs_code_at(&column_, position);
            GsSymbol symbol = gs_symbol(&column_, code);
            GsSymbolStep step = gs_step_symbol(&dfa_, symbol, state, table_.neutral_step(code));
            uint32_t slot = state % kStateSlots;

            if (step.effect.target == GS_NO_TARGET)
            {
                atomicAdd(&table_.cold_effort, kEscapeEffort + symbol.length);
                step.state = dfa_.neutral;
            }
            else if (!starts_row && slot != dfa_.neutral % kStateSlots)
            {
                atomicAdd(&census_.efforts[slot], kEscapeEffort + step.effort);
                atomicExch(&census_.states[slot], state);
            }
            starts_row = gs_ends_row(&column_, code);
            state = starts_row ? dfa_.start : step.state;
        }
    }

    /* Gives lines to the states that cost most when cold, ranked to within a factor of two. */
    __device__ void choose_hot_states(uint32_t lines_max)
    {
        constexpr uint32_t kMost = kSampleCodes * kTableThreads * (kEscapeEffort + GS_SYMBOL_MAX);

        for (int rank = __clz(kMost); rank <= __clz(kEscapeEffort); rank++)
        {
            for (uint32_t slot = threadIdx.x; slot < kStateSlots; slot += kTableThreads)
            {
                if (__clz(static_cast<int>(census_.efforts[slot])) != rank)
                    continue;

                uint32_t line = atomicAdd(&table_.nlines, 1);

                if (line >= lines_max)
                    atomicAdd(&table_.cold_effort, census_.efforts[slot]);
                else
                {
                    table_.lines[slot] = line;
                    table_.states[line] = census_.states[slot];
                }
            }
            __syncthreads();
        }
    }

    /* Whether this is the code's effect.  It becomes that if the code has none yet. */
    __device__ bool claim_effect(uint32_t code, GsEffect effect)
    {
        if (effect.target >= CodeTable::kNoTarget)
            return false;
        if (table_.values[code] == 0 && table_.targets[code] != CodeTable::kNoTarget)
        {
            table_.values[code] = effect.value;
            table_.targets[code] = effect.target | CodeTable::kNotNeutrals;
        }
        return table_.effect(code).value == effect.value &&
               table_.effect(code).target == effect.target;
    }

    __device__ uint32_t entry_for(uint32_t code, GsSymbolStep step)
    {
        bool ends_row = gs_ends_row(&column_, code);
        uint32_t next = ends_row ? kStartLine : table_.line_of(step.state);

        if (step.effect.target == GS_NO_TARGET || next == kCold ||
            (step.effect.value != 0 && !claim_effect(code, step.effect)))
            return (ends_row ? kStartLine : kNeutralLine) << kFlagBits | kEscapes;
        return next << kFlagBits | (step.effect.value != 0 ? kHasEffect : 0);
    }

    /*
     * A bit for each line whose entry may differ from the neutral line's, because the symbol's
     * first byte may take its state somewhere else than it takes the neutral state.
     */
    __device__ uint64_t differing_lines(GsSymbol symbol, uint32_t nlines) const
    {
        uint32_t char_class = dfa_.byte_class[symbol.bytes[0]];
        bool is_known = char_class != GS_CLASS_DECODE;
        uint32_t from_neutral = is_known ? gs_dfa_next(&dfa_, dfa_.neutral, char_class) : 0;
        uint64_t lines = 0;

        for (uint32_t line = 0; line < nlines; line++)
            if (!is_known || gs_dfa_next(&dfa_, table_.states[line], char_class) != from_neutral)
                lines |= uint64_t{1} << line;
        return lines;
    }

    /*
     * Most lines get the neutral line's entry.  The others are worked out in a second loop, so that
     * the lanes do that slow work side by side.
     */
    __device__ void fill_entries(uint32_t code, uint32_t nlines)
    {
        const GsSymbol symbol = gs_symbol(&column_, code);
        const GsSymbolStep from_neutral = table_.neutral_step(code);
        const uint32_t usual = entry_for(code, from_neutral);
        uint8_t *entries = table_.entries() + code;

        for (uint32_t line = 0; line < nlines; line++)
            entries[line * GS_CODES] = usual;
        for (uint64_t lines = differing_lines(symbol, nlines); lines != 0; lines &= lines - 1)
        {
            uint32_t line = gs_lowest_bit(lines);

            entries[line * GS_CODES] =
                entry_for(code, gs_step_symbol(&dfa_, symbol, table_.states[line], from_neutral));
        }
        __syncwarp();
    }

    CodeTable &table_;
    const GsDfa &dfa_;
    const GsCodedColumn &column_;
    StateCensus &census_;
};

} // namespace gpustr

#endif
