/* What the GPU server needs from a device.  cuda/ implements it, and so does an emulator. */
#ifndef GS_DEVICE_H
#define GS_DEVICE_H

#include "engine/codes/requirement.h"
#include "engine/panel.h"

#define GS_MAX_CARDS 16
#define GS_MESSAGE_SIZE 200

typedef struct GsCard
{
    char name[96];
    uint64_t memory;
    int32_t major;
    int32_t minor;
    uint32_t multiprocessors;
} GsCard;

/* Card 0 does the work, unless "problem" says why it cannot. */
typedef struct GsInventory
{
    uint32_t ncards;
    GsCard cards[GS_MAX_CARDS];
    char problem[GS_MESSAGE_SIZE];
} GsInventory;

/* A host buffer with its mirror on the device.  One thread uses it at a time. */
typedef struct GsMirror GsMirror;

/*
 * The terms on which a call may use the device.  Most passes take time in proportion to the text,
 * so the caller bounds them by how much text it gives.  A verifier's time cannot be foreseen, so
 * the device interrupts it whenever the turn is over, and asks for another.
 */
typedef struct GsTurn
{
    bool is_urgent;           /* goes ahead of other work; stays the same for the whole call */
    uint32_t multiprocessors; /* the most that a verifier may occupy; 0 for the whole card */
    uint32_t milliseconds;    /* after which a verifier begins no more rows */

    /*
     * Waits for the next turn, and sets its terms.  "done" is the share of the call's work that is
     * finished, from 0 to 1.  If this returns false, the call gives up and returns GS_ABANDONED.
     */
    bool (*renew)(struct GsTurn *turn, double done);
} GsTurn;

#define GS_ABANDONED "the client has left"

/*
 * Some targets of a panel's job.  The device keeps the job's output from its first slice to its
 * last.  An image's block is one that the device keeps, or else lies in the host buffer.
 */
typedef struct GsPanelSlice
{
    const GsPanelTarget *targets;
    uint32_t ntargets;
    bool is_first;
    bool is_last;
    uint64_t room; /* the workspace that the job's tables leave, which any one target fits */

    /* One for each column, set for those with a program and a coded image.  Or NULL if none is. */
    const GsRequirement *requirements;
} GsPanelSlice;

/* Functions that return a string return NULL on success, else a static description. */
typedef struct GsDevice
{
    /* The text that a literal pass reads in a few milliseconds. */
    uint64_t slice_bytes;

    const char *(*open)(GsInventory *inventory);

    /* NULL until a call meets an error that may have left the device unusable, and then that. */
    const char *(*failure)(void);

    /* The device memory that attach takes.  Only searches and panels need a workspace. */
    uint64_t (*footprint)(uint64_t size, uint64_t workspace);
    const char *(*attach)(void *buffer, uint64_t size, uint64_t workspace, GsMirror **mirror);

    /* This and "trim" wait for all the work on the device, and may hold up any that follows. */
    void (*detach)(GsMirror *mirror);

    /* A mirror uploads its program or panel only once.  This makes it upload the next one. */
    void (*forget_program)(GsMirror *mirror);

    /* The job and program are valid.  Returns once the results are in the host buffer. */
    const char *(*run)(GsMirror *mirror, const GsJob *job, const GsProgram *program, GsTurn *turn);

    /*
     * Copies the start of the buffer into a new block on the device.  Lack of room is not an error:
     * it sets *block to NULL.
     */
    const char *(*keep)(GsMirror *mirror, uint64_t size, void **block);
    void (*discard)(void *block);

    /*
     * Blocks lie in an arena, which grows in large steps and keeps the room of discarded ones until
     * it is trimmed.  Its size includes the gaps, and is 0 on a device that needs no arena.
     */
    void (*trim)(void);
    uint64_t (*arena_size)(void);

    /* The workspace that a search needs for this image. */
    uint64_t (*workspace_for)(const GsImage *image, uint32_t row_bits);

    /*
     * Sets *nhits.  The hits are in the host buffer unless there are more than the job allows.
     * "requirement" is the program's, and may be NULL if no target is coded.
     */
    const char *(*search)(GsMirror *mirror, const GsSearchJob *job, const GsProgram *program,
                          const GsRequirement *requirement, const GsTarget *targets,
                          uint32_t ntargets, GsTurn *turn, uint64_t *nhits);

    /* The workspace that one target needs, besides gs_panel_tables_size. */
    uint64_t (*panel_workspace_for)(const GsPanel *panel, const GsPlacedImage *images);

    /*
     * Sets the totals so far.  After the last slice the output is in the host buffer, unless it has
     * overflowed.  A job may be given up after any slice.
     */
    const char *(*run_panel)(GsMirror *mirror, const GsPanel *panel, const GsPanelJob *job,
                             const GsPanelSlice *slice, GsTurn *turn, GsPanelTotals *totals);
} GsDevice;

GS_EXTERN const GsDevice *gs_cuda_device(void);

#endif
