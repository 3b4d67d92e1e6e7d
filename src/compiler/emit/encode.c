/*
 * Writes a program's header and its literal and automaton passes.  A machine steps over characters
 * and an engine over UTF-8 bytes, so a character gets its class at its first byte, and its other
 * bytes get a class that leaves the state unchanged.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "compiler/automata/intern.h"
#include "compiler/emit/encode.h"
#include "compiler/emit/start_filter.h"

/*
 * The class of continuation bytes.  The machine's classes follow it in order of their first
 * character, so those of ASCII have numbers that fit byte_class.
 */
#define SKIP_CLASS 0

#define FIRST_LEAD_BYTE 0xC2
#define LAST_LEAD_BYTE 0xF4

int
gs_encode_reserve(StringInfo program, size_t size)
{
    int offset = program->len;

    size = TYPEALIGN(GS_PROGRAM_ALIGN, size);
    enlargeStringInfo(program, (int) size);
    memset(program->data + offset, 0, size);
    program->len += (int) size;
    ((GsProgram *) program->data)->size = program->len;
    return offset;
}

int
gs_encode_append(StringInfo program, const void *data, size_t size)
{
    int offset = gs_encode_reserve(program, size);

    memcpy(program->data + offset, data, size);
    return offset;
}

void
gs_encode_begin(StringInfo program, uint32 row_bits)
{
    GsProgram header = {GS_PROGRAM_MAGIC, sizeof(GsProgram), row_bits, 0};

    initStringInfo(program);
    gs_encode_append(program, &header, sizeof(header));
}

void
gs_encode_finish_pass(StringInfo program, int base, GsPassKind kind, const void *header,
                      size_t size)
{
    memcpy(program->data + base, header, size);
    *(GsPass *) (program->data + base) = (GsPass){kind, program->len - base};
    ((GsProgram *) program->data)->npasses++;
}

void
gs_encode_literal(StringInfo program, const char *needle, GsOutput output)
{
    GsLiteral literal = {.length = strlen(needle), .output = output};

    Assert(literal.length <= GS_LITERAL_MAX);
    memcpy(literal.bytes, needle, literal.length);
    gs_encode_finish_pass(program, gs_encode_reserve(program, sizeof(literal)), GS_PASS_LITERAL,
                          &literal, sizeof(literal));
}

/*
 * Merges classes that every state treats alike, numbering them in order of first character.  Sets
 * source_class[c] to one of the machine's classes that went into class c.
 */
static GsCharMap *
merge_classes(const GsMachine *machine, int *source_class)
{
    const GsCharMap *map = machine->map;
    GsCharMap *merged = gs_charmap_create();
    GsInterner *columns = gs_interner_create(sizeof(uint16) * machine->nstates);
    uint16 *column = palloc(sizeof(uint16) * machine->nstates);
    int *merged_class = palloc0(sizeof(int) * map->nclasses);

    for (int i = 0; i < map->nranges; i++)
    {
        int class = map->ranges[i].class;

        if (merged_class[class] == 0)
        {
            CHECK_FOR_INTERRUPTS();
            for (int state = 0; state < machine->nstates; state++)
                column[state] = gs_machine_row(machine, state)[class];
            merged_class[class] = SKIP_CLASS + 1 + gs_intern(columns, column);
            source_class[merged_class[class]] = class;
        }
        gs_charmap_extend(merged, map->ranges[i].first, merged_class[class]);
    }
    gs_interner_free(columns);
    return merged;
}

/* The first character whose encoding starts with this byte or a higher one. */
static pg_wchar
first_with_lead(int lead)
{
    if (lead < 0xE0)
        return (lead & 0x1F) << 6;
    if (lead < 0xF0)
        return Max((lead & 0x0F) << 12, 0x800);
    return Min(Max((lead & 0x07) << 18, 0x10000), GS_CODE_POINT_LIMIT);
}

/*
 * A lead byte gets a class if all the characters that start with it share one, and otherwise
 * GS_CLASS_DECODE.  Returns whether any got that, in which case the engine needs class pages.
 */
static bool
fill_byte_classes(const GsCharMap *map, uint8 *byte_class)
{
    bool decodes = false;
    int range = 0;

    for (int byte = 0; !IS_HIGHBIT_SET(byte); byte++)
        byte_class[byte] = gs_charmap_class(map, byte);
    for (int lead = FIRST_LEAD_BYTE; lead <= LAST_LEAD_BYTE; lead++)
    {
        while (gs_charmap_range_end(map, range) <= first_with_lead(lead))
            range++;

        bool is_uniform = gs_charmap_range_end(map, range) >= first_with_lead(lead + 1) &&
                          map->ranges[range].class < GS_CLASS_DECODE;

        byte_class[lead] = is_uniform ? map->ranges[range].class : GS_CLASS_DECODE;
        decodes |= !is_uniform;
    }
    return decodes;
}

