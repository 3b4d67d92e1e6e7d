#include "postgres.h"

#include "executor/twins.h"

/* A collision only forgets a row, and its later twins then start a family of their own. */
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

static inline uint64
hash_row(const Results *results, int count, uint32 row)
{
    uint64 hash = 0;

    for (const Results *input = results; input < results + count; input++)
        for (uint32 i = 0; i < input->nwords; i++)
        {
            uint64 word = gs_result_word(input->words, input->row_bits, row, i);

            hash = (hash + (word << 2 | input->states[row])) * GOLDEN_RATIO;
        }
    return hash;
}

static inline bool
are_twins(const Results *results, int count, uint32 a, uint32 b)
{
    for (const Results *input = results; input < results + count; input++)
    {
        if (input->states[a] != input->states[b])
            return false;
        for (uint32 i = 0; i < input->nwords; i++)
            if (gs_result_word(input->words, input->row_bits, a, i) !=
                gs_result_word(input->words, input->row_bits, b, i))
                return false;
    }
    return true;
}

static inline pg_attribute_always_inline void
pair_rows(const Results *results, int count, const GsBatch *batch, GsTwins twins)
{
    uint32 table[1 << TABLE_BITS] = {0}; /* row 0 is as good a first guess as any */

    for (uint32 row = 0; row < batch->rows; row++)
    {
        uint32 *known = &table[hash_row(results, count, row) >> (64 - TABLE_BITS)];

        if (!are_twins(results, count, *known, row))
            *known = row;
        twins.first[row] = *known;
        twins.count[*known] += batch->weights ? batch->weights[row] : 1;
    }
}

GsTwins
gs_find_twins(const GsBatcher *batcher, const GsBatch *batch)
{
    GsTwins twins = {MemoryContextAlloc(batch->context, sizeof(uint32) * batch->rows),
                     MemoryContextAllocZero(batch->context, sizeof(uint32) * batch->rows)};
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
                  twins);
    else
        pair_rows(results, count, batch, twins);
    return twins;
}
