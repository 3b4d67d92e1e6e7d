/* Searches the segments of an index that are on the GPU. */
#ifndef GS_INDEX_RESIDENT_H
#define GS_INDEX_RESIDENT_H

#include "client/connection.h"
#include "index/coded.h"
#include "index/listing.h"

typedef enum GsOutcome
{
    GS_DONE,
    GS_NO_ROOM,
    GS_REPLACED,
    GS_FAILED
} GsOutcome;

/* A connection for one column of an index and one program. */
typedef struct GsResidentSearch GsResidentSearch;

/* What one run gave.  It points into the connection's buffer, and lasts until the next begins. */
typedef struct GsSearchStep
{
    const GsSegmentQuery *queries;
    uint32 count;
    const void *hits;
    uint64 nhits;
    uint64 hits_max;
} GsSearchStep;

/* "index" may be NULL. */
extern GsRequest gs_request_about(Relation index, GsRequestKind kind);
extern GsSegmentName gs_segment_name(const GsSegment *segment);

/*
 * Names the image that a search of a string column runs over.  With "decodes", that is the decoded
 * copy of a coded column, and not its codes.
 */
extern GsSegmentName gs_entries_name(const GsSegment *segment, int column, bool decodes);

/* What a connection is for. */
typedef struct GsResidentPlan
{
    const GsIndex *index;
    const GsListing *listing;
    int column;
    const GsProgram *program;
    const GsHitFilter *filter;
    uint64 map_size;  /* the most bytes of visibility map that a run will have */
    uint32 at_once;   /* the most segments that a run will have */
    bool sends_codes; /* each run has one coded segment, whose image is sent with it */
} GsResidentPlan;

/*
 * NULL if the GPU cannot be had.  Here and below, a failure is reported by gs_connection_give_up,
 * which raises an error under gpustr.engine = gpu.
 */
extern GsResidentSearch *gs_resident_open(const GsResidentPlan *plan);

/* Whether it searches decoded copies of coded segments; see gs_has_room_to_decode. */
extern bool gs_resident_decodes(const GsResidentSearch *search);

/*
 * Begins a run.  A query is then added for each segment, and gs_resident_run sends them.  The map
 * has to cover the heap blocks of all those segments.
 */
extern void gs_resident_begin(GsResidentSearch *search, GsVisibility map);

/* Adds a query for the segment, with its tombstones unless the caller knows that there are none. */
extern GsOutcome gs_resident_add(GsResidentSearch *search, const GsSegment *segment,
                                 bool may_have_dead);

/* Reads the image of the run's one segment into the request, for a plan that sends codes. */
extern GsOutcome gs_resident_send(GsResidentSearch *search, const GsCodedReader *reader);

/* Takes a segment's place among the queries, but searches none of its entries. */
extern GsOutcome gs_resident_skip(GsResidentSearch *search, const GsSegment *segment);

/* GS_NO_ROOM means that the hits did not fit.  The queries still say what is resident. */
extern GsOutcome gs_resident_run(GsResidentSearch *search, GsSearchStep *step);

/* Lets the server drop what it has of the slots that are now empty.  Does not start it. */
extern void gs_resident_forget_empty(Relation index, const GsListing *listing);

/* What the server holds, in all and of this index, which may be NULL.  Does not start it. */
extern GsReply gs_resident_report(Relation index);

#endif
