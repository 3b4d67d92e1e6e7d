/*
 * Builds a matcher: compiles each pattern, gives it a place in a row's result, and has emit/fuse.c
 * write the program.  A result holds, in this order:
 *
 *   rank words       one for each GS_GROUP_FIRST, and one for each CASE
 *   answer bits      for the other groups
 *   recheck bits     one for each group that has a filter; then the unfinished and irregular bits
 *   candidate bits   only if there are rules, from a new word on: the verifier's working space
 *
 * An engine reports matches in any order, and can only OR a value into a word or keep the larger of
 * the two.  So "the first pattern that matches" is computed as a maximum, in which earlier patterns
 * have higher ranks and 0 means none.
 *
 * A filter sets its group's recheck bit and never an answer.  So a compiled group whose recheck bit
 * is clear has its exact answer, provided that the unfinished and irregular bits are clear too.
 *
 * For example, these four groups take 64 bits a row:
 *
 *   CASE WHEN s LIKE '%a%'    word 0 is 4
 *        WHEN s LIKE '%b%'    word 0 is 3; for a row with both letters it is 4
 *   s LIKE '%c%'              bit 32
 *   s ~ '(.)\1'               bit 33, which no engine sets; its filter sets recheck bit 34
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "compat.h"
#include "compiler/cache.h"
#include "compiler/emit/encode.h"
#include "compiler/emit/fuse.h"
#include "compiler/matcher.h"

/* Once compiling has taken this much memory, the remaining groups are left to PostgreSQL. */
#define COMPILE_BYTES_MAX (256 << 20)

/*
 * More patterns than this on one value are a "large set".  They are not merged into automata, but
 * become rules (emit/rule.h).  The needles of GS_SYNTAX_CONTAINS do not count.
 */
#define MERGED_PATTERNS_MAX 32

StaticAssertDecl(offsetof(GsGroup, count) ==
                     sizeof(GsGroupKind) + sizeof(GsDialect) + sizeof(GsFolding) + 2 * sizeof(int),
                 "a cache key must have no padding");

typedef struct Builder
{
    const GsGroup *groups;
    int ngroups;
    const GsPattern ***patterns; /* for each group that is not stock; NULL for a NULL source */
    GsMatcher *matcher;
    GsFusion fusion;
    int row_words;           /* with the candidate bits; 0 if there are no rules */
    StringInfoData rechecks; /* GsRecheck */
} Builder;

/* The cache key: each group's fields up to its count, and the text of its patterns. */
static void
make_key(StringInfo key, const GsGroup *groups, int ngroups)
{
    initStringInfo(key);
    appendStringInfoChar(key, GS_CACHE_MATCHER);
    for (const GsGroup *group = groups; group < groups + ngroups; group++)
    {
        appendBinaryStringInfo(key, (const char *) group, offsetof(GsGroup, count) + sizeof(int));
        for (int i = 0; i < group->count; i++)
        {
            const text *source = group->sources[i];
            int size = source ? (int) VARSIZE_ANY_EXHDR(source) : -1;

            appendBinaryStringInfo(key, (const char *) &size, sizeof(size));
            if (source)
                appendBinaryStringInfo(key, VARDATA_ANY(source), size);
        }
    }
}

static bool
is_large_set(const GsGroup *groups, int ngroups)
{
    int64 count = 0;

    for (int i = 0; i < ngroups; i++)
        count += groups[i].dialect.syntax == GS_SYNTAX_CONTAINS ? 0 : groups[i].count;
    return count > MERGED_PATTERNS_MAX;
}

/* NULL if the group is left to PostgreSQL. */
static const GsPattern **
compile_group(const GsGroup *group, bool in_large_set, int *second_tries)
{
    if (group->is_stock || group->count > gs_set_limit(group->dialect.syntax))
        return NULL;

    const GsPattern **patterns = palloc0(sizeof(GsPattern *) * group->count);

    for (int i = 0; i < group->count; i++)
    {
        CHECK_FOR_INTERRUPTS();
        if (!group->sources[i])
            continue;
        if (MemoryContextMemAllocated(CurrentMemoryContext, false) > COMPILE_BYTES_MAX)
            return NULL;
        patterns[i] =
            in_large_set ? gs_compile_for_set(group->dialect, group->sources[i], group->folding,
                                              second_tries)
                         : gs_compile_with_rules(group->dialect, group->sources[i], group->folding);
        if (patterns[i]->shape == GS_SHAPE_STOCK)
            return NULL;
    }
    return patterns;
}

