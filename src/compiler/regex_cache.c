/*
 * A hash table of compiled regexes, bounded by their bytes.  A full cache evicts at random: a set
 * is tried in the same order on every row, so evicting the least recently used would miss every
 * time.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "client/shared.h"
#include "compat.h"
#include "compiler/front/regex_guts.h"
#include "compiler/regex_cache.h"

#define CACHE_BYTES_MAX (64 << 20)

typedef struct Key
{
    const char *source;
    int size;
    int flags;
    Oid collation;
} Key;

typedef struct Entry
{
    Key key;
    regex_t *regex;
    MemoryContext context;
    size_t bytes;
} Entry;

static MemoryContext cache_context;
static HTAB *table;
static List *entries;
static size_t cache_bytes;

static uint32
hash_key(const void *key, Size unused)
{
    return hash_bytes((const unsigned char *) ((const Key *) key)->source,
                      ((const Key *) key)->size);
}

static int
compare_keys(const void *a, const void *b, Size unused)
{
    const Key *left = a;
    const Key *right = b;

    return left->size != right->size || left->flags != right->flags ||
           left->collation != right->collation ||
           memcmp(left->source, right->source, left->size) != 0;
}

static void
create_cache(void)
{
    if (!cache_context)
        cache_context =
            AllocSetContextCreate(TopMemoryContext, "gpustr regexes", ALLOCSET_SMALL_SIZES);

    HASHCTL control = {.keysize = sizeof(Key),
                       .entrysize = sizeof(Entry),
                       .hash = hash_key,
                       .match = compare_keys,
                       .hcxt = cache_context};

    table = hash_create("gpustr regex index", 64, &control,
                        HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
}

static size_t
nfa_bytes(const struct cnfa *nfa)
{
    size_t arcs = 0;

    for (int state = 0; state < nfa->nstates; state++)
        for (const struct carc *arc = nfa->states[state]; arc->co != COLORLESS; arc++)
            arcs++;
    return (arcs + nfa->nstates) * sizeof(struct carc) + nfa->nstates * (sizeof(void *) + 1);
}

/* The size of a compiled regex, for the versions that keep it outside any memory context. */
static size_t
regex_bytes(const regex_t *regex)
{
    const struct guts *guts = (struct guts *) regex->re_guts;
    const struct colormap *colors = &guts->cmap;
    size_t bytes = sizeof(*guts) + nfa_bytes(&guts->search) + sizeof(color) * (MAX_SIMPLE_CHR + 1) +
                   sizeof(struct colordesc) * colors->ncds +
                   sizeof(colormaprange) * colors->numcmranges +
                   sizeof(color) * colors->maxarrayrows * colors->hiarraycols;
    List *nodes = list_make1(guts->tree);

    for (int i = 1; i < guts->nlacons; i++)
        bytes += sizeof(struct subre) + nfa_bytes(&guts->lacons[i].cnfa);
    for (int i = 0; i < list_length(nodes); i++)
    {
        const struct subre *node = list_nth(nodes, i);

        bytes += sizeof(*node) + nfa_bytes(&node->cnfa);
        for (struct subre *child = node->child; child; child = child->sibling)
            nodes = lappend(nodes, child);
    }
    list_free(nodes);
    return bytes;
}

/* The callback of an entry's context, so that a regex is freed with it whatever has failed. */
static void
free_regex(void *regex)
{
    pg_regfree(regex);
}

static void
evict_one(void)
{
    static pg_prng_state random = {1, 1};
    ListCell *cell =
        list_nth_cell(entries, (int) pg_prng_uint64_range(&random, 0, list_length(entries) - 1));
    Entry *entry = lfirst(cell);
    MemoryContext context = entry->context;

    cache_bytes -= entry->bytes;
    lfirst(cell) = llast(entries);
    entries = list_delete_last(entries);
    hash_search(table, &entry->key, HASH_REMOVE, NULL);
    MemoryContextDelete(context);
}

static pg_wchar *
to_characters(const char *bytes, int size, int *count)
{
    pg_wchar *characters = palloc(sizeof(pg_wchar) * ((size_t) size + 1));

    *count = pg_mb2wchar_with_len(bytes, characters, size);
    return characters;
}

/* Compiles into the current context, which then owns the regex.  NULL if it is invalid. */
static regex_t *
compile(Key key)
{
    regex_t *regex = palloc(sizeof(regex_t));
    MemoryContextCallback *callback = palloc(sizeof(MemoryContextCallback));
    int count;
    pg_wchar *characters = to_characters(key.source, key.size, &count);

    if (pg_regcomp(regex, characters, count, key.flags, key.collation) != REG_OKAY)
        return NULL;
    *callback = (MemoryContextCallback){free_regex, regex};
    if (GS_REGEX_USES_MALLOC)
        MemoryContextRegisterResetCallback(CurrentMemoryContext, callback);
    pfree(characters);
    return regex;
}

/* Until it is in the table, an entry's context is the caller's child, so errors leak nothing. */
static Entry *
add_entry(Key key)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr regex", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    regex_t *regex = compile(key);

    key.source = memcpy(palloc(key.size), key.source, key.size);
    MemoryContextSwitchTo(caller);
    if (!regex)
    {
        MemoryContextDelete(context);
        return NULL;
    }
    gs_count_recheck(GS_COMPILATIONS);

    size_t bytes =
        MemoryContextMemAllocated(context, true) + (GS_REGEX_USES_MALLOC ? regex_bytes(regex) : 0);

    while (entries && cache_bytes + bytes > CACHE_BYTES_MAX)
        evict_one();

    Entry *entry = hash_search(table, &key, HASH_ENTER, NULL);

    *entry = (Entry){key, regex, context, bytes};
    MemoryContextSetParent(context, cache_context);
    MemoryContextSwitchTo(cache_context);
    entries = lappend(entries, entry);
    MemoryContextSwitchTo(caller);
    cache_bytes += bytes;
    return entry;
}

GsRegexOutcome
gs_run_cached_regex(const text *source, int flags, Oid collation, const text *subject)
{
    Key key = {VARDATA_ANY(source), (int) VARSIZE_ANY_EXHDR(source), flags, collation};

    if (!table)
        create_cache();

    Entry *entry = hash_search(table, &key, HASH_FIND, NULL);

    if (!entry)
        entry = add_entry(key);
    if (!entry)
        return GS_REGEX_FAILED;

    int count;
    pg_wchar *characters =
        to_characters(VARDATA_ANY(subject), (int) VARSIZE_ANY_EXHDR(subject), &count);
    int status = pg_regexec(entry->regex, characters, count, 0, NULL, 0, NULL, 0);

    pfree(characters);
    return status == REG_OKAY      ? GS_REGEX_MATCH
           : status == REG_NOMATCH ? GS_REGEX_NO_MATCH
                                   : GS_REGEX_FAILED;
}
