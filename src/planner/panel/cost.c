/*
 * An index is costed by the pages of the columns that are used, as a search is (search/cost.c).  A
 * streamed table is costed as a batch node on it would be, so that the two are told apart by what
 * lies above them: an aggregate of cells, or one of rows.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_statistic.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "client/server.h"
#include "compat.h"
#include "expression/extraction.h"
#include "expression/occurrences.h"
#include "index/format.h"
#include "planner/aggregate/groups.h"
#include "planner/panel/cost.h"
#include "planner/panel/tables.h"
#include "planner/scan/heap_cost.h"
#include "search/cost.h"
#include "settings.h"

/* Nothing is known of how many buckets a time makes, and a chart seldom has more than this. */
#define BUCKETS 1000

/*
 * PostgreSQL would take an extracted field to have as many values as its column, but people group
 * by one because it has far fewer.  If it does not, a cell still costs less than a stock regex.
 */
#define EXTRACTED_VALUES 1000

/* In units of cpu_tuple_cost: making and handing on a cell, and asking about a page and a row. */
#define CELL_TUPLES 4
#define CHANGED_PAGE_TUPLES 50
#define CHANGED_ROW_TUPLES 5

/*
 * In units of cpu_operator_cost: the CPU engine's work for a row with no text to read.  That is
 * about 10 ns.  If it is charged less, a panel of the whole table beats a btree that is quicker.
 */
#define ROW_OPERATORS 2

/* A pattern's selectivity is a guess, and if it is too low a panel loses far less than rows do. */
#define INDEX_PREFERENCE 0.8
#define STREAMED_PREFERENCE 0.98

/* A top N reads a table this much more slowly than a batch node, and gains only by the sort. */
#define STREAMED_TOP_SLOWDOWN 1.2

/*
 * In units of parallel_setup_cost: the time that a Gather adds to a panel, and what each worker
 * adds to that.  Together they come to 10 to 30 ms, where PostgreSQL reckons with about 2.
 */
#define GATHER_SETUPS 4
#define WORKER_SETUPS 0.65

#define FORCED_INDEX_SHARE 1e-6
#define FORCED_STREAMED_SHARE 1e-2

int
gs_panel_workers(const GsPanelChoice *choice)
{
    double pages = 0;
    int workers = 0;
    ListCell *cell;

    foreach(cell, choice->members)
    {
        RelOptInfo *rel = ((GsPanelMember *) lfirst(cell))->rel;

        if (!rel->consider_parallel)
            return 0;
        pages += rel->pages;
        workers = Max(workers, rel->rel_parallel_workers);
    }
    if (list_length(choice->members) > 1 && workers > 0)
        return Min(workers, max_parallel_workers_per_gather);
    return compute_parallel_worker(((GsPanelMember *) linitial(choice->members))->rel, pages, -1,
                                   max_parallel_workers_per_gather);
}

static Selectivity
selectivity_of(PlannerInfo *root, const GsPanelChoice *choice, List *quals)
{
    return clauselist_selectivity(root, gs_choice_restrictions(choice, quals), 0, JOIN_INNER, NULL);
}

/* From 0, for a column whose values lie anywhere, to 1 for one that is in the heap's order. */
static double
clustering_of(PlannerInfo *root, const GsPanelChoice *choice, RelOptInfo *member, int column)
{
    List *expression = list_make1(list_nth(choice->spec.shape.columns, column));
    VariableStatData statistics;
    AttStatsSlot slot;
    double correlation = 0;

    examine_variable(root, linitial(gs_to_member(root, choice->rel, member, expression)), 0,
                     &statistics);
    if (HeapTupleIsValid(statistics.statsTuple) &&
        get_attstatsslot(&slot, statistics.statsTuple, STATISTIC_KIND_CORRELATION, InvalidOid,
                         ATTSTATSSLOT_NUMBERS))
    {
        correlation = slot.numbers[0];
        free_attstatsslot(&slot);
    }
    ReleaseVariableStats(statistics);
    return correlation * correlation;
}

/* The share of the segments that a range, or the bound of a top N, leaves to be run. */
static double
share_not_skipped(PlannerInfo *root, const GsPanelChoice *choice)
{
    const GsCompiledPanel *compiled = choice->compiled;
    RelOptInfo *sample = ((GsPanelMember *) llast(choice->members))->rel;
    double least = 1;

    for (int column = 0; column < list_length(choice->spec.shape.columns); column++)
    {
        List *quals = NIL;
        ListCell *cell;

        foreach(cell, compiled->ranges)
            if (((GsRange *) lfirst(cell))->column == column)
                quals = lappend(quals, ((GsRange *) lfirst(cell))->qual);

        double needed = quals ? selectivity_of(root, choice, quals) : 1;

        if (column == compiled->sort_column && root->limit_tuples > 0)
            needed *= Min(root->limit_tuples / choice->rel->rows, 1);
        if (needed < 1)
            least = Min(least, 1 - clustering_of(root, choice, sample, column) * (1 - needed));
    }
    return least;
}

