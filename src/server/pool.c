/*
 * Makes, lends and destroys shared buffers.  Pinning one is slow, so those that come back stay on
 * an idle list until their room is needed.
 */
#include "server/pool.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "server/turns.h"

/* Sizes are rounded up to this, so that most queries ask for the same one. */
#define SIZE_STEP (1ULL << 20)
#define REUSABLE_SIZE_MAX (32ULL << 20)
#define IDLE_BYTES_MAX (1ULL << 30)

/* A workspace is a power of two, and at most this share of the limit. */
#define WORKSPACE_MIN (1ULL << 20)
#define WORKSPACE_MAX (1ULL << 30)
#define WORKSPACE_SHARE 16

static struct
{
    const GsDevice *device;

    pthread_mutex_t lock; /* guards the rest; never held across a call to the device */
    GsBuffer *idle;       /* the latest first */
    uint64_t idle_bytes;
    uint64_t device_bytes; /* of the buffers */
    uint64_t pinned_bytes;
    uint64_t image_bytes; /* booked in the arena */
    uint64_t arena_size;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

void
gs_pool_init(const GsDevice *device)
{
    pool.device = device;
}

/* The caller holds the lock.  NULL at the end of the list. */
static GsBuffer *
unlink_idle(GsBuffer **link)
{
    GsBuffer *buffer = *link;

    if (buffer)
    {
        *link = buffer->next_idle;
        pool.idle_bytes -= buffer->size;
    }
    return buffer;
}

static GsBuffer *
take_idle(uint64_t size, uint64_t workspace)
{
    GsBuffer **link = &pool.idle;

    pthread_mutex_lock(&pool.lock);
    while (*link && ((*link)->size != size || (*link)->workspace != workspace))
        link = &(*link)->next_idle;

    GsBuffer *buffer = unlink_idle(link);

    pthread_mutex_unlock(&pool.lock);
    return buffer;
}

/* NULL unless more than this many bytes are idle. */
static GsBuffer *
take_oldest(uint64_t allowed_bytes)
{
    GsBuffer **link = &pool.idle;

    pthread_mutex_lock(&pool.lock);
    while (*link && (*link)->next_idle)
        link = &(*link)->next_idle;

    GsBuffer *buffer = pool.idle_bytes > allowed_bytes ? unlink_idle(link) : NULL;

    pthread_mutex_unlock(&pool.lock);
    return buffer;
}

/* What the device would hold with so many more bytes of images.  The caller holds the lock. */
static uint64_t
held_with(uint64_t image_bytes)
{
    uint64_t booked = pool.image_bytes + image_bytes;

    return pool.device_bytes + (booked > pool.arena_size ? booked : pool.arena_size);
}

void
gs_pool_set_arena_size(uint64_t bytes)
{
    pthread_mutex_lock(&pool.lock);
    pool.arena_size = bytes;
    pthread_mutex_unlock(&pool.lock);
}

uint64_t
gs_pool_arena_size(void)
{
    pthread_mutex_lock(&pool.lock);
    uint64_t bytes = pool.arena_size;
    pthread_mutex_unlock(&pool.lock);
    return bytes;
}

uint64_t
gs_pool_reserved(void)
{
    pthread_mutex_lock(&pool.lock);
    uint64_t bytes = held_with(0);
    pthread_mutex_unlock(&pool.lock);
    return bytes;
}

/* Returns NULL, or which limit is in the way. */
static const char *
try_reserve(uint64_t image_bytes, uint64_t device_bytes, uint64_t pinned_bytes, GsLimits limits)
{
    const char *problem = NULL;

    pthread_mutex_lock(&pool.lock);
    if (held_with(image_bytes) + device_bytes > limits.device)
        problem = "gpustr.gpu_memory is used up";
    else if (pool.pinned_bytes + pinned_bytes > limits.pinned)
        problem = "gpustr.pinned_memory is used up";
    else
    {
        pool.image_bytes += image_bytes;
        pool.device_bytes += device_bytes;
        pool.pinned_bytes += pinned_bytes;
    }
    pthread_mutex_unlock(&pool.lock);
    return problem;
}

static void
release(uint64_t device_bytes, uint64_t pinned_bytes)
{
    pthread_mutex_lock(&pool.lock);
    assert(pool.device_bytes >= device_bytes && pool.pinned_bytes >= pinned_bytes);
    pool.device_bytes -= device_bytes;
    pool.pinned_bytes -= pinned_bytes;
    pthread_mutex_unlock(&pool.lock);
}

static void
destroy(GsBuffer *buffer)
{
    if (buffer->mirror)
    {
        GsTicket ticket;

        gs_turn_begin(&ticket, GS_TURN_FREEING);
        pool.device->detach(buffer->mirror);
        (void) gs_turn_end(&ticket);
    }
    if (buffer->memory != MAP_FAILED)
        munmap(buffer->memory, buffer->size);
    if (buffer->fd >= 0)
        close(buffer->fd);
    release(pool.device->footprint(buffer->size, buffer->workspace), buffer->size);
    free(buffer);
}

/* The same as try_reserve, but gives up idle buffers if that makes room. */
static const char *
reserve(uint64_t image_bytes, uint64_t device_bytes, uint64_t pinned_bytes, GsLimits limits)
{
    for (;;)
    {
        const char *problem = try_reserve(image_bytes, device_bytes, pinned_bytes, limits);
        GsBuffer *spare = problem ? take_oldest(0) : NULL;

        if (!spare)
            return problem;
        destroy(spare);
    }
}

bool
gs_pool_reserve(uint64_t bytes, uint64_t limit)
{
    return !reserve(bytes, 0, 0, (GsLimits){limit, UINT64_MAX});
}

void
gs_pool_release(uint64_t bytes)
{
    pthread_mutex_lock(&pool.lock);
    assert(pool.image_bytes >= bytes);
    pool.image_bytes -= bytes;
    pthread_mutex_unlock(&pool.lock);
}

void
gs_pool_trim(GsLimits limits)
{
    (void) reserve(0, 0, 0, limits);
}

/* The pages are allocated now and the size is sealed, so that no access can raise SIGBUS. */
static const char *
equip(GsBuffer *buffer)
{
    buffer->fd = memfd_create("gpustr", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (buffer->fd < 0 || fallocate(buffer->fd, 0, 0, (off_t) buffer->size) != 0 ||
        fcntl(buffer->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return errno == EMFILE ? "out of file descriptors" : "out of shared memory";
    buffer->memory =
        mmap(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, buffer->fd, 0);
    if (buffer->memory == MAP_FAILED)
        return "out of shared memory";

    GsTicket ticket;

    gs_turn_begin(&ticket, GS_TURN_SHORT);

    const char *problem =
        pool.device->attach(buffer->memory, buffer->size, buffer->workspace, &buffer->mirror);

    (void) gs_turn_end(&ticket);
    return problem;
}

static uint64_t
grant_workspace(uint64_t wanted, uint64_t limit)
{
    uint64_t granted = wanted > 0 ? WORKSPACE_MIN : 0;

    while (granted < wanted && granted < WORKSPACE_MAX && granted * 2 <= limit / WORKSPACE_SHARE)
        granted *= 2;
    return granted;
}

const char *
gs_pool_take(uint64_t size, uint64_t workspace, GsLimits limits, GsBuffer **result)
{
    size = gs_align_up(size, SIZE_STEP);
    workspace = grant_workspace(workspace, limits.device);

    uint64_t footprint = pool.device->footprint(size, workspace);

    gs_pool_trim(limits);
    *result = take_idle(size, workspace);
    if (*result)
        return NULL;

    const char *problem = reserve(0, footprint, size, limits);

    if (problem)
        return problem;

    GsBuffer *buffer = malloc(sizeof(GsBuffer));

    if (!buffer)
    {
        release(footprint, size);
        return "out of memory";
    }
    *buffer = (GsBuffer){.fd = -1, .memory = MAP_FAILED, .size = size, .workspace = workspace};
    problem = equip(buffer);
    if (problem)
        destroy(buffer);
    else
        *result = buffer;
    return problem;
}

/* The buffers that have lain idle longest make room, since queries tend to come again. */
void
gs_pool_give_back(GsBuffer *buffer, bool reusable)
{
    if (!reusable || buffer->size > REUSABLE_SIZE_MAX)
    {
        destroy(buffer);
        return;
    }
    pthread_mutex_lock(&pool.lock);
    buffer->next_idle = pool.idle;
    pool.idle = buffer;
    pool.idle_bytes += buffer->size;
    pthread_mutex_unlock(&pool.lock);
    while ((buffer = take_oldest(IDLE_BYTES_MAX)))
        destroy(buffer);
}
