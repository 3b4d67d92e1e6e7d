/*
 * The index segments that are on the device.  They are copies, so any may go at any time.
 *
 * A new segment takes its room first from other indexes that are idle, and then from older segments
 * of its own family: its index, and the other partitions of that.  So when not everything fits the
 * newest segments stay, and a scan of them all changes nothing.
 */
#ifndef GS_RESIDENTS_H
#define GS_RESIDENTS_H

#include "protocol/protocol.h"

/* One image of a segment. */
typedef struct GsResident
{
    GsSegmentName name;
    GsImage image;
    void *block;
    int references;          /* its index's, and each request's */
    struct GsResident *next; /* in its slot; once it has no references, among the unused */
} GsResident;

typedef struct GsResidentName
{
    const char *path; /* NULL names nothing */
    GsSegmentName name;
} GsResidentName;

/* An image that asks for room, or several of one segment. */
typedef struct GsNewcomer
{
    const char *path;
    uint64_t family; /* as in GsRequest */
    GsSegmentName name;
    uint64_t size;
    bool insists; /* on the room of any other index */
} GsNewcomer;

extern void gs_residents_init(const GsDevice *device);

/* Whether room could be made.  It lets go only a segment that this has replaced in its slot. */
extern bool gs_residents_would_keep(const GsNewcomer *newcomer, uint64_t limit);

/* The birth of the oldest resident segment of its family, or UINT64_MAX. */
extern uint64_t gs_residents_oldest_birth(const GsNewcomer *newcomer);

/* Makes room for an image.  If it can, gs_residents_add must follow. */
extern bool gs_residents_reserve(const GsNewcomer *newcomer, uint64_t limit);

/* Takes over the block, which is NULL if the device had no room after all.  False if not kept. */
extern bool gs_residents_add(const GsNewcomer *newcomer, const GsImage *image, void *block,
                             uint64_t limit);

/* Gives NULL for each that is not resident.  A segment that it has replaced in its slot is let go.
 */
extern void gs_residents_pin(const GsResidentName *names, uint32_t count, GsResident **residents);
extern void gs_residents_unpin(GsResident **residents, uint32_t count);

/* A segment counts once, with the entries of its longest image. */
extern GsResidency gs_residents_report(const char *path);

/* Lets segments go until they are within a limit that may have been lowered. */
extern void gs_residents_trim(uint64_t limit);

/* Lets go of this index, or for NULL of any, if its file is gone, however it went. */
extern void gs_residents_sweep(const char *path);

/*
 * Frees the memory of the segments that have been let go.  That may have to wait for a long turn
 * to end, so a search leaves it to whoever needs the room, or to a thread that has time.
 */
extern void gs_residents_free_unused(void);

#endif