/* Whether none of the group's patterns is a mere filter. */
static bool
is_exact(const Builder *builder, int group)
{
    for (int i = 0; i < builder->groups[group].count; i++)
        if (builder->patterns[group][i] && builder->patterns[group][i]->limitation)
            return false;
    return true;
}

/*
 * Whether the group answers in the rank word of this CASE.  An arm with a filter does not: a
 * recheck may find it false, and by then its rank would have hidden those of the later arms.
 */
static bool
is_ranked_arm(const Builder *builder, int group, int chain)
{
    return chain != GS_NO_CHAIN && builder->groups[group].chain == chain &&
           builder->patterns[group] && is_exact(builder, group);
}

static int
take_bits(Builder *builder, int count)
{
    builder->matcher->nbits += count;
    return builder->matcher->nbits - count;
}

/* Comes before place_bits, so that each rank is a whole, aligned word. */
static void
place_ranks(Builder *builder)
{
    GsPlacement *placements = builder->matcher->placements;

    Assert(builder->matcher->nbits == 0);
    for (int i = 0; i < builder->ngroups; i++)
    {
        const GsGroup *group = &builder->groups[i];

        if (builder->patterns[i] && group->kind == GS_GROUP_FIRST)
        {
            placements[i].rank_word = take_bits(builder, 32) / 32;
            placements[i].rank = group->count;
        }
        else if (is_ranked_arm(builder, i, group->chain) && placements[i].rank_word == GS_NOWHERE)
        {
            int word = take_bits(builder, 32) / 32;

            for (int arm = i; arm < builder->ngroups; arm++)
                if (is_ranked_arm(builder, arm, group->chain))
                {
                    placements[arm].rank_word = word;
                    placements[arm].rank = builder->ngroups - arm;
                }
        }
    }
}

static void
place_bits(Builder *builder)
{
    GsPlacement *placements = builder->matcher->placements;

    for (int i = 0; i < builder->ngroups; i++)
        if (builder->patterns[i] && placements[i].rank_word == GS_NOWHERE)
            placements[i].first_bit = take_bits(
                builder, builder->groups[i].kind == GS_GROUP_EACH ? builder->groups[i].count : 1);
    builder->matcher->first_recheck_bit = builder->matcher->nbits;
    for (int i = 0; i < builder->ngroups; i++)
        if (builder->patterns[i] && !is_exact(builder, i))
            placements[i].recheck_bit = take_bits(builder, 1);
}

static GsOutput
bit_output(uint32 bit)
{
    return (GsOutput){.value = 1U << (bit % 32), .word = bit / 32};
}

static GsOutput
pattern_output(const GsGroup *group, const GsPlacement *placement, int index)
{
    if (placement->rank_word == GS_NOWHERE)
        return bit_output(placement->first_bit + (group->kind == GS_GROUP_EACH ? index : 0));
    return (GsOutput){.value = placement->rank - (group->kind == GS_GROUP_FIRST ? index : 0),
                      .word = placement->rank_word,
                      .keep_max = true};
}

/*
 * How many leading bytes of a value can affect the answer.  For an anchored literal that is the
 * literal and one more character, which tells "equals" from "starts with".
 */
static uint32
pattern_reach(const GsGroup *group, const GsPattern *pattern)
{
    if (group->folding.kind != GS_FOLD_NONE || pattern->folding.kind != GS_FOLD_NONE ||
        (pattern->shape != GS_SHAPE_PREFIX && pattern->shape != GS_SHAPE_EQUALS))
        return GS_WHOLE_VALUE;
    return strlen(linitial(pattern->literals)) + MAX_MULTIBYTE_CHAR_LEN;
}

