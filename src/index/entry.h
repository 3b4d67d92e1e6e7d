/* Making an entry from a row. */
#ifndef GS_ENTRY_H
#define GS_ENTRY_H

#include "storage/itemptr.h"

#include "index/page.h"

/* The entry may point into the values, and into the current memory context. */
extern void gs_entry_of_row(const GsIndex *index, ItemPointer row, const Datum *values,
                            const bool *nulls, GsEntry *entry);

/* The bytes that it takes in a tail. */
extern size_t gs_entry_size(const GsIndex *index, const GsEntry *entry);

static inline ItemPointerData
gs_row_of_tid(GsTid tid)
{
    return (ItemPointerData){{tid.block_high, tid.block_low}, tid.offset & ~GS_ENTRY_FLAGS};
}

#endif
