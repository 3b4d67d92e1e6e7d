/*
 * The index segments that are on the device.  They are copies, so any may go at any time.
 *
 * An index never pushes out its own segments, nor those of an index that is in use.  So when not
 * everything fits, what is resident stays, and the rest is streamed.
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

extern void gs_residents_init(const GsDevice *device);

/* Makes room for an image.  If it can, gs_residents_add must follow. */
extern bool gs_residents_reserve(const char *path, const GsImage *image, uint64_t limit,
                                 bool insists);

/* Takes over the block, which is NULL if the device had no room after all.  False if not kept. */
extern bool gs_residents_add(const char *path, const GsSegmentName *name, const GsImage *image,
                             void *block, uint64_t limit);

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
