/* Puts a span program together, and caches it. */
#include "postgres.h"

#include "regex/regex.h"
#include "utils/memutils.h"

#include "compat.h"
#include "compiler/cache.h"
#include "compiler/front/pattern.h"
#include "compiler/spans/compile.h"
#include "compiler/spans/paths.h"
#include "compiler/spans/shape.h"

/* While a DFA is built, each of its states is a bitmap of the NFA's, so this bounds their size. */
#define NFA_STATES_MAX (1 << 14)

#define FIRST_WIDE_CHARACTER 0x80
#define FIRST_LEAD_BYTE 0xC0

StaticAssertDecl(GS_SPAN_EDGE == GS_END_CLASS, "the engine reads the compiler's classes");
StaticAssertDecl(GS_SPAN_PREFIX_MAX <= GS_LITERAL_MAX, "gs_find must take any prefix");

typedef struct Compiled
{
    const GsSpanProgram *program;
    const char *limitation;
} Compiled;

static const char out_of_time[] = "compiling would take too long";

/* Classes are numbered in order of their first character, so those of ASCII fit in a byte. */
static void
encode_classes(const GsCharMap *map, GsSpanProgram *header, StringInfo ranges)
{
    int block = 0;

    for (pg_wchar character = 0; character < FIRST_WIDE_CHARACTER; character++)
        header->ascii_class[character] = gs_charmap_class(map, character);
    for (int i = 0; i < map->nranges; i++)
    {
        pg_wchar end = gs_charmap_range_end(map, i);
        uint32 range = map->ranges[i].first << GS_RANGE_SHIFT | map->ranges[i].class;

        if (end <= FIRST_WIDE_CHARACTER)
            continue;
        for (; block < GS_SPAN_BLOCKS && (pg_wchar) block * GS_SPAN_BLOCK_SIZE < end; block++)
            header->block_range[block] = header->nranges;
        header->block_range[GS_SPAN_BLOCKS] = header->nranges++;
        appendBinaryStringInfoNT(ranges, (char *) &range, sizeof(range));
    }
}

static void
encode_starts(GsNfa *nfa, GsSpanProgram *header)
{
    const GsCharMap *map = nfa->map;
    bool may_be_empty;
    const bool *first_classes = gs_nfa_first_classes(nfa, &may_be_empty);
    bool may_be_wide = may_be_empty;

    for (int byte = 0; byte < FIRST_WIDE_CHARACTER; byte++)
        header->may_start[byte] = may_be_empty || first_classes[header->ascii_class[byte]];
    for (int i = 0; i < map->nranges; i++)
        may_be_wide |= gs_charmap_range_end(map, i) > FIRST_WIDE_CHARACTER &&
                       first_classes[map->ranges[i].class];
    memset(header->may_start + FIRST_LEAD_BYTE, may_be_wide,
           sizeof(header->may_start) - FIRST_LEAD_BYTE);
    header->prefix_length = gs_nfa_prefix(nfa, header->prefix, GS_SPAN_PREFIX_MAX);
}

/* NULL if the deadline has passed. */
static GsSpanProgram *
encode(const GsRegexTree *tree, uint64 groups, TimestampTz deadline)
{
    GsSpanProgram header = {.magic = GS_SPAN_MAGIC,
                            .ngroups = tree->ngroups,
                            .nclasses = tree->map->nclasses,
                            .prefers_shortest = tree->root->prefers_shortest,
                            .is_filter = tree->has_backreference};
    GsMoveTable *table = gs_move_table_create(tree, deadline);
    GsNfa *nfa = tree->root->nfa;
    StringInfoData ranges;
    StringInfoData steps;

    initStringInfo(&ranges);
    initStringInfo(&steps);
    encode_classes(tree->map, &header, &ranges);
    encode_starts(nfa, &header);
    header.search = gs_nfa_is_anchored(nfa) ? 0 : gs_search_dfa(table, nfa);
    header.whole = gs_span_dfa(table, nfa).first_row;
    gs_span_paths(table, groups, &steps, header.paths);
    if (table->is_late)
        return NULL;

    /* The validator wants room for a row or a lookaround after any place that a move names. */
    for (int i = 0; i < Max(tree->map->nclasses, GS_LOOK_MOVES); i++)
        appendBinaryStringInfoNT(&table->moves, (char *) &(uint32){GS_MOVE_LAST}, sizeof(uint32));
    header.nmoves = table->moves.len / sizeof(uint32);
    header.nsteps = steps.len / sizeof(GsSpanStep);
    header.size =
        gs_align_up(sizeof(header) + table->moves.len + ranges.len + steps.len, GS_SPAN_ALIGN);

    GsSpanProgram *program = palloc0(header.size);

    *program = header;
    memcpy(unconstify(uint32 *, gs_span_moves(program)), table->moves.data, table->moves.len);
    memcpy(unconstify(uint32 *, gs_span_ranges(program)), ranges.data, ranges.len);
    memcpy(unconstify(GsSpanStep *, gs_span_steps(program)), steps.data, steps.len);
    Assert(gs_span_program_is_valid(program, program->size));
    return program;
}

