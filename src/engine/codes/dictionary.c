/* Builds the index by which dictionary.h finds the longest symbol. */
#include "engine/codes/dictionary.h"

_Static_assert(GS_NODES_MAX < 1 << GS_EDGE_SLOT_BITS, "a probe must end at an empty slot");

static void
add_short_symbol(GsSymbolIndex *index, GsSymbol symbol, uint32_t code)
{
    if (symbol.length == 2)
        index->by_two_bytes[symbol.bytes[0] | symbol.bytes[1] << 8] = GS_CODES | code;
    else
        for (uint32_t second = 0; second <= UINT8_MAX; second++)
            index->by_two_bytes[symbol.bytes[0] | second << 8] = code;
}

static void
add_long_symbol(GsSymbolIndex *index, GsSymbol symbol, uint32_t code)
{
    GsPrefix shorter = gs_longest_symbol(index, symbol.bytes);
    uint8_t *child_lengths = &index->root_lengths[gs_root_slot(gs_load_word(symbol.bytes))];
    uint32_t node = 0;
    uint64_t path = 0;

    for (uint32_t done = 0; done < symbol.length; done += GS_WORD_BYTES)
    {
        uint32_t length = gs_least(symbol.length - done, GS_WORD_BYTES);
        uint64_t word = gs_first_bytes(gs_load_word(symbol.bytes + done), length);

        path = gs_path_hash(path, word, length);

        uint16_t *slot = &index->slots[gs_edge_slot(index, path, node, word, length)];

        if (*slot == 0)
        {
            *slot = index->nnodes++;
            index->nodes[*slot] = (GsSymbolNode){word, node, length, 0, shorter};
            *child_lengths |= 1U << (length - 1);
        }
        node = *slot;
        child_lengths = &index->nodes[node].child_lengths;
    }
    index->nodes[node].longest = (GsPrefix){code, symbol.length};
}

/* Shorter symbols go in first, so that a new node can ask which of them its path begins with. */
void
gs_index_symbols(GsSymbolIndex *index, const GsDictionary *dictionary)
{
    uint32_t ender = 0;
    uint32_t other = dictionary->nenders;

    memset(index->root_lengths, 0, sizeof(index->root_lengths));
    memset(index->slots, 0, sizeof(index->slots));
    index->nnodes = 1;
    while (ender < dictionary->nenders || other < dictionary->count)
    {
        bool takes_ender =
            other == dictionary->count ||
            (ender < dictionary->nenders && gs_dictionary_symbol(dictionary, ender).length <
                                                gs_dictionary_symbol(dictionary, other).length);
        uint32_t code = takes_ender ? ender++ : other++;
        GsSymbol symbol = gs_dictionary_symbol(dictionary, code);

        if (symbol.length <= 2)
            add_short_symbol(index, symbol, code);
        else
            add_long_symbol(index, symbol, code);
    }
}
