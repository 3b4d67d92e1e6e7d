/*
 * A seeded random panel with the table that it runs over, for the engine suite and the fuzzer.
 * The table's values are kept plainly, for a reference to read, and each part also has them as
 * images of random kinds.
 */
#ifndef SCENARIO_H
#define SCENARIO_H

#include "cases.h"
#include "protocol/protocol.h"

#define PARTS_MAX 6

/* The file that stands for an index. */
#define INDEX_PATH "/proc/self/exe"

/* The first two are text, and have programs. */
typedef enum Column
{
    MESSAGE,
    HOST,
    SMALL,
    WIDE,
    REAL,
    SERIAL,
    TIDS,
    IMAGES
} Column;

/* The bits of text are its number among the scenario's words. */
typedef struct Datum
{
    int64_t bits;
    GsValueState state;
} Datum;

typedef struct Row
{
    Datum values[IMAGES];
    bool is_skipped;
    bool is_visible;
} Row;

typedef struct Part
{
    Row *rows;
    uint32_t nrows;
    GsRowSpan span; /* its offsets are into the request's buffer */
    GsPlacedImage images[IMAGES];
    bool is_resident;
} Part;

typedef struct Scenario
{
    uint64_t seed;
    uint64_t random;
    char **words; /* distinct, and sorted */
    uint32_t nwords;
    GsPanel *panel;
    Part parts[PARTS_MAX];
    uint32_t nparts;
    uint64_t rows;
} Scenario;

/* Zeros, which the caller frees.  Unlike allocate_pages, sanitizers know where they end. */
extern void *allocate(uint64_t size);

/* For qsort and bsearch. */
extern int compare_words(const void *a, const void *b);

/* Below "limit". */
extern uint32_t draw(Scenario *scenario, uint32_t limit);

/* Often one at which some arithmetic overflows. */
extern int64_t draw_integer(Scenario *scenario);
extern int64_t draw_float(Scenario *scenario);

/* The caller frees it.  "cases" has the programs of the two text columns. */
extern GsPanel *draw_panel(Scenario *scenario, const Case *const *cases);

extern Scenario scenario_create(const Case *const *cases, uint64_t seed, uint32_t rows_max);
extern void scenario_destroy(Scenario *scenario);

/* Puts an image at the start of the buffer. */
extern GsRequest keep_request(const Scenario *scenario, uint32_t part, Column column, char *buffer);

/* Lays out the panel and its input, and shares the rest of the buffer among the outputs. */
extern GsRequest panel_request(Scenario *scenario, char *buffer, uint64_t size);

extern GsPanelPart *request_part(const Scenario *scenario, const GsRequest *request, char *buffer,
                                 uint32_t part);

#endif
