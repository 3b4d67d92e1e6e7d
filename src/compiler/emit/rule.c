/*
 * Compiles rules, and writes the verifier pass.  A rule has a DFA if a small one can be found
 * quickly.  If that DFA is missing or only a filter, the rule has its NFA too, which decides.
 * PostgreSQL has to recheck a rule's matches only if that NFA is too large for the engine and
 * cannot be split.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "compiler/automata/intern.h"
#include "compiler/automata/required.h"
#include "compiler/automata/typical.h"
#include "compiler/emit/encode.h"
#include "compiler/emit/nfa_tables.h"
#include "compiler/emit/rule.h"

/* A literal that is no longer than this is found in too many rows to spare a rule much. */
#define COMMON_LITERAL_BYTES 3

static uint32
append_table(StringInfo tables, const void *data, size_t size)
{
    uint32 offset = tables->len;

    appendBinaryStringInfo(tables, data, (int) size);
    appendStringInfoSpaces(tables, (int) (TYPEALIGN(GS_PROGRAM_ALIGN, size) - size));
    return offset;
}

/* A rule needs only a yes or a no, so its DFA stops at the first match or in a dead state. */
static void
encode_dfa(GsRule *rule, StringInfo tables, const GsMachine *machine, const int *class_numbers)
{
    uint16 *targets = palloc(sizeof(uint16) * machine->nstates);
    uint16 *cells = palloc0(sizeof(uint16) * machine->nstates * rule->alphabet.nclasses);

    for (int state = 0; state < machine->nstates; state++)
        targets[state] = machine->outputs[state]              ? GS_RULE_MATCHES
                         : gs_machine_is_dead(machine, state) ? GS_RULE_FAILS
                                                              : state;
    for (int state = 0; state < machine->nstates; state++)
        for (int class = 0; class < machine->map->nclasses; class ++)
            cells[state * rule->alphabet.nclasses + class_numbers[class]] =
                targets[gs_machine_row(machine, state)[class]];
    rule->dfa_states = machine->nstates;
    rule->dfa_start = machine->start;
    rule->dfa_offset =
        append_table(tables, cells, sizeof(uint16) * machine->nstates * rule->alphabet.nclasses);
}

static void
encode_nfa(GsRule *rule, StringInfo tables, GsNfa *nfa, const int *class_numbers)
{
    GsNfaTables made = gs_nfa_tables(nfa, class_numbers);

    rule->nfa_words = made.nwords;
    rule->narcs = made.narcs;
    rule->words_offset = append_table(tables, made.words, sizeof(GsNfaWord) * made.nwords);
    rule->shifts_offset =
        append_table(tables, made.shifts, sizeof(uint64) * nfa->map->nclasses * made.nwords);
    rule->arcs_offset = append_table(tables, made.arcs, sizeof(GsNfaArc) * made.narcs);
}

static void *
copy_to(MemoryContext context, const void *data, size_t size)
{
    return memcpy(MemoryContextAlloc(context, size), data, size);
}

/* A rule with a DFA, an NFA or both, in "context".  The pattern gives its foldings and its map. */
static GsRuleCode *
make_rule(const GsPattern *pattern, GsFolding folding, const GsMachine *machine, GsNfa *nfa,
          MemoryContext context)
{
    const GsCharMap *map =
        gs_fold_charmap(folding, gs_fold_charmap(pattern->folding, pattern->nfa->map));
    int *class_numbers = palloc(sizeof(int) * map->nclasses);
    GsRuleCode code = {.rule.output.value = 1};
    const GsClassRange *ranges = gs_encode_alphabet(map, &code.rule.alphabet, class_numbers);
    StringInfoData tables;

    initStringInfo(&tables);
    if (machine)
        encode_dfa(&code.rule, &tables, machine, class_numbers);
    if (nfa)
        encode_nfa(&code.rule, &tables, nfa, class_numbers);
    code.ranges = copy_to(context, ranges, sizeof(GsClassRange) * code.rule.alphabet.nranges);
    code.tables = copy_to(context, tables.data, tables.len);
    code.tables_size = tables.len;
    return copy_to(context, &code, sizeof(code));
}

static List *
copy_literals(MemoryContext context, const List *literals)
{
    MemoryContext caller = MemoryContextSwitchTo(context);
    List *copy = list_copy(literals);
    ListCell *cell;

    foreach(cell, copy)
        lfirst(cell) = pstrdup(lfirst(cell));
    MemoryContextSwitchTo(caller);
    return copy;
}

static bool
most_rows_have_one(const List *literals)
{
    ListCell *cell;

    foreach(cell, literals)
        if (strlen(lfirst(cell)) <= COMMON_LITERAL_BYTES)
            return true;
    return literals == NIL;
}

