/* The options of CREATE INDEX ... WITH, and telling a gpustr index from any other relation. */
#include "postgres.h"

#include "access/amapi.h"
#include "access/reloptions.h"
#include "utils/rel.h"

#include "index/am.h"
#include "index/format.h"

typedef struct Options
{
    int32 varlena_header;
    int segment_pages;
    bool compression;
} Options;

static relopt_kind option_kind;

void
gs_define_index_options(void)
{
    option_kind = add_reloption_kind();
    add_int_reloption(option_kind, "segment_pages",
                      "Pages in each segment, from the next rebuild on", GS_SEGMENT_PAGES_MAX,
                      GS_SEGMENT_PAGES_MIN, GS_SEGMENT_PAGES_MAX, ShareUpdateExclusiveLock);
    add_bool_reloption(option_kind, "compression",
                       "Compresses the text of segments that are frozen from now on", true,
                       ShareUpdateExclusiveLock);
}

bytea *
gs_parse_index_options(Datum options, bool validate)
{
    static const relopt_parse_elt fields[] = {
        {"segment_pages", RELOPT_TYPE_INT, offsetof(Options, segment_pages)},
        {"compression", RELOPT_TYPE_BOOL, offsetof(Options, compression)}};

    return build_reloptions(options, validate, option_kind, sizeof(Options), fields,
                            lengthof(fields));
}

uint32
gs_segment_pages_option(Relation index)
{
    return index->rd_options ? ((Options *) index->rd_options)->segment_pages
                             : GS_SEGMENT_PAGES_MAX;
}

bool
gs_compression_option(Relation index)
{
    return !index->rd_options || ((Options *) index->rd_options)->compression;
}

bool
gs_is_own_index(Relation relation)
{
    return relation->rd_indam && relation->rd_indam->ambuild == gs_build;
}
