/* The keys lie in one array, in order of number.  The hash table holds only their numbers. */
#include "postgres.h"

#include "common/hashfn.h"

#include "compiler/automata/intern.h"

#define INITIAL_CAPACITY 32

typedef struct Entry
{
    int number;
    uint32 hash;
    char status;
} Entry;

static inline uint32
hash_key(const GsInterner *interner, int number)
{
    return hash_bytes(gs_interned_key(interner, number), (int) interner->key_size);
}

static inline bool
keys_equal(const GsInterner *interner, int a, int b)
{
    return memcmp(gs_interned_key(interner, a), gs_interned_key(interner, b), interner->key_size) ==
           0;
}

#define SH_PREFIX interned
#define SH_ELEMENT_TYPE Entry
#define SH_KEY_TYPE int
#define SH_KEY number
#define SH_HASH_KEY(table, key) hash_key((table)->private_data, key)
#define SH_EQUAL(table, a, b) keys_equal((table)->private_data, a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

GsInterner *
gs_interner_create(size_t key_size)
{
    GsInterner *interner = palloc(sizeof(GsInterner));

    *interner = (GsInterner){key_size, 0, INITIAL_CAPACITY, palloc(key_size * INITIAL_CAPACITY),
                             interned_create(CurrentMemoryContext, INITIAL_CAPACITY, interner)};
    return interner;
}

void
gs_interner_free(GsInterner *interner)
{
    interned_destroy(interner->table);
    pfree(interner->keys);
    pfree(interner);
}

/*
 * The table finds a key by its number, so this stores one under the next free number.  It keeps
 * that number only if it is then added.
 */
static int
stage(GsInterner *interner, const void *key)
{
    if (interner->count == interner->capacity)
    {
        interner->capacity *= 2;
        interner->keys = repalloc(interner->keys, interner->key_size * interner->capacity);
    }
    memcpy(interner->keys + interner->key_size * interner->count, key, interner->key_size);
    return interner->count;
}

int
gs_intern(GsInterner *interner, const void *key)
{
    bool found;
    int number = interned_insert(interner->table, stage(interner, key), &found)->number;

    if (!found)
        interner->count++;
    return number;
}

int
gs_interned_number(GsInterner *interner, const void *key)
{
    const Entry *entry = interned_lookup(interner->table, stage(interner, key));

    return entry ? entry->number : -1;
}