static double
share_of_columns(PlannerInfo *root, const GsPanelMember *member)
{
    uint32 columns = 0;
    ListCell *cell;

    foreach(cell, member->columns)
        columns |= 1U << lfirst_int(cell);
    return gs_share_of_columns(root, member->index, columns);
}

/* "share" is that of the segments which are run. */
static Cost
cost_of_changes(PlannerInfo *root, const RelOptInfo *rel, double share)
{
    Relation table = table_open(planner_rt_fetch(rel->relid, root)->relid, NoLock);
    double changed = gs_share_not_visible(table, rel);

    table_close(table, NoLock);
    return changed * (share * rel->pages * CHANGED_PAGE_TUPLES + rel->rows * CHANGED_ROW_TUPLES) *
           cpu_tuple_cost;
}

typedef struct Costs
{
    Cost startup;
    Cost serial; /* which more processes do not reduce */
    Cost divisible;
} Costs;

/* Partitions mostly have the same columns, so those of one are weighed for all. */
static void
add_indexes(PlannerInfo *root, GsPanelChoice *choice, Costs *costs)
{
    double share = share_not_skipped(root, choice);
    double columns = 0;
    double ratio = 1;
    double pages = 0;
    double tuples = 0;
    ListCell *cell;

    foreach(cell, choice->members)
    {
        const GsPanelMember *member = lfirst(cell);

        if (!member->index)
            continue;
        if (columns == 0)
        {
            columns = share_of_columns(root, member);
            ratio = gs_compression_ratio(root, member->index);
        }
        pages += member->index->pages * ratio;
        tuples += member->index->tuples;
        if (choice->spec.shape.mode == GS_PANEL_GROUPS)
            costs->divisible += cost_of_changes(root, member->rel, share);
    }

    GsSearchCost search =
        gs_cost_of_pages(Max(pages * columns, Min(pages, GS_RESIDENT_PAGES_MIN)), ratio);

    /* However few rows are wanted, a whole segment is run. */
    share = Max(share, Min(GS_SEGMENT_PAGES_MAX / Max(pages * columns, 1), 1));
    costs->startup = search.startup;
    costs->serial += INDEX_PREFERENCE * share * search.on_gpu;
    choice->search_cost = INDEX_PREFERENCE * share * search.divisible;
    if (search.divisible > 0 && !choice->compiled->terms)
        choice->search_cost += share * tuples * ROW_OPERATORS * cpu_operator_cost;
    costs->divisible += choice->search_cost;
}

/* A serial path is let off no more of the terms than a partial one; see batch_path.c. */
static void
add_streamed(PlannerInfo *root, const GsPanelChoice *choice, Costs *costs)
{
    List *quals = list_concat_copy(choice->spec.leading, choice->spec.shape.quals);
    List *terms = choice->compiled->terms;
    double processes = gs_count_processes(gs_panel_workers(choice));
    double factor =
        choice->spec.shape.mode == GS_PANEL_TOP ? STREAMED_TOP_SLOWDOWN : STREAMED_PREFERENCE;
    QualCost all;
    QualCost taken;
    QualCost in_outputs;
    ListCell *cell;

    cost_qual_eval(&all, quals, root);
    cost_qual_eval(&taken, terms, root);
    cost_qual_eval(&in_outputs, list_copy_tail(terms, choice->compiled->filter_terms), root);
    foreach(cell, choice->members)
    {
        const GsPanelMember *member = lfirst(cell);
        const RelOptInfo *rel = member->rel;

        if (member->index)
            continue;

        Cost saving = rel->tuples * (taken.per_tuple - in_outputs.per_tuple) +
                      rel->rows * in_outputs.per_tuple;

        costs->serial += factor * (rel->pages * seq_page_cost - saving / processes);
        costs->divisible += factor * (rel->tuples * (cpu_tuple_cost + all.per_tuple) +
                                      rel->rows * in_outputs.per_tuple);
    }
}

/* A process gets some stretches of the table, and so meets only some of the buckets. */
static double
count_cells(PlannerInfo *root, const GsPanelChoice *choice, double rows, double processes)
{
    List *plain = NIL;
    List *extracted = NIL;
    double cells = 1;
    ListCell *cell;

    foreach(cell, choice->compiled->fields)
    {
        const GsField *field = lfirst(cell);

        if (field->is_bucket || field->choices > 0)
            cells *= field->is_bucket ? BUCKETS / sqrt(processes) : field->choices;
        else if (field->measure)
            continue;
        else if (!list_member(choice->spec.shape.columns, field->expression) &&
                 gs_contains_extraction((Node *) field->expression))
            extracted = lappend(extracted, field->expression);
        else
            plain = lappend(plain, field->expression);
    }

    double groups = gs_estimate_groups(root, plain, rows, &(bool){false});

    /* They cannot have more values than the columns that they come from. */
    if (extracted)
        groups = Min(groups * pow(EXTRACTED_VALUES, list_length(extracted)),
                     estimate_num_groups(root, list_concat(plain, extracted), rows, NULL, NULL));
    return clamp_row_est(Min(cells * groups, rows));
}

