/* Looks for functions that PUBLIC may not execute. */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/plancache.h"
#include "utils/syscache.h"

#include "compat.h"
#include "expression/privileges.h"

/* The built-in functions that have been looked at, by their hash values in the catalog's cache. */
static List *watched;

static void
replan_if_watched(Datum unused, int cache, uint32 hash)
{
    if (hash == 0 || list_member_int(watched, (int) hash))
        ResetPlanCache();
}

/*
 * A cached plan has to be made again after a REVOKE.  PostgreSQL sees to that for every function
 * but the built-in ones, which it takes never to change.
 */
static void
watch(Oid function)
{
    int hash = (int) GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(function));
    MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
    bool is_first = watched == NIL;

    watched = list_append_unique_int(watched, hash);
    MemoryContextSwitchTo(caller);
    if (is_first)
        CacheRegisterSyscacheCallback(PROCOID, replan_if_watched, 0);
}

static bool
is_restricted(Oid function, void *unused)
{
    if (function < FirstUnpinnedObjectId)
        watch(function);
    return gs_function_aclcheck(function, ACL_ID_PUBLIC) != ACLCHECK_OK;
}

static bool
calls_restricted(Node *node, void *kept)
{
    if (!node || list_member_ptr(kept, node))
        return false;
    return check_functions_in_node(node, is_restricted, NULL) ||
           expression_tree_walker(node, calls_restricted, kept);
}

bool
gs_anyone_may_call(Node *expression, List *kept)
{
    return !calls_restricted(expression, kept);
}
