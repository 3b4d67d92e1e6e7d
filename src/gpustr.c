/* The library's entry point, which sets up each part when PostgreSQL loads it. */
#include "postgres.h"

#include "fmgr.h"

#include "client/shared.h"
#include "index/am.h"
#include "index/column_types.h"
#include "planner/hooks.h"
#include "settings.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
    gs_define_settings();
    gs_set_up_shared_memory();
    gs_define_index_options();
    gs_watch_new_indexes();
    gs_install_hooks();
}
