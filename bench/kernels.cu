/*
 * The shipped kernels on data that is already on the GPU, as a share of the bandwidth that a
 * kernel which only reads reaches in the same run.  Results are checked before they are timed.
 *
 *     kernel-bench CASES [SHAPE]
 */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <future>

#include "engine/device.h"
#include "kernels.cuh"
#include "texts.cuh"
#include "vectorscan.h"

namespace
{

constexpr uint64_t kReadBytes = uint64_t{1} << 30;
constexpr uint64_t kTextBytes = kReadBytes + GS_COLUMN_PADDING;

/* Several times any card's cache. */
constexpr uint64_t kFlushBytes = uint64_t{256} << 20;

constexpr int kRepeats = 11;
constexpr int kReadBlockSize = 256;
constexpr int kReadsInFlight = 4;

void
check(cudaError_t status)
{
    require_success(status == cudaSuccess ? nullptr : cudaGetErrorString(status));
}

template <typename Item>
Item *
allocate(uint64_t bytes)
{
    Item *memory = nullptr;

    check(cudaMalloc(&memory, bytes));
    return memory;
}

__global__ void
read_all(const uint4 *data, uint32_t *sink)
{
    const uint4 *tile = data + static_cast<uint64_t>(blockIdx.x) * kReadBlockSize * kReadsInFlight;
    uint32_t sum = 0;

#pragma unroll
    for (unsigned i = 0; i < kReadsInFlight; i++)
    {
        uint4 group = __ldg(&tile[i * kReadBlockSize + threadIdx.x]);

        sum += group.x ^ group.y ^ group.z ^ group.w;
    }
    if (sum == 1)
        *sink = sum;
}

struct Memory
{
    uint8_t *text = allocate<uint8_t>(kTextBytes);
    uint32_t *marks = allocate<uint32_t>(gs_mark_count(kTextBytes) * sizeof(uint32_t));
    uint32_t *results = allocate<uint32_t>(kReadBytes);
    void *scratch =
        allocate<char>(gpustr::kLaunchStateBytes + gpustr::scratch_size(kTextBytes, kTextBytes));
    void *program = allocate<char>(kFlushBytes);
    void *flush = allocate<char>(kFlushBytes);
};

cudaError_t
launch_read(const Memory &memory, const void *data, uint64_t bytes)
{
    auto grid = static_cast<unsigned>(bytes / sizeof(uint4) / kReadBlockSize / kReadsInFlight);

    read_all<<<grid, kReadBlockSize>>>(static_cast<const uint4 *>(data),
                                       static_cast<uint32_t *>(memory.scratch));
    return cudaGetLastError();
}

/* The median, in seconds, with a cold cache. */
template <typename Launch>
double
time_launch(const Memory &memory, Launch launch)
{
    std::vector<float> times(kRepeats);
    cudaEvent_t start = nullptr;
    cudaEvent_t stop = nullptr;

    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    for (float &milliseconds : times)
    {
        check(launch_read(memory, memory.flush, kFlushBytes));
        check(cudaEventRecord(start));
        check(launch());
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        check(cudaEventElapsedTime(&milliseconds, start, stop));
    }
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    std::sort(times.begin(), times.end());
    return times[kRepeats / 2] / 1e3;
}

void
upload(const Memory &memory, const GsColumn &column)
{
    check(cudaMemcpy(memory.text, column.text, column.size, cudaMemcpyHostToDevice));
    check(cudaMemcpy(memory.marks, column.marks, gs_mark_count(column.size) * sizeof(uint32_t),
                     cudaMemcpyHostToDevice));
}

std::vector<uint32_t>
match_on_cpu(const GsProgram *program, const GsColumn *column)
{
    std::vector<uint32_t> results(gs_results_size(program->row_bits, column->rows) /
                                  sizeof(uint32_t));

    gs_cpu_match(program, column, results.data(), nullptr);
    return results;
}

double
time_program(const Memory &memory, const GsProgram *program, GsColumn column,
             const std::vector<uint32_t> &expected)
{
    std::vector<uint32_t> results(expected.size());

    column.text = memory.text;
    column.marks = memory.marks;
    check(cudaMemcpy(memory.program, program, program->size, cudaMemcpyHostToDevice));

    GsTurn endless{true, 0, UINT32_MAX, nullptr};
    auto launch = [&]
    {
        return gpustr::run_program(program, memory.program, column, memory.results, memory.scratch,
                                   &endless, nullptr);
    };

    check(launch());
    check(cudaMemcpy(results.data(), memory.results, results.size() * sizeof(uint32_t),
                     cudaMemcpyDeviceToHost));
    require_success(results == expected ? nullptr : "the GPU and the CPU engine disagree");
    return time_launch(memory, launch);
}

void
run_shape(const Memory &memory, const Shape &shape, const std::vector<Case> &cases,
          const std::vector<std::string> &keywords, double bandwidth)
{
    GsColumn column = make_text(shape, keywords);
    auto bytes = static_cast<double>(column.size);
    std::vector<std::future<std::vector<uint32_t>>> futures;
    std::vector<std::vector<uint32_t>> expected;

    futures.reserve(cases.size());
    for (const Case &test : cases)
        futures.push_back(std::async(std::launch::async, match_on_cpu, test.program, &column));
    upload(memory, column);
    expected.reserve(cases.size());
    for (auto &future : futures)
        expected.push_back(future.get());

    printf("| %s |", shape.name);
    for (size_t i = 0; i < cases.size(); i++)
        printf(" %.0f%% |", 100 * bytes /
                                time_program(memory, cases[i].program, column, expected[i]) /
                                bandwidth);
    printf("\n");
    if (&shape != &shapes().front())
        return;

    printf("| %s, Vectorscan on 16 threads |", shape.name);
    for (size_t i = 0; i < cases.size(); i++)
    {
        uint64_t hits = 0;
        double seconds =
            time_vectorscan(cases[i].patterns, cases[i].npatterns, VECTORSCAN_ANY, &column, &hits);

        for (uint32_t word : expected[i])
            hits -= __builtin_popcount(word);
        require_success(seconds == 0 || hits == 0 ? nullptr : "Vectorscan disagrees");
        if (seconds > 0)
            printf(" %.0f GB/s |", bytes / seconds / 1e9);
        else
            printf(" not installed |");
    }
    printf("\n");
}

/* The best of a few, with the text pushed out of the caches first. */
double
time_on_cpu(const GsProgram *program, const GsColumn &column)
{
    static std::vector<char> filler(kFlushBytes);
    std::vector<uint32_t> results(gs_results_size(program->row_bits, column.rows) /
                                  sizeof(uint32_t));
    std::chrono::duration<double> best = std::chrono::hours(1);

    for (int i = 0; i < 3 && (i == 0 || best.count() < 1); i++)
    {
        std::fill(filler.begin(), filler.end(), i);

        auto start = std::chrono::steady_clock::now();

        gs_cpu_match(program, &column, results.data(), [] {});
        best =
            std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
    }
    return best.count();
}

/* The GPU leaves rules on such a row to the CPU. */
void
run_growth(const Memory &memory, const std::vector<Case> &cases, const Case &rules,
           const std::vector<std::string> &keywords)
{
    const Shape rows[] = {{"", 10000000, [](uint64_t) { return uint64_t{10000000}; }},
                          {"", 100000000, [](uint64_t) { return uint64_t{100000000}; }}};
    std::vector<double> seconds[2];

    for (int i = 0; i < 2; i++)
    {
        GsColumn column = make_text(rows[i], keywords);

        upload(memory, column);
        for (const Case &test : cases)
        {
            seconds[i].push_back(time_on_cpu(test.program, column));
            seconds[i].push_back(
                time_program(memory, test.program, column, match_on_cpu(test.program, &column)));
        }
        seconds[i].push_back(time_on_cpu(rules.program, column));
    }
    printf("\n| A row of 100 MB: milliseconds, and times those for 10 MB | CPU | GPU "
           "|\n|---|--:|--:|\n");
    for (size_t i = 0; i < 2 * cases.size(); i += 2)
        printf("| %s | %.0f (%.1f×) | %.2f (%.1f×) |\n", cases[i / 2].name, 1e3 * seconds[1][i],
               seconds[1][i] / seconds[0][i], 1e3 * seconds[1][i + 1],
               seconds[1][i + 1] / seconds[0][i + 1]);
    printf("| %s | %.0f (%.1f×) | |\n", rules.name, 1e3 * seconds[1].back(),
           seconds[1].back() / seconds[0].back());
}

double
time_delimiter(const Memory &memory, const GsDelimiter &delimiter, const GsColumn &column)
{
    std::vector<uint64_t> expected(gs_places_size(column.size) / sizeof(uint64_t));
    std::vector<uint64_t> places(expected.size());
    double seconds =
        time_launch(memory,
                    [&] {
                        return gpustr::launch_delimiter(delimiter, memory.text, column.size,
                                                        memory.results, nullptr);
                    });

    check(cudaMemcpy(places.data(), memory.results, gs_places_size(column.size),
                     cudaMemcpyDeviceToHost));
    gs_cpu_delimit(&delimiter, column.text, column.size, expected.data(), nullptr);
    places.back() = expected.back();
    require_success(places == expected ? nullptr
                                       : "the GPU and the CPU engine find different delimiters");
    return seconds;
}

void
run_delimiters(const Memory &memory, double bandwidth)
{
    const GsDelimiter literal{2, "}}", {}};
    const GsDelimiter punctuation{0, "", {0, 1U << (',' % 32) | 1U << (';' % 32)}};

    printf("\n| Delimiters in | `}}` | `[,;]` |\n|---|--:|--:|\n");
    for (uint32_t rows : {500, 1})
    {
        uint64_t row_bytes = rows == 1 ? 100000000 : 140000;
        GsColumn column = make_documents(rows, row_bytes);

        upload(memory, column);
        printf("| %u × %.0f KB |", rows, static_cast<double>(row_bytes) / 1000);
        for (const GsDelimiter &delimiter : {literal, punctuation})
            printf(" %.0f%% |", 100 * static_cast<double>(column.size) /
                                    time_delimiter(memory, delimiter, column) / bandwidth);
        printf("\n");
    }
}

void
run_round(const Memory &memory, double bandwidth)
{
    std::vector<double> values(kReadBytes / 2 / sizeof(double));
    std::vector<double> results(values.size());
    GsRounding rounding = gs_rounding(GS_FLOAT64, 2, false);
    uint64_t bytes = values.size() * sizeof(double);
    uint64_t random = 1;

    for (double &value : values)
        value = static_cast<double>(next_random(&random) % 10000000) / 10000;
    check(cudaMemcpy(memory.text, values.data(), bytes, cudaMemcpyHostToDevice));

    double seconds =
        time_launch(memory,
                    [&] {
                        return gpustr::launch_round(rounding, memory.text, memory.results,
                                                    values.size(), nullptr);
                    });
    double moved = 2 * static_cast<double>(bytes) / seconds;

    check(cudaMemcpy(results.data(), memory.results, bytes, cudaMemcpyDeviceToHost));
    gs_cpu_round(&rounding, values.data(), values.data(), values.size());
    require_success(results == values ? nullptr : "the GPU and the CPU engine round differently");
    printf("\nRounding doubles reads and writes %.0f GB/s, %.0f%% of the read bandwidth.\n",
           moved / 1e9, 100 * moved / bandwidth);
}

} // namespace

