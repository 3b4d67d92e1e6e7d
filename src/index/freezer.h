/* Gathers entries in memory, column by column, and writes them as a frozen segment. */
#ifndef GS_FREEZER_H
#define GS_FREEZER_H

#include "index/segment.h"

typedef struct GsFreezer GsFreezer;

extern GsFreezer *gs_freezer_create(GsIndex *index);
extern void gs_freezer_destroy(GsFreezer *freezer);

/*
 * Whether the entries so far and this one would fit a tail of this many pages.  Frozen segments are
 * limited by the same measure as tails.
 */
extern bool gs_freezer_has_room(const GsFreezer *freezer, const GsEntry *entry, uint32 pages);
extern void gs_freezer_add(GsFreezer *freezer, const GsEntry *entry);

/*
 * Publishes the entries in place of this slot's segment, or with GS_NO_SLOT in a new slot, and
 * empties the freezer.
 */
extern void gs_freezer_publish(GsFreezer *freezer, uint32 slot);

#endif
