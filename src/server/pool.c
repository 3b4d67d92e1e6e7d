#include "server/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Sizes are rounded up to this, so that most queries ask for the same one. */
#define SIZE_STEP (1ULL << 20)
#define REUSABLE_SIZE_MAX (16ULL << 20)
#define IDLE_BYTES_MAX (512ULL << 20)

static struct
{
    const GsDevice *device;
    uint64_t default_limit;

    pthread_mutex_t lock; /* guards the rest; never held across a call to the device */
    GsBuffer *idle;
    uint64_t idle_bytes;
    uint64_t device_bytes;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

void
gs_pool_init(const GsDevice *device, uint64_t default_limit)
{
    pool.device = device;
    pool.default_limit = default_limit;
}

/* An idle buffer of this size, or of any size for 0. */
static GsBuffer *
take_idle(uint64_t size)
{
    pthread_mutex_lock(&pool.lock);

    GsBuffer **link = &pool.idle;

    while (*link && size != 0 && (*link)->size != size)
        link = &(*link)->next_idle;

    GsBuffer *buffer = *link;

    if (buffer)
    {
        *link = buffer->next_idle;
        pool.idle_bytes -= buffer->size;
    }
    pthread_mutex_unlock(&pool.lock);
    return buffer;
}

static bool
is_within(uint64_t limit)
{
    pthread_mutex_lock(&pool.lock);

    bool within = pool.device_bytes <= limit;

    pthread_mutex_unlock(&pool.lock);
    return within;
}

static bool
reserve(uint64_t size, uint64_t limit)
{
    pthread_mutex_lock(&pool.lock);

    bool fits = pool.device_bytes + pool.device->footprint(size) <= limit;

    if (fits)
        pool.device_bytes += pool.device->footprint(size);
    pthread_mutex_unlock(&pool.lock);
    return fits;
}

static void
unreserve(uint64_t size)
{
    pthread_mutex_lock(&pool.lock);
    pool.device_bytes -= pool.device->footprint(size);
    pthread_mutex_unlock(&pool.lock);
}

static void
destroy(GsBuffer *buffer)
{
    if (buffer->mirror)
        pool.device->detach(buffer->mirror);
    if (buffer->memory != MAP_FAILED)
        munmap(buffer->memory, buffer->size);
    if (buffer->fd >= 0)
        close(buffer->fd);
    unreserve(buffer->size);
    free(buffer);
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
    return pool.device->attach(buffer->memory, buffer->size, &buffer->mirror);
}

const char *
gs_pool_take(uint64_t size, uint64_t limit, GsBuffer **result)
{
    size = gs_align_up(size, SIZE_STEP);
    limit = limit != 0 ? limit : pool.default_limit;

    /* The limit may have been lowered since the idle buffers were made. */
    *result = is_within(limit) ? take_idle(size) : NULL;
    if (*result)
        return NULL;
    while (!reserve(size, limit))
    {
        GsBuffer *spare = take_idle(0);

        if (!spare)
            return "gpustr.gpu_memory is used up";
        destroy(spare);
    }

    GsBuffer *buffer = malloc(sizeof(GsBuffer));

    if (!buffer)
    {
        unreserve(size);
        return "out of memory";
    }
    *buffer = (GsBuffer){.fd = -1, .memory = MAP_FAILED, .size = size};

    const char *problem = equip(buffer);

    if (problem)
        destroy(buffer);
    else
        *result = buffer;
    return problem;
}

void
gs_pool_give_back(GsBuffer *buffer, bool reusable)
{
    pthread_mutex_lock(&pool.lock);

    bool keep = reusable && buffer->size <= REUSABLE_SIZE_MAX &&
                pool.idle_bytes + buffer->size <= IDLE_BYTES_MAX;

    if (keep)
    {
        buffer->next_idle = pool.idle;
        pool.idle = buffer;
        pool.idle_bytes += buffer->size;
    }
    pthread_mutex_unlock(&pool.lock);
    if (!keep)
        destroy(buffer);
}
