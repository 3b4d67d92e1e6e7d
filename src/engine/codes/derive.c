/*
 * Derives a requirement from a program.  It reads the automata that will run, and not the patterns,
 * so case folding, filters and recheck bits need no care of their own: no output is ever lost.
 *
 * A "path" stands for ways of reaching a state from the start of a row.  It has the last few bytes
 * of all those ways, and the summary bits that they are all sure to have set.  We extend paths
 * along every arc, and each one that reaches an accepting state gives an alternative.
 *
 * The search ends because a path is dropped if a weaker one, which knows no more bytes and no other
 * bits, has reached the same state.  Forgetting is always safe, and we forget the last bytes on an
 * arc that many characters take.
 *
 * For example, (GET|POST) /\w+ HTTP has two alternatives.  One has the bits of "get ", "et /",
 * " htt" and "http".  ILIKE '%task%' has one for "task", and one for the Kelvin sign.
 */
#include "engine/codes/requirement.h"

#include "engine/codes/summary.h"
#include "engine/sets.h"

#define STATES_MAX 2048
#define CLASSES_MAX 512
#define PATHS_MAX 2048
#define NO_PATH UINT16_MAX

/* An arc that more characters than this take is "wide". */
#define ARC_CHARACTERS_MAX 4

/* A state that is reached by more paths than this keeps only what they have in common. */
#define PATHS_PER_STATE_MAX 32

/* All the characters in such a span begin with the same byte, and lie in one page of classes. */
#define SPAN_CHARACTERS 64

typedef struct ClassMembers
{
    uint32_t count; /* more than ARC_CHARACTERS_MAX if they are too many to list */
    bool has_ascii;
    uint32_t characters[ARC_CHARACTERS_MAX];
} ClassMembers;

typedef struct Path
{
    GsAlternative sure;   /* in ascending order */
    uint32_t last_bytes;  /* the latest is in the high bits */
    uint32_t nlast_bytes; /* fewer than GS_GRAM_BYTES */
    uint16_t state;
    uint16_t next; /* of the same state */
    bool is_waiting;
} Path;

/* All the characters that lead from the state being extended to one other state. */
typedef struct Arc
{
    uint32_t ncharacters;
    bool has_ascii;
} Arc;

typedef struct Derivation
{
    const GsAutomaton *automaton;
    GsRequirement *requirement;
    bool has_failed;
    uint32_t npaths;
    ClassMembers members[CLASSES_MAX];
    Arc arcs[STATES_MAX];
    uint16_t first_path[STATES_MAX];
    Path paths[PATHS_MAX];
} Derivation;

size_t
gs_derivation_size(void)
{
    return sizeof(Derivation);
}

static void
add_bit(GsAlternative *set, uint32_t bit)
{
    uint32_t place = 0;

    while (place < set->count && set->bits[place] < bit)
        place++;
    if (set->count == GS_ALTERNATIVE_BITS_MAX || (place < set->count && set->bits[place] == bit))
        return;
    memmove(&set->bits[place + 1], &set->bits[place], (set->count++ - place) * sizeof(uint16_t));
    set->bits[place] = bit;
}

static bool
is_subset(const GsAlternative *set, const GsAlternative *other)
{
    uint32_t found = 0;

    for (uint32_t i = 0; found < set->count && i < other->count; i++)
        found += set->bits[found] == other->bits[i];
    return found == set->count;
}

static void
intersect(GsAlternative *set, const GsAlternative *other)
{
    uint32_t kept = 0;

    for (uint32_t i = 0, j = 0; i < set->count; i++)
    {
        while (j < other->count && other->bits[j] < set->bits[i])
            j++;
        if (j < other->count && other->bits[j] == set->bits[i])
            set->bits[kept++] = set->bits[i];
    }
    set->count = kept;
}

static void
add_alternative(Derivation *derivation, const GsAlternative *alternative)
{
    GsRequirement *requirement = derivation->requirement;
    uint32_t kept = 0;

    for (uint32_t i = 0; i < requirement->count; i++)
        if (is_subset(&requirement->alternatives[i], alternative))
            return;
    for (uint32_t i = 0; i < requirement->count; i++)
        if (!is_subset(alternative, &requirement->alternatives[i]))
            requirement->alternatives[kept++] = requirement->alternatives[i];
    derivation->has_failed |= alternative->count == 0 || kept == GS_ALTERNATIVES_MAX;
    if (kept < GS_ALTERNATIVES_MAX)
        requirement->alternatives[kept++] = *alternative;
    requirement->count = kept;
}

static void
append_byte(Path *path, uint32_t byte)
{
    path->last_bytes = path->last_bytes >> 8 | (byte | GS_CASE_BIT) << 24;
    if (path->nlast_bytes < GS_GRAM_BYTES - 1)
        path->nlast_bytes++;
    else if (gs_gram_bit(path->last_bytes) >= GS_FIRST_GRAM_BIT)
        add_bit(&path->sure, gs_gram_bit(path->last_bytes));
}

