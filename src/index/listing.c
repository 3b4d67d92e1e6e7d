/*
 * Keeps the headers of the indexes that this process has searched lately.
 *
 * No invalidation message is needed.  A rebuilt index, or a new one with the same OID, has another
 * edition or another file, so its old headers are never used again, and in time they are evicted.
 *
 * Headers are read without the metapage's lock, so one may be newer than the edition that it is
 * kept under.  But then that edition has ended, and no later search will ask for it.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "index/listing.h"

/* Enough for 100,000 segments of eight columns. */
#define CACHE_BYTES (32 << 20)

StaticAssertDecl(offsetof(GsSegment, columns) + sizeof(GsColumnSummary) * GS_COLUMNS_MAX ==
                     sizeof(GsSegment),
                 "a segment ends with its columns");

/* Listings point into this, so a header never changes once it is here. */
typedef struct Headers
{
    Oid index;

    /* SET TABLESPACE copies the edition with the file, so the edition alone is not enough. */
    Oid tablespace;
    Oid file;

    GsSegmentId edition;
    uint32 nslots;
    Size stride; /* a GsSegment, less the columns that the index lacks */
    Size size;
    int references; /* the cache's, and each listing's */
    dlist_node node;
    char *segments; /* by slot; one that is not marked sealed has to be read from the index */
} Headers;

typedef struct CacheEntry
{
    Oid index;
    Headers *headers;
} CacheEntry;

static struct
{
    MemoryContext context;
    HTAB *entries;
    dlist_head by_use; /* the latest first */
    Size bytes;
} cache;

static void
create_cache(void)
{
    HASHCTL options = {.keysize = sizeof(Oid), .entrysize = sizeof(CacheEntry)};

    cache.context = options.hcxt =
        AllocSetContextCreate(TopMemoryContext, "gpustr headers", ALLOCSET_SMALL_SIZES);
    cache.entries =
        hash_create("gpustr headers", 16, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
    dlist_init(&cache.by_use);
}

static void
release(void *headers)
{
    if (--((Headers *) headers)->references == 0)
        pfree(headers);
}

static void
forget(Headers *headers)
{
    (void) hash_search(cache.entries, &headers->index, HASH_REMOVE, NULL);
    dlist_delete(&headers->node);
    cache.bytes -= headers->size;
    release(headers);
}

static void
remember(Headers *headers)
{
    while (cache.bytes + headers->size > CACHE_BYTES)
        forget(dlist_tail_element(Headers, node, &cache.by_use));

    CacheEntry *entry = hash_search(cache.entries, &headers->index, HASH_ENTER, NULL);

    entry->headers = headers;
    dlist_push_head(&cache.by_use, &headers->node);
    cache.bytes += headers->size;
    headers->references++;
}

/* There is room for a whole GsSegment at the end, so that any of them can be copied as one. */
static Headers *
create_headers(const GsIndex *index)
{
    Size stride = offsetof(GsSegment, columns) + sizeof(GsColumnSummary) * index->ncolumns;
    Size size = MAXALIGN(sizeof(Headers)) + stride * index->meta.nslots + sizeof(GsSegment);
    Headers *headers =
        MemoryContextAllocExtended(cache.context, size, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);

    *headers = (Headers){RelationGetRelid(index->relation),
                         index->relation->rd_rel->reltablespace,
                         index->relation->rd_rel->relfilenode,
                         index->edition,
                         index->meta.nslots,
                         stride,
                         size,
                         .segments = (char *) headers + MAXALIGN(sizeof(Headers))};
    return headers;
}

/* The current memory context holds a reference to what this returns. */
static Headers *
get_headers(const GsIndex *index, bool *was_remembered)
{
    MemoryContextCallback *callback = palloc(sizeof(MemoryContextCallback));
    Oid oid = RelationGetRelid(index->relation);
    const CacheEntry *entry = hash_search(cache.entries, &oid, HASH_FIND, NULL);
    Headers *old = entry ? entry->headers : NULL;

    *was_remembered = old && old->tablespace == index->relation->rd_rel->reltablespace &&
                      old->file == index->relation->rd_rel->relfilenode &&
                      gs_is_same_id(old->edition, index->edition);

    Headers *headers =
        *was_remembered && old->nslots >= index->meta.nslots ? old : create_headers(index);

    headers->references++;
    *callback = (MemoryContextCallback){.func = release, .arg = headers};
    MemoryContextRegisterResetCallback(CurrentMemoryContext, callback);
    if (headers == old)
    {
        dlist_move_head(&cache.by_use, &headers->node);
        return headers;
    }
    if (*was_remembered)
        memcpy(headers->segments, old->segments, old->stride * old->nslots);
    if (old)
        forget(old);
    if (gs_has_edition(index) && headers->size <= CACHE_BYTES)
        remember(headers);
    return headers;
}

GsListing
gs_list_segments(const GsIndex *index)
{
    GsListing listing = {index->edition, index->meta.nslots,
                         .segments = palloc(sizeof(GsSegment *) * index->meta.nslots)};

    if (!cache.entries)
        create_cache();

    const Headers *headers = get_headers(index, &listing.was_remembered);

    for (uint32 slot = 0; slot < listing.nslots; slot++)
    {
        GsSegment *kept = (GsSegment *) (headers->segments + headers->stride * slot);

        listing.segments[slot] = kept;
        if (kept->header.is_sealed)
            continue;

        GsSegment segment = gs_segment_read(index, slot);

        if (segment.header.is_sealed)
            memcpy(kept, &segment, headers->stride);
        else
            listing.segments[slot] = memcpy(palloc(sizeof(segment)), &segment, sizeof(segment));
    }
    return listing;
}

bool
gs_listing_is_current(const GsListing *listing, const GsIndex *index)
{
    GsIndex now = *index;

    UnlockReleaseBuffer(gs_meta_lock(&now, BUFFER_LOCK_SHARE));
    return gs_has_edition(&now) && gs_is_same_id(now.edition, listing->edition);
}

const GsSegment *
gs_relist_segment(const GsIndex *index, uint32 slot, MemoryContext context)
{
    GsSegment *segment = MemoryContextAlloc(context, sizeof(GsSegment));

    *segment = gs_segment_read(index, slot);
    return segment;
}
