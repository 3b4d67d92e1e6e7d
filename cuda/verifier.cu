/*
 * Runs the verifier of engine/sets.h, with a thread for each row.
 *
 * The rows of a warp try different rules, and an NFA costs many times what a DFA does.  So that the
 * lanes run the same code, the warp does one of two things at a time: each lane tries the DFA of
 * its next rule, or the lanes whose rules need their NFAs run those (nfa.cuh).
 *
 * A row may take no time or half a million steps, so nobody can say how long some rows will take.
 * Warps therefore draw tasks, of 32 rows each, from a queue, and stop drawing when the turn is
 * over.  The host then waits for another turn, and launches again for the tasks that are left.
 *
 * With the whole card to use, the blocks are small and each warp does one task, so that blocks end
 * often and let other work in.  When the turn limits the multiprocessors, there is one block of the
 * largest size for each, and its warps go on drawing tasks.  The others then stay wholly free.
 */
#include <algorithm>

#include "nfa.cuh"

namespace gpustr
{
namespace
{

constexpr int kSmallBlock = 128;
constexpr int kLargeBlock = 1024;

/* NFAs are run once the lanes that wait for them are this many times the others. */
constexpr int kWaitingRatio = 4;

constexpr int kWindowBytes = sizeof(uint64_t);
constexpr unsigned long long kNoTask = ~0ULL;
constexpr uint64_t kNanosecondsPerMillisecond = 1000000;

__host__ __device__ uint32_t
tasks_per_batch(const Batches &batches)
{
    return static_cast<uint32_t>(gs_divide_up(batches.most_rows, kWarpSize));
}

__device__ unsigned long long
clock_ns()
{
    unsigned long long now = 0;

    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/* The warp that sets the deadline draws a task whatever the time, so every launch progresses. */
__device__ unsigned long long
draw_task(RowQueue *queue, uint64_t limit_ns)
{
    unsigned long long now = clock_ns();
    unsigned long long deadline = *static_cast<volatile unsigned long long *>(&queue->deadline_ns);

    if (deadline == 0)
        deadline = atomicCAS(&queue->deadline_ns, 0, now + limit_ns);
    return deadline != 0 && now >= deadline ? kNoTask : atomicAdd(&queue->next_task, 1);
}

/* The text need not be aligned.  This reads on into the column's padding. */
__device__ uint64_t
read_window(const uint8_t *text)
{
    const uint32_t offset = reinterpret_cast<uintptr_t>(text) % kWindowBytes;
    const auto *words = reinterpret_cast<const uint64_t *>(text - offset);

    return __ldg(words) >> (8 * offset) | __ldg(words + 1) << 1 << (63 - 8 * offset);
}

/*
 * gs_rule_dfa_passes, eight bytes at a time.  In ASCII their classes are loaded together, so a step
 * waits only for the transition before it.
 */
__device__ bool
dfa_passes(const GsPass *pass, const GsRule *rule, GsCursor row, GsMeter *meter)
{
    const auto *table = static_cast<const uint16_t *>(gs_pass_part(pass, rule->dfa_offset));
    const uint32_t nclasses = rule->alphabet.nclasses;
    uint32_t state = rule->dfa_start;
    bool is_running = state < GS_RULE_FAILS;
    const auto step = [&](uint32_t char_class)
    {
        if (is_running)
            state = __ldg(table + (state * nclasses + char_class));
        is_running = is_running && state < GS_RULE_FAILS && char_class != 0;
    };

    while (is_running && gs_spend(meter, kWindowBytes))
    {
        const uint64_t window = read_window(row.next);

        if ((window & 0x8080808080808080ULL) != 0 || row.end - row.next < kWindowBytes)
        {
#pragma unroll 1
            for (int i = 0; i < kWindowBytes && is_running; i++)
                step(gs_take_class(pass, &rule->alphabet, &row));
            continue;
        }

        uint32_t classes[kWindowBytes];

#pragma unroll
        for (int i = 0; i < kWindowBytes; i++)
            classes[i] = __ldg(rule->alphabet.ascii + (window >> (8 * i) & 0xFF));
#pragma unroll
        for (uint32_t char_class : classes)
            step(char_class);
        row.next += kWindowBytes;
    }
    return state == GS_RULE_MATCHES;
}

/* The rules that gs_verify_row would try on a row, one at a time.  Clears their bits as it does. */
class Candidates
{
public:
    /* Null after the last, and must not be called again then. */
    __device__ const GsRule *next(const GsVerifier *verifier, uint32_t *result)
    {
        const auto *rules =
            static_cast<const GsRule *>(gs_pass_part(&verifier->pass, verifier->rules_offset));

        while (rule_ < end_rule_ || next_bucket(verifier, result))
        {
            const GsRule *rule = rules + rule_++;
            uint32_t word = result[rule->output.word];

            if (gs_with_output(word, &rule->output) != word)
                return rule;
        }
        return nullptr;
    }

private:
    __device__ bool next_bucket(const GsVerifier *verifier, uint32_t *result)
    {
        uint32_t *words = result + verifier->first_bucket_word;

        for (; rule_ >= end_rule_; bits_ &= bits_ - 1)
        {
            for (; bits_ == 0; words_read_++)
            {
                if (words_read_ > 0 && words[words_read_ - 1] != 0)
                    words[words_read_ - 1] = 0;
                if (words_read_ == verifier->bucket_words)
                    return false;
                bits_ = words[words_read_] | verifier->always[words_read_];
            }
            rule_ = ((words_read_ - 1) * 32 + gs_lowest_bit(bits_)) * verifier->rules_per_bucket;
            end_rule_ = min(rule_ + verifier->rules_per_bucket, verifier->nrules);
        }
        return true;
    }

    uint32_t words_read_ = 0;
    uint32_t bits_ = 0; /* the buckets that are left in the last word read */
    uint32_t rule_ = 0;
    uint32_t end_rule_ = 0;
};

/*
 * Verifies a row for each lane, and every lane must call this.  No other thread touches a lane's
 * result, so it needs no atomics.  Most rows have no candidate.
 */
__device__ void
verify_task(const GsVerifier *verifier, const Batch &batch, uint32_t row, NfaScratch &scratch)
{
    const GsColumn column = batch.column;
    uint32_t *result = batch.results + uint64_t{row} * (batch.row_bits / 32);
    bool is_done = row >= column.rows || !gs_has_candidates(verifier, result);
    const GsCursor text{is_done ? nullptr : row_start(column, row), column.text + column.size};
    GsMeter meter{GS_ROW_STEPS, nullptr};
    Candidates candidates;
    const GsRule *rule = nullptr;
    bool needs_nfa = false;

    while (__any_sync(kWholeWarp, !is_done))
    {
        const bool needs_rule = !is_done && !needs_nfa;
        const int waiting = __popc(__ballot_sync(kWholeWarp, needs_nfa));
        const int others = __popc(__ballot_sync(kWholeWarp, needs_rule));
        bool matches = false;

        if (waiting > 0 && waiting >= kWaitingRatio * others)
        {
            matches = nfas_pass(&verifier->pass, rule, needs_nfa, text, &meter, scratch);
            needs_nfa = false;
        }
        else
        {
            if (needs_rule)
            {
                rule = candidates.next(verifier, result);
                is_done = rule == nullptr;
            }
            __syncwarp();
            if (needs_rule && !is_done &&
                (rule->dfa_states == 0 || dfa_passes(&verifier->pass, rule, text, &meter)))
            {
                needs_nfa = rule->nfa_words > 0;
                matches = !needs_nfa;
            }
        }
        if (rule != nullptr && matches)
            result[rule->output.word] = gs_with_output(result[rule->output.word], &rule->output);
        if (!is_done && meter.steps < 0)
        {
            result[verifier->unfinished_bit / 32] |= 1U << (verifier->unfinished_bit % 32);
            is_done = true;
        }
    }
}

template <int kBlockSize>
__global__ void
__launch_bounds__(kBlockSize, kLargeBlock / kBlockSize)
    verify_rows(const GsVerifier *verifier, const __grid_constant__ Batches batches,
                uint64_t limit_ns)
{
    __shared__ NfaScratch scratch[kBlockSize / kWarpSize];
    const uint32_t lane = threadIdx.x % kWarpSize;
    const uint32_t per_batch = tasks_per_batch(batches);

    do
    {
        unsigned long long task = lane == 0 ? draw_task(&batches.state->queue, limit_ns) : 0;

        task = __shfl_sync(kWholeWarp, task, 0);
        if (task >= uint64_t{per_batch} * batches.count)
            return;

        auto number = static_cast<uint32_t>(task);

        verify_task(verifier,
                    batches.list != nullptr ? batches.list[number / per_batch] : batches.only,
                    number % per_batch * kWarpSize + lane, scratch[threadIdx.x / kWarpSize]);
    } while (kBlockSize == kLargeBlock);
}

cudaError_t
launch_tasks(const GsVerifier *verifier, const Batches &batches, uint64_t ntasks,
             const GsTurn &turn, cudaStream_t stream)
{
    uint64_t limit_ns = turn.milliseconds * kNanosecondsPerMillisecond;

    if (turn.multiprocessors == 0)
    {
        auto blocks = static_cast<unsigned>(gs_divide_up(ntasks, kSmallBlock / kWarpSize));

        verify_rows<kSmallBlock><<<blocks, kSmallBlock, 0, stream>>>(verifier, batches, limit_ns);
    }
    else
    {
        auto blocks = static_cast<unsigned>(std::min<uint64_t>(turn.multiprocessors, ntasks));

        verify_rows<kLargeBlock><<<blocks, kLargeBlock, 0, stream>>>(verifier, batches, limit_ns);
    }
    return cudaGetLastError();
}

} // namespace

cudaError_t
run_verifier(const GsPass *on_device, const Batches &batches, TurnPart part, cudaStream_t stream)
{
    const uint64_t ntasks = uint64_t{tasks_per_batch(batches)} * batches.count;
    RowQueue *on_card = &batches.state->queue;
    RowQueue queue{0, 0};

    for (;;)
    {
        GS_TRY(cudaMemcpyAsync(on_card, &queue, sizeof(queue), cudaMemcpyHostToDevice, stream));
        GS_TRY(launch_tasks(reinterpret_cast<const GsVerifier *>(on_device), batches,
                            ntasks - queue.next_task, *part.turn, stream));
        GS_TRY(wait_before_download(*part.turn, stream));
        GS_TRY(cudaMemcpyAsync(&queue, on_card, sizeof(queue), cudaMemcpyDeviceToHost, stream));
        GS_TRY(cudaStreamSynchronize(stream));
        if (queue.next_task >= ntasks)
            return cudaSuccess;
        queue.deadline_ns = 0;
        GS_TRY(part.renew(static_cast<double>(queue.next_task) / static_cast<double>(ntasks)));
    }
}

} // namespace gpustr