static void
add_group(Builder *builder, int index)
{
    const GsGroup *group = &builder->groups[index];
    GsMatcher *matcher = builder->matcher;
    GsPlacement *placement = &matcher->placements[index];

    for (int i = 0; i < group->count; i++)
    {
        const GsPattern *pattern = builder->patterns[index][i];

        CHECK_FOR_INTERRUPTS();
        if (!pattern)
            continue;
        matcher->reach = Max(matcher->reach, pattern_reach(group, pattern));
        gs_fusion_add(&builder->fusion, pattern, group->folding,
                      pattern->limitation ? bit_output(placement->recheck_bit)
                                          : pattern_output(group, placement, i));
        if (pattern->limitation)
            appendBinaryStringInfo(
                &builder->rechecks,
                (char *) &(GsRecheck){index, i, pattern_output(group, placement, i)},
                sizeof(GsRecheck));
    }
}

/*
 * Places the unfinished bit and the candidate bits, if there are rules.  Whether the irregular bit
 * is needed is not known until the patterns have been added, so one bit is kept free for it.
 */
static void
place_rules(Builder *builder)
{
    int count = 0;

    for (int i = 0; i < builder->ngroups; i++)
        for (int j = 0; builder->patterns[i] && j < builder->groups[i].count; j++)
            count += builder->patterns[i][j] ? list_length(builder->patterns[i][j]->rules) : 0;
    if (count == 0)
        return;
    builder->fusion.verifier.unfinished_bit = builder->matcher->unfinished_bit =
        take_bits(builder, 1);
    builder->row_words = builder->matcher->nbits / 32 + 1;
    builder->row_words += gs_fusion_expect_rules(&builder->fusion, count, builder->row_words);
}

/* Lays out the result and adds the patterns to the fusion, discarding any earlier attempt. */
static void
place_groups(Builder *builder)
{
    GsMatcher *matcher = builder->matcher;

    *matcher = (GsMatcher){.irregular_bit = GS_NOWHERE, .unfinished_bit = GS_NOWHERE};
    builder->row_words = 0;
    initStringInfo(&builder->rechecks);
    builder->fusion = (GsFusion){0};
    for (int i = 0; i < builder->ngroups; i++)
    {
        matcher->placements[i] =
            (GsPlacement){!builder->patterns[i], GS_NOWHERE, GS_NOWHERE, GS_NOWHERE};
        matcher->has_stock |= !builder->patterns[i];
    }
    place_ranks(builder);
    place_bits(builder);
    place_rules(builder);
    for (int i = 0; i < builder->ngroups; i++)
        if (builder->patterns[i])
            add_group(builder, i);
    if (gs_fusion_has_irregulars(&builder->fusion))
        matcher->irregular_bit = take_bits(builder, 1);
    Assert(builder->row_words == 0 ||
           matcher->nbits <= 32 * (int) builder->fusion.verifier.first_bucket_word);
    matcher->may_recheck = matcher->has_stock || matcher->nbits > matcher->first_recheck_bit;
}

static uint32
row_bits(const Builder *builder)
{
    int nbits = Max(builder->matcher->nbits, 32 * builder->row_words);

    return nbits > 32 ? TYPEALIGN(32, nbits) : pg_nextpower2_32(Max(nbits, 1));
}

/*
 * A recheck bit stands for all the filters of its group, which keeps a row's result small.  So that
 * only those that passed the row are put to PostgreSQL, this writes a second program, with a bit
 * for each GsRecheck.  One more bit takes the irregular and unfinished outputs, and is not read.
 */
static void
encode_filters(const Builder *builder, StringInfo program)
{
    const GsRecheck *rechecks = (const GsRecheck *) builder->rechecks.data;
    int count = builder->rechecks.len / (int) sizeof(GsRecheck);
    int words = count / 32 + 1;
    int nrules = 0;
    GsFusion fusion = {.verifier.unfinished_bit = count};

    for (int i = 0; i < count; i++)
        nrules += list_length(builder->patterns[0][rechecks[i].pattern]->rules);
    if (nrules > 0)
        words += gs_fusion_expect_rules(&fusion, nrules, words);
    for (int i = 0; i < count; i++)
        gs_fusion_add(&fusion, builder->patterns[0][rechecks[i].pattern],
                      builder->groups[0].folding, bit_output(i));
    gs_encode_begin(program, 32 * words);
    gs_fusion_encode(&fusion, bit_output(count), program);
}

