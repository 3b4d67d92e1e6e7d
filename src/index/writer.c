/* Packs entries into the pages of a tail. */
#include "postgres.h"

#include "index/entry.h"
#include "index/writer.h"

void
gs_pack_entry(const GsIndex *index, const GsEntry *entry, GsPackedEntry *packed)
{
    const GsRecordLayout *layout = &index->records;

    gs_record_pack(layout, entry, packed->record);
    packed->layout = layout;
    packed->strings_done = 0;
    packed->text = entry->values[layout->string_columns[0]].text;
    packed->length = entry->values[layout->string_columns[0]].length;
    if (layout->nstrings < 2)
        return;
    packed->length = gs_entry_size(index, entry) - layout->size - 1;

    char *next = palloc(packed->length + 1);

    packed->text = next;
    for (uint32 string = 0; string < layout->nstrings; string++)
    {
        const GsEntryValue *value = &entry->values[layout->string_columns[string]];

        memcpy(next, value->text, value->length);
        next += value->length;
        *next++ = 0;
    }
}

/* The last terminator and the record, which are always in the same page. */
static size_t
ending_size(const GsPackedEntry *packed)
{
    return (packed->layout->nstrings > 0) + packed->layout->size;
}

bool
gs_page_has_room(Page page, const GsPackedEntry *packed)
{
    return packed->length + ending_size(packed) <= PageGetExactFreeSpace(page);
}

uint32
gs_pages_needed(Page last, const GsPackedEntry *packed)
{
    size_t rest = packed->length - Min(packed->length, last ? PageGetExactFreeSpace(last) : 0);

    return gs_divide_up(rest + ending_size(packed), GS_PAGE_ROOM);
}

/* If there is room for the text but not the ending, the entry ends in the next page. */
bool
gs_page_take(Page page, GsPackedEntry *packed)
{
    const GsRecordLayout *layout = packed->layout;
    bool fits = gs_page_has_room(page, packed);
    size_t size = Min(packed->length, PageGetExactFreeSpace(page));

    gs_page_append(page, packed->text, size);
    if (fits)
    {
        gs_page_append(page, "", layout->nstrings > 0);
        ((PageHeader) page)->pd_upper -= layout->size;
        memcpy(page + ((PageHeader) page)->pd_upper, packed->record, layout->size);
        return true;
    }
    for (size_t i = 0; layout->nstrings > 1 && i < size; i++)
        packed->strings_done += packed->text[i] == 0;
    packed->text += size;
    packed->length -= size;
    return false;
}

void
gs_writer_start_page(GsWriter *writer, GsPackedEntry *packed)
{
    GsSegment *segment = &writer->tail->segment;
    Page page = writer->page.data;

    for (;;)
    {
        gs_page_init(page, GS_PAGE_ROWS, gs_data_block(writer->tail, segment->header.pages++),
                     segment->id);
        gs_page_stamp(page)->first_entry = segment->header.entries;
        gs_page_stamp(page)->first_string = packed->strings_done;
        if (gs_page_take(page, packed))
            break;
        gs_writer_flush(writer);
    }
}

void
gs_writer_add(GsWriter *writer, const GsEntry *entry)
{
    GsHandle *tail = writer->tail;
    GsPackedEntry packed;

    gs_pack_entry(tail->index, entry, &packed);
    if (tail->segment.header.pages == 0 || !gs_page_take(writer->page.data, &packed))
    {
        gs_writer_flush(writer);
        gs_writer_start_page(writer, &packed);
    }
    gs_note_entry(tail->index, &tail->segment, entry);
}

void
gs_writer_flush(GsWriter *writer)
{
    if (writer->tail->segment.header.pages > 0)
        gs_page_write(writer->tail->index, writer->page.data);
}

void
gs_tail_seal(GsHandle *tail, Buffer header)
{
    GenericXLogState *record = GenericXLogStart(tail->index->relation);

    tail->segment.header.is_sealed = true;
    gs_header_store(record, header, tail);
    GenericXLogFinish(record);
}
