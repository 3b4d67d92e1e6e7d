/* The SQL functions that take a gpustr index. */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/xlog.h"
#include "catalog/index.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_namespace.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "index/am.h"
#include "search/load.h"
#include "timescale.h"

static bool
may_read(Oid table)
{
    return pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

/* Its table is checked and locked first.  NULL if it has just been dropped. */
static Relation
try_open_index(Oid oid)
{
    Oid table = IndexGetRelation(oid, true);

    if (OidIsValid(table))
    {
        if (!may_read(table))
            aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(table));
        LockRelationOid(table, AccessShareLock);
    }
    return try_relation_open(oid, AccessShareLock);
}

/* Why its pages cannot be read; NULL if they can. */
static const char *
obstacle(Relation index)
{
    if (index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX)
        return "It is partitioned; use the indexes of its partitions.";
    if (!gs_is_own_index(index))
        return "It is not a gpustr index.";
    if (!index->rd_index->indisvalid)
        return "It is not valid.";
    if (RELATION_IS_OTHER_TEMP(index))
        return "It belongs to another session.";
    if (!RelationIsPermanent(index) && RecoveryInProgress())
        return "It is unlogged, and this is a standby.";
    return NULL;
}

static Relation
open_index(Oid oid)
{
    Relation index = try_open_index(oid);

    if (!index)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("index with OID %u does not exist", oid));
    if (obstacle(index))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("cannot read \"%s\" as a gpustr index", RelationGetRelationName(index)),
                errdetail_internal("%s", obstacle(index)));
    return index;
}

/* The bytes that are resident afterwards. */
static int64
prewarm(Relation relation)
{
    GsIndex index = gs_index_open(relation, NULL);
    List *slots = NIL;
    uint64 least_birth = 0;

    for (uint32 slot = 0; slot < index.meta.nslots; slot++)
        slots = lappend_int(slots, (int) slot);

    GsOutcome outcome =
        gs_load_images(relation, slots, (GsWanted){gs_all_images(&index)}, true, &least_birth);

    if (outcome == GS_FAILED)
        ereport(NOTICE,
                errmsg("index \"%s\" was not loaded, because the GPU is not available",
                       RelationGetRelationName(relation)),
                errhint("The view gpustr_devices says why."));
    else if (outcome == GS_NO_ROOM)
        ereport(NOTICE,
                errmsg("only part of index \"%s\" fits in GPU memory",
                       RelationGetRelationName(relation)),
                errhint("Raise gpustr.gpu_memory."));
    return (int64) gs_resident_report(relation).report.index.bytes;
}

/* Whether an index of a chunk is the one that TimescaleDB made of its hypertable's. */
static bool
is_copy_of(Relation index, Relation chunk, Relation original, Relation hypertable)
{
    return CompareIndexInfo(
        BuildIndexInfo(index), BuildIndexInfo(original), index->rd_indcollation,
        original->rd_indcollation, index->rd_opfamily, original->rd_opfamily,
        gs_attribute_map(RelationGetDescr(chunk), RelationGetDescr(hypertable)));
}

/* Its chunks' indexes, if it is an index of a hypertable.  The catalog has no link to them. */
static List *
chunk_indexes(Relation original)
{
    Relation hypertable = relation_open(original->rd_index->indrelid, NoLock);
    List *chunks = gs_has_timescale()
                       ? find_inheritance_children(RelationGetRelid(hypertable), AccessShareLock)
                       : NIL;
    List *found = NIL;
    ListCell *cell;
    ListCell *oid;

    foreach(cell, chunks)
    {
        Relation chunk = relation_open(lfirst_oid(cell), NoLock);
        List *indexes = RelationGetIndexList(chunk);

        foreach(oid, indexes)
        {
            Relation index = index_open(lfirst_oid(oid), AccessShareLock);

            if (!obstacle(index) && is_copy_of(index, chunk, original, hypertable))
                found = lappend_oid(found, lfirst_oid(oid));
            index_close(index, NoLock);
        }
        relation_close(chunk, NoLock);
    }
    relation_close(hypertable, NoLock);
    return found;
}

/* Citus lists the tables that it has spread over shards, and leaves the tables themselves empty. */
static bool
is_distributed(Oid table)
{
    Oid catalog = get_relname_relid("pg_dist_partition", PG_CATALOG_NAMESPACE);
    ScanKeyData key;

    if (!OidIsValid(catalog))
        return false;
    ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(table));

    Relation tables = relation_open(catalog, AccessShareLock);
    SysScanDesc scan = systable_beginscan(tables, InvalidOid, false, NULL, 1, &key);
    bool is_listed = HeapTupleIsValid(systable_getnext(scan));

    systable_endscan(scan);
    relation_close(tables, AccessShareLock);
    return is_listed;
}

