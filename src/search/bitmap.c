/* Bitmap scans, by which the index combines with others and serves UPDATE and DELETE. */
#include "postgres.h"

#include "access/relscan.h"
#include "miscadmin.h"
#include "nodes/tidbitmap.h"
#include "pgstat.h"
#include "utils/memutils.h"

#include "expression/stand_in.h"
#include "index/entry.h"
#include "index/visit.h"
#include "search/bitmap.h"
#include "search/hit_list.h"

/* The keys on one column. */
typedef struct Keys
{
    int count;
    GsBoundPredicate *predicates;
    const GsMatcher *matcher;
} Keys;

IndexScanDesc
gs_begin_scan(Relation index, int nkeys, int norderbys)
{
    return RelationGetIndexScan(index, nkeys, norderbys);
}

void
gs_rescan(IndexScanDesc scan, ScanKey keys, int nkeys, ScanKey orderbys, int norderbys)
{
    if (keys && scan->numberOfKeys > 0)
        memmove(scan->keyData, keys, sizeof(ScanKeyData) * scan->numberOfKeys);
}

void
gs_end_scan(IndexScanDesc scan)
{
}

static GsBoundPredicate
bind_key(const ScanKeyData *key)
{
    NullableDatum operand = {key->sk_argument, key->sk_flags & SK_ISNULL};
    GsTerm term;

    if (gs_is_key_function(key->sk_func.fn_oid))
        return gs_bind_key(operand, key->sk_collation);
    if (!gs_term_recognize_function(key->sk_func.fn_oid, &term))
        elog(ERROR, "gpustr cannot search by function %u", key->sk_func.fn_oid);
    term.predicate.collation = key->sk_collation;
    if (key->sk_flags & SK_SEARCHARRAY)
        term.predicate.form = GS_FORM_ANY;
    return gs_bind_predicate(&term.predicate, operand, (NullableDatum){0});
}

static Keys
compile_keys(IndexScanDesc scan, int column)
{
    Keys keys = {0, palloc(sizeof(GsBoundPredicate) * scan->numberOfKeys)};
    GsGroup *groups = palloc(sizeof(GsGroup) * scan->numberOfKeys);

    for (const ScanKeyData *key = scan->keyData; key < scan->keyData + scan->numberOfKeys; key++)
    {
        if (key->sk_attno != column + 1)
            continue;
        keys.predicates[keys.count] = bind_key(key);
        groups[keys.count] = keys.predicates[keys.count].group;
        keys.count++;
    }
    keys.matcher = gs_matcher_compile(groups, keys.count);
    return keys;
}

static bool
fails_a_key(const uint32 *result, bool is_null, void *context)
{
    const Keys *keys = context;

    for (int i = 0; i < keys->count; i++)
    {
        NullableDatum answer = is_null
                                   ? gs_answer_for_null(&keys->predicates[i])
                                   : gs_answer(&keys->predicates[i], &keys->matcher->placements[i],
                                               (GsRowResult){result});

        if (answer.isnull || !DatumGetBool(answer.value))
            return true;
    }
    return false;
}

/* Returns how many rows it added. */
static int64
search_column(IndexScanDesc scan, int column, TIDBitmap *bitmap)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr search", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    Keys keys = compile_keys(scan, column);
    GsSearchPlan plan = {scan->indexRelation, column, NULL, keys.matcher, fails_a_key, &keys, true};
    GsSearchCounters counters = {0};
    GsSearch *search = gs_search_begin(&plan, &counters);
    int64 total = 0;

    for (const GsHitList *hits; (hits = gs_search_next(search)); total += (int64) hits->count)
        for (uint32 i = 0; i < hits->count; i++)
        {
            GsHit *hit = gs_hit_list_get(hits, i);
            ItemPointerData row = gs_row_of_tid(hit->tid);

            CHECK_FOR_INTERRUPTS();
            tbm_add_tuples(bitmap, &row, 1, gs_hit_needs_recheck(hits, hit));
        }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(context);
    return total;
}

/*
 * Searches each column that has a bit in "columns", and adds the rows that all the searches give.
 * Each search finds all the matches that the snapshot sees, whatever VACUUM does in between, so the
 * intersection loses none.  The count is only an upper bound, as PostgreSQL allows.
 */
static int64
search_columns(IndexScanDesc scan, uint32 columns, TIDBitmap *bitmap)
{
    Size memory = (Size) work_mem * 1024;
    TIDBitmap *common = tbm_create(memory, NULL);
    int64 total = search_column(scan, (int) gs_lowest_bit(columns), common);

    for (columns &= columns - 1; columns != 0 && !tbm_is_empty(common); columns &= columns - 1)
    {
        TIDBitmap *more = tbm_create(memory, NULL);
        int64 count = search_column(scan, (int) gs_lowest_bit(columns), more);

        total = Min(total, count);
        tbm_intersect(common, more);
        tbm_free(more);
    }
    tbm_union(bitmap, common);
    tbm_free(common);
    return total;
}

static void
add_tid(GsTid tid, uint32 entry, void *bitmap)
{
    ItemPointerData row = gs_row_of_tid(tid);

    tbm_add_tuples(bitmap, &row, 1, false);
}

/* A scan with no keys, as of a partial index whose predicate is the whole condition. */
static int64
add_all_rows(Relation relation, TIDBitmap *bitmap)
{
    GsIndex index = gs_index_open(relation, NULL);
    uint8 *tombstones = palloc(gs_tombstone_pages(&index.meta) * GS_PAGE_ROOM);
    int64 total = 0;

    pgstat_count_index_scan(relation);
    for (uint32 slot = 0; slot < index.meta.nslots;)
    {
        GsSegment segment = gs_segment_read(&index, slot);

        if (gs_visit_tids(&index, &segment, tombstones, add_tid, bitmap))
        {
            total += segment.header.entries - segment.header.dead_entries;
            slot++;
        }
    }
    pfree(tombstones);
    return total;
}

int64
gs_get_bitmap(IndexScanDesc scan, TIDBitmap *bitmap)
{
    uint32 columns = 0;

    for (int i = 0; i < scan->numberOfKeys; i++)
        columns |= 1U << (scan->keyData[i].sk_attno - 1);
    if (columns == 0)
        return add_all_rows(scan->indexRelation, bitmap);
    return (columns & (columns - 1)) == 0
               ? search_column(scan, (int) gs_lowest_bit(columns), bitmap)
               : search_columns(scan, columns, bitmap);
}
