/*
 * The index on disk.  docs/index-format.md explains it.  Released versions must stay readable.
 *
 *     metapage | area 0 | area 1 | ...
 *     area:      header of slot n | its tombstone pages | data pages, which any slot may be using
 *
 * A slot holds one segment: an append-only run of entries, named by a random id.  An entry stays in
 * its slot for life.  Compaction gives the slot a new segment, in other data pages.
 */
#ifndef GS_FORMAT_H
#define GS_FORMAT_H

#include "storage/bufpage.h"

#include "engine/hits.h"

#define GS_INDEX_MAGIC 0x52545347 /* "GSTR" */
#define GS_INDEX_VERSION 1

#define GS_COLUMNS_MAX 32

#define GS_META_BLOCK 0
#define GS_NO_AREA PG_UINT32_MAX

/* A full segment of 8 kB pages, with its marks (engine/column.h), just fits 8 MB of GPU memory. */
#define GS_SEGMENT_PAGES_MAX 1000
#define GS_SEGMENT_PAGES_MIN 2

typedef enum GsPageKind
{
    GS_PAGE_META = 1,
    GS_PAGE_HEADER,
    GS_PAGE_TOMBSTONES,
    GS_PAGE_DATA
} GsPageKind;

typedef enum GsEncoding
{
    GS_ENCODING_PLAIN = 1
} GsEncoding;

typedef struct GsSegmentId
{
    uint64 halves[2];
} GsSegmentId;

/*
 * Every page's special space.  Its body runs from the page header to pd_lower.  A data page's body
 * is text, and from pd_upper it has the TIDs of the entries that end in it, the last one first.
 */
typedef struct GsStamp
{
    GsSegmentId id;
    uint32 kind;
    BlockNumber block;
    uint32 first_entry; /* of a data page: how many entries end in earlier pages */
    uint32 unused;
    uint32 body_crc; /* without FIN_CRC32C, so that an append can extend it */
    uint32 crc;      /* covers body_crc, pd_lower, the TIDs and the rest of the stamp */
} GsStamp;

/* The body of the metapage. */
typedef struct GsMeta
{
    uint32 magic;
    uint32 version;
    uint32 segment_pages;
    uint32 nslots;
    uint32 open_slot;  /* no earlier slot takes entries */
    uint32 spare_area; /* where the next compaction writes */
} GsMeta;

/* The body of a slot's header page, which describes its segment. */
typedef struct GsHeader
{
    uint32 encoding;
    uint32 area;      /* whose data pages it uses */
    uint32 is_sealed; /* it takes no more entries */
    uint32 pages;
    uint32 entries; /* until it is sealed, omits later inserts into the last page */
    uint32 dead_entries;
    uint32 dead_bytes;
    uint32 tombstone_pages; /* a bit for each that has been written */
} GsHeader;

/* A page's room for its body and TIDs, and what an entry takes besides its text. */
#define GS_PAGE_ROOM (BLCKSZ - SizeOfPageHeaderData - sizeof(GsStamp))
#define GS_ENTRY_OVERHEAD (1 + sizeof(GsTid))
#define GS_TOMBSTONES_PER_PAGE (GS_PAGE_ROOM * 8)

/* The most entries in a segment, which fixes the size of its tombstone bitmap. */
static inline uint32
gs_entries_max(const GsMeta *meta)
{
    return meta->segment_pages * (BLCKSZ / 16);
}

static inline uint32
gs_segment_room(const GsMeta *meta)
{
    return meta->segment_pages * GS_PAGE_ROOM;
}

/* A longer value is not stored, and its row is always rechecked. */
static inline uint32
gs_value_max(const GsMeta *meta)
{
    return gs_segment_room(meta) / 4;
}

static inline uint32
gs_tombstone_pages(const GsMeta *meta)
{
    return gs_divide_up(gs_entries_max(meta), GS_TOMBSTONES_PER_PAGE);
}

static inline BlockNumber
gs_header_block(const GsMeta *meta, uint32 slot)
{
    return GS_META_BLOCK + 1 + slot * (1 + gs_tombstone_pages(meta) + meta->segment_pages);
}

static inline BlockNumber
gs_tombstone_block(const GsMeta *meta, uint32 slot, uint32 page)
{
    return gs_header_block(meta, slot) + 1 + page;
}

static inline BlockNumber
gs_data_block(const GsMeta *meta, uint32 area, uint32 page)
{
    return gs_tombstone_block(meta, area, gs_tombstone_pages(meta)) + page;
}

static inline GsStamp *
gs_page_stamp(Page page)
{
    return (GsStamp *) (page + BLCKSZ - sizeof(GsStamp));
}

static inline void *
gs_page_body(Page page)
{
    return page + SizeOfPageHeaderData;
}

static inline size_t
gs_page_body_size(Page page)
{
    return ((PageHeader) page)->pd_lower - SizeOfPageHeaderData;
}

static inline uint32
gs_page_entries(Page page)
{
    return (BLCKSZ - sizeof(GsStamp) - ((PageHeader) page)->pd_upper) / sizeof(GsTid);
}

static inline GsTid *
gs_page_tid(Page page, uint32 entry)
{
    return (GsTid *) gs_page_stamp(page) - 1 - entry;
}

#endif
