/* Runs a panel in the calling thread. */
#ifndef GS_PANEL_CPU_H
#define GS_PANEL_CPU_H

#include "engine/panel.h"

/* An image and where its block is. */
typedef struct GsPlacedImage
{
    GsImage image;
    void *block;
} GsPlacedImage;

/* The memory that gs_cpu_run_panel needs for this job and these images. */
GS_EXTERN uint64_t gs_cpu_panel_workspace(const GsPanel *panel, const GsPanelJob *job,
                                          const GsPlacedImage *images);

/*
 * Runs one segment or batch, as part 0.  "images" has the panel's columns and then the TIDs.  The
 * offsets of the span and the job are into "buffer".  The workspace keeps the patterns' results, so
 * a later call for the same panel and images may set "has_matched", and skip that work.
 */
GS_EXTERN GsPanelTotals gs_cpu_run_panel(const GsPanel *panel, const GsPanelJob *job,
                                         const GsPlacedImage *images, const GsRowSpan *span,
                                         void *buffer, void *workspace, bool has_matched,
                                         GsPoll poll);

#endif
