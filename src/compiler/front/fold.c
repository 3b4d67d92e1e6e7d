/*
 * Builds a folding's table by calling PostgreSQL's lower() or upper() on every code point that
 * could have a case, so that it agrees with the collation whichever library provides that.  A
 * process keeps its tables.
 *
 * The text itself is never folded.  An automaton sees only the class of each character, so it is
 * enough to move each character into the class of its folded form.  For ILIKE '%k%' in a Unicode
 * locale, "K" and the Kelvin sign (U+212A) join the class of "k", and the transitions stay the
 * same.
 *
 * That is exact for a row whose characters each fold to one character, whatever their neighbours.
 * The others are "irregular".  With ICU, upper() turns sharp s (U+00DF) into "SS", and lower()
 * gives capital sigma a different form at the end of a word.  The program flags every row that has
 * an irregular character, and PostgreSQL rechecks it, so no match is lost.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "compat.h"
#include "compiler/front/fold.h"
#include "engine/program.h"

/* Nearly all of Unicode has no case, so one call tests this many characters for any change. */
#define BLOCK_CHARACTERS 256

#define CAPITAL_SIGMA 0x03A3
#define FIRST_NON_ASCII 0x80

typedef struct Change
{
    pg_wchar from;
    pg_wchar to;
} Change;

typedef struct FoldTable
{
    GsFolding folding;
    StringInfoData changes; /* an array of Change, in ascending order */
    GsCharMap *irregulars;
} FoldTable;

/*
 * What Unicode sets aside for scripts and signs that have no case, or for private use.  Leaving
 * these out spares a session's first ILIKE more than nine tenths of the work.  The bounds must be
 * multiples of BLOCK_CHARACTERS, since a block is judged by its first character.
 */
static const struct
{
    pg_wchar first;
    pg_wchar end;
} caseless[] = {
    {0x3400, 0xA000},              /* Han */
    {0xAC00, 0xFB00},              /* Hangul, surrogates, private use, and Han again */
    {0x12000, 0x15000},            /* cuneiform and hieroglyphs */
    {0x17000, 0x1B000},            /* Tangut, Khitan, and other large scripts of East Asia */
    {0x20000, GS_CODE_POINT_LIMIT} /* Han, tags, and private use */
};

static List *tables;

text *
gs_fold_text(GsFolding folding, const text *string)
{
    return DatumGetTextPP(DirectFunctionCall1Coll(folding.kind == GS_FOLD_LOWER ? lower : upper,
                                                  folding.collation, PointerGetDatum(string)));
}

static char *
encode(const pg_wchar *characters, int count)
{
    char *string = palloc((size_t) count * MAX_MULTIBYTE_CHAR_LEN + 1);

    pg_wchar2mb_with_len(characters, string, count);
    return string;
}

static char *
fold_characters(GsFolding folding, const pg_wchar *characters, int count)
{
    return text_to_cstring(gs_fold_text(folding, cstring_to_text(encode(characters, count))));
}

static bool
depends_on_context(GsFolding folding, pg_wchar first, pg_wchar second)
{
    const pg_wchar pair[] = {first, second};
    char *apart =
        psprintf("%s%s", fold_characters(folding, &first, 1), fold_characters(folding, &second, 1));

    return strcmp(fold_characters(folding, pair, 2), apart) != 0;
}

/*
 * Whether the collation has a language's own rules, under which folding depends on context.  If so,
 * every character outside ASCII is taken to be irregular.
 *
 * Besides final sigma, Unicode's conditional case rules belong to Turkish, Azeri and Lithuanian
 * (marks after I and i), and ICU adds its own for Greek (accents) and Armenian (one ligature, which
 * is irregular anyway).  Each of the pairs below triggers one of these rules.
 */
static bool
has_language_rules(GsFolding folding)
{
    static const pg_wchar pairs[][2] = {
        {'I', 0x0307}, {'I', 0x0300}, {'i', 0x0307}, {0x03AC, 0x03B9}, {0x03B1, 0x0301}};

    for (size_t i = 0; i < lengthof(pairs); i++)
        if (depends_on_context(folding, pairs[i][0], pairs[i][1]))
            return true;
    return false;
}

static void
learn_character(FoldTable *table, pg_wchar character)
{
    const char *folded = fold_characters(table->folding, &character, 1);
    Change change = {character, utf8_to_unicode((const unsigned char *) folded)};

    if (pg_mbstrlen(folded) != 1 ||
        (character == CAPITAL_SIGMA && depends_on_context(table->folding, 'A', CAPITAL_SIGMA)))
    {
        gs_charmap_extend(table->irregulars, character, GS_IRREGULAR_CLASS);
        gs_charmap_extend(table->irregulars, character + 1, GS_REGULAR_CLASS);
    }
    else if (change.to != character)
        appendBinaryStringInfo(&table->changes, (const char *) &change, sizeof(change));
}

