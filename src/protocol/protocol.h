/*
 * How backends talk to the GPU server.
 *
 * A connection is one shared buffer.  Its first request is GS_REQUEST_ATTACH, whose reply carries
 * the buffer's descriptor.  Each later one works in that buffer, and gets its reply when the
 * results are there.  Closing the connection gives the buffer back, and the server reuses it only
 * once its last job has ended, so a late result reaches no one.  Closing is also how a request is
 * cancelled.
 *
 * Messages are single SOCK_SEQPACKET packets.  A failed request ends the connection.
 */
#ifndef GS_PROTOCOL_H
#define GS_PROTOCOL_H

#include "engine/device.h"
#include "engine/panel.h"

/* Changes whenever a message or a program changes its layout. */
#define GS_PROTOCOL_VERSION 3

#define GS_BUFFER_SIZE_MAX (4ULL << 30)
#define GS_PATH_SIZE 128
#define GS_SLOTS_MAX (1 << 22)

typedef enum GsRequestKind
{
    GS_REQUEST_ATTACH = 1,
    GS_REQUEST_RUN,
    GS_REQUEST_KEEP,   /* the buffer starts with an image */
    GS_REQUEST_SEARCH, /* fills in the queries, and then the hits */
    GS_REQUEST_REPORT, /* needs no buffer */
    GS_REQUEST_PANEL,  /* fills in the parts, and then the output */
    GS_REQUEST_OFFER /* needs no buffer; asks whether images would be kept, to save reading them */
} GsRequestKind;

/*
 * A segment can have several images on the device.  They are numbered by the index's columns, from
 * 0, and then come its TIDs.  A search cannot run over labels, and a panel's steps can read coded
 * strings only through spans.  So a column that is stored in those ways may also have a
 * GS_IMAGE_ENTRIES, whose number is GS_FIRST_EXPANDED_IMAGE more than the column's.
 */
#define GS_TIDS_IMAGE 32
#define GS_FIRST_EXPANDED_IMAGE 33
#define GS_IMAGES_MAX 65

/*
 * Names an image.  A segment's entries never change while it has this id.  It only gains more.
 * id[0] is its birth, which is greater for a newer segment.
 */
typedef struct GsSegmentName
{
    uint64_t id[2];
    uint32_t slot;
    uint32_t image;
} GsSegmentName;

typedef struct GsSegmentQuery
{
    GsSegmentName name;
    uint32_t entries;
    uint32_t least_pages; /* an image that lacks some entries will do if it has this many */
    uint64_t tombstones_offset;

    /* Set by the server: the size of its image if that will do, and whether it searched it. */
    uint32_t rows;
    uint32_t pages;
    uint64_t is_searched;
} GsSegmentQuery;

/* Where one image of a GsPanelPart is. */
typedef struct GsImageSource
{
    uint64_t offset; /* of its block in the request's input; 0 for a resident image */
    uint32_t number; /* of a resident image, as in GsSegmentName */
    uint32_t unused;
    GsImage image; /* of one in the input */
} GsImageSource;

/*
 * A segment or a batch in a panel's request.  A GsImageSource follows it for each of the panel's
 * columns, and then one for the TIDs.  A part is not run if an image is missing, or if it does not
 * fit the workspace, but the other parts are.
 */
typedef struct GsPanelPart
{
    GsSegmentName name; /* "image" is ignored */
    uint32_t path;      /* the number of its index's path, if any image is resident */
    /* Resident images that end before span.end will do if they have this many rows. */
    uint32_t least_rows;
    GsRowSpan span;

    /* Set by the server. */
    uint64_t missing; /* a bit for each GsImageSource that has to be loaded first */
    uint32_t end;     /* the rows from span.first up to here were run; span.first if none */
    uint32_t unused;
} GsPanelPart;

GS_INLINE uint64_t
gs_panel_part_size(const GsPanel *panel)
{
    return sizeof(GsPanelPart) + (panel->ncolumns + 1) * sizeof(GsImageSource);
}

typedef struct GsRequest
{
    uint32_t version;
    uint32_t kind;
    uint64_t memory_limit; /* the most device memory to hold; 0 for the default */
    uint64_t pinned_limit; /* the most host memory to hold in buffers */
    uint64_t timeout_ms;   /* gpustr.server_timeout */
    uint64_t program_size; /* of a new program at the buffer's start; 0 keeps the last */

    /* An index's file, from the data directory.  Its segments are let go once that is gone. */
    char path[GS_PATH_SIZE];

    union
    {
        struct
        {
            uint64_t size;
            uint64_t workspace; /* the server may give less */
        } attach;
        GsJob run;
        struct
        {
            GsSegmentName name;
            GsImage image;
            uint64_t insists;      /* may evict other indexes, even if they are in use */
            uint64_t family;       /* the same for the partitions of one index; 0 for any other */
            uint64_t offered_size; /* takes the place of "image" in an offer */
        } keep;
        struct
        {
            GsSearchJob job;
            uint64_t queries_offset;
            uint64_t nqueries;

            /* If not 0, there is one query, and its image is in the input at this offset. */
            uint64_t image_offset;
            GsImage image;
        } search;
        /*
         * The buffer holds, in order: the GsPanel, to which "program_size" then refers; paths of
         * GS_PATH_SIZE each; at most GS_TARGETS_MAX parts; the input, which has their bitmaps and
         * images; and the output.  Each area that is not empty is aligned to GS_JOB_ALIGN, and each
         * image to GS_IMAGE_ALIGN.
         */
        struct
        {
            GsPanelJob job;
            uint64_t paths_offset;
            uint64_t npaths;
            uint64_t parts_offset;
            uint64_t nparts;
            uint64_t input_offset;
            uint64_t input_size;
        } panel;
    };
} GsRequest;

typedef struct GsResidency
{
    uint64_t segments;
    uint64_t entries;
    uint64_t bytes;
} GsResidency;

typedef struct GsReply
{
    char problem[GS_MESSAGE_SIZE]; /* empty on success */
    union
    {
        struct
        {
            uint64_t is_kept;
            uint64_t oldest_birth; /* of its family's resident segments; UINT64_MAX if none */
        };
        uint64_t nhits; /* only an estimate if it is more than the job allows */
        GsPanelTotals totals;
        struct
        {
            GsResidency index;
            uint64_t device_bytes;
        } report;
    };
} GsReply;

/* What segments may take of a limit on device memory.  The rest is left for buffers. */
GS_INLINE uint64_t
gs_resident_limit(uint64_t limit)
{
    const uint64_t least = 48ULL << 20;
    const uint64_t most = 4ULL << 30;
    uint64_t for_buffers = limit / 4 < least ? least : limit / 4 > most ? most : limit / 4;

    return limit > for_buffers ? limit - for_buffers : 0;
}

GS_INLINE uint64_t
gs_memory_limit(uint64_t setting, const GsInventory *inventory)
{
    return setting != 0 ? setting : inventory->cards[0].memory / 2;
}

#endif
