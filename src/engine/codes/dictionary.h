/*
 * A dictionary as the encoder holds it, and the search for the longest symbol that a text begins
 * with, in which both training and encoding spend their time.
 *
 * Symbols of one or two bytes are found in a table.  The others are in a hashed trie whose edges
 * are words of eight bytes, except that the edge to a leaf may be shorter.  A search follows whole
 * words as far as it can, and then tries only those shorter lengths that the node has.
 */
#ifndef GS_CODES_DICTIONARY_H
#define GS_CODES_DICTIONARY_H

#include "engine/codes/format.h"

#define GS_WORD_BYTES 8
#define GS_EDGE_SLOT_BITS 16
#define GS_ROOT_SLOT_BITS 15

/* The root, a node for each whole word, and a leaf for each symbol. */
#define GS_NODES_MAX (1 + GS_SPELLINGS_MAX / GS_WORD_BYTES + GS_CODES)

/*
 * Has every single byte, so any text can be encoded.  The "enders", which end a row, come first.
 * Both they and the others are in order of length, so that neighbouring GPU threads get symbols of
 * like length.
 */
typedef struct GsDictionary
{
    uint32_t count;
    uint32_t nenders;
    uint32_t spellings_size;
    uint32_t symbols[GS_CODES]; /* these two are laid out as in format.h */
    uint8_t spellings[GS_SPELLINGS_MAX + GS_SPELLINGS_PADDING];
} GsDictionary;

typedef struct GsPrefix
{
    uint16_t code;
    uint16_t length;
} GsPrefix;

typedef struct GsSymbolNode
{
    uint64_t word; /* on the edge from its parent */
    uint16_t parent;
    uint8_t word_length;
    uint8_t child_lengths; /* bit n - 1 is set if an edge of n bytes leaves it */
    GsPrefix longest;      /* of the symbols that its path begins with */
} GsSymbolNode;

typedef struct GsSymbolIndex
{
    uint16_t by_two_bytes[1 << 16]; /* (length - 1) << GS_CODE_BITS | code */

    /* The root has edges of every length, so its child_lengths go by a hash of three bytes. */
    uint8_t root_lengths[1 << GS_ROOT_SLOT_BITS];
    uint16_t slots[1 << GS_EDGE_SLOT_BITS]; /* a node, or 0 if empty */
    uint32_t nnodes;
    GsSymbolNode nodes[GS_NODES_MAX];
} GsSymbolIndex;

static inline GsSymbol
gs_dictionary_symbol(const GsDictionary *dictionary, uint32_t code)
{
    uint32_t packed = dictionary->symbols[code];

    return (GsSymbol){dictionary->spellings + (packed >> 8), packed & GS_SYMBOL_MAX};
}

static inline uint64_t
gs_first_bytes(uint64_t word, uint32_t length)
{
    return word & UINT64_MAX >> (64 - 8 * length);
}

/* Depends on the text alone, so that the next word's probe need not wait for this one's. */
static inline uint64_t
gs_path_hash(uint64_t parent_hash, uint64_t word, uint32_t length)
{
    return (((parent_hash >> 32) + length) ^ word) * 0x9E3779B97F4A7C15ULL;
}

static inline uint32_t
gs_root_slot(uint64_t word)
{
    return (uint32_t) (word << 8) * 0x9E3779B1U >> (32 - GS_ROOT_SLOT_BITS);
}

/* The slot that has this edge, or else the empty one where it belongs. */
static inline uint32_t
gs_edge_slot(const GsSymbolIndex *index, uint64_t hash, uint32_t parent, uint64_t word,
             uint32_t length)
{
    uint32_t slot = hash >> (64 - GS_EDGE_SLOT_BITS);

    for (; index->slots[slot] != 0; slot = (slot + 1) % (1 << GS_EDGE_SLOT_BITS))
    {
        const GsSymbolNode *node = &index->nodes[index->slots[slot]];

        if (node->word == word && node->parent == parent && node->word_length == length)
            break;
    }
    return slot;
}

/* Reads up to a word past the symbol's end or the next zero byte. */
GS_INLINE GsPrefix
gs_longest_symbol(const GsSymbolIndex *index, const uint8_t *text)
{
    const uint32_t whole_word = 1U << (GS_WORD_BYTES - 1);
    uint64_t word = gs_load_word(text);
    uint32_t shortest = index->by_two_bytes[word & UINT16_MAX];
    GsPrefix longest = {shortest % GS_CODES, shortest / GS_CODES + 1};
    uint32_t lengths = index->root_lengths[gs_root_slot(word)];
    uint32_t node = 0;
    uint64_t path = 0;

    while (lengths & whole_word)
    {
        uint64_t hash = gs_path_hash(path, word, GS_WORD_BYTES);
        uint32_t child = index->slots[gs_edge_slot(index, hash, node, word, GS_WORD_BYTES)];

        if (child == 0)
            break;
        node = child;
        path = hash;
        longest = index->nodes[node].longest;
        lengths = index->nodes[node].child_lengths;
        text += GS_WORD_BYTES;
        word = gs_load_word(text);
    }
    for (lengths &= ~whole_word; lengths != 0;)
    {
        uint32_t length = 32 - __builtin_clz(lengths);
        uint64_t part = gs_first_bytes(word, length);
        uint32_t leaf =
            index->slots[gs_edge_slot(index, gs_path_hash(path, part, length), node, part, length)];

        if (leaf != 0)
            return index->nodes[leaf].longest;
        lengths ^= 1U << (length - 1);
    }
    return longest;
}

extern void gs_index_symbols(GsSymbolIndex *index, const GsDictionary *dictionary);

#endif
