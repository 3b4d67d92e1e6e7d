/* Weighs a decoded copy of a column against GPU memory, and sizes the room for decoding there. */
#include "postgres.h"

#include "client/server.h"
#include "engine/image.h"
#include "search/decoding.h"
#include "search/family.h"

/* A decoded copy may take this share of the room for segments. */
#define DECODED_SHARE 8

/* Decoding this much at a time gives a verifier enough rows to fill a card. */
#define DECODED_AT_ONCE (UINT64CONST(256) << 20)

bool
gs_has_room_to_decode(const GsIndex *index, const GsListing *listing, int column)
{
    uint64 limit = gs_server_resident_limit();
    uint64 bytes = 0;

    for (uint32 slot = 0; slot < listing->nslots; slot++)
    {
        const GsSegment *segment = listing->segments[slot];

        if (segment->coded & 1U << column)
            bytes += segment->columns[column].text_size + segment->header.entries * sizeof(GsTid);
    }

    /* The limit is PG_UINT64_MAX while it is not known. */
    return bytes > 0 && limit != PG_UINT64_MAX &&
           bytes <= limit / DECODED_SHARE / gs_family_size(index->relation);
}

uint64
gs_decoding_workspace(const GsListing *listing, int column, bool suits_codes, uint32 at_once)
{
    uint32 count = 0;
    uint32 largest = 0;

    for (uint32 slot = 0; slot < listing->nslots; slot++)
        if (listing->segments[slot]->coded & 1U << column)
        {
            count++;
            largest = Max(largest, listing->segments[slot]->columns[column].text_size);
        }
    if (count == 0)
        return 0;

    /* Even an automaton may find that a segment does not suit it, and have that one decoded. */
    uint64 each = gs_decoding_room(largest);

    return suits_codes ? each : Max(each, Min(each * Min(count, at_once), DECODED_AT_ONCE));
}
