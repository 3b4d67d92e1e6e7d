/*
 * The one check of which terms a batch node may compute ahead.  Every path that batches terms is
 * built from its verdict, and neither planning nor execution asks again.
 *
 * A batch node works in three steps.  It reads rows and puts them to its leading quals.  For those
 * that pass, it computes the eligible terms, for a whole batch.  Then it goes through the batch row
 * by row with the remaining quals and the outputs, which read the terms' answers.  The last step
 * happens when and in the order that the stock plan would do it.  The first two run ahead of that,
 * so this check is about their hazards.
 */
#ifndef GS_ELIGIBILITY_H
#define GS_ELIGIBILITY_H

#include "expression/hazard.h"
#include "expression/occurrences.h"

/* A place in a plan where a batch node could stand. */
typedef struct GsSite
{
    PlannerInfo *root;
    List *quals;           /* RestrictInfos that the node would evaluate, in order */
    List *outputs;         /* expressions that it would compute for the rows that pass */
    bool may_skip_outputs; /* some of those may be left to another node */
    Expr *joined;          /* a value that a rule join wants matched against its rules, or NULL */
    bool is_drained;       /* once the node is asked for a row, it is sure to be asked for all */
    const Expr *index_key; /* set if the rows come from a gpustr index on this expression */

    /*
     * Gives the hazard of reading the source's rows ahead, leaving out the quals that the node has
     * taken from it.  Finding that can be slow, so it is the last check to be made.
     */
    GsHazard (*source_hazard)(const struct GsSite *site, List *later_quals);
    void *source;
} GsSite;

#define GS_READING_AHEAD "reading rows ahead could raise an error or have side effects"

typedef struct GsRefusedTerm
{
    const GsOccurrence *occurrence;
    const char *reason;
} GsRefusedTerm;

typedef struct GsEligibility
{
    List *leading; /* the first of the site's quals */
    List *later;   /* the others */

    /* For each subject, a list of its GsOccurrence.  The joined value's, if any, comes first. */
    List *subjects;
    List *refusals;
} GsEligibility;

extern List *gs_add_refusal(List *refusals, const GsOccurrence *occurrence, const char *reason);

/* If the site has a joined value that cannot be batched, then nothing is eligible. */
extern GsEligibility gs_check_eligibility(const GsSite *site);

/* Why no plan of this cluster or session can have a GpuStr node; NULL if one can. */
extern const char *gs_general_obstacle(void);

/* A list of RestrictInfos, in the order in which a stock plan would evaluate them. */
extern List *gs_order_quals(PlannerInfo *root, List *quals);

#endif