int
main(int argc, char **argv)
{
    GsInventory inventory{};
    std::vector<Case> cases(CASES_MAX);
    std::vector<std::string> keywords;

    require_success(argc >= 2 ? nullptr : "usage: kernel-bench CASES [SHAPE]");
    require_success(gs_cuda_device()->open(&inventory));
    cases.resize(read_cases(argv[1], cases.data()));

    const Case rules = cases.back();

    cases.pop_back();
    for (const Case &test : cases)
        if (test.npatterns > 1)
            keywords.assign(test.patterns, test.patterns + test.npatterns);

    const Memory memory;

    check(cudaMemcpy(memory.text, make_text(shapes().front(), keywords).text,
                     shapes().front().total_bytes, cudaMemcpyHostToDevice));

    double bandwidth =
        kReadBytes /
        time_launch(memory, [&] { return launch_read(memory, memory.text, kReadBytes); });

    printf("%s reads %.0f GB/s. The kernels' shares of that:\n\n| Rows |", inventory.cards[0].name,
           bandwidth / 1e9);
    for (const Case &test : cases)
        printf(" %s |", test.name);
    printf("\n|---|");
    for (size_t i = 0; i < cases.size(); i++)
        printf("--:|");
    printf("\n");
    for (const Shape &shape : shapes())
        if (argc == 2 || strcmp(argv[2], shape.name) == 0)
            run_shape(memory, shape, cases, keywords, bandwidth);
    if (argc == 2)
    {
        run_growth(memory, cases, rules, keywords);
        run_delimiters(memory, bandwidth);
        run_round(memory, bandwidth);
    }
    return 0;
}
