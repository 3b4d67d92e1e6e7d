/* Runs a panel in the calling thread. */
#ifndef GS_PANEL_CPU_H
#define GS_PANEL_CPU_H

#include "engine/codes/requirement.h"
#include "engine/panel.h"

/* The memory that gs_cpu_run_panel needs for this job and these images. */
GS_EXTERN uint64_t gs_cpu_panel_workspace(const GsPanel *panel, const GsPanelJob *job,
                                          const GsPlacedImage *images);

/*
 * Runs one segment or batch, as part 0.  "images" has the panel's columns and then the TIDs.  The
 * offsets of the span and the job are into "buffer".  The workspace keeps the patterns' results, so
 * a later call for the same panel and images may set "has_matched", and skip that work.
 * "requirements" is as in GsPanelSlice.
 */
GS_EXTERN GsPanelTotals gs_cpu_run_panel(const GsPanel *panel, const GsRequirement *requirements,
                                         const GsPanelJob *job, const GsPlacedImage *images,
                                         const GsRowSpan *span, void *buffer, void *workspace,
                                         bool has_matched, GsPoll poll);

/* What follows is for a caller that runs the patterns itself, or has several parts in a job. */

struct GsCollector; /* see cells.h */

GS_EXTERN uint64_t gs_cpu_target_workspace(const GsPanel *panel, const GsPlacedImage *images);

/* Where in the workspace the results of a column's program have to be. */
GS_EXTERN uint64_t gs_cpu_results_offset(const GsPanel *panel, const GsPlacedImage *images,
                                         uint32_t column);

/* Adds a target's rows to the output, and stops soon after an overflow.  "poll" may be NULL. */
GS_EXTERN void gs_cpu_run_target(struct GsCollector *collector, const GsPanelTarget *target,
                                 void *workspace, GsPoll poll);

#endif
