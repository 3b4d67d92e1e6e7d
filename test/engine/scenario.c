/* Draws a scenario's table, makes its images, and lays out its requests. */
#include "scenario.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "coded_images.h"

#define LONG_WORD_BYTES 20000
#define ROWS_PER_BLOCK 7
#define ELEMENTS(array) (sizeof(array) / sizeof(*(array)))

void *
allocate(uint64_t size)
{
    void *memory = calloc(1, size);

    if (!memory)
        abort();
    return memory;
}

uint32_t
draw(Scenario *scenario, uint32_t limit)
{
    assert(limit > 0);
    return (next_random(&scenario->random) >> 20) % limit;
}

int64_t
draw_integer(Scenario *scenario)
{
    static const int64_t edges[] = {INT64_MIN, INT64_MIN + 1, INT32_MIN, INT16_MIN,  -1,       0,
                                    INT8_MAX,  INT16_MAX,     INT32_MAX, UINT32_MAX, INT64_MAX};

    if (draw(scenario, 8) == 0)
        return edges[draw(scenario, ELEMENTS(edges))];
    if (draw(scenario, 8) == 0)
        return (int64_t) next_random(&scenario->random) >> draw(scenario, 64);
    return (int64_t) draw(scenario, 40) - 20;
}

int64_t
draw_float(Scenario *scenario)
{
    static const double edges[] = {0.0,    -0.0,   NAN,     -NAN,  INFINITY, -INFINITY, DBL_MAX,
                                   5e-324, 1e-200, FLT_MAX, 1e-40, 1e15,     2.675};

    if (draw(scenario, 8) == 0)
        return gs_float_bits(edges[draw(scenario, ELEMENTS(edges))]);
    return gs_float_bits(((double) draw(scenario, 4000) - 2000) / 200);
}

int
compare_words(const void *a, const void *b)
{
    return strcmp(*(char *const *) a, *(char *const *) b);
}

/* A pattern as it is written matches itself, so about half of these words match. */
static char *
draw_word(Scenario *scenario, const Case *test, uint32_t padding)
{
    const char *pattern = draw(scenario, 2) ? test->patterns[draw(scenario, test->npatterns)] : "";
    size_t size = strlen(pattern) + padding + sizeof("99999");
    char *word = allocate(size);

    if (draw(scenario, 4) == 0)
        (void) snprintf(word, size, "%s", pattern);
    else
        (void) snprintf(word, size, "%s%*u", pattern, (int) padding, draw(scenario, 100000));
    return word;
}

static void
draw_words(Scenario *scenario, const Case *const *cases, uint32_t rows_max)
{
    static const uint32_t counts[] = {1, 3, 40, 5000};
    uint32_t count = gs_least(counts[draw(scenario, ELEMENTS(counts))], rows_max);
    char **words = allocate((count + 1) * sizeof(char *));

    /* Word 0 is empty, as the text of a flagged row has to be. */
    words[0] = allocate(1);
    for (uint32_t i = 1; i <= count; i++)
        words[i] = draw_word(scenario, cases[i % 2], i % 1000 == 0 ? LONG_WORD_BYTES : i % 3 * 6);
    qsort(words, count + 1, sizeof(char *), compare_words);
    scenario->words = words;
    scenario->nwords = 1;
    for (uint32_t i = 1; i <= count; i++)
        if (strcmp(words[i], words[scenario->nwords - 1]) == 0)
            free(words[i]);
        else
            words[scenario->nwords++] = words[i];
}

static int64_t
draw_bits(Scenario *scenario, Column column, uint64_t serial)
{
    switch (column)
    {
        case SMALL:
            return (int64_t) draw(scenario, 5) - 1;
        case WIDE:
            return draw_integer(scenario);
        case REAL:
            return draw_float(scenario);
        case SERIAL:
            return (int64_t) (serial * (scenario->seed % 2 == 0 ? 1 : 300)) - 1000;
        case TIDS:
            return gs_tid_number(60000 + serial / ROWS_PER_BLOCK, 1 + serial % ROWS_PER_BLOCK);
        default:
            return draw(scenario, scenario->nwords);
    }
}

