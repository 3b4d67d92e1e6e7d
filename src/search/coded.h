/*
 * Searches coded segments that are not resident, without decoding them.  The CPU reads only the
 * pages that the summaries do not rule out.  The GPU is sent a whole segment, as it is stored.
 */
#ifndef GS_CODED_SEARCH_H
#define GS_CODED_SEARCH_H

#include "client/shared.h"
#include "search/hit_list.h"
#include "search/resident.h"

typedef struct GsCodedSearch GsCodedSearch;

typedef enum GsSending
{
    GS_SEND_NEVER,
    GS_SEND_IF_QUICKER, /* unless most of the segment can be skipped */
    GS_SEND_ALWAYS
} GsSending;

/* The plan's "at_once" and "sends_codes" are ignored.  It lives in the current memory context. */
extern GsCodedSearch *gs_coded_search_create(const GsResidentPlan *plan, GsHitList *hits);

/*
 * Adds the segment's hits to the list, and says which engine found them.  Adds none unless it gives
 * GS_DONE.  GS_NO_ROOM means that the segment has to be decoded, and searched a part at a time.
 */
extern GsOutcome gs_search_codes(GsCodedSearch *search, const GsSegment *segment,
                                 GsVisibility visibility, GsSending sending, GsEngine *engine);

#endif
