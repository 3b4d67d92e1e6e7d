/* Shared buffers, registered with the device once and lent to one connection at a time. */
#ifndef GS_POOL_H
#define GS_POOL_H

#include "engine/device.h"

typedef struct GsBuffer
{
    int fd;
    void *memory;
    uint64_t size;
    GsMirror *mirror;
    struct GsBuffer *next_idle;
} GsBuffer;

extern void gs_pool_init(const GsDevice *device, uint64_t default_limit);

/* Returns NULL, or what went wrong.  A limit of 0 is the default one. */
extern const char *gs_pool_take(uint64_t size, uint64_t limit, GsBuffer **buffer);

/* A buffer that its last client may still have mapped is not reusable. */
extern void gs_pool_give_back(GsBuffer *buffer, bool reusable);

#endif
