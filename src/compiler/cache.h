/* This process's compiled patterns and matchers.  Results of queries are never kept. */
#ifndef GS_CACHE_H
#define GS_CACHE_H

/* A key starts with one of these bytes, which keeps the kinds of entry apart. */
#define GS_CACHE_PATTERN 'p'
#define GS_CACHE_MATCHER 'm'
#define GS_CACHE_SPANS 's'

/* NULL if there is no such entry. */
extern const void *gs_cache_find(const char *key, int key_size);

/*
 * gs_cache_begin switches to a new memory context and returns the old one.  gs_cache_end switches
 * back, and keeps the new context as the entry's memory.  Until then it is a child of the caller's
 * context, so an error in between leaks nothing.
 */
extern MemoryContext gs_cache_begin(void);
extern void gs_cache_end(MemoryContext caller, const char *key, int key_size, const void *value);

/*
 * Empties the cache if it has outgrown its limit, so the caller must hold no pointer into it.
 * Nothing else invalidates an entry.
 */
extern void gs_cache_trim(void);

#endif
