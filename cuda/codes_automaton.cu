/*
 * The automaton kernel for coded columns.
 *
 * Each block takes one batch if there are plenty, and otherwise an even share of all their
 * stretches.  For each batch that it has a part of, a block tests the summaries and builds a table
 * (codes_table.cuh).  Its threads then take the codes of one mark each, in groups of 32.
 *
 * A group is first run through the table with no branch, and the entries are kept in registers.
 * Whatever is rare comes afterwards, so that a warp pays for its busiest lane and not for every
 * code at which some lane is busy.  The rare things are applying effects, and following escapes.
 * From each escape, the true run is stepped slowly until it meets the table's run, which went on
 * from the neutral state.
 *
 * As in automaton.cu, a thread starts from a guess, and the thread before runs on until their
 * states agree, which usually takes a code or none.  For a pattern with a long memory, such as
 * '%a%b%', it takes whole groups up to the row's end.  If that is too far, the batch is given up,
 * and codes.cu has it decoded.
 */
#include <algorithm>

#include "codes_table.cuh"

namespace gpustr
{
namespace
{

constexpr int kGroupCodes = 32;
constexpr int kGroupWords = kGroupCodes * GS_CODE_BITS / 32;
constexpr uint32_t kMarksPerStretch = GS_STRETCH_CODES / GS_MARK_CODES;
constexpr uint32_t kGroupsPerMark = GS_MARK_CODES / kGroupCodes;

/* The codes within which a guess is expected to come right. */
constexpr uint32_t kAgreementCodes = 4;

/*
 * Every thread inside a long row may have to run on to the row's end.  Past about this many groups,
 * decoding and the plain kernels are faster.
 */
constexpr uint32_t kRunOnGroupsMax = 512 * kGroupsPerMark;

/*
 * About a millisecond's work for a block: enough to repay building its table, and not too long for
 * urgent work to wait behind.
 */
constexpr uint32_t kStretchesPerBlock = 256;

/*
 * Building a table takes about a third as long as running a whole segment through it, and a batch
 * that is shared between blocks has its table built by each.  With this many batches for each
 * multiprocessor, that costs more than leaving some idle at the end of the launch does.
 */
constexpr uint32_t kWholeBatchWaves = 2;

/* The automaton's transitions go in shared memory only if that leaves room for this many lines. */
constexpr uint32_t kLinesBesideTransitions = 32;

static_assert(GS_MARK_CODES % kGroupCodes == 0 && kGroupWords % 4 == 0, "groups are whole vectors");
static_assert(kMarksPerStretch % kWarpSize == 0, "a warp's marks lie in one stretch");

/* The part of a batch that a block is working on. */
struct Work
{
    GsCodedColumn column;
    Batch output;
    uint32_t is_given_up;
    uint32_t first_stretch;
    uint32_t end_stretch;
    uint32_t next_mark;
    uint32_t selected[GS_STRETCHES_MAX / 32];
};

/* How a block's dynamic shared memory is used. */
struct SharedLayout
{
    uint32_t lines;
    uint32_t transitions_bytes; /* 0 if they stay in global memory */
};

/* The table entry that each of a group's 32 steps took, packed a byte each into registers. */
class History
{
public:
    /* Runs the group from a line. */
    __device__ History(const uint8_t *entries, const uint8_t *codes, uint32_t line)
    {
        uint32_t packed[kGroupWords + 1] = {};
        uint32_t entry = line << kFlagBits;

#pragma unroll
        for (int i = 0; i < kGroupWords; i += 4)
        {
            uint4 vector = __ldg(reinterpret_cast<const uint4 *>(codes) + i / 4);

            packed[i] = vector.x;
            packed[i + 1] = vector.y;
            packed[i + 2] = vector.z;
            packed[i + 3] = vector.w;
        }
#pragma unroll
        for (int i = 0; i < kGroupCodes; i++)
        {
            const int bit = i * GS_CODE_BITS;
            uint32_t code = __funnelshift_r(packed[bit / 32], packed[bit / 32 + 1], bit % 32);

            entry = entries[with_low_bits(entry << (GS_CODE_BITS - kFlagBits), code)];
            words_[i / 4] = __byte_perm(words_[i / 4], entry, 0x4321);
        }
    }