static bool
is_too_large(const GsRegexTree *tree)
{
    for (int i = 0; i < tree->nlookarounds; i++)
        if (tree->lookarounds[i].nfa->nstates > NFA_STATES_MAX)
            return true;
    return tree->root->nfa->nstates > NFA_STATES_MAX ||
           (uint32) tree->map->nclasses > GS_SPAN_CLASSES_MAX || tree->map->nranges > PG_UINT16_MAX;
}

static GsSpanProgram *
copy_of(const GsSpanProgram *program)
{
    return program ? memcpy(palloc(program->size), program, program->size) : NULL;
}

/* Only the result is left in the current memory context. */
static Compiled *
compile(const text *source, int flags, Oid collation, uint64 groups, TimestampTz deadline)
{
    Compiled *compiled = palloc0(sizeof(Compiled));
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr spans", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    int without_groups = (groups & ~GS_GROUP(0)) == 0 ? REG_NOSUB : 0;
    const GsRegexTree *tree = gs_regex_tree(source, (flags & ~REG_NOSUB) | without_groups,
                                            collation, &compiled->limitation);

    if (tree && is_too_large(tree))
        compiled->limitation = GS_TOO_LARGE;
    else if (tree)
    {
        compiled->program = encode(tree, groups, deadline);
        compiled->limitation = compiled->program ? NULL : out_of_time;
    }
    MemoryContextSwitchTo(caller);
    compiled->program = copy_of(compiled->program);
    MemoryContextDelete(scratch);
    return compiled;
}

static StringInfoData
key_of(const text *source, int flags, Oid collation, uint64 groups)
{
    StringInfoData key;

    groups &= ~GS_GROUP(0);
    initStringInfo(&key);
    appendStringInfoChar(&key, GS_CACHE_SPANS);
    appendBinaryStringInfo(&key, (const char *) &flags, sizeof(flags));
    appendBinaryStringInfo(&key, (const char *) &collation, sizeof(collation));
    appendBinaryStringInfo(&key, (const char *) &groups, sizeof(groups));
    appendBinaryStringInfo(&key, VARDATA_ANY(source), (int) VARSIZE_ANY_EXHDR(source));
    return key;
}

GsSpanProgram *
gs_span_cached(const text *source, int flags, Oid collation, uint64 groups)
{
    StringInfoData key = key_of(source, flags, collation, groups);
    const Compiled *compiled = gs_cache_find(key.data, key.len);

    pfree(key.data);
    return compiled ? copy_of(compiled->program) : NULL;
}

static GsSpanProgram *
find_or_compile(const text *source, int flags, Oid collation, uint64 groups, TimestampTz deadline,
                const char **limitation)
{
    *limitation = gs_source_limitation(source, collation);
    if (*limitation)
        return NULL;
    gs_cache_trim();

    StringInfoData key = key_of(source, flags, collation, groups);
    const Compiled *compiled = gs_cache_find(key.data, key.len);

    if (!compiled)
    {
        MemoryContext caller = gs_cache_begin();

        compiled = compile(source, flags, collation, groups, deadline);
        if (compiled->limitation == out_of_time)
        {
            MemoryContextDelete(MemoryContextSwitchTo(caller));
            pfree(key.data);
            *limitation = out_of_time;
            return NULL;
        }
        gs_cache_end(caller, key.data, key.len, compiled);
    }
    pfree(key.data);
    *limitation = compiled->limitation;
    return copy_of(compiled->program);
}

GsSpanProgram *
gs_span_compile(const text *source, int flags, Oid collation, uint64 groups,
                const char **limitation)
{
    return find_or_compile(source, flags, collation, groups, DT_NOEND, limitation);
}

GsSpanProgram *
gs_span_compile_by(TimestampTz deadline, const text *source, int flags, Oid collation,
                   uint64 groups, bool *is_late)
{
    const char *limitation;
    GsSpanProgram *program =
        find_or_compile(source, flags, collation, groups, deadline, &limitation);

    *is_late = limitation == out_of_time;
    return program;
}
