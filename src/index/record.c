/* Lays out the records of a tail, and converts between them and entries. */
#include "postgres.h"

#include "index/record.h"

static uint8
width_of(GsStoredType type)
{
    switch (type.kind)
    {
        case GS_STORED_BOOL:
            return sizeof(uint8);
        case GS_STORED_INT16:
            return sizeof(int16);
        case GS_STORED_INT32:
            return sizeof(int32);
        default:
            return gs_is_stored_as_string(type) ? 0 : sizeof(int64);
    }
}

GsRecordLayout
gs_record_layout(const GsStoredType *types, int ncolumns)
{
    GsRecordLayout layout = {ncolumns, sizeof(GsTid) + gs_divide_up(ncolumns - 1, 4)};

    for (int column = 0; column < ncolumns; column++)
    {
        layout.widths[column] = width_of(types[column]);
        layout.offsets[column] = layout.size;
        layout.size += layout.widths[column];
        if (layout.widths[column] == 0)
            layout.string_columns[layout.nstrings++] = column;
    }
    layout.size = SHORTALIGN(layout.size);
    Assert(layout.size <= GS_RECORD_SIZE_MAX);
    return layout;
}

static void
pack_number(char *field, uint8 width, int64 number)
{
    int16 short_number = (int16) number;
    int32 middle_number = (int32) number;

    if (width == sizeof(uint8))
        *field = (char) number;
    else if (width == sizeof(int16))
        memcpy(field, &short_number, sizeof(short_number));
    else if (width == sizeof(int32))
        memcpy(field, &middle_number, sizeof(middle_number));
    else if (width == sizeof(int64))
        memcpy(field, &number, sizeof(number));
}

void
gs_record_pack(const GsRecordLayout *layout, const GsEntry *entry, char *record)
{
    uint8 *states = (uint8 *) record + sizeof(GsTid);
    GsTid tid = entry->tid;

    memset(record, 0, layout->size);
    tid.offset |= gs_flags_of_state(entry->values[0].state);
    memcpy(record, &tid, sizeof(tid));
    for (int column = 0; column < layout->ncolumns; column++)
    {
        const GsEntryValue *value = &entry->values[column];

        if (column > 0)
            states[(column - 1) / 4] |= value->state << (column - 1) % 4 * 2;
        pack_number(record + layout->offsets[column], layout->widths[column], value->number);
    }
}

void
gs_record_unpack(const GsRecordLayout *layout, const char *record, GsEntry *entry)
{
    entry->tid = gs_record_tid(record);
    for (int column = 0; column < layout->ncolumns; column++)
        entry->values[column] = (GsEntryValue){.state = gs_record_state(record, column),
                                               .number = gs_record_number(layout, record, column)};
}

const char *
gs_page_strings_end(const GsRecordLayout *layout, Page page, uint32 entries)
{
    const char *text = gs_page_body(page);
    const char *end = text + gs_page_body_size(page);

    for (uint32 string = gs_page_stamp(page)->first_string; string < entries * layout->nstrings;
         string++)
    {
        const char *terminator = memchr(text, 0, end - text);

        text = terminator ? terminator + 1 : end;
    }
    return text;
}
