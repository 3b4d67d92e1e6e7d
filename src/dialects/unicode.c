#include <assert.h>
#include <string.h>

#include "dialects/unicode.h"

#define CAPITAL_DOTTED_I 0x130
#define SMALL_DOTLESS_I 0x131

typedef struct Property
{
    GsUnicodeKind kind;
    uint16_t first_range;
    uint16_t nranges;
    const char *name;
    const char *alias;
} Property;

typedef struct Case
{
    int code;
    int upper;
    int lower_of_upper;
    int next; /* in a ring of all that have this lower_of_upper */
} Case;

#include "dialects/unicode_tables.h"

/* A version of Unicode gave a property to these older code points, or took it from them. */
typedef struct Revision
{
    int version;
    GsUnicodeKind kind;
    const char *name;
    GsCodeRange codes;
} Revision;

static const Revision revisions[] = {
    {14, GS_UNICODE_CATEGORY, "Mc", {0x1734, 0x1734}},
    {14, GS_UNICODE_CATEGORY, "Mn", {0x1734, 0x1734}},
    {14, GS_UNICODE_SCRIPT, "Common", {0x16FE2, 0x16FE3}},
    {14, GS_UNICODE_SCRIPT, "Han", {0x16FE2, 0x16FE3}},
    {14, GS_UNICODE_BLOCK, "Ahom", {0x11740, 0x1174F}},
    {14, GS_UNICODE_BLOCK, "Tangut Supplement", {0x18D80, 0x18D8F}},
    {15, GS_UNICODE_BLOCK, "Egyptian Hieroglyph Format Controls", {0x13440, 0x1345F}},
    {15, GS_UNICODE_FLAG, "Other_Alphabetic", {0xC04, 0xC04}},
    {15, GS_UNICODE_FLAG, "Other_Alphabetic", {0xF82, 0xF83}},
    {15, GS_UNICODE_FLAG, "Other_Alphabetic", {0x11080, 0x11081}},
    {15, GS_UNICODE_FLAG, "Other_Lowercase", {0x10FC, 0x10FC}},
    {15, GS_UNICODE_FLAG, "Other_Lowercase", {0xA7F2, 0xA7F4}},
    {15, GS_UNICODE_FLAG, "Other_Lowercase", {0xAB69, 0xAB69}}};

