/* The growing hash tables of cells.h, with linear probing. */
#include "engine/cells.h"

#define FIRST_SLOTS 256

static uint64_t
table_slots(uint64_t limit)
{
    uint64_t most = gs_panel_slots(limit);

    /* A table grows into the memory after itself, so it needs room for twice its largest size. */
    return 2 * (most > FIRST_SLOTS ? most : FIRST_SLOTS);
}

static GsPlaceTable
empty_table(GsPlaceSlot *slots, uint64_t nslots, uint64_t limit)
{
    memset(slots, 0, nslots * sizeof(GsPlaceSlot));
    return (GsPlaceTable){slots, nslots, 0, limit};
}

static inline GsPlaceSlot *
slot_at(const GsPlaceTable *table, uint64_t position)
{
    return &table->slots[position & (table->nslots - 1)];
}

static void
grow(GsPlaceTable *table)
{
    GsPlaceTable old = *table;

    *table = empty_table(old.slots + old.nslots, 2 * old.nslots, old.limit);
    table->count = old.count;
    for (const GsPlaceSlot *slot = old.slots; slot < old.slots + old.nslots; slot++)
    {
        uint64_t position = slot->hash;

        if (slot->place == 0)
            continue;
        while (slot_at(table, position)->place != 0)
            position++;
        *slot_at(table, position) = *slot;
    }
}

static void
occupy(GsPlaceTable *table, GsPlaceSlot *slot, uint32_t hash, uint64_t place)
{
    *slot = (GsPlaceSlot){hash, (uint32_t) place + 1};
    if (2 * ++table->count > table->nslots)
        grow(table);
}

uint64_t
gs_collector_tables_size(const GsPanel *panel, const GsPanelJob *job)
{
    return (table_slots(gs_panel_cells_max(panel, job)) +
            table_slots(gs_panel_strings_max(panel, job))) *
           sizeof(GsPlaceSlot);
}

GsCollector
gs_collector_begin(const GsPanel *panel, const GsPanelJob *job, void *buffer, void *tables)
{
    uint64_t cells_max = gs_panel_cells_max(panel, job);
    GsPlaceSlot *slots = tables;

    return (GsCollector){.panel = panel,
                         .job = *job,
                         .buffer = buffer,
                         .cells = empty_table(slots, FIRST_SLOTS, cells_max),
                         .strings = empty_table(slots + table_slots(cells_max), FIRST_SLOTS,
                                                gs_panel_strings_max(panel, job))};
}

static uint32_t
hash_bytes(const uint8_t *bytes, size_t length)
{
    uint64_t hash = length;
    uint64_t word = 0;

    for (; length >= sizeof(word); length -= sizeof(word), bytes += sizeof(word))
    {
        memcpy(&word, bytes, sizeof(word));
        hash = gs_hash_word(hash, word);
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | *bytes++;
    return gs_hash_word(gs_hash_word(hash, word), 0) >> 32;
}

uint32_t
gs_collect_string(GsCollector *collector, GsString string)
{
    uint8_t *strings = collector->buffer + collector->job.strings_offset;
    uint64_t used = collector->totals.string_bytes;
    size_t length = strnlen((const char *) string.bytes, string.room);
    uint32_t hash = hash_bytes(string.bytes, length);
    GsPlaceSlot *slot;

    for (uint64_t position = hash; (slot = slot_at(&collector->strings, position))->place;
         position++)
    {
        uint32_t key = slot->place - 1;

        if (slot->hash == hash && length < used - key && strings[key + length] == 0 &&
            memcmp(strings + key, string.bytes, length) == 0)
            return key;
    }
    if (collector->strings.count == collector->strings.limit ||
        length >= collector->job.strings_max - used || used + length >= UINT32_MAX)
    {
        collector->totals.overflows |= GS_CELLS_OVERFLOW;
        return 0;
    }
    memmove(strings + used, string.bytes, length);
    strings[used + length] = 0;
    collector->totals.string_bytes += length + 1;
    occupy(&collector->strings, slot, hash, used);
    return used;
}

static inline bool
has_head(const int64_t *cell, const int64_t *head, uint32_t nkeys)
{
    int64_t differences = 0;

    for (uint32_t word = 0; word <= nkeys; word++)
        differences |= cell[word] ^ head[word];
    return differences == 0;
}

int64_t *
gs_collect_cell(GsCollector *collector, const int64_t *head)
{
    const GsPanel *panel = collector->panel;
    int64_t *cells = (int64_t *) (collector->buffer + collector->job.cells_offset);
    uint64_t words = gs_cell_words(panel);
    uint32_t hash = gs_hash_head(head, panel->nkeys);
    GsPlaceSlot *slot;

    for (uint64_t position = hash; (slot = slot_at(&collector->cells, position))->place; position++)
        if (slot->hash == hash && has_head(cells + (slot->place - 1) * words, head, panel->nkeys))
            return cells + (slot->place - 1) * words;
    if (collector->cells.count == collector->cells.limit)
    {
        collector->totals.overflows |= GS_CELLS_OVERFLOW;
        return NULL;
    }

    int64_t *cell = cells + collector->totals.cells * words;

    for (uint32_t word = 0; word < words; word++)
        cell[word] = gs_new_cell_word(panel, head, word);
    occupy(&collector->cells, slot, hash, collector->totals.cells++);
    return cell;
}

void
gs_collect_row(GsCollector *collector, GsListedRow row, const int64_t *keys)
{
    uint64_t position = collector->totals.listed++;

    if (position < collector->job.list_max)
        gs_write_listed_row(collector->panel, collector->buffer + collector->job.list_offset,
                            position, row, keys);
    else
        collector->totals.overflows |= GS_LIST_OVERFLOWS;
}
