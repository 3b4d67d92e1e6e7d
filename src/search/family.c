/* Follows an index up through pg_inherits. */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "utils/rel.h"

#include "search/family.h"
#include "timescale.h"

/* A chunk's index has no parent, but its table has. */
Oid
gs_family_of(Relation index)
{
    List *ancestors = NIL;

    if (index->rd_rel->relispartition)
        ancestors = get_partition_ancestors(RelationGetRelid(index));
    else if (gs_has_timescale())
        ancestors = get_partition_ancestors(index->rd_index->indrelid);
    return ancestors ? llast_oid(ancestors) : InvalidOid;
}

/* The latest count is kept until the statement ends, or each member would count them all again. */
int
gs_family_size(Relation index)
{
    static struct
    {
        Oid root;
        TimestampTz statement;
        int count;
    } last;
    Oid root = gs_family_of(index);

    if (!OidIsValid(root))
        return 1;
    if (last.root != root || last.statement != GetCurrentStatementStartTimestamp())
    {
        last.count = list_length(find_all_inheritors(root, NoLock, NULL)) - 1;
        last.root = root;
        last.statement = GetCurrentStatementStartTimestamp();
    }
    return Max(last.count, 1);
}
