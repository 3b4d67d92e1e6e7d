/*
 * Patterns are first grouped by the foldings that the text goes through.  Within a group, needles
 * become one Aho-Corasick machine, or a trie pass if they are too many.  The foldings are then
 * built into the machines' character maps, after which all machines read the same, unfolded text
 * and can be merged across groups.
 *
 * A rule's required literals are needles too.  Their output is the candidate bit of the rule's
 * bucket, which the verifier reads in the last pass.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"

#include "compiler/emit/encode.h"
#include "compiler/emit/fuse.h"
#include "compiler/emit/trie.h"

/*
 * What a byte of a needle takes in a trie pass.  That serves as the estimate for all needles, since
 * a machine is made of them only if its size is within a fixed limit.
 */
#define BYTES_PER_NEEDLE_BYTE 12

StaticAssertDecl(GS_FUSION_SIZE_MAX / BYTES_PER_NEEDLE_BYTE <= GS_TRIE_CHARACTERS_MAX,
                 "any needles fit one trie");

/* The patterns that see the text through the same foldings.  upper(s) ILIKE p has two. */
typedef struct TextVariant
{
    GsFolding first;
    GsFolding second;
    List *needles;
    List *required_literals; /* needles for the text with its ASCII letters in lower case */
    List *machines;
} TextVariant;

static TextVariant *
get_variant(GsFusion *fusion, GsFolding first, GsFolding second)
{
    ListCell *cell;

    if (first.kind == GS_FOLD_NONE)
    {
        first = second;
        second = (GsFolding){GS_FOLD_NONE};
    }
    foreach(cell, fusion->variants)
    {
        TextVariant *variant = lfirst(cell);

        if (gs_foldings_equal(variant->first, first) && gs_foldings_equal(variant->second, second))
            return variant;
    }

    TextVariant *variant = palloc(sizeof(TextVariant));

    *variant = (TextVariant){first, second};
    fusion->variants = lappend(fusion->variants, variant);
    return variant;
}

int
gs_fusion_expect_rules(GsFusion *fusion, int count, int first_word)
{
    GsVerifier *verifier = &fusion->verifier;

    verifier->rules_per_bucket = gs_divide_up(count, GS_BUCKETS_MAX);
    verifier->first_bucket_word = first_word;
    verifier->bucket_words = gs_divide_up(gs_divide_up(count, verifier->rules_per_bucket), 32);
    return (int) verifier->bucket_words;
}

static List *
add_needles(GsFusion *fusion, List *needles, List *literals, GsOutput output)
{
    const GsOutputSet *outputs = gs_output_set(output);
    ListCell *cell;

    foreach(cell, literals)
    {
        needles = lappend(needles, gs_needle(lfirst(cell), outputs));
        fusion->size += (strlen(lfirst(cell)) + 1) * BYTES_PER_NEEDLE_BYTE;
    }
    return needles;
}

static void
add_machine(GsFusion *fusion, TextVariant *variant, const GsMachine *machine,
            const GsOutputSet *outputs)
{
    variant->machines = lappend(variant->machines, gs_machine_relabel(machine, outputs));
    fusion->size += gs_machine_cells(machine) * sizeof(uint16);
}

/*
 * The pattern's machine, if it has one, finds the candidates for all its rules.  Otherwise their
 * required literals do, and a rule with none has to be tried on every row.
 */
static void
add_rules(GsFusion *fusion, TextVariant *variant, const GsPattern *pattern, GsOutput output)
{
    GsVerifier *verifier = &fusion->verifier;
    const GsOutputSet *candidates = NULL;
    ListCell *cell;

    foreach(cell, pattern->rules)
    {
        uint32 bucket = list_length(fusion->rules) / verifier->rules_per_bucket;
        GsOutput candidate = {.value = 1U << (bucket % 32),
                              .word = verifier->first_bucket_word + bucket / 32};
        GsRuleCode *code = memcpy(palloc(sizeof(GsRuleCode)), lfirst(cell), sizeof(GsRuleCode));

        code->rule.output = output;
        fusion->rules = lappend(fusion->rules, code);
        fusion->size += sizeof(GsRule) + code->tables_size;
        if (pattern->machine)
            candidates = gs_output_union(candidates, gs_output_set(candidate));
        else if (code->literals)
            variant->required_literals =
                add_needles(fusion, variant->required_literals, code->literals, candidate);
        else
            verifier->always[bucket / 32] |= candidate.value;
    }
    if (pattern->machine)
        add_machine(fusion, variant, pattern->machine, candidates);
}