    /* Bit i is set if step i has this flag. */
    __device__ uint32_t flagged(uint32_t flag) const
    {
        return gather([=](uint32_t word) { return word / flag; });
    }

    __device__ uint32_t enders() const
    {
        return ~gather([](uint32_t word)
                       { return ((word >> kFlagBits & 0x3F3F3F3FU) + 0x3F3F3F3FU) >> 6; });
    }

    __device__ bool has_flags() const
    {
        uint32_t all = 0;

#pragma unroll
        for (uint32_t word : words_)
            all |= word;
        return (all & (kHasEffect | kEscapes) * 0x01010101U) != 0;
    }

    /* Uses selects, since indexing words_ at run time would move it out of registers. */
    __device__ uint32_t line_after(uint32_t step) const
    {
        uint32_t low = __byte_perm(step & 8 ? words_[2] : words_[0],
                                   step & 8 ? words_[3] : words_[1], step % 8);
        uint32_t high = __byte_perm(step & 8 ? words_[6] : words_[4],
                                    step & 8 ? words_[7] : words_[5], step % 8);

        return ((step & 16 ? high : low) & 0xFF) >> kFlagBits;
    }

private:
    /* "high", with its low GS_CODE_BITS taken from "low".  nvcc would use two instructions. */
    __device__ static uint32_t with_low_bits(uint32_t high, uint32_t low)
    {
        uint32_t result = 0;

        asm("lop3.b32 %0, %1, %2, %3, 0xD8;"
            : "=r"(result)
            : "r"(high), "r"(low), "n"(GS_CODES - 1));
        return result;
    }

    /* Collects the lowest bit of each byte of what "test" makes of the words. */
    template <typename Test> __device__ uint32_t gather(Test test) const
    {
        uint32_t mask = 0;

#pragma unroll
        for (int i = kGroupCodes / 4 - 1; i >= 0; i--)
            mask = __funnelshift_l((test(words_[i]) & 0x01010101U) * 0x10204080U, mask, 4);
        return mask;
    }

    uint32_t words_[kGroupCodes / 4] = {};
};

/* One thread's run over the codes of a mark. */
class MarkRun
{
public:
    __device__ MarkRun(const GsDfa &dfa, const CodeTable &table, const Work &work,
                       ResultWriter &writer, uint32_t mark)
        : dfa_(dfa), table_(table), work_(work), writer_(writer), position_(mark * GS_MARK_CODES),
          row_(__ldg(work.column.marks + mark)),
          line_(mark == 0 || gs_ends_row(&work.column, code_at(position_ - 1)) ? kStartLine
                                                                               : kNeutralLine),
          state_(table.states[line_])
    {
    }

    /* Runs the thread's next group, which has this number.  Returns whether it needs another. */
    __device__ bool proceed(uint32_t group)
    {
        bool has_ender = run_group();

        if (group >= kGroupsPerMark && has_ender)
            return false;
        return (group + 1) % kGroupsPerMark != 0 || !agrees_with_next();
    }

private:
    /* Returns whether a row ended in it. */
    __device__ bool run_group()
    {
        const History history(table_.entries(), work_.column.codes + gs_code_byte(position_),
                              line_ == kCold ? kNeutralLine : line_);
        const uint32_t enders = history.enders();
        bool has_met = true;

        if (line_ == kCold || history.has_flags())
        {
            for (uint32_t steps = history.flagged(kHasEffect); steps != 0; steps &= steps - 1)
            {
                int step = __ffs(static_cast<int>(steps)) - 1;

                apply(row_ + bits_below(enders, step), table_.effect(code_at(position_ + step)));
            }
            has_met = mend(history, enders);
        }
        line_ = has_met ? history.line_after(kGroupCodes - 1) : table_.line_of(state_);
        state_ = has_met ? table_.states[line_] : state_;
        position_ += kGroupCodes;
        row_ += __popc(enders);
        return enders != 0;
    }