static void
draw_column(Scenario *scenario, Part *part, Column column)
{
    bool has_flags = column != TIDS && draw(scenario, 2) == 0;

    for (uint32_t i = 0; i < part->nrows; i++)
    {
        uint32_t luck = has_flags ? draw(scenario, 100) : 100;
        GsValueState state = luck == 0   ? GS_VALUE_UNDECIDED
                             : luck < 15 ? GS_VALUE_NULL
                                         : GS_VALUE_KNOWN;

        part->rows[i].values[column] = (Datum){
            state == GS_VALUE_KNOWN ? draw_bits(scenario, column, scenario->rows + i) : 0, state};
    }
}

static GsPlacedImage
image_of_numbers(const Part *part, Column column)
{
    int64_t *numbers = allocate(part->nrows * sizeof(int64_t));
    uint8_t *states = allocate(part->nrows);
    void *block = allocate(gs_numbers_size_max(part->nrows));

    for (uint32_t i = 0; i < part->nrows; i++)
    {
        numbers[i] = part->rows[i].values[column].bits;
        states[i] = part->rows[i].values[column].state;
    }

    GsImage image = gs_pack_numbers(numbers, states, part->nrows, block);

    free(numbers);
    free(states);
    return (GsPlacedImage){image, block};
}

/* Labels are in reverse order, so that a code is not simply a word's number. */
static const char *
string_of(const Scenario *scenario, const Part *part, Column column, const GsImage *image,
          uint32_t number)
{
    return scenario->words[image->kind == GS_IMAGE_LABELS ? scenario->nwords - 1 - number
                                                          : part->rows[number].values[column].bits];
}

static void
write_text_row(const Scenario *scenario, GsPlacedImage *placed, const Row *row, Column column,
               uint32_t number)
{
    static const uint16_t entry_flags[] = {0, GS_ENTRY_NULL, GS_ENTRY_OVERSIZE};
    const GsImage *image = &placed->image;
    char *block = placed->block;
    Datum value = row->values[column];
    int64_t tid = row->values[TIDS].bits;

    if (image->kind == GS_IMAGE_ENTRIES)
    {
        gs_image_tids(image, block)[number] =
            (GsTid){tid >> 32, tid >> 16, (uint16_t) tid | entry_flags[value.state]};
        return;
    }
    block[gs_image_flags_offset(image) + number] = (char) value.state;
    if (image->kind == GS_IMAGE_LABELS)
        ((uint16_t *) (block + gs_image_packed_offset(image)))[number] =
            scenario->nwords - 1 - value.bits;
}

static GsPlacedImage
image_of_text(Scenario *scenario, const Part *part, Column column)
{
    GsImage image = {
        .rows = part->nrows, .kind = draw(scenario, GS_IMAGE_NUMBERS), .has_flags = true};

    if (image.kind == GS_IMAGE_LABELS)
    {
        image.labels = scenario->nwords;
        image.width = sizeof(uint16_t);
    }
    for (uint32_t i = 0; i < gs_image_strings(&image); i++)
        image.text_size += strlen(string_of(scenario, part, column, &image, i)) + 1;
    image.capacity = image.text_size + draw(scenario, 2) * 30 * gs_least(part->nrows, 10000);

    GsPlacedImage placed = {image, allocate(gs_image_size(&image))};
    GsColumn text = gs_image_column(&image, placed.block);

    memset(placed.block, 'x', gs_image_size(&image));
    gs_column_reset(&text);
    for (uint32_t i = 0; i < gs_image_strings(&image); i++)
    {
        const char *string = string_of(scenario, part, column, &image, i);

        if (image.kind != GS_IMAGE_ENTRIES)
            gs_image_starts(&image, placed.block)[i] = text.size;
        gs_column_append(&text, string, strlen(string));
    }
    placed.image.longest_row = text.longest_row;
    for (uint32_t i = 0; i < part->nrows; i++)
        write_text_row(scenario, &placed, &part->rows[i], column, i);
    return placed;
}

