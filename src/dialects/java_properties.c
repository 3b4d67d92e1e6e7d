/* The names that Java takes in \p{...}. */
#include <string.h>

#include "dialects/java.h"
#include "dialects/unicode.h"

#define ALPHABETIC "L Nl Other_Alphabetic"
#define LOWERCASE "Ll Other_Lowercase"
#define UPPERCASE "Lu Other_Uppercase"
#define CASED LOWERCASE " " UPPERCASE " Lt"
#define GRAPHIC "L M N P S Cf Co"

typedef struct Named
{
    const char *name;
    const char *parts;
    const char *parts_ignoring_case;
    const wchar_t *more;
} Named;

/* These follow "Is", or stand alone with (?U).  They may be in any case. */
static const Named unicode_posix[] = {{"Alpha", ALPHABETIC},
                                      {"Alnum", ALPHABETIC " Nd"},
                                      {"Blank", "Zs", NULL, L"\t\t"},
                                      {"Cntrl", "Cc"},
                                      {"Digit", "Nd"},
                                      {"Graph", GRAPHIC},
                                      {"Lower", LOWERCASE, CASED},
                                      {"Print", GRAPHIC " Zs"},
                                      {"Punct", "P"},
                                      {"Space", "White_Space"},
                                      {"Upper", UPPERCASE, CASED},
                                      {"XDigit", "Nd Hex_Digit"},
                                      {0}};

/* These follow "Is", in any case. */
static const Named binary[] = {{"Alphabetic", ALPHABETIC},
                               {"Assigned", GRAPHIC " Z Cc Cs"},
                               {"Control", "Cc"},
                               {"HexDigit", "Nd Hex_Digit"},
                               {"Hex_Digit", "Nd Hex_Digit"},
                               {"Ideographic", "Ideographic"},
                               {"JoinControl", "Join_Control"},
                               {"Join_Control", "Join_Control"},
                               {"Letter", "L"},
                               {"Lowercase", LOWERCASE, CASED},
                               {"NoncharacterCodePoint", "Noncharacter_Code_Point"},
                               {"Noncharacter_Code_Point", "Noncharacter_Code_Point"},
                               {"Punctuation", "P"},
                               {"Titlecase", "Lt", CASED},
                               {"Uppercase", UPPERCASE, CASED},
                               {"WhiteSpace", "White_Space"},
                               {"White_Space", "White_Space"},
                               {"Word", GS_JAVA_UNICODE_WORD},
                               {0}};

/* These stand wherever a general category can. */
static const Named categories[] = {
    {"Ll", "Ll", "Ll Lt Lu"},
    {"Lt", "Lt", "Ll Lt Lu"},
    {"Lu", "Lu", "Ll Lt Lu"},
    {"LC", "Ll Lt Lu"},
    {"LD", "L Nd"},
    {"all", "", NULL, L"\x01\x10FFFF"},
    {"javaAlphabetic", ALPHABETIC},
    {"javaDefined", GRAPHIC " Z Cc Cs"},
    {"javaDigit", "Nd"},
    {"javaIdeographic", "Ideographic"},
    {"javaISOControl", "Cc"},
    {"javaLetter", "L"},
    {"javaLetterOrDigit", "L Nd"},
    {"javaLowerCase", LOWERCASE, CASED},
    {"javaSpaceChar", "Z"},
    {"javaTitleCase", "Lt", CASED},
    {"javaUpperCase", UPPERCASE, CASED},
    {"javaWhitespace", "", NULL,
     L"\t\r\x1C \x1680\x1680\x2000\x2006\x2008\x200A\x2028\x2029\x205F\x205F\x3000\x3000"},
    {0}};

static bool
find_named(GsParser *parser, const Named *table, const char *name, GsSpelling spelling,
           GsChars *chars)
{
    for (; table->name; table++)
        if (gs_spelled_alike(table->name, name, spelling))
        {
            bool folds = parser->flags & GS_IGNORE_CASE && table->parts_ignoring_case;

            *chars = gs_chars_or(
                parser->work,
                gs_unicode_union(parser->work, folds ? table->parts_ignoring_case : table->parts),
                gs_chars_of(parser->work, table->more ? table->more : L""));
            return true;
        }
    return false;
}