void
gs_fusion_add(GsFusion *fusion, const GsPattern *pattern, GsFolding folding, GsOutput output)
{
    TextVariant *variant = get_variant(fusion, folding, pattern->folding);

    if (pattern->rules)
        add_rules(fusion, variant, pattern, output);
    else if (pattern->machine)
        add_machine(fusion, variant, pattern->machine, gs_output_set(output));
    else
        variant->needles = add_needles(fusion, variant->needles, pattern->literals, output);
}

bool
gs_fusion_has_irregulars(const GsFusion *fusion)
{
    ListCell *cell;

    foreach(cell, fusion->variants)
    {
        const TextVariant *variant = lfirst(cell);

        if (gs_fold_irregulars(variant->first) || gs_fold_irregulars(variant->second))
            return true;
    }
    return false;
}

/* A machine that reports each irregular character. */
static GsMachine *
irregular_detector(const GsCharMap *irregulars, GsOutput output)
{
    GsMachine *machine = gs_machine_create(irregulars, 2);

    gs_machine_row(machine, 0)[GS_IRREGULAR_CLASS] = 1;
    gs_machine_row(machine, 1)[GS_IRREGULAR_CLASS] = 1;
    machine->outputs[1] = gs_output_set(output);
    return machine;
}

/*
 * Returns a list that holds one machine for all the needles.  If they are too many for that, writes
 * a trie pass instead and returns NIL.
 */
static List *
needle_machines(List *needles, const GsFolding *foldings, int nfoldings, StringInfo program)
{
    GsMachine *machine = needles ? gs_needle_machine(needles) : NULL;

    if (needles && !machine)
        gs_encode_trie(program, needles, foldings, nfoldings);
    if (!machine)
        return NIL;
    machine->map = gs_fold_charmap_through(foldings, nfoldings, machine->map);
    return list_make1(machine);
}

/* The variant's machines, with its foldings built into their character maps. */
static List *
variant_machines(const TextVariant *variant, GsOutput irregular, StringInfo program)
{
    const GsFolding foldings[] = {
        variant->first, variant->second, {GS_FOLD_LOWER, C_COLLATION_OID}};
    List *machines = gs_machines_merge(variant->machines);
    ListCell *cell;

    foreach(cell, machines)
    {
        GsMachine *machine = lfirst(cell);

        machine->map = gs_fold_charmap_through(foldings, 2, machine->map);
    }
    machines = list_concat(machines, needle_machines(variant->needles, foldings, 2, program));
    machines =
        list_concat(machines, needle_machines(variant->required_literals, foldings, 3, program));

    const GsCharMap *first = gs_fold_irregulars(variant->first);
    const GsCharMap *second = gs_fold_irregulars(variant->second);

    if (first)
        machines = lappend(machines, irregular_detector(first, irregular));
    if (second)
        machines = lappend(machines,
                           irregular_detector(gs_fold_charmap(variant->first, second), irregular));
    return machines;
}

/* One short needle alone is searched for directly, at several times an automaton's speed. */
static const GsNeedle *
lone_literal(const GsFusion *fusion)
{
    const TextVariant *variant =
        list_length(fusion->variants) == 1 ? linitial(fusion->variants) : NULL;

    if (!variant || variant->first.kind != GS_FOLD_NONE || variant->machines || fusion->rules ||
        list_length(variant->needles) != 1)
        return NULL;

    const GsNeedle *needle = linitial(variant->needles);

    return strlen(needle->string) <= GS_LITERAL_MAX ? needle : NULL;
}

void
gs_fusion_encode(const GsFusion *fusion, GsOutput irregular, StringInfo program)
{
    const GsNeedle *literal = lone_literal(fusion);
    List *machines = NIL;
    ListCell *cell;

    if (literal)
    {
        gs_encode_literal(program, literal->string, literal->outputs->outputs[0]);
        return;
    }
    foreach(cell, fusion->variants)
        machines = list_concat(machines, variant_machines(lfirst(cell), irregular, program));
    machines = gs_machines_merge(machines);
    foreach(cell, machines)
        gs_encode_machine(program, lfirst(cell));
    if (fusion->rules)
        gs_encode_verifier(program, fusion->verifier, fusion->rules);
}