static int
ascii_lower(int c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool
gs_spelled_alike(const char *a, const char *b, GsSpelling spelling)
{
    if (spelling == GS_SPELLING_EXACT)
        return strcmp(a, b) == 0;
    for (;; a++, b++)
    {
        if (spelling == GS_SPELLING_LOOSE)
        {
            a += strspn(a, " -_");
            b += strspn(b, " -_");
        }
        if (!*a || ascii_lower(*a) != ascii_lower(*b))
            return *a == *b;
    }
}

static GsChars
chars_of(const Property *property)
{
    return (GsChars){&property_ranges[property->first_range], property->nranges};
}

static int
unicode_version(const GsDialectWork *work)
{
    return work->dialect == GS_JAVA17 ? 13 : work->dialect == GS_PCRE ? 14 : 15;
}

/* A property's characters, without the revisions that the dialect's library does not know yet. */
static GsChars
unrevised_chars_of(GsDialectWork *work, const Property *property)
{
    GsChars chars = chars_of(property);

    for (int i = 0; i < GS_COUNT_OF(revisions); i++)
    {
        const Revision *revision = &revisions[i];
        GsChars codes = {&revision->codes, 1};

        if (revision->version > unicode_version(work) && revision->kind == property->kind &&
            strcmp(revision->name, property->name) == 0)
            chars = gs_chars_within(work, codes, chars) ? gs_chars_minus(work, chars, codes)
                                                        : gs_chars_or(work, chars, codes);
    }
    return chars;
}

/* The characters that the dialect's library does not know yet. */
static GsChars
newer_chars(const GsDialectWork *work)
{
    const Property *than_14 = &properties[GS_COUNT_OF(properties) - 1];

    if (unicode_version(work) == 15)
        return (GsChars){0};
    return chars_of(unicode_version(work) == 13 ? than_14 - 1 : than_14);
}

static bool
is_named(const Property *property, const char *name, GsSpelling spelling)
{
    const char initial[] = {property->name[0], '\0'};

    return gs_spelled_alike(property->name, name, spelling) ||
           (property->kind == GS_UNICODE_CATEGORY && gs_spelled_alike(initial, name, spelling)) ||
           (property->alias && spelling != GS_SPELLING_EXACT &&
            gs_spelled_alike(property->alias, name, spelling));
}

bool
gs_unicode_property(GsDialectWork *work, GsUnicodeKind kind, const char *name, GsSpelling spelling,
                    GsChars *chars)
{
    bool has_unassigned = false;

    *chars = (GsChars){0};
    gs_spend(work, GS_COUNT_OF(properties));
    for (int i = 0; i < GS_COUNT_OF(properties); i++)
        if (properties[i].kind == kind && is_named(&properties[i], name, spelling))
        {
            *chars = gs_chars_or(work, *chars, unrevised_chars_of(work, &properties[i]));
            has_unassigned |= strcmp(properties[i].name, "Cn") == 0;
        }
    if (has_unassigned)
        *chars = gs_chars_or(work, *chars, newer_chars(work));
    else if (kind != GS_UNICODE_BLOCK)
        *chars = gs_chars_minus(work, *chars, newer_chars(work));
    return chars->count > 0;
}

GsChars
gs_unicode_union(GsDialectWork *work, const char *names)
{
    GsChars all = {0};

    while (*names)
    {
        size_t length = strcspn(names, " ");
        char name[32] = "";
        GsChars chars;

        assert(length < sizeof(name));
        gs_unicode_property(work, length <= 2 ? GS_UNICODE_CATEGORY : GS_UNICODE_FLAG,
                            memcpy(name, names, length), GS_SPELLING_EXACT, &chars);
        all = gs_chars_or(work, all, chars);
        names += length + (names[length] == ' ');
    }
    return all;
}

/* The index of the first case at or after a code point. */
static int
case_from(int code)
{
    int low = 0;

    for (int high = GS_COUNT_OF(cases); low < high;)
    {
        int middle = (low + high) / 2;

        if (cases[middle].code < code)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Case
case_of(const GsDialectWork *work, int code)
{
    int i = case_from(code);
    GsChars newer = newer_chars(work);

    if (i == GS_COUNT_OF(cases) || cases[i].code != code || gs_chars_have(newer, code) ||
        gs_chars_have(newer, cases[i].next))
        return (Case){code, code, code, code};
    return cases[i];
}

int
gs_unicode_upper(GsDialectWork *work, int code)
{
    return case_of(work, code).upper;
}

int
gs_unicode_lower_of_upper(GsDialectWork *work, int code)
{
    return case_of(work, code).lower_of_upper;
}

/* Adds the characters in each member's ring that go with that member. */
static GsChars
add_cases(GsDialectWork *work, GsChars chars, bool (*goes_with)(const Case *other, int member))
{
    GsCharsBuilder added = {0};

    for (int r = 0; r < chars.count; r++)
        for (int i = case_from(chars.ranges[r].first);
             i < GS_COUNT_OF(cases) && cases[i].code <= chars.ranges[r].last; i++)
        {
            int member = cases[i].code;

            /* A ring takes several binary searches. */
            gs_spend(work, 16);
            for (Case other = case_of(work, case_of(work, member).next); other.code != member;
                 other = case_of(work, other.next))
                if (goes_with(&other, member) && !gs_chars_have(chars, other.code))
                    gs_chars_add_range(work, &added, other.code, other.code);
        }
    return gs_chars_or(work, chars, gs_chars_finish(&added));
}

/* Simple case folding equates all of a ring, except for Turkish dotted I and dotless i. */
static bool
folds_alike(const Case *other, int member)
{
    return member != CAPITAL_DOTTED_I && member != SMALL_DOTLESS_I &&
           other->code != CAPITAL_DOTTED_I && other->code != SMALL_DOTLESS_I;
}

static bool
maps_to(const Case *other, int member)
{
    return other->upper == member || other->lower_of_upper == member;
}

GsChars
gs_unicode_fold(GsDialectWork *work, GsChars chars)
{
    return add_cases(work, chars, folds_alike);
}

GsChars
gs_unicode_fold_by_upper(GsDialectWork *work, GsChars chars)
{
    return add_cases(work, chars, maps_to);
}
