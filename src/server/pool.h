/*
 * The account of device memory, and the shared buffers, which are registered with the device once
 * and lent to one connection at a time.
 */
#ifndef GS_POOL_H
#define GS_POOL_H

#include "engine/device.h"

typedef struct GsBuffer
{
    int fd;
    void *memory;
    uint64_t size;
    uint64_t workspace;
    GsMirror *mirror;
    struct GsBuffer *next_idle;
} GsBuffer;

extern void gs_pool_init(const GsDevice *device);

/* Books device memory, giving up idle buffers if that makes room. */
extern bool gs_pool_reserve(uint64_t bytes, uint64_t limit);
extern void gs_pool_release(uint64_t bytes);
extern uint64_t gs_pool_reserved(void);

/* Returns NULL, or what went wrong. */
extern const char *gs_pool_take(uint64_t size, uint64_t workspace, uint64_t limit,
                                GsBuffer **buffer);

/* A buffer that its last client may still have mapped is not reusable. */
extern void gs_pool_give_back(GsBuffer *buffer, bool reusable);

#endif
