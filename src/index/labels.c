/* Numbers a column's strings in the order that they first appear, through a hash table. */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "index/checksum.h"
#include "index/labels.h"

/*
 * There must be this many rows for each label.  So a column of unique strings is given up after an
 * eighth of its rows.
 */
#define ROWS_PER_LABEL 8
#define LABELS_MAX 65536

/* Give up after this many probes a row, in case the strings were chosen to collide. */
#define PROBES_PER_ROW 8

typedef struct Label
{
    const char *text; /* NULL in an unused place */
    uint32 length;
    uint16 number;
    uint16 hash_bits;
} Label;

/* The CRC is the quickest hash at hand.  The multiplication mixes all of it into the high bits. */
static uint64
hash_of(const char *text, size_t length)
{
    return gs_extend_crc(length, text, length) * UINT64CONST(0x9E3779B97F4A7C15);
}

uint32
gs_find_labels(const char *text, int64 *numbers, uint32 rows, StringInfo labels)
{
    uint32 most = Min(rows / ROWS_PER_LABEL, LABELS_MAX);
    uint32 mask = pg_nextpower2_32(2 * most + 2) - 1;
    Label *table = palloc0(sizeof(Label) * (mask + 1));
    uint64 probes = 0;
    uint32 count = 0;
    uint32 row = 0;

    for (; row < rows && probes <= (uint64) rows * PROBES_PER_ROW; row++)
    {
        uint32 length = numbers[row];
        uint64 hash = hash_of(text, length);
        uint16 bits = hash >> 24;
        Label *label = &table[hash >> 40 & mask];

        CHECK_FOR_INTERRUPTS();
        for (; label->text && (label->hash_bits != bits || label->length != length ||
                               memcmp(label->text, text, length) != 0);
             probes++)
            label = &table[(label - table + 1) & mask];
        if (!label->text)
        {
            if (count == most)
                break;
            *label = (Label){text, length, count++, bits};
            appendBinaryStringInfo(labels, text, (int) length + 1);
        }
        numbers[row] = label->number;
        text += length + 1;
    }
    pfree(table);
    return row == rows ? count : 0;
}