/* A rule of a large set, for the pattern's whole NFA or for one of its parts. */
static GsRuleCode *
make_rule_of_set(const GsPattern *pattern, GsFolding folding, GsNfa *nfa, int *second_tries,
                 MemoryContext context)
{
    List *literals = gs_required_literals(nfa);
    bool is_exact = !pattern->needs_nfa;
    GsMachine *machine = nfa == pattern->nfa ? unconstify(GsMachine *, pattern->machine)
                                             : gs_nfa_machine(nfa, GS_QUICK, &is_exact);

    /* A step of an NFA takes many times as long as one of a DFA. */
    if (!is_exact && *second_tries > 0 && most_rows_have_one(literals))
    {
        GsMachine *second = gs_nfa_determinize(nfa, GS_MODERATE, GS_LIKELY_SUBSETS, &is_exact);

        --*second_tries;
        machine = is_exact ? second : gs_stricter_filter(second, machine);
    }

    GsRuleCode *code =
        make_rule(pattern, folding, machine, !is_exact && pattern->parts ? nfa : NULL, context);

    code->literals = copy_literals(context, literals);
    return code;
}

/* A set may have thousands of patterns, so each keeps only its rules or its needles. */
const GsPattern *
gs_compile_for_set(GsDialect dialect, const text *source, GsFolding folding, int *second_tries)
{
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr rule", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    const GsPattern *pattern = gs_pattern_compile_anew(dialect, source, GS_QUICK);
    List *rules = NIL;

    if (pattern->nfa)
        rules = pattern->parts ? list_copy(pattern->parts) : list_make1(pattern->nfa);
    for (int i = 0; i < list_length(rules); i++)
        lfirst(list_nth_cell(rules, i)) =
            make_rule_of_set(pattern, folding, list_nth(rules, i), second_tries, caller);
    MemoryContextSwitchTo(caller);

    GsPattern *kept = palloc(sizeof(GsPattern));

    *kept = (GsPattern){.shape = rules ? GS_SHAPE_RULE : pattern->shape,
                        .limitation = pattern->limitation,
                        .literals = rules ? NIL : copy_literals(caller, pattern->literals),
                        .folding = pattern->folding,
                        .effort = pattern->effort,
                        .rules = list_copy(rules)};
    MemoryContextDelete(scratch);
    return kept;
}

const GsPattern *
gs_compile_with_rules(GsDialect dialect, const text *source, GsFolding folding)
{
    const GsPattern *cached = gs_pattern_compile(dialect, source);
    ListCell *cell;

    if (!cached->parts || !cached->machine)
        return cached;

    GsPattern *pattern = copy_to(CurrentMemoryContext, cached, sizeof(GsPattern));

    foreach(cell, pattern->parts)
        pattern->rules = lappend(
            pattern->rules, make_rule(pattern, folding, NULL, lfirst(cell), CurrentMemoryContext));
    return pattern;
}

/*
 * Returns the offset of the rule's ranges, which are stored unless an earlier rule had the same.  A
 * class such as \w can take hundreds of ranges, and many rules name it.
 */
static uint32
share_ranges(StringInfo program, int base, GsInterner *hashes, List **offsets,
             const GsRuleCode *code)
{
    int size = (int) sizeof(GsClassRange) * (int) code->rule.alphabet.nranges;
    uint64 hash = hash_bytes_extended((unsigned char *) code->ranges, size, 0);
    int number = gs_intern(hashes, &hash);

    if (number == list_length(*offsets))
        *offsets = lappend_int(*offsets, gs_encode_append(program, code->ranges, size));

    int offset = list_nth_int(*offsets, number);

    /* The hashes may have collided. */
    if (offset + size > program->len || memcmp(program->data + offset, code->ranges, size) != 0)
        offset = gs_encode_append(program, code->ranges, size);
    return offset - base;
}

void
gs_encode_verifier(StringInfo program, GsVerifier header, List *rules)
{
    int base = gs_encode_reserve(program, sizeof(GsVerifier));
    GsInterner *hashes = gs_interner_create(sizeof(uint64));
    List *offsets = NIL;
    ListCell *cell;

    header.nrules = list_length(rules);
    header.rules_offset = gs_encode_reserve(program, sizeof(GsRule) * header.nrules) - base;
    foreach(cell, rules)
    {
        const GsRuleCode *code = lfirst(cell);
        uint32 tables = gs_encode_append(program, code->tables, code->tables_size) - base;
        GsRule rule = code->rule;

        CHECK_FOR_INTERRUPTS();
        rule.dfa_offset += tables;
        rule.words_offset += tables;
        rule.shifts_offset += tables;
        rule.arcs_offset += tables;
        rule.alphabet.ranges_offset = share_ranges(program, base, hashes, &offsets, code);
        ((GsRule *) (program->data + base + header.rules_offset))[foreach_current_index(cell)] =
            rule;
    }
    gs_encode_finish_pass(program, base, GS_PASS_VERIFIER, &header, sizeof(header));
}
