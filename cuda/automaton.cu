/*
 * The automaton kernel: LIKE, regexes, and any number of needles in one reading of the text.
 *
 * Every thread takes the same number of bytes, whatever rows they belong to, and starts from the
 * neutral state.  At the end of its chunk it runs on into the next, beside a replay of that
 * chunk's guess, until the two states agree.  From there the next thread's run is the true one.
 * That usually takes a few bytes, and a terminator always does it.
 *
 * Patterns with long memory, such as '%a%b%', may not agree before the row ends.  A thread that has
 * run on too far "stalls" the launch, by setting has_stalled.  All the others then stop too, and
 * long_memory.cu starts over.
 */
#include "chunk.cuh"

namespace gpustr
{
namespace
{

constexpr int kRunOnPatience = 128;

/* If all rows are shorter, threads run on to their ends, and no other kernel is launched. */
constexpr uint64_t kLongRowBytes = 1024;

__device__ uint32_t
guess_state(const Dfa &dfa, const GsColumn &column, uint64_t position)
{
    return position == 0 || __ldg(column.text + position - 1) == 0 ? dfa.start : dfa.neutral;
}

/* Returns whether the states came to agree within "patience" bytes. */
template <typename Report>
__device__ bool
run_on(const Dfa &dfa, const GsColumn &column, uint64_t from, uint32_t state, uint32_t row,
       uint64_t patience, Report report)
{
    uint32_t guess = guess_state(dfa, column, from);

    for (uint64_t position = from; state != guess && position < column.size; position++)
    {
        if (position - from == patience)
            return false;
        guess = dfa.step(guess, dfa.class_at(column.text + position));
        dfa.advance(column.text + position, state, row, report);
    }
    return true;
}

template <bool kSharedTransitions>
__global__ void
__launch_bounds__(kChunkBlockSize, kChunkBlocksPerMultiprocessor)
    run_automaton(Dfa dfa, const Batches batches)
{
    const Batch &batch = batches.mine();
    const GsColumn &column = batch.column;
    const bool may_stall = batches.longest_row >= kLongRowBytes;
    volatile uint32_t *has_stalled = &batches.state->has_stalled;
    ResultWriter writer(batch);
    const auto report = [&](uint32_t state, uint32_t row) { dfa.report(state, row, writer); };

    share_tables<kSharedTransitions>(dfa);
    for (uint64_t chunk = thread_index() * kChunkBytes; chunk < column.size;
         chunk += thread_count() * kChunkBytes)
    {
        uint32_t state = guess_state(dfa, column, chunk);
        uint32_t row = __ldg(column.marks + chunk / GS_MARK_BYTES);

        if (may_stall && *has_stalled != 0)
            return;
        run_chunk(dfa, column.text + chunk, state, row, report);
        if (!run_on(dfa, column, chunk + kChunkBytes, state, row,
                    may_stall ? kRunOnPatience : UINT64_MAX, report))
            *has_stalled = 1;
    }
    writer.finish();
}

Dfa
device_view(const GsAutomaton &automaton, const GsAutomaton *on_device)
{
    const GsPass *pass = &on_device->pass;
    const void *pages = automaton.npages > 0 ? gs_pass_part(pass, automaton.pages_offset) : nullptr;

    return Dfa{on_device->byte_class,
               static_cast<const uint16_t *>(gs_pass_part(pass, automaton.transitions_offset)),
               static_cast<const uint16_t *>(pages),
               static_cast<const GsOutput *>(gs_pass_part(pass, automaton.outputs_offset)),
               automaton.nstates,
               automaton.nclasses,
               automaton.start,
               automaton.neutral,
               automaton.first_accepting};
}

} // namespace

cudaError_t
launch_automaton(const GsAutomaton &automaton, const GsAutomaton *on_device, const Batches &batches,
                 cudaStream_t stream)
{
    const Dfa dfa = device_view(automaton, on_device);
    const bool may_stall = batches.longest_row >= kLongRowBytes;
    auto *kernel = shares_transitions(dfa) ? run_automaton<true> : run_automaton<false>;
    dim3 grid;

    if (may_stall)
        GS_TRY(cudaMemsetAsync(&batches.state->has_stalled, 0, sizeof(uint32_t), stream));
    GS_TRY(resident_grid(kernel, gs_divide_up(batches.largest_size, kChunkBytes), batches.count,
                         kChunkBlockSize, shared_tables_bytes(dfa), &grid));
    kernel<<<grid, kChunkBlockSize, shared_tables_bytes(dfa), stream>>>(dfa, batches);
    GS_TRY(cudaGetLastError());
    return may_stall ? launch_long_memory(dfa, batches, stream) : cudaSuccess;
}

} // namespace gpustr
