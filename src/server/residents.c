/*
 * Keeps each index's resident segments, and evicts those of the least recently used index.
 * A slot has a list of images, all of one segment, which are evicted together.  Images are
 * reference-counted, so that one can be evicted while a request is reading it.
 */
#include "server/residents.h"

#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/clock.h"
#include "server/pool.h"
#include "server/turns.h"

/* An index counts as in use for this long after a search. */
#define IN_USE_MS 60000

/* The arena rounds a block's size up to this. */
#define BLOCK_ALIGN 512

typedef struct Index
{
    char path[GS_PATH_SIZE];
    int file; /* kept open, since another may come to have its path */
    double last_use_ms;
    uint32_t nslots;
    GsResident **slots;
    GsResidency total;
    struct Index *next;
} Index;

static struct
{
    const GsDevice *device;
    pthread_mutex_t lock; /* guards the rest; never held across a call to the device */
    Index *indexes;       /* the most recently used first */
    uint64_t bytes;       /* in slots, or reserved for one */
    GsResident *unused;   /* for gs_residents_free_unused */
} store = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct
{
    /* Held across calls to the device, so one who needs room waits for another's freeing. */
    pthread_mutex_t lock;
    bool needs_trimming;
} arena = {.lock = PTHREAD_MUTEX_INITIALIZER};

void
gs_residents_init(const GsDevice *device)
{
    store.device = device;
}

static uint64_t
footprint(const GsImage *image)
{
    return gs_align_up(gs_image_size(image), BLOCK_ALIGN);
}

static void
lock(void)
{
    pthread_mutex_lock(&store.lock);
}

static void
unlock(void)
{
    pthread_mutex_unlock(&store.lock);
}

/* Gaps in the arena may take half of what is left for buffers, and no more. */
static uint64_t
arena_limit(uint64_t limit)
{
    return (gs_resident_limit(limit) + limit) / 2;
}

/* Gives the arena back the blocks of the images that have been let go.  Waits for no other work. */
static void
discard_unused(void)
{
    pthread_mutex_lock(&arena.lock);
    lock();

    GsResident *next = store.unused;

    store.unused = NULL;
    unlock();
    if (next)
    {
        GsTicket ticket;

        gs_turn_begin(&ticket, GS_TURN_SHORT);
        while (next)
        {
            GsResident *resident = next;

            next = resident->next;
            store.device->discard(resident->block);
            gs_pool_release(footprint(&resident->image));
            free(resident);
        }
        (void) gs_turn_end(&ticket);
        arena.needs_trimming = true;
    }
    pthread_mutex_unlock(&arena.lock);
}

/* Discards this block too, unless it is NULL. */
static void
trim_arena(void *block)
{
    pthread_mutex_lock(&arena.lock);
    if (arena.needs_trimming || block)
    {
        GsTicket ticket;

        gs_turn_begin(&ticket, GS_TURN_FREEING);
        if (block)
            store.device->discard(block);
        store.device->trim();
        gs_pool_set_arena_size(store.device->arena_size());
        (void) gs_turn_end(&ticket);
        arena.needs_trimming = false;
    }
    pthread_mutex_unlock(&arena.lock);
}

/* Books the arena's size after a new block.  False if it has grown past a limit. */
static bool
book_arena(uint64_t limit)
{
    pthread_mutex_lock(&arena.lock);

    uint64_t size = store.device->arena_size();
    bool fits = size <= arena_limit(limit);

    if (fits)
        gs_pool_set_arena_size(size);
    pthread_mutex_unlock(&arena.lock);
    return fits && gs_pool_reserve(0, limit);
}

void
gs_residents_free_unused(void)
{
    discard_unused();
    trim_arena(NULL);
}

static void
release(GsResident *resident)
{
    assert(!resident || resident->references > 0);
    if (resident && --resident->references == 0)
    {
        resident->next = store.unused;
        store.unused = resident;
    }
}

static GsResidency
residency_of(const GsResident *images)
{
    GsResidency total = {images != NULL, 0, 0};

    for (const GsResident *resident = images; resident; resident = resident->next)
    {
        if (resident->image.rows > total.entries)
            total.entries = resident->image.rows;
        total.bytes += footprint(&resident->image);
    }
    return total;
}

/* Brings the index's total up to date, after a change to a slot that had so much before. */
static void
recount(Index *index, uint32_t slot, GsResidency before)
{
    GsResidency after = residency_of(index->slots[slot]);

    index->total.segments += after.segments - before.segments;
    index->total.entries += after.entries - before.entries;
    index->total.bytes += after.bytes - before.bytes;
}

static void
unlink_image(GsResident **link)
{
    GsResident *resident = *link;

    *link = resident->next;
    store.bytes -= footprint(&resident->image);
    release(resident);
}

static void
vacate(Index *index, uint32_t slot)
{
    GsResidency before = residency_of(index->slots[slot]);

    while (index->slots[slot])
        unlink_image(&index->slots[slot]);
    recount(index, slot, before);
}

/* The link to an image, or else the end of its slot's list.  Lets another segment there go. */
static GsResident **
find_image(Index *index, const GsSegmentName *name)
{
    GsResident **link = &index->slots[name->slot];

    if (*link && memcmp((*link)->name.id, name->id, sizeof(name->id)) != 0)
        vacate(index, name->slot);
    while (*link && (*link)->name.image != name->image)
        link = &(*link)->next;
    return link;
}

static Index **
find(const char *path)
{
    Index **link = &store.indexes;

    while (*link && strcmp((*link)->path, path) != 0)
        link = &(*link)->next;
    return link;
}

