/*
 * Coded columns against plain ones: size, encoding, one CPU core, and the kernels.  Results are
 * checked before they are timed.
 *
 *     codes-bench CASES ROWS SEGMENT_MB COPIES [--ids] <LINES
 *
 * The lines are repeated until there are ROWS, and --ids adds a unique id to each.  The kernels
 * also run on COPIES of the blocks, each in memory of its own, with and without their summaries.
 */
#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <future>
#include <iostream>
#include <numeric>
#include <string>
#include <thread>

#include "codes.cuh"
#include "engine/cases.h"
#include "engine/codes/encode.h"
#include "engine/codes/match.h"

namespace
{

constexpr uint64_t kDecodingBytes = uint64_t{1} << 30;
constexpr size_t kSegmentsOnCpu = 2;
constexpr GsRequirement kAnySummary{1, {}};

struct Segment
{
    GsColumn column;
    void *block;
    GsCodedHeader header;
};

void
check(cudaError_t status)
{
    require_success(status == cudaSuccess ? nullptr : cudaGetErrorString(status));
}

bool
always_renew(GsTurn *turn, double done)
{
    return true;
}

/* The median, in seconds, of as many runs as fit a fraction of a second. */
template <typename Work>
double
time_work(Work work)
{
    std::vector<double> times;

    while (times.size() < 11 && std::accumulate(times.begin(), times.end(), 0.0) < 0.1)
    {
        auto start = std::chrono::steady_clock::now();

        work();
        times.push_back(
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

std::vector<Segment>
read_segments(uint64_t rows, uint64_t segment_bytes, bool adds_ids)
{
    std::vector<std::string> lines;
    std::vector<Segment> segments;
    std::string row;

    std::ios::sync_with_stdio(false);
    while (std::getline(std::cin, row))
        lines.push_back(row);
    require_success(lines.empty() ? "no lines" : nullptr);
    for (uint64_t i = 0; i < rows; i++)
    {
        char id[32] = "";

        if (adds_ids)
            (void) snprintf(id, sizeof(id), " id=%016" PRIx64, (i + 1) * 0x9E3779B97F4A7C15);
        row.assign(lines[i % lines.size()]).append(id);
        require_success(row.size() < segment_bytes ? nullptr : "a line is longer than a segment");
        if (segments.empty() || segments.back().column.size + row.size() >= segment_bytes)
            segments.push_back(
                {{static_cast<uint8_t *>(allocate_pages(segment_bytes + GS_COLUMN_PADDING)),
                  static_cast<uint32_t *>(
                      allocate_pages(gs_mark_count(segment_bytes) * sizeof(uint32_t))),
                  0, 0, 0},
                 allocate_pages(2 * segment_bytes),
                 {}});
        gs_column_append(&segments.back().column, row.data(), row.size());
    }
    return segments;
}

/* Returns the seconds that it took. */
double
encode_range(Segment *first, Segment *end, uint64_t capacity)
{
    GsEncoder *encoder = gs_encoder_init(allocate_pages(gs_encoder_size()));

    /* An index build would reuse one buffer, so page faults are kept out of the time. */
    for (Segment *segment = first; segment < end; segment++)
        memset(segment->block, 0, gs_worthwhile_size(segment->column.size));

    auto start = std::chrono::steady_clock::now();

    for (Segment *segment = first; segment < end; segment++)
    {
        require_success(
            gs_encode_column(encoder, &segment->column, segment->block, capacity, nullptr) > 0
                ? nullptr
                : "the segments are too small");
        segment->header = *static_cast<GsCodedHeader *>(segment->block);
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void
encode_all(std::vector<Segment> &segments, uint64_t capacity)
{
    const size_t threads =
        std::clamp<size_t>(std::thread::hardware_concurrency(), 1, segments.size());
    std::vector<std::future<double>> futures;
    double seconds = 0;
    double text = 0;
    double coded = 0;

    futures.reserve(threads);
    for (size_t i = 0; i < threads; i++)
        futures.push_back(std::async(
            std::launch::async, encode_range, segments.data() + segments.size() * i / threads,
            segments.data() + segments.size() * (i + 1) / threads, capacity));
    for (auto &future : futures)
        seconds += future.get();
    for (const Segment &segment : segments)
    {
        text += segment.header.text_size;
        coded += static_cast<double>(gs_coded_size(&segment.header));
    }
    printf(
        "%zu segments of %.0f MB of text take %.3f of it. Each of %zu threads encodes %.0f MB/s.\n",
        segments.size(), text / 1e6, coded / text, threads, text / seconds / 1e6);
}

GsRequirement
requirement_of(const GsProgram *program)
{
    std::vector<char> workspace(gs_derivation_size());
    GsRequirement requirement;

    gs_derive_requirement(program, &requirement, workspace.data(), nullptr);
    return requirement;
}

void
run_on_cpu(const std::vector<Segment> &segments, const Case &test)
{
    const GsProgram *program = test.program;
    GsRequirement requirement;
    double deriving = time_work([&] { requirement = requirement_of(program); });
    double bytes = 0;
    double stretches = 0;
    double selected = 0;
    double seconds[3] = {};

    for (size_t i = 0; i < segments.size(); i += gs_divide_up(segments.size(), kSegmentsOnCpu))
    {
        const Segment &segment = segments[i];
        const GsCodedColumn coded = gs_coded_column(&segment.header, segment.block);
        std::vector<uint32_t> expected(gs_results_size(program->row_bits, coded.header.rows) / 4);
        std::vector<uint32_t> results(expected.size());
        std::vector<char> workspace(gs_coded_workspace_size(&coded.header));
        std::vector<uint8_t> chosen(gs_slice_size(&coded.header));
        uint32_t count = 0;
        auto run_coded = [&](const GsRequirement &wanted)
        {
            count = gs_select_stretches(&wanted, &coded.header, gs_read_memory, segment.block,
                                        chosen.data());
            gs_coded_match(program, &coded, chosen.data(), results.data(), workspace.data(), [] {});
        };

        seconds[0] +=
            time_work([&] { gs_cpu_match(program, &segment.column, expected.data(), [] {}); });
        seconds[1] += time_work([&] { run_coded(kAnySummary); });
        require_success(results == expected ? nullptr : "coded and plain text disagree");
        seconds[2] += time_work([&] { run_coded(requirement); });
        require_success(results == expected ? nullptr : "a summary lost a match");
        bytes += coded.header.text_size;
        stretches += gs_coded_stretches(&coded.header);
        selected += count;
    }
    printf("| %s | %.1f | %.1f | %.1f | %.0f%% | %.2f |\n", test.name, bytes / seconds[0] / 1e9,
           bytes / seconds[1] / 1e9, bytes / seconds[2] / 1e9, 100 * selected / stretches,
           1e3 * deriving);
}

/* Memory is never freed, since the benchmark needs all of it to the end. */
template <typename Item>
Item *
on_device(const void *source, uint64_t size, uint64_t padding = 0)
{
    Item *memory = nullptr;

    check(cudaMalloc(&memory, size + padding));
    if (size > 0)
        check(cudaMemcpy(memory, source, size, cudaMemcpyDefault));
    return memory;
}

/* The segments in both forms.  A copy's results are those of all the segments, back to back. */
class Card
{
public:
    Card(const std::vector<Segment> &segments, uint64_t copies, uint32_t most_row_bits)
        : segments_(segments), copies_(copies)
    {
        std::vector<uint64_t> offsets{0};

        for (const Segment &segment : segments)
        {
            const GsColumn &column = segment.column;
            gpustr::Batch batch{};

            batch.column = column;
            batch.column.text = on_device<uint8_t>(column.text, column.size, GS_COLUMN_PADDING);
            batch.column.marks =
                on_device<uint32_t>(column.marks, gs_mark_count(column.size) * sizeof(uint32_t));
            batch.scratch =
                on_device<char>(nullptr, 0, gpustr::scratch_size(column.size, column.longest_row));
            plain_.push_back(batch);
            offsets.push_back(offsets.back() +
                              gs_align_up(gs_coded_size(&segment.header), GS_CODES_ALIGN));
        }

        char *blocks = on_device<char>(nullptr, 0, copies * offsets.back());

        for (size_t i = 0; i < copies * segments.size(); i++)
        {
            const size_t index = i % segments.size();
            const GsCodedHeader &header = segments[index].header;
            char *block = blocks + i / segments.size() * offsets.back() + offsets[index];

            check(cudaMemcpy(block, i == index ? segments[i].block : blocks + offsets[index],
                             gs_coded_size(&header), cudaMemcpyDefault));
            coded_.push_back({gs_coded_column(&header, block), nullptr});
        }
        scratch_.size = gpustr::coded_overhead(coded_.size()) + kDecodingBytes;
        scratch_.memory = on_device<char>(nullptr, 0, scratch_.size);
        results_ = on_device<uint32_t>(nullptr, 0, copies * place_results(most_row_bits));
        list_ = on_device<gpustr::Batch>(nullptr, 0, plain_.size() * sizeof(gpustr::Batch));
    }

    void run(const Case &test)
    {
        const GsRequirement requirement = requirement_of(test.program);
        const std::vector<gpustr::CodedBatch> once = start_case(test.program);
        double plain = time_work([&] { run_plain(); });
        const std::vector<uint32_t> expected = results(0);

        printf("| %s | %.2f |", test.name, 1e3 * plain);
        for (const auto *batches : {&once, static_cast<decltype(&once)>(&coded_)})
            for (const GsRequirement *wanted : {&kAnySummary, &requirement})
            {
                printf(" %.2f |", 1e3 * time_work([&] { run_coded(*batches, *wanted); }));
                require_success(results(batches->size() / once.size() - 1) == expected
                                    ? nullptr
                                    : "coded and plain text disagree");
            }
        printf("\n");
    }

private:
    /* Returns the size of one copy's results. */
    uint64_t place_results(uint32_t row_bits)
    {
        uint64_t size = 0;

        for (size_t i = 0; i < coded_.size(); i++)
        {
            coded_[i].results = results_ != nullptr ? results_ + size / sizeof(uint32_t) : nullptr;
            size += gs_results_size(row_bits, coded_[i].column.header.rows);
        }
        return size / copies_;
    }

    std::vector<gpustr::CodedBatch> start_case(const GsProgram *program)
    {
        program_ = program;
        device_program_ = on_device<char>(program, program->size);
        results_size_ = place_results(program->row_bits);
        batches_ = {};
        batches_.list = list_;
        batches_.count = plain_.size();
        batches_.state = static_cast<gpustr::LaunchState *>(scratch_.memory);
        for (size_t i = 0; i < plain_.size(); i++)
        {
            const GsColumn &column = segments_[i].column;

            plain_[i].results = coded_[i].results;
            plain_[i].row_bits = program->row_bits;
            batches_.most_rows = std::max(batches_.most_rows, column.rows);
            batches_.largest_size = std::max(batches_.largest_size, column.size);
            batches_.longest_row = std::max(batches_.longest_row, column.longest_row);
        }
        check(cudaMemcpy(list_, plain_.data(), plain_.size() * sizeof(gpustr::Batch),
                         cudaMemcpyHostToDevice));
        return {coded_.data(), coded_.data() + plain_.size()};
    }

    void run_plain()
    {
        check(cudaMemsetAsync(results_, 0, results_size_));
        check(gpustr::run_passes(program_, device_program_, batches_, {&turn_, 0, 1}, nullptr));
        check(cudaDeviceSynchronize());
    }

    void run_coded(const std::vector<gpustr::CodedBatch> &batches, const GsRequirement &requirement)
    {
        check(cudaMemsetAsync(results_, 0, batches.size() / plain_.size() * results_size_));
        check(gpustr::run_coded_passes(program_, device_program_, requirement, batches, scratch_,
                                       {&turn_, 0, 1}, nullptr));
        check(cudaDeviceSynchronize());
    }

    std::vector<uint32_t> results(uint64_t copy) const
    {
        std::vector<uint32_t> words(results_size_ / sizeof(uint32_t));

        check(cudaMemcpy(words.data(), results_ + copy * words.size(), results_size_,
                         cudaMemcpyDeviceToHost));
        return words;
    }

    const std::vector<Segment> &segments_;
    const uint64_t copies_;
    std::vector<gpustr::Batch> plain_;
    std::vector<gpustr::CodedBatch> coded_;
    gpustr::Batch *list_ = nullptr;
    gpustr::Batches batches_{};
    gpustr::CodedScratch scratch_{};
    uint32_t *results_ = nullptr;
    uint64_t results_size_ = 0;
    const GsProgram *program_ = nullptr;
    const void *device_program_ = nullptr;
    GsTurn turn_{true, 0, UINT32_MAX, always_renew};
};

} // namespace

int
main(int argc, char **argv)
{
    require_success(argc >= 5 ? nullptr
                              : "usage: codes-bench CASES ROWS SEGMENT_MB COPIES [--ids] <LINES");

    const uint64_t segment_bytes = strtoull(argv[3], nullptr, 10) * 1000000;
    const uint64_t copies = strtoull(argv[4], nullptr, 10);
    std::vector<Segment> segments =
        read_segments(strtoull(argv[2], nullptr, 10), segment_bytes, argc > 5);
    std::vector<Case> cases(CASES_MAX);
    GsInventory inventory{};
    uint32_t most_row_bits = 1;

    require_success(!segments.empty() && copies > 0 ? nullptr : "there is nothing to run");
    (void) setvbuf(stdout, nullptr, _IOLBF, 0);
    cases.resize(read_cases(argv[1], cases.data()));
    encode_all(segments, 2 * segment_bytes);
    printf("\n| One core, GB/s of text | Plain | Coded | Skipping | Read | Requirement, ms |\n"
           "|---|--:|--:|--:|--:|--:|\n");
    for (const Case &test : cases)
    {
        run_on_cpu(segments, test);
        most_row_bits = std::max(most_row_bits, test.program->row_bits);
    }
    require_success(gs_cuda_device()->open(&inventory));

    Card card(segments, copies, most_row_bits);

    printf("\n| %s, ms | Plain | Coded | Skipping | Coded, %s copies | Skipping |\n"
           "|---|--:|--:|--:|--:|--:|\n",
           inventory.cards[0].name, argv[4]);
    for (const Case &test : cases)
        card.run(test);
    return 0;
}
