/*
 * Keeps each index's resident segments, and chooses which to evict.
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

/* Once the device has refused memory, it is not asked for more for this long. */
#define FULL_MS 10000

/* The arena rounds a block's size up to this. */
#define BLOCK_ALIGN 512

typedef struct Index
{
    char path[GS_PATH_SIZE];
    int file; /* kept open, since another may come to have its path */
    uint64_t family;
    double last_use_ms;
    uint32_t nslots;
    GsResident **slots;
    uint32_t oldest; /* the slot of its oldest segment, if it has any */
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
    uint64_t full_bytes;  /* "bytes" when the device last refused memory */
    double full_until_ms;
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

static uint64_t
birth_in(const Index *index, uint32_t slot)
{
    return index->slots[slot] ? index->slots[slot]->name.id[0] : UINT64_MAX;
}

static void
note_birth(Index *index, uint32_t slot)
{
    if (index->slots[slot] && birth_in(index, slot) <= birth_in(index, index->oldest))
        index->oldest = slot;
}

/* Brings the index's total up to date, after a change to a slot that had so much before. */
static void
recount(Index *index, uint32_t slot, GsResidency before)
{
    GsResidency after = residency_of(index->slots[slot]);

    index->total.segments += after.segments - before.segments;
    index->total.entries += after.entries - before.entries;
    index->total.bytes += after.bytes - before.bytes;
    note_birth(index, slot);
    if (index->total.segments > 0 && !index->slots[index->oldest])
        for (uint32_t other = 0; other < index->nslots; other++)
            note_birth(index, other);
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

/* Evicts the oldest segment of the least recently used index.  False if there is none. */
static bool
evict_one(void)
{
    Index *victim = NULL;

    for (Index *index = store.indexes; index; index = index->next)
        if (index->total.segments > 0)
            victim = index;
    if (victim)
        vacate(victim, victim->oldest);
    return victim != NULL;
}

void
gs_residents_trim(uint64_t limit)
{
    lock();
    while (store.bytes > gs_resident_limit(limit) && evict_one())
        ;
    unlock();

    /* What is left may be spread over more of the arena than the limit allows. */
    for (bool has_evicted = true; has_evicted && gs_pool_arena_size() > arena_limit(limit);)
    {
        gs_residents_free_unused();

        bool is_over = gs_pool_arena_size() > arena_limit(limit);

        lock();
        has_evicted = is_over && evict_one();
        unlock();
    }
}

static bool
is_kin(const Index *index, const GsNewcomer *newcomer)
{
    return (newcomer->family != 0 && index->family == newcomer->family && !newcomer->insists) ||
           strcmp(index->path, newcomer->path) == 0;
}

/* What a newcomer may push out. */
typedef struct Survey
{
    uint64_t bytes; /* counted only until there are enough */
    Index *idlest;  /* of the other indexes */
    Index *eldest;  /* the one of its family that has the oldest segment, whatever that one's age */
} Survey;

static Survey
survey(const GsNewcomer *newcomer, uint64_t enough)
{
    double cutoff_ms = gs_clock_ms() - (newcomer->insists ? 0 : IN_USE_MS);
    uint64_t birth = newcomer->name.id[0];
    Survey found = {0};

    for (Index *index = store.indexes; index; index = index->next)
    {
        if (index->total.segments == 0)
            continue;
        if (!is_kin(index, newcomer))
        {
            if (index->last_use_ms > cutoff_ms)
                continue;
            found.idlest = index;
            found.bytes += index->total.bytes;
            continue;
        }

        uint64_t oldest = birth_in(index, index->oldest);

        if (!found.eldest || oldest < birth_in(found.eldest, found.eldest->oldest))
            found.eldest = index;
        for (uint32_t slot = 0; oldest < birth && slot < index->nslots && found.bytes < enough;
             slot++)
            if (birth_in(index, slot) < birth)
                found.bytes += residency_of(index->slots[slot]).bytes;
    }
    return found;
}

/* How much has to go before the newcomer fits. */
static uint64_t
shortfall(const GsNewcomer *newcomer, uint64_t limit)
{
    uint64_t room = gs_resident_limit(limit);
    uint64_t wanted = store.bytes + gs_align_up(newcomer->size, BLOCK_ALIGN);

    if (!newcomer->insists && gs_clock_ms() < store.full_until_ms && store.full_bytes < room)
        room = store.full_bytes;
    return wanted > room ? wanted - room : 0;
}

/* The same as find_image, or NULL if the slot has never had one. */
static GsResident **
find_predecessor(const GsNewcomer *newcomer)
{
    Index *own = use(newcomer->path);

    return own && newcomer->name.slot < own->nslots ? find_image(own, &newcomer->name) : NULL;
}

bool
gs_residents_would_keep(const GsNewcomer *newcomer, uint64_t limit)
{
    lock();
    (void) find_predecessor(newcomer);

    uint64_t needed = shortfall(newcomer, limit);
    bool fits = needed == 0 || survey(newcomer, needed).bytes >= needed;

    unlock();
    return fits;
}

uint64_t
gs_residents_oldest_birth(const GsNewcomer *newcomer)
{
    lock();

    const Index *eldest = survey(newcomer, 0).eldest;
    uint64_t birth = eldest ? birth_in(eldest, eldest->oldest) : UINT64_MAX;

    unlock();
    return birth;
}

/* Evicts nothing unless that makes enough room. */
static bool
make_room(const GsNewcomer *newcomer, uint64_t limit)
{
    GsResident **earlier = find_predecessor(newcomer);

    /* An earlier copy of the same image is about to go in any case. */
    if (earlier && *earlier && shortfall(newcomer, limit) > 0)
    {
        Index *own = *find(newcomer->path);
        GsResidency before = residency_of(own->slots[newcomer->name.slot]);

        unlink_image(earlier);
        recount(own, newcomer->name.slot, before);
    }
    for (uint64_t needed; (needed = shortfall(newcomer, limit)) > 0;)
    {
        Survey found = survey(newcomer, needed);
        Index *victim = found.idlest ? found.idlest : found.eldest;

        if (!victim || found.bytes < needed)
            return false;
        vacate(victim, victim->oldest);
    }
    return true;
}

bool
gs_residents_reserve(const GsNewcomer *newcomer, uint64_t limit)
{
    uint64_t bytes = gs_align_up(newcomer->size, BLOCK_ALIGN);

    lock();

    bool fits = make_room(newcomer, limit);

    store.bytes += fits ? bytes : 0;
    unlock();
    if (!fits)
        return false;
    discard_unused();
    if (gs_pool_reserve(bytes, limit))
        return true;
    lock();
    store.bytes -= bytes;
    unlock();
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
gs_residents_add(const GsNewcomer *newcomer, const GsImage *image, void *block, uint64_t limit)
{
    const GsSegmentName *name = &newcomer->name;
    GsResident *resident = block && book_arena(limit) ? malloc(sizeof(GsResident)) : NULL;

    lock();

    Index *index = resident ? use_with_slot(newcomer->path, name->slot) : NULL;

    if (index)
    {
        GsResident **link = find_image(index, name);
        GsResidency before = residency_of(index->slots[name->slot]);

        if (*link)
            unlink_image(link);
        *resident = (GsResident){*name, *image, block, 1, *link};
        *link = resident;
        index->family = newcomer->family;
        recount(index, name->slot, before);
    }
    else
    {
        store.bytes -= footprint(image);
        store.full_bytes = store.bytes;
        store.full_until_ms = gs_clock_ms() + FULL_MS;
    }
    unlock();
    if (index)
        return true;
    free(resident);
    if (block)
        trim_arena(block);
    gs_pool_release(footprint(image));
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
        while (index->slots[slot])
            unlink_image(&index->slots[slot]);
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
