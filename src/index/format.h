/*
 * The index on disk.  docs/index-format.md explains it.  Released versions must stay readable.
 *
 * A slot holds one segment, named by a unique id, and has a header page that describes it.  An
 * entry stays in its slot for life.  A segment is either a tail, whose pages have whole rows and
 * which grows until it is sealed, or frozen, with a chunk for each column.  Block 0 is the
 * metapage, and all other blocks are handed out in extents.
 *
 * This is format 2.  format1.h has what differs in format 1.
 */
#ifndef GS_FORMAT_H
#define GS_FORMAT_H

#include "storage/bufpage.h"

#include "engine/hits.h"

#define GS_INDEX_MAGIC 0x52545347 /* "GSTR" */
#define GS_INDEX_VERSION 2

#define GS_META_BLOCK 0
#define GS_NO_SLOT PG_UINT32_MAX

/* This many 8 kB pages of text, with their marks (engine/column.h), just fit in 8 MB. */
#define GS_SEGMENT_PAGES_MAX 1000
#define GS_SEGMENT_PAGES_MIN 2

/*
 * Once an index has GS_SMALL_SEGMENTS segments, new ones may have GS_SEGMENT_GROWTH times
 * segment_pages.  See gs_pages_wanted.
 */
#define GS_SMALL_SEGMENTS 32
#define GS_SEGMENT_GROWTH 4

/* What the metapage and a header have room for. */
#define GS_COLUMNS_MAX 32
#define GS_HEADER_GROUPS 22
#define GS_FREE_EXTENTS_MAX 512
#define GS_EXTENTS_MAX 256
#define GS_CHUNKS_MAX 128
#define GS_TOMBSTONE_PAGES_MAX 32

typedef enum GsPageKind
{
    GS_PAGE_META = 1,
    GS_PAGE_HEADER,
    GS_PAGE_TOMBSTONES,
    GS_PAGE_ROWS,
    GS_PAGE_CHUNKS
} GsPageKind;

/*
 * The first half of a segment's id is its birth: when its first entries were indexed, as a
 * TimestampTz.  The birth only decides which segments stay on a full GPU.  The second half is
 * random.
 */
typedef struct GsSegmentId
{
    uint64 halves[2];
} GsSegmentId;

static inline bool
gs_is_same_id(GsSegmentId a, GsSegmentId b)
{
    return a.halves[0] == b.halves[0] && a.halves[1] == b.halves[1];
}

/*
 * The stamp is every page's special space.  A page's body runs from the page header to pd_lower.  A
 * tail's page has strings in its body, and from pd_upper the records (record.h) of the entries that
 * end in it, the last one first.
 *
 * The id in the metapage's stamp is the index's edition.  Any WAL record that replaces a segment or
 * adds a tombstone also draws a new edition, so what a reader knows of sealed segments stays true
 * while the edition is the same.  An edition of zero makes no such promise.  Format 1 has only
 * that.
 */
typedef struct GsStamp
{
    GsSegmentId id;
    uint32 kind;
    BlockNumber block;
    uint32 first_entry;  /* in a tail: how many entries end in earlier pages */
    uint32 first_string; /* and how many of the next entry's strings do */
    uint32 body_crc;     /* without FIN_CRC32C, so that an append can extend it */
    uint32 crc;          /* covers body_crc, pd_lower, the records and the rest of the stamp */
} GsStamp;

typedef struct GsExtent
{
    BlockNumber first;
    uint32 count;
} GsExtent;

/*
 * A GsStoredType.  It is kept on disk because ALTER TABLE can change a numeric column to one with
 * no declared scale and keep the index's file, after which the catalog no longer tells the scale.
 */
typedef struct GsColumnType
{
    uint8 kind;
    uint8 scale;
} GsColumnType;

/* The bits of GsMeta.unlisted: why some blocks may be neither in use nor on the free list. */
#define GS_UNPUBLISHED 1 /* they were taken for a frozen segment that is not finished */
#define GS_OVERFLOWED 2  /* the free list was full */