static void
learn_block(FoldTable *table, pg_wchar first, pg_wchar end)
{
    pg_wchar block[BLOCK_CHARACTERS];
    int count = 0;

    for (pg_wchar character = Max(first, 1); character < end; character++)
        block[count++] = character;
    if (strcmp(fold_characters(table->folding, block, count), encode(block, count)) != 0)
        for (int i = 0; i < count; i++)
            learn_character(table, block[i]);
}

static bool
may_have_case(pg_wchar character)
{
    for (size_t i = 0; i < lengthof(caseless); i++)
        if (character >= caseless[i].first && character < caseless[i].end)
            return false;
    return true;
}

/*
 * The table's arrays are allocated before the switch to the scratch context.  They stay in the
 * caller's context as they grow, since repalloc keeps a chunk in its own.
 */
static FoldTable *
build_table(GsFolding folding)
{
    FoldTable *table = palloc(sizeof(FoldTable));
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr fold scratch", ALLOCSET_DEFAULT_SIZES);

    table->folding = folding;
    initStringInfo(&table->changes);
    table->irregulars = gs_charmap_create();
    gs_charmap_extend(table->irregulars, 1, GS_REGULAR_CLASS);

    MemoryContext caller = MemoryContextSwitchTo(scratch);

    if (folding.collation == C_COLLATION_OID)
        learn_block(table, 0, FIRST_NON_ASCII);
    else if (has_language_rules(folding))
    {
        learn_block(table, 0, FIRST_NON_ASCII);
        gs_charmap_extend(table->irregulars, FIRST_NON_ASCII, GS_IRREGULAR_CLASS);
    }
    else
        for (pg_wchar first = 0; first < GS_CODE_POINT_LIMIT; first += BLOCK_CHARACTERS)
        {
            CHECK_FOR_INTERRUPTS();
            if (may_have_case(first))
                learn_block(table, first, first + BLOCK_CHARACTERS);
            MemoryContextReset(scratch);
        }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
    return table;
}

static const FoldTable *
find_table(GsFolding folding)
{
    ListCell *cell;

    foreach(cell, tables)
    {
        const FoldTable *table = lfirst(cell);

        if (gs_foldings_equal(table->folding, folding))
            return table;
    }
    return NULL;
}

/* A new table moves under TopMemoryContext only when complete, so that an error leaks nothing. */
static const FoldTable *
get_table(GsFolding folding)
{
    const FoldTable *found = find_table(folding);

    if (found)
        return found;

    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr fold table", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    FoldTable *table = build_table(folding);

    MemoryContextSwitchTo(TopMemoryContext);
    tables = lappend(tables, table);
    MemoryContextSetParent(context, TopMemoryContext);
    MemoryContextSwitchTo(caller);
    return table;
}

const GsCharMap *
gs_fold_charmap(GsFolding folding, const GsCharMap *map)
{
    if (folding.kind == GS_FOLD_NONE)
        return map;

    const FoldTable *table = get_table(folding);
    const Change *change = (const Change *) table->changes.data;
    const Change *end = change + table->changes.len / sizeof(Change);
    GsCharMap *folded = gs_charmap_create();

    for (int i = 1; i < map->nranges; i++)
    {
        gs_charmap_extend(folded, map->ranges[i].first, map->ranges[i].class);
        for (; change < end && change->from < gs_charmap_range_end(map, i); change++)
        {
            gs_charmap_extend(folded, change->from, gs_charmap_class(map, change->to));
            gs_charmap_extend(folded, change->from + 1, map->ranges[i].class);
        }
    }

    /* A class may have lost all its characters, but the machine still has a column for it. */
    folded->nclasses = map->nclasses;
    return folded;
}

/* The map is for the text after the last folding, so this works backwards from that one. */
const GsCharMap *
gs_fold_charmap_through(const GsFolding *foldings, int count, const GsCharMap *map)
{
    while (count > 0)
        map = gs_fold_charmap(foldings[--count], map);
    return map;
}

const GsCharMap *
gs_fold_irregulars(GsFolding folding)
{
    if (folding.kind == GS_FOLD_NONE)
        return NULL;

    const GsCharMap *irregulars = get_table(folding)->irregulars;

    return irregulars->nclasses > GS_IRREGULAR_CLASS ? irregulars : NULL;
}

bool
gs_fold_is_ready(GsFolding folding)
{
    return folding.kind == GS_FOLD_NONE || find_table(folding) != NULL;
}
