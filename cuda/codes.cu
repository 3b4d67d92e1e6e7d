/*
 * Runs a program's passes over coded columns.  Literals and automata run on the codes.  The rest is
 * left to the plain kernels, on text that is decoded into scratch memory, as many batches at a time
 * as fit: the candidates of a verifier, and all of a batch for a trie or if an automaton gave up.
 */
#include <algorithm>
#include <cassert>

#include "codes_kernels.cuh"
#include "engine/codes/walk.h"

namespace gpustr
{
namespace
{

/* Enough to fill a card, even with the smallest segments. */
constexpr size_t kDecodedTogetherMax = 256;

/* The start of the scratch memory.  The numbered batches follow, and then their flags. */
struct alignas(GS_JOB_ALIGN) Overhead
{
    GsLiteralAutomaton literal;
    GsRequirement requirement;
    LaunchState state;
    Decoding decodings[kDecodedTogetherMax];
    Batch plain[kDecodedTogetherMax];
};

/* Where the parts of a decoded batch lie, counting from its text. */
struct DecodedLayout
{
    uint64_t marks;
    uint64_t offsets;
    uint64_t candidates;
    uint64_t scratch;
    uint64_t size;

    explicit DecodedLayout(const GsCodedHeader &header)
        : marks(gs_align_up(header.text_size + GS_COLUMN_PADDING, GS_JOB_ALIGN)),
          offsets(marks + gs_mark_count(header.text_size) * sizeof(uint32_t)),
          candidates(offsets + gs_coded_marks(&header) * sizeof(uint32_t)),
          scratch(gs_align_up(candidates + gs_results_size(1, header.rows), GS_JOB_ALIGN)),
          size(scratch + scratch_size(header.text_size, header.longest_row))
    {
    }
};

struct Call
{
    const GsProgram *program;
    const void *device_program;
    Overhead *overhead;
    char *room; /* for decoding */
    uint64_t room_size;
    TurnPart part;
    cudaStream_t stream;

    /* The device's copy of a part of the program. */
    template <typename Part> const Part *on_device(const void *on_host) const
    {
        return reinterpret_cast<const Part *>(
            static_cast<const char *>(device_program) +
            (static_cast<const char *>(on_host) - reinterpret_cast<const char *>(program)));
    }

    /* CUDA stages a copy from pageable memory before it returns, so the items may then be freed. */
    template <typename Item> cudaError_t upload(Item *to, const Item *items, size_t count) const
    {
        return cudaMemcpyAsync(to, items, count * sizeof(Item), cudaMemcpyHostToDevice, stream);
    }
};

/* Batches that are in the scratch memory together. */
struct DecodedGroup
{
    std::vector<Decoding> decodings;
    std::vector<Batch> plain;
    Batches batches{};
    uint32_t most_codes = 0;
    uint64_t used = 0;

