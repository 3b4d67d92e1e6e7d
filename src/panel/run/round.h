/*
 * A round: the segments of a few indexes, in the order that a panel should run them.  Only one
 * round is open at a time, so memory does not grow with the number of partitions.
 *
 * Opening a round fixes its set of entries, and then copies the visibility maps.  Tombstones are
 * read later still.  search/search.h says why that order lets rows be taken without the heap.
 */
#ifndef GS_PANEL_ROUND_H
#define GS_PANEL_ROUND_H

#include "index/images.h"
#include "index/listing.h"
#include "panel/run/top.h"

typedef struct GsRoundTable
{
    int number; /* among the scan's */
    GsIndex index;
    GsListing listing;
    GsWanted wanted;       /* "decoded" has the columns whose text the steps read */
    uint32 decoded_on_gpu; /* the columns that are resident as decoded copies */
    uint64 least_birth;    /* older segments are not worth trying to load */
    GsVisibility map;
    uint32 *changed_before; /* how many pages are not all-visible before each stretch of the map */
} GsRoundTable;

typedef struct GsRoundSegment
{
    GsRoundTable *table;
    const GsSegment *segment;
    GsBestCase best;
    bool is_replacement; /* its entries were fixed after the map was copied */
    bool was_loaded;     /* or loading it was tried */
    bool is_loading;     /* in this step */
} GsRoundSegment;

typedef struct GsRound
{
    MemoryContext context;
    List *tables;
    List *segments; /* leaving out those that the panel's ranges rule out */
    uint64 pages;   /* see gs_plain_pages */
    uint32 most_entries;
} GsRound;

/*
 * Lists the next indexes, and moves *position past them.  NULL if none is left.  To close the
 * round, delete its context.
 */
extern GsRound *gs_round_open(GsPanelScan *scan, int *position);

/* Whether the slot is this process's to run.  Only the first to ask gets it. */
static inline bool
gs_claim_slot(const GsPanelTable *table, uint32 slot)
{
    uint32 bit = 1U << slot % 32;

    return !table->claims || !(pg_atomic_fetch_or_u32(&table->claims[slot / 32], bit) & bit);
}

/* About how many of the segment's heap pages are not all-visible.  0 only if none is. */
extern uint32 gs_changed_pages(const GsRoundSegment *segment);

#endif