static uint32_t
lead_byte(uint32_t code_point)
{
    if (code_point < 0x800)
        return 0xC0 | code_point >> 6;
    return code_point < 0x10000 ? 0xE0 | code_point >> 12 : 0xF0 | code_point >> 18;
}

/* "is_alone" says that no other character takes the arc. */
static void
append_character(Path *path, uint32_t code_point, bool is_alone)
{
    if (code_point < 0x80)
    {
        append_byte(path, code_point);
        return;
    }

    /*
     * Forget what the path knew.  Otherwise paths would double at each letter that has a second
     * form outside ASCII, such as "k" with the Kelvin sign.
     */
    if (!is_alone)
        path->sure.count = path->nlast_bytes = 0;
    else
    {
        append_byte(path, lead_byte(code_point));
        for (uint32_t left = gs_character_length(lead_byte(code_point)) - 1; left > 0; left--)
            append_byte(path, 0x80 | (code_point >> 6 * (left - 1) & 0x3F));
    }
    add_bit(&path->sure, gs_character_bit(code_point));
}

static bool
is_weaker(const Path *path, const Path *other)
{
    uint32_t known = ~(UINT32_MAX >> 8 * path->nlast_bytes);

    return path->nlast_bytes <= other->nlast_bytes &&
           ((path->last_bytes ^ other->last_bytes) & known) == 0 &&
           is_subset(&path->sure, &other->sure);
}

/* Keeps a path that has come to a state, unless a weaker one has, and drops the stronger ones. */
static void
keep_path(Derivation *derivation, Path *path, uint32_t state)
{
    Path *paths = derivation->paths;
    uint16_t *first = &derivation->first_path[state];
    uint32_t count = 0;

    for (uint32_t i = *first; i != NO_PATH; i = paths[i].next, count++)
        if (is_weaker(&paths[i], path))
            return;
    for (uint32_t i = *first; count >= PATHS_PER_STATE_MAX && i != NO_PATH; i = paths[i].next)
    {
        intersect(&path->sure, &paths[i].sure);
        path->nlast_bytes = 0;
    }
    for (uint16_t *link = first; *link != NO_PATH;)
    {
        Path *other = &paths[*link];

        if (!is_weaker(path, other))
            link = &other->next;
        else
        {
            other->is_waiting = false;
            *link = other->next;
        }
    }
    if (derivation->npaths == PATHS_MAX)
    {
        derivation->has_failed = true;
        return;
    }
    path->state = state;
    path->next = *first;
    path->is_waiting = true;
    *first = derivation->npaths++;
    paths[*first] = *path;
}

static void
arrive(Derivation *derivation, Path *path, uint32_t state)
{
    if (state >= derivation->automaton->first_accepting)
        add_alternative(derivation, &path->sure);
    else
        keep_path(derivation, path, state);
}

static void
extend_path(Derivation *derivation, const Path *path)
{
    const GsAutomaton *automaton = derivation->automaton;
    const uint16_t *targets =
        (const uint16_t *) gs_pass_part(&automaton->pass, automaton->transitions_offset) +
        (size_t) path->state * automaton->nclasses;

    for (uint32_t i = 0; i < automaton->nclasses; i++)
        derivation->arcs[targets[i]] = (Arc){0};
    for (uint32_t i = 0; i < automaton->nclasses; i++)
    {
        derivation->arcs[targets[i]].ncharacters += derivation->members[i].count;
        derivation->arcs[targets[i]].has_ascii |= derivation->members[i].has_ascii;
    }
    for (uint32_t i = 0; i < automaton->nclasses; i++)
    {
        const ClassMembers *members = &derivation->members[i];
        Arc *arc = &derivation->arcs[targets[i]];

        if (arc->ncharacters > ARC_CHARACTERS_MAX)
        {
            Path longer = {.sure = path->sure};

            if (!arc->has_ascii)
                add_bit(&longer.sure, GS_NON_ASCII_BIT);
            arrive(derivation, &longer, targets[i]);
            arc->ncharacters = 0; /* so the arc's other classes are skipped */
        }
        for (uint32_t j = 0; arc->ncharacters > 0 && j < members->count; j++)
        {
            Path longer = *path;

            append_character(&longer, members->characters[j], arc->ncharacters == 1);
            arrive(derivation, &longer, targets[i]);
        }
    }
}

/*
 * The waiting path that knows least, since its extensions may make others needless.  NULL if no
 * path is waiting.
 */
static Path *
next_path(Derivation *derivation)
{
    Path *weakest = NULL;

    for (Path *path = derivation->paths; path < derivation->paths + derivation->npaths; path++)
        if (path->is_waiting && (!weakest || path->sure.count + path->nlast_bytes <
                                                 weakest->sure.count + weakest->nlast_bytes))
            weakest = path;
    return weakest;
}