    bool add(const Call &call, const CodedBatch &coded)
    {
        const GsCodedHeader &header = coded.column.header;
        const DecodedLayout layout(header);
        char *text = call.room + used;
        Batch batch{};

        if (plain.size() == kDecodedTogetherMax || used + layout.size > call.room_size)
            return false;
        batch.column = GsColumn{reinterpret_cast<uint8_t *>(text),
                                reinterpret_cast<uint32_t *>(text + layout.marks), header.text_size,
                                header.longest_row, header.rows};
        batch.results = coded.results;
        batch.row_bits = call.program->row_bits;
        batch.scratch = text + layout.scratch;
        plain.push_back(batch);
        decodings.push_back(Decoding{coded.column,
                                     reinterpret_cast<uint32_t *>(text + layout.offsets),
                                     reinterpret_cast<uint32_t *>(text + layout.candidates)});
        batches.list = call.overhead->plain;
        batches.state = &call.overhead->state;
        batches.count++;
        batches.most_rows = std::max(batches.most_rows, header.rows);
        batches.largest_size = std::max<uint64_t>(batches.largest_size, header.text_size);
        batches.longest_row = std::max<uint64_t>(batches.longest_row, header.longest_row);
        most_codes = std::max(most_codes, header.ncodes);
        used += layout.size;
        return true;
    }
};

/* Runs the verifier on its candidates, or without one the whole program on all the rows. */
cudaError_t
run_group(const Call &call, const DecodedGroup &group, const GsVerifier *verifier, TurnPart part)
{
    Overhead *overhead = call.overhead;

    GS_TRY(call.upload(overhead->decodings, group.decodings.data(), group.batches.count));
    GS_TRY(call.upload(overhead->plain, group.plain.data(), group.batches.count));
    GS_TRY(launch_decoding(overhead->decodings, overhead->plain, group.batches.count,
                           group.most_codes, verifier, call.stream));
    if (verifier != nullptr)
        return run_verifier(&verifier->pass, group.batches, part, call.stream);
    return run_passes(call.program, call.device_program, group.batches, part, call.stream);
}

/* "done" counts the batches that are finished, out of the call's "total". */
cudaError_t
run_decoded(const Call &call, const std::vector<CodedBatch> &batches, const GsVerifier *verifier,
            size_t &done, size_t total)
{
    const double each = call.part.length / static_cast<double>(total);

    for (size_t next = 0; next < batches.size();)
    {
        DecodedGroup group;

        while (next < batches.size() && group.add(call, batches[next]))
            next++;
        if (group.batches.count == 0)
            return cudaErrorInvalidValue;

        const TurnPart part{call.part.turn, call.part.start + each * static_cast<double>(done),
                            each * group.batches.count};

        /* A verifier may have used up the turn just as it finished the group before. */
        if (done > 0 && gs_program_verifier(call.program) != nullptr)
        {
            GS_TRY(cudaStreamSynchronize(call.stream));
            GS_TRY(part.renew(0));
        }
        GS_TRY(run_group(call, group, verifier, part));
        done += group.batches.count;
    }
    return cudaSuccess;
}

cudaError_t
launch_pass(const Call &call, const GsPass *pass, const CodedLaunch &launch)
{
    GsLiteralAutomaton literal;

    if (pass->kind == GS_PASS_AUTOMATON)
        return launch_coded_automaton(*reinterpret_cast<const GsAutomaton *>(pass),
                                      call.on_device<GsAutomaton>(pass), launch, call.stream);
    gs_literal_automaton(reinterpret_cast<const GsLiteral *>(pass), &literal);
    GS_TRY(call.upload(&call.overhead->literal, &literal, 1));
    return launch_coded_automaton(literal.header, &call.overhead->literal.header, launch,
                                  call.stream);
}

/* Runs every pass but a verifier. */
cudaError_t
run_on_codes(const Call &call, const GsRequirement &requirement,
             const std::vector<CodedBatch> &batches, std::vector<uint32_t> &given_up)
{
    auto *list = reinterpret_cast<NumberedBatch *>(call.overhead + 1);
    CodedLaunch launch{list,
                       &call.overhead->requirement,
                       reinterpret_cast<uint32_t *>(list + batches.size()),
                       static_cast<uint32_t>(batches.size()),
                       0,
                       0,
                       call.program->row_bits};
    std::vector<NumberedBatch> numbered;
    const GsPass *pass = gs_first_pass(call.program);

    numbered.reserve(batches.size());
    for (const CodedBatch &batch : batches)
    {
        uint32_t stretches = gs_coded_stretches(&batch.column.header);

        numbered.push_back(NumberedBatch{batch, launch.nstretches});
        launch.nstretches += stretches;
        launch.most_stretches = std::max(launch.most_stretches, stretches);
    }
    GS_TRY(call.upload(list, numbered.data(), numbered.size()));
    GS_TRY(call.upload(&call.overhead->requirement, &requirement, 1));
    GS_TRY(cudaMemsetAsync(launch.given_up, 0, launch.count * sizeof(uint32_t), call.stream));
    for (uint32_t i = 0; i < call.program->npasses; i++, pass = gs_next_pass(pass))
        if (pass->kind != GS_PASS_VERIFIER)
            GS_TRY(launch_pass(call, pass, launch));
    GS_TRY(wait_before_download(*call.part.turn, call.stream));
    GS_TRY(cudaMemcpyAsync(given_up.data(), launch.given_up, launch.count * sizeof(uint32_t),
                           cudaMemcpyDeviceToHost, call.stream));
    return cudaStreamSynchronize(call.stream);
}

} // namespace

uint64_t
coded_overhead(unsigned batches)
{
    return gs_align_up(sizeof(Overhead) + batches * (sizeof(NumberedBatch) + sizeof(uint32_t)),
                       GS_JOB_ALIGN);
}

uint64_t
decoding_size(const GsCodedHeader &header)
{
    return DecodedLayout(header).size;
}

uint64_t
coded_scratch_size(const GsImage &image)
{
    if (image.kind != GS_IMAGE_CODES)
        return 0;

    uint64_t size = gs_decoding_room(image.text_size);

    assert(coded_overhead(GS_TARGETS_MAX) + decoding_size(image.coded) <= size);
    return size;
}

/*
 * Applying an output twice is harmless, so a batch that was given up, and is run again as plain
 * text, need not have its results cleared.
 */
cudaError_t
run_coded_passes(const GsProgram *program, const void *device_program,
                 const GsRequirement &requirement, const std::vector<CodedBatch> &batches,
                 CodedScratch scratch, TurnPart part, cudaStream_t stream)
{
    const uint64_t overhead = coded_overhead(batches.size());

    if (batches.empty())
        return cudaSuccess;
    if (scratch.size < overhead)
        return cudaErrorInvalidValue;

    const Call call{program,
                    device_program,
                    static_cast<Overhead *>(scratch.memory),
                    static_cast<char *>(scratch.memory) + overhead,
                    scratch.size - overhead,
                    part,
                    stream};
    const GsVerifier *verifier = gs_program_verifier(program);
    std::vector<uint32_t> given_up(batches.size(), 1);
    std::vector<CodedBatch> to_run;
    std::vector<CodedBatch> to_verify;
    size_t done = 0;

    if (gs_runs_on_codes(program))
        GS_TRY(run_on_codes(call, requirement, batches, given_up));
    for (size_t i = 0; i < batches.size(); i++)
        if (given_up[i] != 0 || verifier != nullptr)
            (given_up[i] != 0 ? to_run : to_verify).push_back(batches[i]);
    GS_TRY(run_decoded(call, to_run, nullptr, done, batches.size()));
    if (verifier == nullptr)
        return cudaSuccess;
    return run_decoded(call, to_verify, call.on_device<GsVerifier>(verifier), done, batches.size());
}

} // namespace gpustr
