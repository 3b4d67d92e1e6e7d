/* Finds a batch's duplicates, by hashing each row's pattern results. */
#include "postgres.h"

#include "executor/duplicates.h"

/* A collision only forgets a row, whose next duplicate then counts as a first row too. */
#define TABLE_BITS 10
#define GOLDEN_RATIO 0x9E3779B97F4A7C15ULL

/* One input's results. */
typedef struct Results
{
    const uint32 *words;
    const uint8 *states;
    uint32 row_bits;
    uint32 nwords;
} Results;

/* Narrow results are all there, and testing the row's state would cost more than it saved. */
static inline bool
has_words(const Results *input, uint32 row)
{
    return input->row_bits <= GS_DENSE_BITS_MAX || input->states[row] == 0;
}

/* A wide result is nearly all zeros, which cost only a test. */
static inline uint64
hash_row(const Results *results, int count, uint32 row)
{
    uint64 hash = 0;

    for (const Results *input = results; input < results + count; input++)
    {
        const uint32 *words = input->words + (size_t) row * (input->row_bits / 32);
        uint32 nwords = has_words(input, row) ? input->nwords : 0;
        uint64 first = nwords > 0 ? gs_result_word(input->words, input->row_bits, row, 0) : 0;

        hash = (hash + (first << 3 | input->states[row])) * GOLDEN_RATIO;
        for (uint32 i = 1; i < nwords; i++)
            if (unlikely(words[i] != 0))
                hash = (hash + ((uint64) i << 32 | words[i])) * GOLDEN_RATIO;
    }
    return hash;
}

static inline bool
are_duplicates(const Results *results, int count, uint32 a, uint32 b)
{
    for (const Results *input = results; input < results + count; input++)
    {
        size_t stride = input->row_bits / 32;

        if (input->states[a] != input->states[b] ||
            (has_words(input, a) &&
             (input->nwords == 1 ? gs_result_word(input->words, input->row_bits, a, 0) !=
                                       gs_result_word(input->words, input->row_bits, b, 0)
                                 : memcmp(input->words + a * stride, input->words + b * stride,
                                          input->nwords * sizeof(uint32)) != 0)))
            return false;
    }
    return true;
}

static inline pg_attribute_always_inline void
pair_rows(const Results *results, int count, const GsBatch *batch, GsDuplicates duplicates)
{
    uint32 table[1 << TABLE_BITS] = {0}; /* row 0 is as good a first guess as any */

    for (uint32 row = 0; row < batch->rows; row++)
    {
        uint32 *known = &table[hash_row(results, count, row) >> (64 - TABLE_BITS)];

        if (!are_duplicates(results, count, *known, row))
            *known = row;
        duplicates.first[row] = *known;
        duplicates.count[*known] += batch->weights ? batch->weights[row] : 1;
    }
}

GsDuplicates
gs_find_duplicates(const GsBatcher *batcher, const GsBatch *batch)
{
    GsDuplicates duplicates = {MemoryContextAlloc(batch->context, sizeof(uint32) * batch->rows),
                               MemoryContextAllocZero(batch->context, sizeof(int64) * batch->rows)};
    Results *results = MemoryContextAlloc(batch->context, sizeof(Results) * batcher->ninputs);
    int count = 0;

    for (int i = 0; i < batcher->ninputs; i++)
    {
        const GsInput *input = batcher->inputs[i];
        const GsResults *own = &input->results[batch->side];

        if (input->matcher)
            results[count++] =
                (Results){own->words, own->states, own->row_bits, gs_matcher_words(input->matcher)};
    }

    /* Lets the compiler drop the inner loops from the usual case. */
    if (count == 1 && results->nwords == 1)
        pair_rows(&(Results){results->words, results->states, results->row_bits, 1}, 1, batch,
                  duplicates);
    else
        pair_rows(results, count, batch, duplicates);
    return duplicates;
}
