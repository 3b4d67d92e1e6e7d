/* The index access method's handler, which tells PostgreSQL its abilities and its callbacks. */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_amop.h"
#include "commands/vacuum.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "compat.h"
#include "expression/stand_in.h"
#include "index/am.h"
#include "search/bitmap.h"
#include "search/cost.h"

static char *
name_phase(int64 phase)
{
    return phase == GS_PHASE_COPYING ? "copying values" : "initializing";
}

/* An operator class is valid if gpustr recognises the function of each operator in its family. */
static bool
validate_class(Oid class)
{
    CatCList *members =
        SearchSysCacheList1(AMOPSTRATEGY, ObjectIdGetDatum(get_opclass_family(class)));
    bool is_valid = true;

    for (int i = 0; i < members->n_members; i++)
    {
        Oid member = ((Form_pg_amop) GETSTRUCT(&members->members[i]->tuple))->amopopr;
        GsTerm term;

        if (!gs_term_recognize_function(get_opcode(member), &term) &&
            !gs_is_key_function(get_opcode(member)))
        {
            ereport(INFO, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
                    errmsg("gpustr cannot search by operator %s", format_operator(member)));
            is_valid = false;
        }
    }
    ReleaseSysCacheList(members);
    return is_valid;
}

PG_FUNCTION_INFO_V1(gpustr_handler);
Datum
gpustr_handler(PG_FUNCTION_ARGS)
{
    IndexAmRoutine *am = makeNode(IndexAmRoutine);

    am->amcanmulticol = true;
    am->amcaninclude = true;
    am->amoptionalkey = true;
    am->amsearcharray = true;
    gs_allow_parallel_build(am);
    am->amparallelvacuumoptions = VACUUM_OPTION_PARALLEL_BULKDEL | VACUUM_OPTION_PARALLEL_CLEANUP;
    am->ambuild = gs_build;
    am->ambuildempty = gs_build_empty;
    am->ambuildphasename = name_phase;
    am->aminsert = gs_insert;
    am->ambulkdelete = gs_bulk_delete;
    am->amvacuumcleanup = gs_vacuum_cleanup;
    am->amcostestimate = gs_estimate_bitmap;
    am->amoptions = gs_parse_index_options;
    am->amvalidate = validate_class;
    am->ambeginscan = gs_begin_scan;
    am->amrescan = gs_rescan;
    am->amgetbitmap = gs_get_bitmap;
    am->amendscan = gs_end_scan;
    PG_RETURN_POINTER(am);
}