/* Writes the two-level table that gs_decode_class reads.  Returns its count of distinct pages. */
static int
append_class_pages(StringInfo program, const GsCharMap *map)
{
    uint16 page[GS_CLASS_PAGE_SIZE];
    uint16 numbers[GS_CLASS_PAGES];
    GsInterner *pages = gs_interner_create(sizeof(page));
    int range = 0;

    for (int i = 0; i < GS_CLASS_PAGES; i++)
    {
        pg_wchar first = i * GS_CLASS_PAGE_SIZE;

        /* Usually one range covers both this page and the one before. */
        if (i > 0 && map->ranges[range].first + GS_CLASS_PAGE_SIZE <= first &&
            gs_charmap_range_end(map, range) >= first + GS_CLASS_PAGE_SIZE)
        {
            numbers[i] = numbers[i - 1];
            continue;
        }
        for (int j = 0; j < GS_CLASS_PAGE_SIZE; j++)
        {
            range += first + j == gs_charmap_range_end(map, range);
            page[j] = map->ranges[range].class;
        }
        numbers[i] = gs_intern(pages, page);
    }
    gs_encode_append(program, numbers, sizeof(numbers));
    gs_encode_append(program, gs_interned_key(pages, 0), sizeof(page) * pages->count);
    return pages->count;
}

/*
 * Numbers the accepting states last, so that an engine can tell them by one comparison.  Returns
 * the number of the first.
 */
static int
renumber_states(const GsMachine *machine, uint16 *numbers)
{
    int count = 0;

    for (int state = 0; state < machine->nstates; state++)
        if (!machine->outputs[state])
            numbers[state] = count++;

    int first_accepting = count;

    for (int state = 0; state < machine->nstates; state++)
        if (machine->outputs[state])
            numbers[state] = count++;
    return first_accepting;
}

/* Element n is the first output of the nth accepting state.  Further ones come after all those. */
static void
fill_outputs(const GsMachine *machine, int naccepting, GsOutput *outputs)
{
    int heads = 0;
    int others = naccepting;

    for (int state = 0; state < machine->nstates; state++)
    {
        const GsOutputSet *set = machine->outputs[state];

        for (int i = 0; set && i < set->count; i++)
        {
            GsOutput *output = &outputs[i == 0 ? heads++ : others++];

            *output = set->outputs[i];
            output->next = i + 1 < set->count ? others : 0;
        }
    }
}

void
gs_encode_machine(StringInfo program, const GsMachine *machine)
{
    int *source_class = palloc(sizeof(int) * (machine->map->nclasses + SKIP_CLASS + 1));
    const GsCharMap *map = merge_classes(machine, source_class);
    uint16 *numbers = palloc(sizeof(uint16) * machine->nstates);
    int first_accepting = renumber_states(machine, numbers);
    int base = gs_encode_reserve(program, sizeof(GsAutomaton));
    GsAutomaton header = {.nstates = machine->nstates,
                          .nclasses = map->nclasses,
                          .start = numbers[machine->start],
                          .neutral = numbers[machine->neutral],
                          .first_accepting = first_accepting};

    header.transitions_offset =
        gs_encode_reserve(program, sizeof(uint16) * header.nstates * header.nclasses) - base;
    for (int state = 0; state < machine->nstates; state++)
    {
        uint16 *row = (uint16 *) (program->data + base + header.transitions_offset) +
                      (size_t) numbers[state] * header.nclasses;

        row[SKIP_CLASS] = numbers[state];
        for (int class = SKIP_CLASS + 1; class < map->nclasses; class ++)
            row[class] = numbers[gs_machine_row(machine, state)[source_class[class]]];
        header.noutputs += machine->outputs[state] ? machine->outputs[state]->count : 0;
    }

    header.outputs_offset = gs_encode_reserve(program, sizeof(GsOutput) * header.noutputs) - base;
    fill_outputs(machine, machine->nstates - first_accepting,
                 (GsOutput *) (program->data + base + header.outputs_offset));

    if (fill_byte_classes(map, header.byte_class))
    {
        header.pages_offset = program->len - base;
        header.npages = append_class_pages(program, map);
    }
    gs_derive_start_filter(&header, (uint16 *) (program->data + base + header.transitions_offset));
    gs_encode_finish_pass(program, base, GS_PASS_AUTOMATON, &header, sizeof(header));
}

/*
 * Classes with characters outside ASCII are numbered first.  Patterns that differ only within ASCII
 * then have identical ranges, which a verifier stores once.
 */
GsClassRange *
gs_encode_alphabet(const GsCharMap *map, GsAlphabet *alphabet, int *class_numbers)
{
    GsClassRange *ranges = palloc(sizeof(GsClassRange) * map->nranges);
    int count = GS_END_CLASS + 1;

    *alphabet = (GsAlphabet){.nclasses = map->nclasses};
    memset(class_numbers, 0, sizeof(int) * map->nclasses);
    for (int i = 1; i < map->nranges; i++)
        if (gs_charmap_range_end(map, i) > lengthof(alphabet->ascii))
        {
            int *number = &class_numbers[map->ranges[i].class];

            *number = *number != 0 ? *number : count++;
            ranges[alphabet->nranges++] =
                (GsClassRange){Max(map->ranges[i].first, lengthof(alphabet->ascii)), *number};
        }
    for (int class = GS_END_CLASS + 1; class < map->nclasses; class ++)
        class_numbers[class] = class_numbers[class] != 0 ? class_numbers[class] : count++;
    for (pg_wchar character = 1; character < lengthof(alphabet->ascii); character++)
        alphabet->ascii[character] = class_numbers[gs_charmap_class(map, character)];
    return ranges;
}
