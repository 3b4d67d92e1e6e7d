/*
 * The trie is an open-addressed hash table of edges, keyed by node and class.  Unlike a DFA's
 * table, its size depends only on the needles' total length, and not on the number of classes.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "compiler/emit/encode.h"
#include "compiler/emit/trie.h"
#include "engine/sets.h"

#define OUTPUT_MASK ((1U << GS_TRIE_OUTPUT_BITS) - 1)

StaticAssertDecl(GS_NEEDLE_MAX <= GS_TRIE_DEPTH_MAX, "a walk must reach the end of every needle");

/* Returns the node where the needle ends. */
static uint32
insert(uint64_t *slots, uint32 nslots, const char *needle, const GsCharMap *map,
       const int *class_numbers)
{
    uint32 node = 0;

    for (const unsigned char *next = (const unsigned char *) needle; *next;
         next += pg_utf_mblen(next))
    {
        uint64 key = gs_trie_key(node, class_numbers[gs_charmap_class(map, utf8_to_unicode(next))]);

        node = gs_trie_probe(slots, nslots, key);
        slots[node] |= key << GS_TRIE_OUTPUT_BITS;
    }
    return node;
}

void
gs_encode_trie(StringInfo program, List *needles, const GsFolding *foldings, int nfoldings)
{
    int characters;
    const GsCharMap *map = gs_needles_charmap(needles, &characters);
    int *class_numbers = palloc(sizeof(int) * map->nclasses);
    int base = gs_encode_reserve(program, sizeof(GsTrie));
    GsTrie header = {.nslots = characters + characters / 2 + 2, .noutputs = list_length(needles)};
    const GsClassRange *ranges = gs_encode_alphabet(
        gs_fold_charmap_through(foldings, nfoldings, map), &header.alphabet, class_numbers);

    header.alphabet.ranges_offset =
        gs_encode_append(program, ranges, sizeof(GsClassRange) * header.alphabet.nranges) - base;
    header.slots_offset = gs_encode_reserve(program, sizeof(uint64) * header.nslots) - base;
    header.outputs_offset = gs_encode_reserve(program, sizeof(GsOutput) * header.noutputs) - base;

    uint64_t *slots = (uint64_t *) (program->data + base + header.slots_offset);
    GsOutput *outputs = (GsOutput *) (program->data + base + header.outputs_offset);

    /*
     * Equal needles end at one node, whose outputs form a list.  GsOutput.next has to point to a
     * later output, so the needles are inserted last to first.
     */
    for (int i = list_length(needles) - 1; i >= 0; i--)
    {
        const GsNeedle *needle = list_nth(needles, i);
        uint64_t *slot = &slots[insert(slots, header.nslots, needle->string, map, class_numbers)];

        CHECK_FOR_INTERRUPTS();
        outputs[i] = needle->outputs->outputs[0];
        outputs[i].next = Max(*slot & OUTPUT_MASK, 1) - 1;
        *slot = (*slot & ~(uint64) OUTPUT_MASK) | (i + 1);
    }
    gs_encode_finish_pass(program, base, GS_PASS_TRIE, &header, sizeof(header));
}
