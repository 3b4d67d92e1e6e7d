/* A hash table of cells, by their keys. */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/sink.h"
#include "panel/run/cells.h"

/* The table counts as full at this many rows, so that one more job cannot overflow its sums. */
#define ROWS_MAX (GS_PANEL_ROWS_MAX / 2)

#define INITIAL_CELLS 256

typedef struct Entry
{
    int64 *cell;
    uint32 hash;
    char status;
} Entry;

static bool
is_string(const GsPanel *panel, const int64 *cell, uint32 key)
{
    return (panel->string_keys & ~(uint32) cell[0]) >> key & 1;
}

static uint32
hash_keys(const GsPanel *panel, const int64 *cell)
{
    uint64 hash = cell[0];

    for (uint32 key = 0; key < panel->nkeys; key++)
    {
        const char *string = (const char *) cell[1 + key];

        hash = gs_hash_word(hash, is_string(panel, cell, key)
                                      ? hash_bytes((const uint8 *) string, (int) strlen(string))
                                      : (uint64) cell[1 + key]);
    }
    return gs_hash_word(hash, 0) >> 32;
}

static bool
have_same_keys(const GsPanel *panel, const int64 *a, const int64 *b)
{
    if (a[0] != b[0])
        return false;
    for (uint32 key = 0; key < panel->nkeys; key++)
        if (is_string(panel, a, key) ? strcmp((char *) a[1 + key], (char *) b[1 + key]) != 0
                                     : a[1 + key] != b[1 + key])
            return false;
    return true;
}

#define SH_PREFIX cells
#define SH_ELEMENT_TYPE Entry
#define SH_KEY_TYPE int64 *
#define SH_KEY cell
#define SH_HASH_KEY(table, cell) hash_keys((table)->private_data, cell)
#define SH_EQUAL(table, a, b) have_same_keys((table)->private_data, a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct GsCellTable
{
    const GsPanel *panel;
    MemoryContext context;
    cells_hash *cells; /* NULL while it is empty */
    uint64 rows;
    bool is_emptying;
    cells_iterator iterator;
};

GsCellTable *
gs_cell_table_create(const GsPanel *panel)
{
    GsCellTable *table = palloc0(sizeof(GsCellTable));

    table->panel = panel;
    table->context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr cells", ALLOCSET_DEFAULT_SIZES);
    return table;
}

static int64 *
copy_cell(const GsCellTable *table, const int64 *cell)
{
    size_t size = gs_cell_words(table->panel) * sizeof(int64);
    int64 *copy = memcpy(MemoryContextAlloc(table->context, size), cell, size);

    for (uint32 key = 0; key < table->panel->nkeys; key++)
        if (is_string(table->panel, cell, key))
            copy[1 + key] = (int64) MemoryContextStrdup(table->context, (char *) cell[1 + key]);
    return copy;
}

uint64
gs_cell_table_add(GsCellTable *table, const GsPanelOutput *output)
{
    const GsPanel *panel = table->panel;
    uint32 words = gs_cell_words(panel);
    int64 cell[1 + GS_PANEL_KEYS_MAX + GS_PANEL_ACCUMULATORS_MAX];
    const int64 *accumulators = cell + 1 + panel->nkeys;
    uint64 rows_before = table->rows;

    Assert(!table->is_emptying);
    if (!table->cells && output->totals.cells > 0)
        table->cells =
            cells_create(table->context, Max(output->totals.cells, INITIAL_CELLS), (void *) panel);
    for (uint64 number = 0; number < output->totals.cells; number++)
    {
        bool is_known;

        CHECK_FOR_INTERRUPTS();
        memcpy(cell, output->cells + number * words, words * sizeof(int64));
        for (uint32 key = 0; key < panel->nkeys; key++)
            if (is_string(panel, cell, key))
                cell[1 + key] = (int64) (output->strings + cell[1 + key]);
        table->rows += accumulators[0];

        Entry *entry = cells_insert(table->cells, cell, &is_known);

        if (!is_known)
            entry->cell = copy_cell(table, cell);
        for (uint32 i = 0; is_known && i < panel->naccumulators; i++)
        {
            int64 *total = entry->cell + 1 + panel->nkeys + i;

            *total = gs_accumulator_merge(panel->accumulators[i].kind, *total, accumulators[i]);
        }
    }
    return table->rows - rows_before;
}

bool
gs_cell_table_is_full(const GsCellTable *table)
{
    return table->is_emptying || table->rows >= ROWS_MAX ||
           MemoryContextMemAllocated(table->context, false) > get_hash_memory_limit();
}

const int64 *
gs_cell_table_take(GsCellTable *table)
{
    if (!table->cells)
        return NULL;
    if (!table->is_emptying)
        cells_start_iterate(table->cells, &table->iterator);

    const Entry *entry = cells_iterate(table->cells, &table->iterator);

    table->is_emptying = entry != NULL;
    if (entry)
        return entry->cell;
    MemoryContextReset(table->context);
    table->cells = NULL;
    table->rows = 0;
    return NULL;
}