/* Moves the index to the front of the list.  NULL if it is not there. */
static Index *
use(const char *path)
{
    Index **link = find(path);
    Index *index = *link;

    if (index)
    {
        *link = index->next;
        index->next = store.indexes;
        index->last_use_ms = gs_clock_ms();
        store.indexes = index;
    }
    return index;
}

/* Evicts a segment of the least recently used index but "spared", if that has idled so long. */
static bool
evict_one(const Index *spared, double idle_ms)
{
    double cutoff_ms = gs_clock_ms() - idle_ms;
    Index *victim = NULL;

    for (Index *index = store.indexes; index; index = index->next)
        if (index != spared && index->total.segments > 0 && index->last_use_ms <= cutoff_ms)
            victim = index;
    if (!victim)
        return false;

    uint32_t slot = victim->nslots - 1;

    while (!victim->slots[slot])
        slot--;
    vacate(victim, slot);
    return true;
}

void
gs_residents_trim(uint64_t limit)
{
    lock();
    while (store.bytes > gs_resident_limit(limit) && evict_one(NULL, 0))
        ;
    unlock();

    /* What is left may be spread over more of the arena than the limit allows. */
    for (bool has_evicted = true; has_evicted && gs_pool_arena_size() > arena_limit(limit);)
    {
        gs_residents_free_unused();

        bool is_over = gs_pool_arena_size() > arena_limit(limit);

        lock();
        has_evicted = is_over && evict_one(NULL, 0);
        unlock();
    }
}

static void
unreserve(const GsImage *image)
{
    lock();
    store.bytes -= footprint(image);
    unlock();
}

bool
gs_residents_reserve(const char *path, const GsImage *image, uint64_t limit, bool insists)
{
    lock();

    const Index *own = use(path);

    store.bytes += footprint(image);
    while (store.bytes > gs_resident_limit(limit) && evict_one(own, insists ? 0 : IN_USE_MS))
        ;

    bool fits = store.bytes <= gs_resident_limit(limit);

    unlock();
    if (fits)
        discard_unused();
    if (fits && gs_pool_reserve(footprint(image), limit))
        return true;
    unreserve(image);
    return false;
}

/* NULL if there is no memory. */
static Index *
use_with_slot(const char *path, uint32_t slot)
{
    if (!*find(path))
    {
        Index *created = calloc(1, sizeof(Index));
        int file = created ? open(path, O_PATH) : -1;

        if (file < 0)
        {
            free(created);
            return NULL;
        }
        created->file = file;
        memcpy(created->path, path, strlen(path) + 1);
        *find(path) = created;
    }

    Index *index = use(path);

    if (slot >= index->nslots)
    {
        uint32_t nslots = slot + 1 + slot / 2;
        GsResident **slots = realloc(index->slots, nslots * sizeof(GsResident *));

        if (!slots)
            return NULL;
        memset(slots + index->nslots, 0, (nslots - index->nslots) * sizeof(GsResident *));
        index->slots = slots;
        index->nslots = nslots;
    }
    return index;
}

bool
gs_residents_add(const char *path, const GsSegmentName *name, const GsImage *image, void *block,
                 uint64_t limit)
{
    GsResident *resident = block && book_arena(limit) ? malloc(sizeof(GsResident)) : NULL;

    lock();

    Index *index = resident ? use_with_slot(path, name->slot) : NULL;

    if (index)
    {
        GsResident **link = find_image(index, name);
        GsResidency before = residency_of(index->slots[name->slot]);

        if (*link)
            unlink_image(link);
        *resident = (GsResident){*name, *image, block, 1, *link};
        *link = resident;
        recount(index, name->slot, before);
    }
    unlock();
    if (index)
        return true;
    free(resident);
    if (block)
        trim_arena(block);
    gs_pool_release(footprint(image));
    unreserve(image);
    return false;
}

void
gs_residents_pin(const GsResidentName *names, uint32_t count, GsResident **residents)
{
    const char *path = NULL;
    Index *index = NULL;

    lock();
    for (uint32_t i = 0; i < count; i++)
    {
        const GsSegmentName *name = &names[i].name;

        /* An index's images come together, so it is looked for once. */
        if (names[i].path != path)
        {
            path = names[i].path;
            index = path ? use(path) : NULL;
        }
        residents[i] = index && name->slot < index->nslots ? *find_image(index, name) : NULL;
        if (residents[i])
            residents[i]->references++;
    }
    unlock();
}

void
gs_residents_unpin(GsResident **residents, uint32_t count)
{
    lock();
    for (uint32_t i = 0; i < count; i++)
        release(residents[i]);
    unlock();
}

GsResidency
gs_residents_report(const char *path)
{
    lock();

    const Index *index = *find(path);
    GsResidency total = index ? index->total : (GsResidency){0};

    unlock();
    return total;
}

/* PostgreSQL empties a dropped relation's file at once, and removes it after a checkpoint. */
static bool
forget_if_gone(Index **link)
{
    Index *index = *link;
    struct stat file;

    if (fstat(index->file, &file) == 0 && file.st_nlink > 0 && file.st_size > 0)
        return false;
    *link = index->next;
    for (uint32_t slot = 0; slot < index->nslots; slot++)
        vacate(index, slot);
    close(index->file);
    free(index->slots);
    free(index);
    return true;
}

void
gs_residents_sweep(const char *path)
{
    lock();
    for (Index **link = &store.indexes; *link;)
        if ((path && strcmp((*link)->path, path) != 0) || !forget_if_gone(link))
            link = &(*link)->next;
    unlock();
}
