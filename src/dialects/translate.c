#include "dialects/parser.h"
#include "dialects/passes.h"

static const char *
translate(GsDialectWork *work, const char *pattern, size_t size)
{
    if (size > GS_FOREIGN_BYTES_MAX)
        gs_refuse(work, GS_REFUSED_TOO_LARGE, "a pattern of more than 64 kB", 0);

    GsParser parser = gs_parser_create(work, pattern, size);
    GsTree *tree = work->dialect == GS_PCRE  ? gs_parse_pcre(&parser)
                   : work->dialect == GS_RE2 ? gs_parse_re2(&parser)
                                             : gs_parse_java(&parser);

    tree = gs_keep_references(work, tree, parser.ngroups);
    tree = gs_remove_atomics(work, tree);
    if (parser.starts_midchar)
        tree = gs_add_midchar_matches(work, tree);
    return gs_emit_regex(work, gs_simplify_tree(work, tree), parser.ngroups);
}

const char *
gs_translate_regex(const char *pattern, size_t size, GsForeignDialect dialect,
                   const GsTranslationHost *host, GsRefusal *refusal)
{
    GsDialectWork work = {.dialect = dialect, .host = host, .refusal = refusal};

    if (setjmp(work.exit) != 0)
        return NULL;
    return translate(&work, pattern, size);
}
