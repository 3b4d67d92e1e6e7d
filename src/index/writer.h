/*
 * Writing tails.  No reader looks at the pages past a header's count, so new pages are written
 * first, and one WAL record then publishes them.  After a crash in between they are simply
 * overwritten, so nothing is lost or leaked.
 */
#ifndef GS_WRITER_H
#define GS_WRITER_H

#include "index/segment.h"

/* An entry as it goes into pages, or what is left of it. */
typedef struct GsPackedEntry
{
    const GsRecordLayout *layout;
    const char *text; /* its strings, with terminators between them */
    size_t length;
    uint32 strings_done; /* whose terminators are in earlier pages */
    char record[GS_RECORD_SIZE_MAX];
} GsPackedEntry;

/* Fills the pages of a tail that no one else can see yet. */
typedef struct GsWriter
{
    GsHandle *tail;
    PGAlignedBlock page; /* the last one, not yet written */
} GsWriter;

/* The packed entry may point into the entry's strings, or into the current memory context. */
extern void gs_pack_entry(const GsIndex *index, const GsEntry *entry, GsPackedEntry *packed);

extern bool gs_page_has_room(Page page, const GsPackedEntry *packed);

/*
 * How many new pages the entry needs.  "last" is the tail's last page, which lacks room for it, or
 * NULL if the tail is empty.
 */
extern uint32 gs_pages_needed(Page last, const GsPackedEntry *packed);

/* Moves as much of the entry as fits into the page.  Returns whether that was all. */
extern bool gs_page_take(Page page, GsPackedEntry *packed);

/*
 * Puts an entry, or what is left of it, in as many new pages as it takes.  The page before must be
 * written already.  The caller counts the entry, with gs_note_entry.
 */
extern void gs_writer_start_page(GsWriter *writer, GsPackedEntry *packed);

extern void gs_writer_add(GsWriter *writer, const GsEntry *entry);

/* Writes the last page, if there is one.  Storing the header is the caller's job. */
extern void gs_writer_flush(GsWriter *writer);

/* The caller has locked the header, and has caught up with the last page. */
extern void gs_tail_seal(GsHandle *tail, Buffer header);

#endif