    /* At the start of a mark: steps a few codes beside a replay of that mark's guess. */
    __device__ bool agrees_with_next()
    {
        uint32_t state = state_;
        uint32_t guess = dfa_.neutral;

        if (line_ == kStartLine || position_ >= work_.column.header.ncodes)
            return true;
#pragma unroll 1
        for (uint32_t i = 0; i < kAgreementCodes && state != guess; i++)
        {
            uint32_t code = code_at(position_ + i);

            state = advance<true>(state, position_ + i, code, row_);
            guess = gs_ends_row(&work_.column, code)
                        ? state
                        : advance<false>(guess, position_ + i, code, row_);
        }
        return state == guess;
    }

    __device__ uint32_t code_at(uint32_t position) const
    {
        return gs_code_at(&work_.column, position);
    }

    __device__ void apply(uint32_t row, GsEffect effect)
    {
        writer_.add(row, gs_effect_output(effect));
    }

    /* Takes the steps that the table's run got wrong.  Returns whether it is right at the end. */
    __device__ bool mend(const History &history, uint32_t enders)
    {
        uint32_t steps = history.flagged(kEscapes) | (line_ == kCold ? 1 : 0);
        bool has_met = true;

        while (steps != 0)
        {
            int step = __ffs(static_cast<int>(steps)) - 1;

            if (has_met && step > 0)
                state_ = table_.states[history.line_after(step - 1)];
            state_ = advance<true>(state_, position_ + step, code_at(position_ + step),
                                   row_ + bits_below(enders, step));
            has_met =
                (enders >> step & 1) != 0 || state_ == table_.states[history.line_after(step)];
            steps = (steps & (steps - 1)) | (has_met ? 0 : 2U << step);
        }
        return has_met;
    }

    /* One exact step, from any state. */
    template <bool kReports>
    __device__ uint32_t advance(uint32_t state, uint32_t position, uint32_t code, uint32_t row)
    {
        uint32_t line = table_.line_of(state);
        uint32_t entry = line == kCold ? kEscapes : table_.entries()[line * GS_CODES + code];

        if ((entry & kEscapes) == 0)
        {
            if (kReports && (entry & kHasEffect) != 0)
                apply(row, table_.effect(code));
            return table_.states[entry >> kFlagBits];
        }

        GsSymbol symbol = gs_symbol(&work_.column, code);
        GsSymbolStep step = gs_step_symbol(&dfa_, symbol, state, table_.neutral_step(code));

        if (step.effect.target == GS_NO_TARGET)
            return walk_in_place<kReports>(state, position, symbol, row);
        if (kReports && step.effect.value != 0)
            apply(row, step.effect);
        return step.state;
    }

    template <bool kReports>
    __device__ uint32_t walk_in_place(uint32_t state, uint32_t position, GsSymbol symbol,
                                      uint32_t row)
    {
#pragma unroll 1
        for (uint32_t i = 0; i < symbol.length; i++)
        {
            state = gs_dfa_next(&dfa_, state,
                                gs_class_in_place(&dfa_, &work_.column, position, symbol, i));
            if (!kReports || state < dfa_.first_accepting)
                continue;

            const GsOutput *output = dfa_.outputs + (state - dfa_.first_accepting);

            for (writer_.add(row, *output); output->next != 0; writer_.add(row, *output))
                output = dfa_.outputs + output->next;
        }
        return state;
    }