/* Each process gives its own cells or winners. */
static void
add_output(PlannerInfo *root, const GsPanelChoice *choice, Path *path, Costs *costs)
{
    const GsCompiledPanel *compiled = choice->compiled;
    double processes = gs_count_processes(path->parallel_workers);
    double kept = Max(selectivity_of(root, choice, compiled->residuals), 1e-9);
    double passing = Min(choice->rel->rows / kept, Max(choice->rel->tuples, choice->rel->rows));
    double handled = passing / processes;
    QualCost each;

    cost_qual_eval(&each, list_make2(compiled->residuals, compiled->cell_outputs), root);
    if (choice->spec.shape.mode == GS_PANEL_GROUPS)
    {
        double cells = Min(count_cells(root, choice, passing, processes), handled);

        costs->serial += cells * (CELL_TUPLES * cpu_tuple_cost + each.per_tuple);
        path->rows = clamp_row_est((choice->spec.shape.repeats_cells ? handled : cells) * kept);
        costs->serial += path->rows * cpu_tuple_cost;
        return;
    }
    if (choice->spec.shape.mode == GS_PANEL_TOP)
        handled = Min(handled, (root->limit_tuples > 0 ? root->limit_tuples : BUCKETS) / kept);
    path->rows = clamp_row_est(handled * kept);
    costs->serial += handled * (cpu_tuple_cost + each.per_tuple);
    if (choice->spec.shape.mode == GS_PANEL_ROWS)
        costs->serial +=
            gs_cost_of_reading(choice->rel, gs_pages_holding(passing, choice->rel->pages));
    else
        costs->serial += handled * CELL_TUPLES * cpu_tuple_cost;
}

void
gs_cost_panel(PlannerInfo *root, GsPanelChoice *choice, Path *path)
{
    Costs costs = {0};

    if (choice->has_index)
        add_indexes(root, choice, &costs);
    if (choice->has_streamed)
        add_streamed(root, choice, &costs);
    add_output(root, choice, path, &costs);
    path->total_cost =
        costs.startup + costs.serial + costs.divisible / gs_count_processes(path->parallel_workers);
    path->startup_cost =
        choice->spec.shape.mode == GS_PANEL_ROWS ? costs.startup : path->total_cost;
}

/*
 * PostgreSQL picks the number of workers by a table's size.  But when the indexes are in GPU
 * memory, the GPU does nearly all of the work.  Workers can share only what is left, such as
 * checking the visibility of rows on pages that are not all-visible, and that may well take less
 * time than starting them.
 *
 * The difference between the two paths' costs tells how much of the work is divisible.  With n
 * workers the panel then takes about divisible / n + n * each, which is least at the square root of
 * divisible / each.  Returns 0 if even that number saves less than it costs.
 */
static int
worthwhile_workers(const Path *serial, const Path *partial)
{
    int most = partial->parallel_workers;
    Cost saved = Max(serial->total_cost - partial->total_cost, 0);
    Cost divisible = saved / (1 - 1 / Max(gs_count_processes(most), 2));
    Cost each = WORKER_SETUPS * parallel_setup_cost;
    int workers = (int) Min(Max(sqrt(divisible / each), 1), most);

    saved = divisible - divisible / (workers + 1);
    return saved > GATHER_SETUPS * parallel_setup_cost + workers * each ? workers : 0;
}

/*
 * PostgreSQL's own parallel paths are charged too little for starting their workers.  If ours paid
 * the true price of having fewer, it would lose to those although it is quicker.  So the path that
 * remains costs no more than the one with all the workers did.
 */
bool
gs_trim_workers(const GsPanelChoice *choice, Path *serial, Path *partial)
{
    if (choice->spec.shape.mode != GS_PANEL_GROUPS || choice->has_streamed ||
        gs_server_resident_limit() == 0 || parallel_setup_cost <= 0)
        return true;
    partial->parallel_workers = worthwhile_workers(serial, partial);
    if (partial->parallel_workers > 0)
        return true;
    serial->startup_cost = serial->total_cost =
        Min(serial->total_cost, partial->total_cost + parallel_setup_cost);
    return false;
}

void
gs_favor_panel(const GsPanelChoice *choice, Path *path)
{
    bool leaves_patterns = gs_force && gs_contains_term((Node *) choice->compiled->residuals);
    double share =
        choice->has_index && !leaves_patterns ? FORCED_INDEX_SHARE : FORCED_STREAMED_SHARE;

    path->startup_cost *= gs_force ? share : 1;
    path->total_cost *= gs_force ? share : 1;
}
