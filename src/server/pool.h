/*
 * The shared buffers, which are pinned for the device once and then lent to one connection at a
 * time, and the accounts of device memory and pinned memory.  Pinned memory needs a limit of our
 * own, because a cgroup that runs out of it kills a process rather than refusing the allocation.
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

typedef struct GsLimits
{
    uint64_t device;
    uint64_t pinned;
} GsLimits;

extern void gs_pool_init(const GsDevice *device);

/* Books room in the device's arena, giving up idle buffers if that makes room. */
extern bool gs_pool_reserve(uint64_t bytes, uint64_t limit);
extern void gs_pool_release(uint64_t bytes);

/* The arena counts as its size or as what is booked in it, whichever is more. */
extern void gs_pool_set_arena_size(uint64_t bytes);
extern uint64_t gs_pool_arena_size(void);

/* The device memory of the arena and the buffers. */
extern uint64_t gs_pool_reserved(void);

/* Gives up idle buffers until it is within limits that may have been lowered. */
extern void gs_pool_trim(GsLimits limits);

/* Returns NULL, or what went wrong. */
extern const char *gs_pool_take(uint64_t size, uint64_t workspace, GsLimits limits,
                                GsBuffer **buffer);

/* A buffer that its last client may still have mapped is not reusable. */
extern void gs_pool_give_back(GsBuffer *buffer, bool reusable);

#endif
