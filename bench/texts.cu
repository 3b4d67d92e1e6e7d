#include "texts.cuh"

#include <algorithm>

#include "engine/cases.h"

namespace
{

constexpr uint64_t kMegabyte = 1000000;
constexpr uint64_t kGigabyte = 1000 * kMegabyte;
constexpr uint64_t kLongRow = 100 * kMegabyte;

/* Rows are cut from one long run of words, at random places. */
std::string
make_words(const std::vector<std::string> &keywords)
{
    std::string words;
    uint64_t random = 1;

    while (words.size() < kLongRow + 16 * kMegabyte)
    {
        uint64_t bits = next_random(&random);

        if (bits % 100 == 0)
            words += keywords[next_random(&random) % keywords.size()];
        else
            for (uint64_t letters = 3 + next_random(&random) % 7; letters > 0;
                 letters--, bits /= 26)
                words += static_cast<char>('a' + bits % 26);
        words += ' ';
    }
    return words;
}

void
plant(uint8_t *row, uint64_t length, const std::string &word, uint64_t random)
{
    if (length >= word.size())
        std::copy(word.begin(), word.end(), row + random % (length - word.size() + 1));
}

GsColumn
empty_column()
{
    constexpr uint64_t capacity = kGigabyte + kMegabyte;
    static GsColumn column = {
        static_cast<uint8_t *>(allocate_pages(capacity + GS_COLUMN_PADDING)),
        static_cast<uint32_t *>(allocate_pages(gs_mark_count(capacity) * sizeof(uint32_t))), 0, 0,
        0};

    gs_column_reset(&column);
    return column;
}

} // namespace

const std::vector<Shape> &
shapes()
{
    /* A NULL reaches a kernel as an empty row. */
    static const std::vector<Shape> all = {
        {"145 B", kGigabyte, [](uint64_t random) { return 105 + random % 81; }},
        {"4 KB", kGigabyte, [](uint64_t random) { return 3072 + random % 2049; }},
        {"64 KB", kGigabyte, [](uint64_t random) { return 49152 + random % 32769; }},
        {"one 100 MB", kLongRow, [](uint64_t) { return kLongRow; }},
        {"skewed", kGigabyte / 2,
         [](uint64_t random) { return random % 5000 != 0 ? 1 : random / 5000 % 65537; }},
        {"9 B", kGigabyte / 2, [](uint64_t) { return uint64_t{9}; }},
        {"half NULL", kGigabyte,
         [](uint64_t random) { return random % 2 != 0 ? 0 : 105 + random / 2 % 81; }}};

    return all;
}

GsColumn
make_text(const Shape &shape, const std::vector<std::string> &keywords)
{
    static const std::string words = make_words(keywords);
    static const std::string often = "often";
    static const std::string seldom = "seldom";
    GsColumn column = empty_column();
    uint64_t random = 1;
    uint64_t place = 0;

    while (column.size < shape.total_bytes)
    {
        uint64_t length = shape.row_bytes(next_random(&random));
        uint8_t *row = column.text + column.size;

        if (place + length > words.size())
            place = next_random(&random) % kMegabyte;
        gs_column_append(&column, words.data() + place, length);
        place += length;
        if (column.rows % 2 == 1)
            plant(row, length, often, next_random(&random));
        if (column.rows % 1000 == 0)
            plant(row, length, seldom, next_random(&random));
    }
    return column;
}

GsColumn
make_documents(uint32_t rows, uint64_t row_bytes)
{
    GsColumn column = empty_column();
    uint64_t random = 1;

    while (column.rows < rows)
    {
        std::string document;

        while (document.size() < row_bytes)
            document += R"({"id": )" + std::to_string(next_random(&random)) +
                        R"(, "event": {"note": ")" + std::string(next_random(&random) % 100, 'x') +
                        R"("}}, )";
        gs_column_append(&column, document.data(), row_bytes);
    }
    return column;
}