static void
add_member(ClassMembers *members, uint32_t code_point)
{
    members->has_ascii |= code_point < 0x80;
    if (members->count > ARC_CHARACTERS_MAX)
        return;
    for (uint32_t i = 0; i < members->count; i++)
        if (members->characters[i] == code_point)
            return;
    if (members->count < ARC_CHARACTERS_MAX)
        members->characters[members->count] = code_point;
    members->count++;
}

static void
list_class_members(Derivation *derivation)
{
    const GsAutomaton *automaton = derivation->automaton;
    ClassMembers *members = derivation->members;
    const uint16_t *last_page = NULL;
    uint32_t repeats = 0;

    /* No gram has the terminator, so its arcs count as wide. */
    memset(members, 0, automaton->nclasses * sizeof(ClassMembers));
    members[automaton->byte_class[0]] = (ClassMembers){ARC_CHARACTERS_MAX + 1, true};
    for (uint32_t byte = 1; byte < 0x80; byte++)
        add_member(&members[automaton->byte_class[byte]], byte | GS_CASE_BIT);
    for (uint32_t first = 0x80; first < GS_CODE_POINT_LIMIT; first += SPAN_CHARACTERS)
    {
        uint32_t lead_class = automaton->byte_class[lead_byte(first)];

        if (lead_class != GS_CLASS_DECODE)
        {
            members[lead_class].count = ARC_CHARACTERS_MAX + 1;
            continue;
        }

        const uint16_t *pages = gs_pass_part(&automaton->pass, automaton->pages_offset);
        const uint16_t *page =
            pages + GS_CLASS_PAGES + pages[first / GS_CLASS_PAGE_SIZE] * GS_CLASS_PAGE_SIZE;

        /* Once a page has come often enough, all of its classes have too many members. */
        repeats = page == last_page ? repeats + 1 : 0;
        last_page = page;
        if (repeats > 4 * ARC_CHARACTERS_MAX * GS_CLASS_PAGE_SIZE / SPAN_CHARACTERS)
            continue;
        for (uint32_t code_point = first; code_point < first + SPAN_CHARACTERS; code_point++)
            add_member(&members[page[code_point % GS_CLASS_PAGE_SIZE]], code_point);
    }
}

static void
derive_from_automaton(Derivation *derivation, const GsAutomaton *automaton, GsPoll poll)
{
    derivation->has_failed |= automaton->nstates > STATES_MAX || automaton->nclasses > CLASSES_MAX;
    if (derivation->has_failed)
        return;
    derivation->automaton = automaton;
    derivation->npaths = 0;
    memset(derivation->first_path, 0xFF, automaton->nstates * sizeof(uint16_t));
    list_class_members(derivation);
    keep_path(derivation, &(Path){0}, automaton->start);
    for (Path *path; !derivation->has_failed && (path = next_path(derivation));)
    {
        path->is_waiting = false;
        extend_path(derivation, path);
        gs_poll(poll);
    }
}

static void
derive_from_literal(Derivation *derivation, const GsLiteral *literal)
{
    Path path = {0};

    for (uint32_t i = 0; i < literal->length; i++)
    {
        append_byte(&path, literal->bytes[i]);
        if (literal->bytes[i] >= 0x80)
            add_bit(&path.sure, GS_NON_ASCII_BIT);
    }
    add_alternative(derivation, &path.sure);
}

/*
 * True if some rule needs no literal.  Otherwise the verifier touches only rows that an earlier
 * pass reported, and so adds nothing to the requirement.
 */
static bool
tries_every_row(const GsVerifier *verifier)
{
    for (uint32_t word = 0; word < verifier->bucket_words; word++)
        if (verifier->always[word] != 0)
            return true;
    return false;
}

void
gs_derive_requirement(const GsProgram *program, GsRequirement *requirement, void *workspace,
                      GsPoll poll)
{
    Derivation *derivation = workspace;
    const GsPass *pass = gs_first_pass(program);

    memset(requirement, 0, sizeof(*requirement));
    derivation->requirement = requirement;
    derivation->has_failed = false;
    for (uint32_t i = 0; i < program->npasses; i++, pass = gs_next_pass(pass))
    {
        if (pass->kind == GS_PASS_LITERAL)
            derive_from_literal(derivation, (const GsLiteral *) pass);
        else if (pass->kind == GS_PASS_AUTOMATON)
            derive_from_automaton(derivation, (const GsAutomaton *) pass, poll);
        else if (pass->kind == GS_PASS_TRIE || tries_every_row((const GsVerifier *) pass))
            derivation->has_failed = true;
    }
    if (derivation->has_failed)
        *requirement = (GsRequirement){.count = 1};
}
