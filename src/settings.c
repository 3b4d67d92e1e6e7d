/* Defines the gpustr.* settings. */
#include "postgres.h"

#include <limits.h>

#include "utils/guc.h"
#include "utils/plancache.h"

#include "settings.h"

#define DEFAULT_PINNED_MEMORY_MB 2048
#define DEFAULT_SERVER_TIMEOUT_MS 10000

bool gs_enabled = true;
int gs_engine = GS_ENGINE_AUTO;
bool gs_offload_builtins = true;
bool gs_force = false;
int gs_gpu_memory_mb = 0;
int gs_pinned_memory_mb = DEFAULT_PINNED_MEMORY_MB;
int gs_server_timeout_ms = DEFAULT_SERVER_TIMEOUT_MS;
bool gs_emulate_gpu = false;

static const struct config_enum_entry engines[] = {{"auto", GS_ENGINE_AUTO, false},
                                                   {"cpu", GS_ENGINE_CPU, false},
                                                   {"gpu", GS_ENGINE_GPU, false},
                                                   {NULL, 0, false}};

/* Prepared statements follow the switch at once: it is how a user rules gpustr out. */
static void
replan_if_switched(bool enabled, void *extra)
{
    if (enabled != gs_enabled)
        ResetPlanCache();
}

void
gs_define_settings(void)
{
    DefineCustomBoolVariable("gpustr.enabled", "Lets gpustr change query plans.", NULL, &gs_enabled,
                             true, PGC_USERSET, GUC_EXPLAIN, NULL, replan_if_switched, NULL);
    DefineCustomEnumVariable("gpustr.engine", "Sets the engine that runs batches.",
                             "\"auto\" picks the faster. \"gpu\" raises an error if the GPU "
                             "cannot be used.",
                             &gs_engine, GS_ENGINE_AUTO, engines, PGC_USERSET, GUC_EXPLAIN, NULL,
                             NULL, NULL);
    DefineCustomBoolVariable("gpustr.offload_builtins",
                             "Lets gpustr take over the stock pattern operators.",
                             "Applies in databases that have the extension.", &gs_offload_builtins,
                             true, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
    DefineCustomBoolVariable(
        "gpustr.force", "Uses gpustr wherever it is correct, whatever the cost.",
        "Meant for tests.", &gs_force, false, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
    DefineCustomIntVariable("gpustr.gpu_memory", "Sets the most GPU memory that gpustr holds.",
                            "0 means half of the card's memory.", &gs_gpu_memory_mb, 0, 0, INT_MAX,
                            PGC_SIGHUP, GUC_UNIT_MB, NULL, NULL, NULL);
    DefineCustomIntVariable("gpustr.pinned_memory",
                            "Sets the most host memory that the GPU server pins for its buffers.",
                            "A query that finds it used up runs on the CPU engine.",
                            &gs_pinned_memory_mb, DEFAULT_PINNED_MEMORY_MB, 1, INT_MAX, PGC_SIGHUP,
                            GUC_UNIT_MB, NULL, NULL, NULL);
    DefineCustomIntVariable(
        "gpustr.server_timeout",
        "Sets how long the GPU server may go without progress while a query waits.",
        "A server that takes longer is restarted.", &gs_server_timeout_ms,
        DEFAULT_SERVER_TIMEOUT_MS, 100, INT_MAX, PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL, NULL);
    DefineCustomBoolVariable("gpustr.emulate_gpu",
                             "Makes the GPU server run the CPU engine in place of a card.",
                             "Meant for tests. Takes effect when the server next starts.",
                             &gs_emulate_gpu, false, PGC_SIGHUP, 0, NULL, NULL, NULL);
    MarkGUCPrefixReserved("gpustr");
}