/* Codes the text of most images that may be.  The encoder is slow, so it is seldom used. */
static GsPlacedImage
maybe_coded(Scenario *scenario, Column column, GsPlacedImage plain)
{
    if (plain.image.kind != GS_IMAGE_ENTRIES ||
        (gs_panel_string_columns(scenario->panel) >> column & 1) || draw(scenario, 4) == 0)
        return plain;

    GsPlacedImage coded = encode_image(&plain, draw(scenario, 8) > 0);

    free(plain.block);
    return coded;
}

static GsPlacedImage
copy_of(GsPlacedImage placed)
{
    uint64_t size = gs_image_size(&placed.image);

    return (GsPlacedImage){placed.image, memcpy(allocate(size), placed.block, size)};
}

static void
draw_part(Scenario *scenario, Part *part, uint32_t rows_max)
{
    part->nrows = 1 + draw(scenario, draw(scenario, 3) == 0 ? gs_least(70, rows_max) : rows_max);
    part->rows = allocate(part->nrows * sizeof(Row));
    part->is_resident = draw(scenario, 2);
    part->span.end = part->nrows - draw(scenario, 2) * draw(scenario, part->nrows);
    part->span.first = draw(scenario, 2) * draw(scenario, part->span.end);
    for (Column column = 0; column < IMAGES; column++)
        draw_column(scenario, part, column);
    for (Column column = 0; column < IMAGES; column++)
    {
        if (column <= HOST)
            part->images[column] =
                maybe_coded(scenario, column, image_of_text(scenario, part, column));
        else if (column == TIDS && gs_image_has_tids(&part->images[MESSAGE].image))
            part->images[column] = copy_of(part->images[MESSAGE]);
        else
            part->images[column] = image_of_numbers(part, column);
    }
    scenario->rows += part->nrows;
}

Scenario
scenario_create(const Case *const *cases, uint64_t seed, uint32_t rows_max)
{
    Scenario scenario = {.seed = seed, .random = seed * 0x9E3779B97F4A7C15ULL | 1};

    draw_words(&scenario, cases, rows_max);
    scenario.panel = draw_panel(&scenario, cases);
    scenario.nparts = 1 + draw(&scenario, PARTS_MAX);
    for (uint32_t i = 0; i < scenario.nparts; i++)
        draw_part(&scenario, &scenario.parts[i], rows_max);
    return scenario;
}

void
scenario_destroy(Scenario *scenario)
{
    for (Part *part = scenario->parts; part < scenario->parts + scenario->nparts; part++)
    {
        for (Column column = 0; column < IMAGES; column++)
            free(part->images[column].block);
        free(part->rows);
    }
    for (uint32_t i = 0; i < scenario->nwords; i++)
        free(scenario->words[i]);
    free(scenario->words);
    free(scenario->panel);
}

static GsSegmentName
name_of(const Scenario *scenario, uint32_t part, Column column)
{
    return (GsSegmentName){{scenario->seed, part}, part, column == TIDS ? GS_TIDS_IMAGE : column};
}

GsRequest
keep_request(const Scenario *scenario, uint32_t part, Column column, char *buffer)
{
    const GsPlacedImage *placed = &scenario->parts[part].images[column];

    memcpy(buffer, placed->block, gs_image_size(&placed->image));
    return (GsRequest){.kind = GS_REQUEST_KEEP,
                       .path = INDEX_PATH,
                       .keep = {name_of(scenario, part, column), placed->image}};
}

static uint64_t
take(uint64_t *used, uint64_t size)
{
    uint64_t offset = gs_align_up(*used, GS_JOB_ALIGN);

    *used = offset + size;
    return offset;
}

static void
fill_sparsely(Scenario *scenario, uint8_t *bits, uint64_t size, uint8_t usual)
{
    for (uint64_t i = 0; i < size; i++)
        bits[i] = draw(scenario, 3) == 0 ? draw(scenario, 256) : usual;
}