static GsMatcher *
build(const GsGroup *groups, int ngroups, const StringInfoData *key)
{
    size_t header_size = offsetof(GsMatcher, placements) + sizeof(GsPlacement) * ngroups;
    bool in_large_set = is_large_set(groups, ngroups);
    Builder builder = {groups, ngroups, palloc(sizeof(GsPattern **) * ngroups),
                       palloc0(header_size)};
    int second_tries = GS_SECOND_TRIES;
    StringInfoData program;
    StringInfoData filters = {0};

    for (int i = 0; i < ngroups; i++)
        builder.patterns[i] = compile_group(&groups[i], in_large_set, &second_tries);
    place_groups(&builder);

    /* If the program would be too large, every group is left to PostgreSQL. */
    if (builder.fusion.size > GS_FUSION_SIZE_MAX)
    {
        memset(builder.patterns, 0, sizeof(GsPattern **) * ngroups);
        place_groups(&builder);
    }

    gs_encode_begin(&program, row_bits(&builder));
    gs_fusion_encode(&builder.fusion, bit_output(Max(builder.matcher->irregular_bit, 0)), &program);

    if (ngroups == 1 && builder.rechecks.len > (int) sizeof(GsRecheck))
        encode_filters(&builder, &filters);

    const GsProgram *header = (const GsProgram *) program.data;
    GsMatcher *matcher = builder.matcher;

    matcher->has_automaton = header->npasses > 0 && gs_first_pass(header)->kind != GS_PASS_LITERAL;
    matcher->program_offset = TYPEALIGN(GS_PROGRAM_ALIGN, header_size);
    matcher->filters_offset = matcher->program_offset + program.len;
    matcher->rechecks_offset = matcher->filters_offset + filters.len;
    matcher->key_offset = matcher->rechecks_offset + builder.rechecks.len;
    matcher->size = matcher->key_offset + key->len;
    matcher = repalloc(matcher, matcher->size);
    memcpy((char *) matcher + matcher->program_offset, program.data, program.len);
    if (filters.len > 0)
        memcpy((char *) matcher + matcher->filters_offset, filters.data, filters.len);
    memcpy((char *) matcher + matcher->rechecks_offset, builder.rechecks.data,
           builder.rechecks.len);
    memcpy((char *) matcher + matcher->key_offset, key->data, key->len);
    return matcher;
}

static GsMatcher *
copy_matcher(const GsMatcher *matcher, MemoryContext context)
{
    return memcpy(MemoryContextAlloc(context, matcher->size), matcher, matcher->size);
}

uint32
gs_matcher_hash(const GsMatcher *matcher)
{
    return hash_bytes((const unsigned char *) matcher + matcher->key_offset,
                      (int) (matcher->size - matcher->key_offset));
}

void
gs_matcher_adopt(const GsMatcher *matcher)
{
    const char *key = (const char *) matcher + matcher->key_offset;
    int key_size = (int) (matcher->size - matcher->key_offset);

    if (!gs_cache_find(key, key_size))
    {
        MemoryContext caller = gs_cache_begin();

        gs_cache_end(caller, key, key_size, copy_matcher(matcher, CurrentMemoryContext));
    }
}

GsMatcher *
gs_matcher_compile(const GsGroup *groups, int ngroups)
{
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr compiler", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    StringInfoData key;

    make_key(&key, groups, ngroups);

    const GsMatcher *matcher = gs_cache_find(key.data, key.len);

    if (!matcher)
    {
        /* Building reads cached patterns, so the cache can be trimmed only afterwards. */
        matcher = build(groups, ngroups, &key);
        gs_cache_trim();
        gs_matcher_adopt(matcher);
    }

    GsMatcher *copy = copy_matcher(matcher, caller);

    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
    return copy;
}