static bool
find_ascii_class(GsParser *parser, const char *name, GsChars *chars)
{
    static const char *const names[][2] = {
        {"ASCII", "ascii"},  {"Alnum", "alnum"}, {"Alpha", "alpha"}, {"Blank", "blank"},
        {"Cntrl", "cntrl"},  {"Digit", "digit"}, {"Graph", "graph"}, {"Lower", "lower"},
        {"Print", "print"},  {"Punct", "punct"}, {"Space", "space"}, {"Upper", "upper"},
        {"XDigit", "xdigit"}};

    if (parser->flags & GS_IGNORE_CASE &&
        (strcmp(name, "Lower") == 0 || strcmp(name, "Upper") == 0))
        name = "Alpha";
    for (int i = 0; i < GS_COUNT_OF(names); i++)
        if (strcmp(name, names[i][0]) == 0)
            return gs_posix_class(parser->work, names[i][1], chars);
    *chars = gs_chars_range(parser->work, 0, 0xFF);
    return strcmp(name, "L1") == 0;
}

static bool
find_category(GsParser *parser, const char *name, GsChars *chars, bool *is_latin1)
{
    *is_latin1 = find_ascii_class(parser, name, chars);
    return *is_latin1 || find_named(parser, categories, name, GS_SPELLING_EXACT, chars) ||
           gs_unicode_property(parser->work, GS_UNICODE_CATEGORY, name, GS_SPELLING_EXACT, chars);
}

static bool
find_script(GsParser *parser, const char *name, GsChars *chars)
{
    return gs_unicode_property(parser->work, GS_UNICODE_SCRIPT, name, GS_SPELLING_ANY_CASE, chars);
}

static bool
find_block(GsParser *parser, const char *name, GsChars *chars)
{
    return gs_unicode_property(parser->work, GS_UNICODE_BLOCK, name, GS_SPELLING_LOOSE, chars);
}

static bool
is_key(const char *key, const char *short_form, const char *long_form)
{
    return gs_spelled_alike(key, short_form, GS_SPELLING_ANY_CASE) ||
           gs_spelled_alike(key, long_form, GS_SPELLING_ANY_CASE);
}

static bool
find_property(GsParser *parser, char *name, GsChars *chars, bool *is_latin1)
{
    char *value = strchr(name, '=');

    if (value)
    {
        *value++ = '\0';
        return (is_key(name, "sc", "script") && find_script(parser, value, chars)) ||
               (is_key(name, "blk", "block") && find_block(parser, value, chars)) ||
               (is_key(name, "gc", "general_category") &&
                find_category(parser, value, chars, is_latin1));
    }
    if (strncmp(name, "In", 2) == 0)
        return find_block(parser, name + 2, chars);
    if (strncmp(name, "Is", 2) == 0)
        return find_named(parser, binary, name + 2, GS_SPELLING_ANY_CASE, chars) ||
               find_named(parser, unicode_posix, name + 2, GS_SPELLING_ANY_CASE, chars) ||
               find_category(parser, name + 2, chars, is_latin1) ||
               find_script(parser, name + 2, chars);
    return (parser->flags & GS_JAVA_UNICODE_CLASSES &&
            find_named(parser, unicode_posix, name, GS_SPELLING_ANY_CASE, chars)) ||
           find_category(parser, name, chars, is_latin1);
}

GsChars
gs_java_read_property(GsParser *parser, int start)
{
    char name[GS_PROPERTY_NAME_SIZE];
    bool is_latin1 = false;
    GsChars chars;

    gs_java_peek(parser);
    gs_read_property_name(parser, start, name);
    if (!find_property(parser, name, &chars, &is_latin1))
        gs_unsupported(parser, start, "an unknown or rarely used property");
    parser->starts_midchar &= is_latin1;
    return chars;
}
