/* Turns a row's values into their stored forms, leaving out those that are too long. */
#include "postgres.h"

#include "access/detoast.h"
#include "fmgr.h"

#include "compat.h"
#include "index/entry.h"

static GsEntryValue
string_value(GsStoredType type, Datum datum, size_t most)
{
    bool is_uuid = type.kind == GS_STORED_UUID;
    size_t length = is_uuid ? GS_UUID_DIGITS : toast_raw_datum_size(datum) - VARHDRSZ;

    if (length > most)
        return (GsEntryValue){GS_VALUE_UNDECIDED, 0, ""};
    if (!is_uuid)
    {
        const text *string = DatumGetTextPP(datum);

        return (GsEntryValue){GS_VALUE_KNOWN, length, VARDATA_ANY(string)};
    }

    char *digits = palloc(length);

    gs_uuid_to_string(datum, digits);
    return (GsEntryValue){GS_VALUE_KNOWN, length, digits};
}

void
gs_entry_of_row(const GsIndex *index, ItemPointer row, const Datum *values, const bool *nulls,
                GsEntry *entry)
{
    /* A row's strings may take half a segment in all, so that the row always fits an empty one. */
    size_t room = gs_first_pages(index) * GS_PAGE_ROOM / 2;

    entry->tid = (GsTid){row->ip_blkid.bi_hi, row->ip_blkid.bi_lo, row->ip_posid};
    for (int column = 0; column < index->ncolumns; column++)
    {
        GsStoredType type = index->types[column];
        GsEntryValue *value = &entry->values[column];

        *value = (GsEntryValue){nulls[column] ? GS_VALUE_NULL : GS_VALUE_KNOWN, 0, ""};
        if (nulls[column])
            continue;
        if (gs_is_stored_as_string(type))
            *value = string_value(type, values[column], Min(room, index->meta.value_max));
        else if (!gs_datum_to_number(type, values[column], &value->number))
            *value = (GsEntryValue){GS_VALUE_UNDECIDED, 0, ""};
        room -= value->length;
    }
}

size_t
gs_entry_size(const GsIndex *index, const GsEntry *entry)
{
    const GsRecordLayout *records = &index->records;
    size_t size = records->size;

    for (uint32 string = 0; string < records->nstrings; string++)
        size += entry->values[records->string_columns[string]].length + 1;
    return size;
}