static void
warn_if_distributed(Oid index, const char *function)
{
    Oid table = IndexGetRelation(index, true);

    if (is_distributed(table))
        ereport(
            WARNING, errcode(ERRCODE_WRONG_OBJECT_TYPE),
            errmsg("index \"%s\" is distributed, and its shards were not reached",
                   get_rel_name(index)),
            errhint("Call %s on each shard's index, through run_command_on_placements.", function));
}

/* The index, and those of the chunks that belong to it. */
static List *
with_chunk_indexes(Oid oid)
{
    Relation index = open_index(oid);
    List *indexes = lcons_oid(oid, chunk_indexes(index));

    relation_close(index, NoLock);
    return indexes;
}

PG_FUNCTION_INFO_V1(gpustr_prewarm);
Datum
gpustr_prewarm(PG_FUNCTION_ARGS)
{
    Oid root = PG_GETARG_OID(0);
    List *indexes = get_rel_relkind(root) == RELKIND_PARTITIONED_INDEX
                        ? find_all_inheritors(root, NoLock, NULL)
                        : with_chunk_indexes(root);
    int64 bytes = 0;
    ListCell *cell;

    warn_if_distributed(root, "gpustr_prewarm");
    foreach(cell, indexes)
        if (get_rel_relkind(lfirst_oid(cell)) != RELKIND_PARTITIONED_INDEX)
        {
            Relation index = open_index(lfirst_oid(cell));

            bytes += prewarm(index);
            relation_close(index, NoLock);
        }
    PG_RETURN_INT64(bytes);
}

/* An index's expressions run as the table's owner, as they do in REINDEX. */
static int64
check(Relation index, bool reads_heap)
{
    Relation table = relation_open(index->rd_index->indrelid, NoLock);
    int nesting = NewGUCNestLevel();
    Oid user;
    int security;

    GetUserIdAndSecContext(&user, &security);
    SetUserIdAndSecContext(table->rd_rel->relowner, security | SECURITY_RESTRICTED_OPERATION);

    int64 entries = gs_check_index(table, index, reads_heap);

    AtEOXact_GUC(false, nesting);
    SetUserIdAndSecContext(user, security);
    relation_close(table, NoLock);
    return entries;
}

PG_FUNCTION_INFO_V1(gpustr_check);
Datum
gpustr_check(PG_FUNCTION_ARGS)
{
    List *indexes = with_chunk_indexes(PG_GETARG_OID(0));
    int64 entries = 0;
    ListCell *cell;

    warn_if_distributed(PG_GETARG_OID(0), "gpustr_check");
    foreach(cell, indexes)
    {
        Relation index = open_index(lfirst_oid(cell));

        entries += check(index, PG_GETARG_BOOL(1));
        relation_close(index, NoLock);
    }
    PG_RETURN_INT64(entries);
}

/* NULL, for the view's sake, wherever the other functions would raise an error. */
PG_FUNCTION_INFO_V1(gpustr_residency);
Datum
gpustr_residency(PG_FUNCTION_ARGS)
{
    Oid table = IndexGetRelation(PG_GETARG_OID(0), true);
    Relation relation =
        OidIsValid(table) && may_read(table) ? try_open_index(PG_GETARG_OID(0)) : NULL;
    GsResidency resident = {0};
    int64 segments = 0;
    int64 entries = 0;
    int64 dead_entries = 0;
    TupleDesc columns;

    fcinfo->isnull = !relation || obstacle(relation);
    if (!fcinfo->isnull)
    {
        GsIndex index = gs_index_open(relation, NULL);

        for (uint32 slot = 0; slot < index.meta.nslots; slot++)
        {
            GsHeader header = gs_segment_read(&index, slot).header;

            segments += header.entries > 0;
            entries += header.entries;
            dead_entries += header.dead_entries;
        }
        resident = gs_resident_report(relation).report.index;
    }
    if (relation)
    {
        relation_close(relation, AccessShareLock);
        UnlockRelationOid(table, AccessShareLock);
    }

    Datum values[] = {Int64GetDatum(segments),     Int64GetDatum(resident.segments),
                      Int64GetDatum(entries),      Int64GetDatum(resident.entries),
                      Int64GetDatum(dead_entries), Int64GetDatum(resident.bytes)};
    bool nulls[lengthof(values)] = {false};

    if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE ||
        columns->natts != lengthof(values))
        elog(ERROR, "the function's SQL declaration does not match the gpustr library");
    PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values, nulls)));
}
