/* Reads a tail's pages, and deals their strings out to the columns. */
#include "postgres.h"

#include "index/tail.h"

bool
gs_tail_seek(const GsHandle *tail, uint32 entry, GsPosition *position)
{
    uint32 page = 0;

    /* Binary search for the last page whose first_entry is less than "entry". */
    for (uint32 count = tail->segment.header.pages; entry > 0 && count > 1; count -= count / 2)
    {
        Buffer buffer = gs_data_page_lock(tail, page + count / 2, false);

        if (!BufferIsValid(buffer))
            return false;
        if (gs_page_stamp(BufferGetPage(buffer))->first_entry < entry)
            page += count / 2;
        UnlockReleaseBuffer(buffer);
    }
    *position = (GsPosition){page, entry};
    return true;
}

/* "*string" says which of its entry's strings the text starts in.  False if one does not fit. */
static bool
deal_strings(const GsRecordLayout *layout, const char *text, const char *end, uint32 *string,
             const GsRowBuffer *into)
{
    while (text < end)
    {
        int column = layout->string_columns[*string];
        GsColumn *target = into->texts[column];
        const char *terminator = layout->nstrings > 1 ? memchr(text, 0, end - text) : NULL;
        size_t size = (terminator ? terminator + 1 : end) - text;

        if (target)
        {
            if (target->size + size > into->capacities[column])
                return false;
            memcpy(target->text + target->size, text, size);
            target->size += size;
        }
        text += size;
        if (terminator && ++*string == layout->nstrings)
            *string = 0;
    }
    return true;
}

static void
copy_records(const GsRecordLayout *layout, Page page, uint32 first, uint32 count, char *records)
{
    /* For the usual index of one text column, the constant size lets memcpy be inlined. */
    if (layout->size == sizeof(GsTid))
        for (size_t i = 0; i < count; i++)
            memcpy(records + i * sizeof(GsTid), (GsTid *) gs_page_stamp(page) - 1 - first - i,
                   sizeof(GsTid));
    else
        for (size_t i = 0; i < count; i++)
            memcpy(records + i * layout->size, gs_page_record(layout, page, first + i),
                   layout->size);
}

static bool
has_rows(GsColumn *column, uint32 rows)
{
    gs_column_survey(column);
    return column->rows == rows && column->text[column->size - 1] == 0;
}

bool
gs_tail_read(const GsHandle *tail, GsPosition *position, uint32 pages, const GsRowBuffer *into)
{
    const GsIndex *index = tail->index;
    const GsRecordLayout *layout = &index->records;
    uint32 wanted = Min(into->max_rows, tail->segment.header.entries - position->entry);
    uint32 enough_pages = position->page + pages;
    uint32 rows = 0;
    uint32 string = 0;
    BlockNumber block = InvalidBlockNumber;
    bool wants_text = false;

    Assert(into->max_rows > 0 && position->entry < tail->segment.header.entries);
    for (int column = 0; column < index->ncolumns; column++)
        if (into->texts[column])
        {
            into->texts[column]->size = 0;
            wants_text = true;
        }
    for (bool is_last = false; !is_last; position->page += !is_last)
    {
        Buffer buffer = gs_data_page_lock(tail, position->page, wants_text);

        if (!BufferIsValid(buffer))
            return false;

        Page page = BufferGetPage(buffer);
        uint32 skipped = position->entry + rows - gs_page_stamp(page)->first_entry;
        uint32 taken = Min(gs_page_entries(layout, page) - skipped, wanted - rows);
        const char *end = (char *) gs_page_body(page) + gs_page_body_size(page);

        block = BufferGetBlockNumber(buffer);
        is_last = rows + taken == wanted || (position->page >= enough_pages && taken > 0);
        if (skipped > gs_page_entries(layout, page) ||
            (wants_text &&
             !deal_strings(layout, gs_page_strings_end(layout, page, skipped),
                           is_last ? gs_page_strings_end(layout, page, skipped + taken) : end,
                           &string, into)))
            gs_index_damaged(index, block, "does not follow the page before it");
        copy_records(layout, page, skipped, taken, into->records + (size_t) rows * layout->size);
        rows += taken;
        UnlockReleaseBuffer(buffer);
    }
    for (int column = 0; column < index->ncolumns; column++)
        if (into->texts[column] && !has_rows(into->texts[column], rows))
            gs_index_damaged(index, block,
                             "ends a run of pages whose strings and records differ in number");
    position->entry += rows;
    return true;
}

void
gs_tids_of_records(const GsIndex *index, const char *records, uint32 count, int column, GsTid *tids)
{
    for (uint32 i = 0; i < count; i++, records += index->records.size)
    {
        GsTid tid = gs_record_tid(records);

        tid.offset |= gs_flags_of_state(gs_record_state(records, column));
        tids[i] = tid;
    }
}