    const GsDfa &dfa_;
    const CodeTable &table_;
    const Work &work_;
    ResultWriter &writer_;
    uint32_t position_;
    uint32_t row_;
    uint32_t line_; /* of the state, or kCold */
    uint32_t state_;
};

/* The batch that has this stretch of the launch. */
__device__ uint32_t
batch_of(const CodedLaunch &launch, uint32_t stretch)
{
    uint32_t batch = 0;

    for (uint32_t count = launch.count; count > 1; count -= count / 2)
        if (launch.batches[batch + count / 2].first_stretch <= stretch)
            batch += count / 2;
    return batch;
}

/* Where a block's stretches begin, and those of the one before it end. */
__device__ uint32_t
first_stretch_of(const CodedLaunch &launch, uint32_t block, bool by_batches)
{
    if (!by_batches)
        return uint64_t{launch.nstretches} * block / gridDim.x;
    return block < launch.count ? launch.batches[block].first_stretch : launch.nstretches;
}

/* Sets up the work on one batch's share of the launch's stretches from "first" up to "end". */
__device__ void
start_work(Work &work, const CodedLaunch &launch, uint32_t index, uint32_t first, uint32_t end)
{
    const NumberedBatch &batch = launch.batches[index];

    if (threadIdx.x < GS_STRETCHES_MAX / 32)
        work.selected[threadIdx.x] = 0;
    if (threadIdx.x != 0)
        return;
    work.column = batch.column;
    work.output.column.rows = batch.column.header.rows;
    work.output.results = batch.results;
    work.output.row_bits = launch.row_bits;
    work.is_given_up = 0;
    work.first_stretch = first - min(first, batch.first_stretch);
    work.end_stretch = min(end - batch.first_stretch, gs_coded_stretches(&batch.column.header));
    work.next_mark = work.first_stretch * kMarksPerStretch;
}

/* A thread tests one alternative for eight stretches.  Returns whether it selected any. */
__device__ bool
select_stretches(Work &work, const GsRequirement &requirement)
{
    const uint32_t slice_size = gs_slice_size(&work.column.header);
    const uint32_t first_byte = work.first_stretch / 8;
    const uint32_t nbytes = (work.end_stretch + 7) / 8 - first_byte;
    bool has_selected = false;

    for (uint32_t task = threadIdx.x; task < requirement.count * nbytes; task += kTableThreads)
    {
        const GsAlternative &alternative = requirement.alternatives[task / nbytes];
        uint32_t byte = first_byte + task % nbytes;
        uint32_t stretches = 0xFF;

#pragma unroll 4
        for (uint32_t i = 0; i < alternative.count; i++)
            stretches &= __ldg(work.column.summaries + alternative.bits[i] * slice_size + byte);
        atomicOr(&work.selected[byte / 4], stretches << (byte % 4 * 8));
        has_selected |= stretches != 0;
    }
    return has_selected;
}

/* Warps draw their marks as they go, since skipped stretches and escapes fall unevenly. */
__device__ void
run_marks(const GsDfa &dfa, const CodeTable &table, Work &work)
{
    const uint32_t lane = threadIdx.x % kWarpSize;
    const uint32_t end =
        min(work.end_stretch * kMarksPerStretch, gs_coded_marks(&work.column.header));
    ResultWriter writer(work.output);

    for (;;)
    {
        uint32_t first = end;

        if (lane == 0 && atomicOr(&work.is_given_up, 0) == 0)
            first = atomicAdd(&work.next_mark, kWarpSize);
        first = __shfl_sync(kWholeWarp, first, 0);
        if (first >= end)
            break;
        if (gs_result_word(work.selected, 1, first / kMarksPerStretch, 0) == 0)
            continue;

        MarkRun run(dfa, table, work, writer, min(first + lane, end - 1));
        bool is_running = first + lane < end;

        /* The vote also reconverges the lanes, which the compiler would not do by itself. */
        for (uint32_t group = 0; __any_sync(kWholeWarp, is_running); group++)
        {
            if (group == kRunOnGroupsMax)
            {
                atomicOr(&work.is_given_up, 1);
                break;
            }
            is_running = is_running && run.proceed(group);
        }
    }
    writer.finish();
}

__device__ void
copy_to_shared(void *shared, const void *source, uint32_t bytes)
{
    for (uint32_t i = threadIdx.x; i < bytes / sizeof(uint4); i += kTableThreads)
        static_cast<uint4 *>(shared)[i] = __ldg(static_cast<const uint4 *>(source) + i);
}

template <bool kSharedTransitions>
__global__ void
__launch_bounds__(kTableThreads, 1) run_coded_automaton(GsDfa dfa, const CodedLaunch launch,
                                                        const SharedLayout layout, bool by_batches)
{
    extern __shared__ uint4 shared[];
    __shared__ Work work;
    CodeTable &table = *reinterpret_cast<CodeTable *>(shared);
    const uint32_t first = first_stretch_of(launch, blockIdx.x, by_batches);
    const uint32_t end = first_stretch_of(launch, blockIdx.x + 1, by_batches);

    copy_to_shared(table.byte_class, dfa.byte_class, sizeof(table.byte_class));
    dfa.byte_class = table.byte_class;
    if (kSharedTransitions)
    {
        uint8_t *transitions = table.entries() + layout.lines * GS_CODES;

        copy_to_shared(transitions, dfa.transitions, layout.transitions_bytes);
        dfa.transitions = reinterpret_cast<const uint16_t *>(transitions);
    }
    for (uint32_t batch = batch_of(launch, first);
         batch < launch.count && launch.batches[batch].first_stretch < end; batch++)
    {
        __syncthreads();
        start_work(work, launch, batch, first, end);
        __syncthreads();
        if (__syncthreads_or(select_stretches(work, *launch.requirement)) == 0)
            continue;

        bool has_table =
            TableBuilder(table, dfa, work.column)
                .build(layout.lines, work.first_stretch * GS_STRETCH_CODES,
                       min(work.end_stretch * GS_STRETCH_CODES, work.column.header.ncodes));

        if (has_table)
            run_marks(dfa, table, work);
        __syncthreads();
        if (threadIdx.x == 0 && (!has_table || work.is_given_up != 0))
            atomicOr(launch.given_up + batch, 1);
    }
}

/* A small automaton takes only the lines that it can use, which leaves the rest to the L1 cache. */
SharedLayout
plan_shared_memory(const GsAutomaton &automaton, uint32_t available)
{
    const uint32_t room = available - sizeof(CodeTable);
    const uint32_t wanted = std::clamp(automaton.nstates + 1, kLinesMin, kLinesMax);
    const uint64_t transitions =
        gs_align_up(sizeof(uint16_t) * automaton.nstates * automaton.nclasses, sizeof(uint4));
    const bool fits = transitions + std::min(wanted, kLinesBesideTransitions) * GS_CODES <= room;
    const uint32_t transitions_bytes = fits ? transitions : 0;

    return SharedLayout{std::min(wanted, (room - transitions_bytes) / GS_CODES), transitions_bytes};
}

} // namespace

cudaError_t
launch_coded_automaton(const GsAutomaton &automaton, const GsAutomaton *on_device,
                       const CodedLaunch &launch, cudaStream_t stream)
{
    int multiprocessors = 0;
    int shared_max = 0;
    cudaFuncAttributes attributes{};

    GS_TRY(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    GS_TRY(cudaDeviceGetAttribute(&shared_max, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
    GS_TRY(cudaFuncGetAttributes(&attributes, run_coded_automaton<true>));
    shared_max -= static_cast<int>(attributes.sharedSizeBytes);

    const SharedLayout layout = plan_shared_memory(automaton, shared_max);
    const size_t shared_bytes =
        sizeof(CodeTable) + layout.lines * GS_CODES + layout.transitions_bytes;
    const uint64_t waves = gs_divide_up(launch.nstretches, multiprocessors * kStretchesPerBlock);
    const bool by_batches = launch.count >= kWholeBatchWaves * multiprocessors &&
                            launch.most_stretches <= kStretchesPerBlock;
    const auto blocks = static_cast<unsigned>(
        by_batches ? launch.count : gs_least(waves * multiprocessors, launch.nstretches));
    auto *kernel =
        layout.transitions_bytes > 0 ? run_coded_automaton<true> : run_coded_automaton<false>;

    /*
     * This limit belongs to the kernel and not to one launch.  Other host threads launch it too, so
     * all of them must set the same value.
     */
    GS_TRY(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_max));
    kernel<<<blocks, kTableThreads, shared_bytes, stream>>>(gs_dfa(&automaton, on_device), launch,
                                                            layout, by_batches);
    return cudaGetLastError();
}

} // namespace gpustr
