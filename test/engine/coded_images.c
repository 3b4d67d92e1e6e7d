/* Joins a coded block and its rows' TIDs. */
#include "coded_images.h"

#include <stdlib.h>

GsPlacedImage
encode_image(const GsPlacedImage *entries, bool is_spelled)
{
    GsColumn column = gs_image_column(&entries->image, entries->block);
    Block block = is_spelled ? spell_text(&column) : encode_text(&column);
    GsImage image = gs_coded_image(&block.header);
    void *bytes = memset(allocate_exactly(gs_image_size(&image)), 0, gs_image_size(&image));

    memcpy(bytes, block.bytes, block.size);
    memcpy(gs_image_tids(&image, bytes), gs_image_tids(&entries->image, entries->block),
           image.rows * sizeof(GsTid));
    free(block.bytes);
    return (GsPlacedImage){image, bytes};
}