/* The map may end before the part's last block. */
static void
draw_bitmaps(Scenario *scenario, Part *part, uint8_t *buffer, uint64_t *used)
{
    GsRowSpan *span = &part->span;
    uint32_t first_block = part->rows[0].values[TIDS].bits >> 16;

    span->first_skip_bit = draw(scenario, 20);
    span->skips_offset = draw(scenario, 2) ? take(used, gs_span_skips_size(span)) : 0;
    if (span->skips_offset != 0)
        fill_sparsely(scenario, buffer + span->skips_offset, gs_span_skips_size(span), 0);
    span->is_all_visible = draw(scenario, 2);
    span->first_block = first_block - first_block % GS_BLOCKS_PER_MAP_BYTE;
    span->map_size = part->nrows / ROWS_PER_BLOCK / GS_BLOCKS_PER_MAP_BYTE + draw(scenario, 3);
    span->map_offset = take(used, span->map_size);
    fill_sparsely(scenario, buffer + span->map_offset, span->map_size, UINT8_MAX);
    for (uint32_t i = span->first; i < span->end; i++)
    {
        Row *row = &part->rows[i];
        uint64_t skip = span->first_skip_bit + i;
        uint64_t seen = 2 * ((row->values[TIDS].bits >> 16) - span->first_block);

        row->is_skipped =
            span->skips_offset && (buffer[span->skips_offset + skip / 8] & 1 << skip % 8);
        row->is_visible =
            span->is_all_visible ||
            (seen / 8 < span->map_size && (buffer[span->map_offset + seen / 8] & 1 << seen % 8));
    }
}

GsPanelPart *
request_part(const Scenario *scenario, const GsRequest *request, char *buffer, uint32_t part)
{
    return (GsPanelPart *) (buffer + request->panel.parts_offset +
                            part * gs_panel_part_size(scenario->panel));
}

static void
write_part(Scenario *scenario, uint32_t number, GsPanelPart *written, char *buffer, uint64_t *used)
{
    Part *part = &scenario->parts[number];
    GsImageSource *sources = (GsImageSource *) (written + 1);

    draw_bitmaps(scenario, part, (uint8_t *) buffer, used);
    *written = (GsPanelPart){.name = name_of(scenario, number, 0),
                             .least_rows = part->span.end,
                             .span = part->span,
                             .missing = UINT64_MAX,
                             .end = UINT32_MAX};
    for (Column column = 0; column < IMAGES; column++)
    {
        const GsPlacedImage *placed = &part->images[column];

        sources[column] = (GsImageSource){.number = name_of(scenario, number, column).image};
        if (part->is_resident)
            continue;
        sources[column].offset = take(used, gs_image_size(&placed->image));
        sources[column].image = placed->image;
        memcpy(buffer + sources[column].offset, placed->block, gs_image_size(&placed->image));
    }
}

GsRequest
panel_request(Scenario *scenario, char *buffer, uint64_t size)
{
    const GsPanel *panel = scenario->panel;
    GsRequest request = {.kind = GS_REQUEST_PANEL,
                         .program_size = panel->size,
                         .panel = {.npaths = 1, .nparts = scenario->nparts}};
    GsPanelJob *job = &request.panel.job;
    uint64_t used = panel->size;

    memcpy(buffer, panel, panel->size);
    request.panel.paths_offset = take(&used, GS_PATH_SIZE);
    memcpy(buffer + request.panel.paths_offset, INDEX_PATH, sizeof(INDEX_PATH));
    request.panel.parts_offset = take(&used, scenario->nparts * gs_panel_part_size(panel));
    request.panel.input_offset = take(&used, 0);
    for (uint32_t i = 0; i < scenario->nparts; i++)
        write_part(scenario, i, request_part(scenario, &request, buffer, i), buffer, &used);
    request.panel.input_size = used - request.panel.input_offset;

    job->cells_max = job->list_max = scenario->rows;
    job->cells_offset = take(&used, job->cells_max * gs_cell_size(panel));
    job->list_offset = take(&used, job->list_max * gs_listed_row_size(panel));
    job->strings_offset = take(&used, 0);
    require_success(used < size ? NULL : "the scenario does not fit its buffer");
    job->strings_max = size - used;
    job->has_bound = draw(scenario, 3);
    for (uint32_t key = 0; key < panel->nkeys; key++)
        job->bound[key] = draw(scenario, 3);
    return request;
}
