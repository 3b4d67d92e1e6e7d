/* What the GPU server needs from a device.  cuda/ implements it, and so does an emulator. */
#ifndef GS_DEVICE_H
#define GS_DEVICE_H

#include "engine/resident.h"

#define GS_MAX_CARDS 16
#define GS_MESSAGE_SIZE 200

typedef struct GsCard
{
    char name[96];
    uint64_t memory;
    int32_t major;
    int32_t minor;
} GsCard;

/* Card 0 does the work, unless "problem" says why it cannot. */
typedef struct GsInventory
{
    uint32_t ncards;
    GsCard cards[GS_MAX_CARDS];
    char problem[GS_MESSAGE_SIZE];
} GsInventory;

/* A host buffer with its mirror on the device and its own queue.  One thread uses it at a time. */
typedef struct GsMirror GsMirror;

/* Functions that return a string return NULL on success, else a static description. */
typedef struct GsDevice
{
    const char *(*open)(GsInventory *inventory);

    /* The device memory that attach takes.  Only a search needs a workspace. */
    uint64_t (*footprint)(uint64_t size, uint64_t workspace);
    const char *(*attach)(void *buffer, uint64_t size, uint64_t workspace, GsMirror **mirror);
    void (*detach)(GsMirror *mirror);

    /* The program is valid, and is not freed or changed while jobs use it. */
    const char *(*load)(GsMirror *mirror, const GsProgram *program);

    /* Returns once the results are in the host buffer.  After a failure the device is unusable. */
    const char *(*run)(GsMirror *mirror, const GsJob *job, const GsProgram *program);

    /* Copies the start of the buffer into a new block on the device; NULL if there is no room. */
    const char *(*keep)(GsMirror *mirror, uint64_t size, void **block);
    void (*discard)(void *block);

    /* The workspace that a search needs for this image. */
    uint64_t (*workspace_for)(const GsImage *image, uint32_t row_bits);

    /* Sets *nhits.  The hits are in the host buffer unless there are more than the job allows. */
    const char *(*search)(GsMirror *mirror, const GsSearchJob *job, const GsProgram *program,
                          const GsTarget *targets, uint32_t ntargets, uint64_t *nhits);
} GsDevice;

GS_EXTERN const GsDevice *gs_cuda_device(void);

#endif
