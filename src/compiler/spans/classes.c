#include "postgres.h"

#include "compiler/front/pattern.h"
#include "compiler/front/regex_guts.h"
#include "compiler/spans/classes.h"

static void *
read_classes(const regex_t *regex, Oid collation, void *context)
{
    const struct guts *guts = (const struct guts *) regex->re_guts;
    uint32 *classes = context;

    for (int char_class = 0; char_class < NUM_CCLASSES; char_class++)
        if (guts->cmap.classbits[char_class])
            *classes |= 1U << char_class;
    return classes;
}

uint32
gs_regex_classes(const text *source, int flags, Oid collation)
{
    uint32 classes = 0;

    if (!gs_source_limitation(source, collation))
        gs_with_compiled(source, flags, collation, read_classes, &classes);
    return classes;
}
