/*
 * An entry, and the record that a tail has for it.  A record has all but the entry's strings:
 *
 *     a GsTid, whose flags are the first column's state | two bits of state for each other column |
 *     the numbers | a byte of padding if the size would be odd
 *
 * So with one text column, a record is just a GsTid, as it is in format 1.
 */
#ifndef GS_RECORD_H
#define GS_RECORD_H

#include "expression/stored.h"
#include "index/format.h"

#define GS_RECORD_SIZE_MAX (sizeof(GsTid) + GS_COLUMNS_MAX / 4 + GS_COLUMNS_MAX * sizeof(int64))

/*
 * One column of an entry.  Unless the state is GS_VALUE_KNOWN, the number is 0 and the text empty.
 */
typedef struct GsEntryValue
{
    GsValueState state;
    uint32 length;
    const char *text;
    int64 number;
} GsEntryValue;

typedef struct GsEntry
{
    GsTid tid; /* with no flags */
    GsEntryValue values[GS_COLUMNS_MAX];
} GsEntry;

typedef struct GsRecordLayout
{
    int ncolumns;
    uint32 size;
    uint32 nstrings;
    uint8 string_columns[GS_COLUMNS_MAX];
    uint8 widths[GS_COLUMNS_MAX]; /* of each column's number; 0 for a string */
    uint16 offsets[GS_COLUMNS_MAX];
} GsRecordLayout;

extern GsRecordLayout gs_record_layout(const GsStoredType *types, int ncolumns);
extern void gs_record_pack(const GsRecordLayout *layout, const GsEntry *entry, char *record);

/* Sets all but the strings. */
extern void gs_record_unpack(const GsRecordLayout *layout, const char *record, GsEntry *entry);

static inline uint16
gs_flags_of_state(GsValueState state)
{
    return state == GS_VALUE_KNOWN ? 0 : state == GS_VALUE_NULL ? GS_ENTRY_NULL : GS_ENTRY_OVERSIZE;
}

static inline GsValueState
gs_state_of_flags(uint16 offset)
{
    if (offset & GS_ENTRY_NULL)
        return GS_VALUE_NULL;
    return offset & GS_ENTRY_OVERSIZE ? GS_VALUE_UNDECIDED : GS_VALUE_KNOWN;
}

static inline GsTid
gs_record_tid(const char *record)
{
    GsTid tid;

    memcpy(&tid, record, sizeof(tid));
    tid.offset &= ~GS_ENTRY_FLAGS;
    return tid;
}

static inline GsValueState
gs_record_state(const char *record, int column)
{
    uint16 offset;

    if (column > 0)
    {
        int bits = (uint8) record[sizeof(GsTid) + (column - 1) / 4] >> (column - 1) % 4 * 2 & 3;

        return Min(bits, GS_VALUE_UNDECIDED);
    }
    memcpy(&offset, record + offsetof(GsTid, offset), sizeof(offset));
    return gs_state_of_flags(offset);
}

static inline int64
gs_record_number(const GsRecordLayout *layout, const char *record, int column)
{
    const char *field = record + layout->offsets[column];
    int16 short_number;
    int32 number;
    int64 long_number;

    switch (layout->widths[column])
    {
        case sizeof(uint8):
            return (uint8) *field;
        case sizeof(int16):
            memcpy(&short_number, field, sizeof(short_number));
            return short_number;
        case sizeof(int32):
            memcpy(&number, field, sizeof(number));
            return number;
        case sizeof(int64):
            memcpy(&long_number, field, sizeof(long_number));
            return long_number;
        default:
            return 0;
    }
}

/* How many entries end in a tail's page. */
static inline uint32
gs_page_entries(const GsRecordLayout *layout, Page page)
{
    return (BLCKSZ - sizeof(GsStamp) - ((PageHeader) page)->pd_upper) / layout->size;
}

static inline char *
gs_page_record(const GsRecordLayout *layout, Page page, uint32 entry)
{
    return (char *) gs_page_stamp(page) - (size_t) (entry + 1) * layout->size;
}

/*
 * Where the strings of this many of a page's entries end.  Stops at the body's end if that has too
 * few terminators, which the caller's count of strings then shows.
 */
extern const char *gs_page_strings_end(const GsRecordLayout *layout, Page page, uint32 entries);

#endif
