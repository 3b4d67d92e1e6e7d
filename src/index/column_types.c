/* Refuses the columns that an index cannot hold. */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "index/am.h"
#include "index/column_types.h"

static object_access_hook_type previous_access;

static GsStoredType
require_stored_type(const FormData_pg_attribute *attribute)
{
    GsStoredType type = gs_stored_type(attribute->atttypid, attribute->atttypmod);
    bool is_numeric = getBaseType(attribute->atttypid) == NUMERICOID;

    if (type.kind == GS_STORED_NONE)
        ereport(
            ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("a gpustr index cannot hold column \"%s\" of type %s",
                   NameStr(attribute->attname),
                   format_type_with_typemod(attribute->atttypid, attribute->atttypmod)),
            is_numeric
                ? errdetail("A numeric needs a precision of at most %d, and a scale from 0 to %d.",
                            GS_DECIMAL_DIGITS_MAX, GS_DECIMAL_DIGITS_MAX)
                : errdetail("It can hold text, varchar, char, citext, boolean, integers, floats, "
                            "numeric, date, timestamps, uuid and enums."),
            errhint("Leave the column out, or index a cast of it, such as to %s.",
                    is_numeric ? "numeric(18, 2)" : "text"));
    return type;
}

GsStoredType
gs_column_type(Relation index, int column)
{
    /* The operator class for text also takes any type that has the same bytes. */
    if (column < IndexRelationGetNumberOfKeyAttributes(index) &&
        index->rd_opcintype[column] == TEXTOID)
        return (GsStoredType){GS_STORED_TEXT};
    return require_stored_type(TupleDescAttr(RelationGetDescr(index), column));
}

/*
 * When ALTER TABLE widens a numeric, the index is created anew but keeps its file, so gs_build is
 * not called to check the new type.  If a type that is too wide were let through, the next REINDEX
 * or restore would fail.  At this point the new relation is open, and knows its columns but not yet
 * its operator classes.
 */
static void
check_numerics(Oid oid)
{
    Relation relation = RelationIdGetRelation(oid);

    if (!relation)
        return;

    char kind = relation->rd_rel->relkind;
    TupleDesc columns = RelationGetDescr(relation);

    if ((kind == RELKIND_INDEX || kind == RELKIND_PARTITIONED_INDEX) &&
        GetIndexAmRoutineByAmId(relation->rd_rel->relam, false)->ambuild == gs_build)
        for (int column = 0; column < columns->natts; column++)
            if (getBaseType(TupleDescAttr(columns, column)->atttypid) == NUMERICOID)
                (void) require_stored_type(TupleDescAttr(columns, column));
    RelationClose(relation);
}

static void
watch_access(ObjectAccessType access, Oid class, Oid object, int part, void *argument)
{
    if (previous_access)
        previous_access(access, class, object, part, argument);
    if (access == OAT_POST_CREATE && class == RelationRelationId && part == 0)
        check_numerics(object);
}

void
gs_watch_new_indexes(void)
{
    previous_access = object_access_hook;
    object_access_hook = watch_access;
}
