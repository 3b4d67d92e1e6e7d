/* Numbers distinct keys of one size 0, 1, 2, ... in the order they are first seen. */
#ifndef GS_INTERN_H
#define GS_INTERN_H

typedef struct GsInterner
{
    size_t key_size;
    int count;
    int capacity;
    char *keys;
    struct interned_hash *table;
} GsInterner;

extern GsInterner *gs_interner_create(size_t key_size);
extern void gs_interner_free(GsInterner *interner);

/* "key" must not point into the interner, whose keys move as it grows. */
extern int gs_intern(GsInterner *interner, const void *key);

/* The same, but -1 for a key that has not been seen, which is not added. */
extern int gs_interned_number(GsInterner *interner, const void *key);

static inline const void *
gs_interned_key(const GsInterner *interner, int number)
{
    return interner->keys + (size_t) number * interner->key_size;
}

#endif
