/* Puts a new index's segments in heap order, which is the order of their age. */
#ifndef GS_SLOT_ORDER_H
#define GS_SLOT_ORDER_H

#include "index/page.h"

/* Only for an index that is being built: once it is in use, no entry may change its slot. */
extern void gs_sort_slots(GsIndex *index);

#endif