/* The body of the metapage starts with this.  The free list follows, in block order. */
typedef struct GsMeta
{
    uint32 magic;
    uint32 version;
    uint32 segment_pages;
    uint32 nslots;
    uint32 open_slot;  /* where inserts go, unless it is sealed */
    uint32 spare_area; /* only for format 1, whose metapage ends here */

    uint32 tail_pages;  /* the largest segment, in the pages that a tail would take */
    uint32 entries_max; /* the most entries in a segment */
    uint32 value_max;   /* a longer string is not stored, and its row is always rechecked */
    uint32 ncolumns;
    GsColumnType types[GS_COLUMNS_MAX];

    /* Group n has the headers of 2^n slots, from slot 2^n - 1, in consecutive blocks. */
    BlockNumber header_groups[GS_HEADER_GROUPS];
    uint32 empty_slot; /* the first empty slot; GsHeader.next_empty_slot links the others */

    BlockNumber end_block; /* this and all later blocks are free; the file may end anywhere */
    uint32 unlisted;
    uint32 nfree;
} GsMeta;

/*
 * The body of a slot's header page starts with this.  Then come the first and last heap block, a
 * GsColumnSummary for each column, a block for each page of tombstones, the extents and the chunks.
 */
typedef struct GsHeader
{
    uint32 is_frozen;
    uint32 is_sealed; /* it takes no more entries */
    uint32 pages;

    /*
     * On disk, an open tail's count and summaries leave out the entries that were added to its last
     * page after the one that began it.  gs_catch_up adds those.
     */
    uint32 entries;

    uint32 dead_entries;
    uint32 next_empty_slot;
    uint32 nextents;
    uint32 nchunks;
} GsHeader;

typedef struct GsColumnSummary
{
    int64 least;
    int64 most;
    uint32 text_size; /* of its strings as plain text, with the terminators */
    uint32 states;    /* a bit for each GsValueState that occurs */
} GsColumnSummary;

/* A reader skips a chunk of any other kind. */
typedef enum GsChunkKind
{
    GS_CHUNK_TIDS = 1,
    GS_CHUNK_VALUES
} GsChunkKind;

/*
 * Except for the TIDs', a chunk has up to three parts: text, a packed number for each entry, and a
 * byte of GsValueState for each entry (the "flags").
 */
typedef enum GsEncoding
{
    GS_ENCODING_TID_RUNS = 1,
    GS_ENCODING_NUMBERS, /* no text */
    GS_ENCODING_PLAIN,   /* each entry's string, and numbers of no width */
    GS_ENCODING_LABELS,  /* each distinct string, and the numbers say which an entry has */
    GS_ENCODING_CODES    /* as plain, but the text is a coded block (engine/codes/format.h) */
} GsEncoding;

/* The bodies of a frozen segment's pages are one sequence of bytes, and a chunk is a part of it. */
typedef struct GsChunk
{
    uint8 kind;
    uint8 column;
    uint8 encoding;
    uint8 width;
    uint32 has_flags;
    uint32 offset;
    uint32 size;
    uint32 text_size; /* as it is stored */
    uint32 labels;
    int64 base;
} GsChunk;

/* Entries whose rows have consecutive offsets in one heap page. */
typedef struct GsTidRun
{
    BlockNumber block;
    OffsetNumber offset;
    uint16 count;
} GsTidRun;

/* A page's room for its body and records. */
#define GS_PAGE_ROOM (BLCKSZ - SizeOfPageHeaderData - sizeof(GsStamp))
#define GS_TOMBSTONES_PER_PAGE (GS_PAGE_ROOM * 8)

static inline uint32
gs_segment_room(const GsMeta *meta)
{
    return meta->tail_pages * GS_PAGE_ROOM;
}

static inline uint32
gs_tombstone_pages(const GsMeta *meta)
{
    return gs_divide_up(meta->entries_max, GS_TOMBSTONES_PER_PAGE);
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

#endif
