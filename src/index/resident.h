/* Searches the segments of an index that are on the GPU. */
#ifndef GS_INDEX_RESIDENT_H
#define GS_INDEX_RESIDENT_H

#include "client/link.h"
#include "index/segment.h"

typedef enum GsOutcome
{
    GS_DONE,
    GS_NO_ROOM,
    GS_REPLACED,
    GS_FAILED
} GsOutcome;

/* A connection for one index and one program. */
typedef struct GsResidentSearch
{
    const GsIndex *index;
    const GsProgram *program;
    GsVisibility visibility;
    GsLink *link;
    GsRequest request;
    uint64 input_room;
    bool has_sent_program;
} GsResidentSearch;

/* "index" may be NULL. */
extern GsRequest gs_request_about(Relation index, GsRequestKind kind);
extern GsSegmentName gs_segment_name(const GsSegment *segment);

/* NULL if the GPU cannot be had.  Here and below, a failure goes through gs_link_give_up. */
extern GsResidentSearch *gs_resident_open(const GsIndex *index, const GsSegment *segments,
                                          const GsProgram *program, const GsSieve *sieve,
                                          GsVisibility visibility);

/* Queries are collected and then run.  Adding reads the tombstones. */
extern void gs_resident_begin(GsResidentSearch *search);
extern GsOutcome gs_resident_add(GsResidentSearch *search, const GsSegment *segment);

/* GS_NO_ROOM means that the hits did not fit.  The queries are answered even so. */
extern GsOutcome gs_resident_run(GsResidentSearch *search);

/* These last until the next call above. */
extern const GsSegmentQuery *gs_resident_queries(const GsResidentSearch *search);
extern const void *gs_resident_hits(const GsResidentSearch *search);

/* What the server holds, in all and of this index, which may be NULL.  Does not start it. */
extern GsReply gs_resident_report(Relation index);

#endif
