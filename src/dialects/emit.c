/*
 * Writes a tree as a PostgreSQL regex.  PostgreSQL's classes, word boundaries and case folding
 * depend on the collation, so none of them is used.  Ranges in brackets are safe, since they go by
 * code point in every collation.
 */
#include <stdio.h>
#include <string.h>

#include "dialects/passes.h"

#define BOUND_MAX 255

/* PostgreSQL's compiler makes a copy of a repeat's body for each count. */
#define UNROLLED_MAX 100000

/* A set of more ranges is unreadable anyway, so it is written in UTF-8, which is shorter. */
#define READABLE_RANGES_MAX 32

typedef struct Emitter
{
    GsDialectWork *work;
    char *text;
    int size;
    int *numbers; /* PostgreSQL's number for each group */
    int ngroups;
} Emitter;

static void
put(Emitter *out, const char *text)
{
    for (; *text; text++)
    {
        if (out->size == GS_TRANSLATION_BYTES_MAX)
            gs_refuse(out->work, GS_REFUSED_TOO_LARGE, "a pattern whose translation is over 1 MB",
                      0);
        out->text = gs_work_grow(out->work, out->text, out->size, 1);
        out->text[out->size++] = *text;
    }
}

static void
put_utf8(Emitter *out, int code)
{
    int size = code < 0x800 ? 2 : code < GS_FIRST_SUPPLEMENTARY ? 3 : 4;
    char bytes[5] = {0};

    for (int i = size - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char) (0x80 | (code & 0x3F));
    bytes[0] = (char) ((0xF00 >> size) | code);
    put(out, bytes);
}

static void
put_char(Emitter *out, int code, const char *special, bool in_utf8)
{
    char text[16];

    if (code > 0xA0 && in_utf8)
    {
        put_utf8(out, code);
        return;
    }
    if (code >= '\t' && code <= '\r')
        snprintf(text, sizeof(text), "\\%c", "tnvfr"[code - '\t']);
    else if (code >= ' ' && code <= '~')
        snprintf(text, sizeof(text), strchr(special, code) ? "\\%c" : "%c", code);
    else
        snprintf(text, sizeof(text), code < GS_FIRST_SUPPLEMENTARY ? "\\u%04X" : "\\U%08X", code);
    put(out, text);
}

static void
put_brackets(Emitter *out, const char *opening, GsChars chars)
{
    static const char special[] = "\\[]^-";
    bool in_utf8 = chars.count > READABLE_RANGES_MAX;

    put(out, opening);
    for (int i = 0; i < chars.count; i++)
    {
        GsCodeRange range = chars.ranges[i];

        put_char(out, range.first, special, in_utf8);
        if (range.last > range.first + 1)
            put(out, "-");
        if (range.last > range.first)
            put_char(out, range.last, special, in_utf8);
    }
    put(out, "]");
}

static void
put_chars(Emitter *out, GsChars chars)
{
    if (chars.count == 0)
        put(out, "(?:$.)");
    else if (gs_chars_are_one(chars))
        put_char(out, chars.ranges[0].first, "\\^$.|?*+()[{", true);
    else if (gs_chars_equal(chars, gs_text_chars))
        put(out, ".");
    else if (gs_chars_have(chars, GS_LAST_CODE))
        put_brackets(out, "[^", gs_chars_minus(out->work, gs_text_chars, chars));
    else
        put_brackets(out, "[", chars);
}

static void put_tree(Emitter *out, const GsTree *tree);

static void
put_group(Emitter *out, const char *opening, const GsTree *body)
{
    put(out, opening);
    put_tree(out, body);
    put(out, ")");
}

static void
put_bounds(Emitter *out, int min, int max)
{
    char text[32];

    if (max == GS_UNBOUNDED)
        snprintf(text, sizeof(text), min == 0 ? "*" : min == 1 ? "+" : "{%d,}", min);
    else if (min == max)
        snprintf(text, sizeof(text), "{%d}", min);
    else
        snprintf(text, sizeof(text), "{%d,%d}", min, max);
    put(out, max != 1 ? text : min == 0 ? "?" : "");
}

/* Larger bounds than PostgreSQL's are shared out among several repeats. */
static void
put_repeat(Emitter *out, const GsTree *body, int min, int max)
{
    while (max > 0)
    {
        int least = min < BOUND_MAX ? min : BOUND_MAX;
        int most = max < BOUND_MAX || (max == GS_UNBOUNDED && min == least) ? max : BOUND_MAX;

        if (body->kind == GS_TREE_CHARS)
            put_tree(out, body);
        else
            put_group(out, "(?:", body);
        put_bounds(out, least, most);
        min -= least;
        if (max != GS_UNBOUNDED || most == GS_UNBOUNDED)
            max -= most;
    }
}

static void
put_tree(Emitter *out, const GsTree *tree)
{
    static const char *const looks[2][2] = {{"(?<=", "(?<!"}, {"(?=", "(?!"}};
    char text[32];

    gs_spend(out->work, 1);
    switch (tree->kind)
    {
        case GS_TREE_CHARS:
            put_chars(out, tree->chars);
            break;
        case GS_TREE_SEQUENCE:
            for (int i = 0; i < tree->children.count; i++)
                if (tree->children.items[i]->kind == GS_TREE_CHOICE)
                    put_group(out, "(?:", tree->children.items[i]);
                else
                    put_tree(out, tree->children.items[i]);
            break;
        case GS_TREE_CHOICE:
            for (int i = 0; i < tree->children.count; i++)
            {
                put(out, i > 0 ? "|" : "");
                put_tree(out, tree->children.items[i]);
            }
            break;
        case GS_TREE_REPEAT:
            put_repeat(out, gs_tree_child(tree), tree->min, tree->max);
            break;
        case GS_TREE_EDGE:
            put(out, tree->side == GS_BEHIND ? "^" : "$");
            break;
        case GS_TREE_LOOK:
            put_group(out, looks[tree->side][tree->is_negated], gs_tree_child(tree));
            break;
        case GS_TREE_CAPTURE:
            out->numbers[tree->group] = ++out->ngroups;
            put_group(out, "(", gs_tree_child(tree));
            break;
        case GS_TREE_REFERENCE:
            /* The brackets keep a digit that follows out of the number. */
            snprintf(text, sizeof(text), "(?:\\%d)", out->numbers[tree->group]);
            put(out, text);
            break;
        case GS_TREE_ATOMIC:
            __builtin_unreachable();
    }
}

static int
unrolled_size(GsDialectWork *work, const GsTree *tree)
{
    int size = tree->children.count == 0;

    gs_spend(work, 1);
    for (int i = 0; i < tree->children.count; i++)
        size = gs_count_sum(size, unrolled_size(work, tree->children.items[i]));
    if (tree->kind != GS_TREE_REPEAT)
        return size;
    return gs_count_product(size, tree->max != GS_UNBOUNDED ? tree->max
                                  : tree->min > 0           ? tree->min
                                                            : 1);
}

const char *
gs_emit_regex(GsDialectWork *work, const GsTree *tree, int ngroups)
{
    Emitter out = {.work = work, .numbers = gs_work_allocate(work, (ngroups + 1) * sizeof(int))};

    if (unrolled_size(work, tree) > UNROLLED_MAX)
        gs_refuse(work, GS_REFUSED_TOO_LARGE,
                  "a pattern whose repeats come to more than 100000 characters", 0);
    put_tree(&out, tree);
    out.text = gs_work_grow(work, out.text, out.size, 1);
    out.text[out.size] = '\0';
    return out.text;
}
