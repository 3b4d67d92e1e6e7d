/* Packs numbers into an image, and validates images. */
#include "engine/image.h"

static uint32_t
width_for(uint64_t range)
{
    uint32_t width = range > 0;

    while (width > 0 && width < sizeof(range) && range >> (8 * width) != 0)
        width *= 2;
    return width;
}

GsImage
gs_pack_numbers(const int64_t *numbers, const uint8_t *states, uint32_t rows, void *block)
{
    GsImage image = {.rows = rows, .kind = GS_IMAGE_NUMBERS, .base = INT64_MAX};
    int64_t most = INT64_MIN;

    for (uint32_t row = 0; row < rows; row++)
        if (states && states[row] != GS_VALUE_KNOWN)
            image.has_flags = true;
        else
        {
            image.base = numbers[row] < image.base ? numbers[row] : image.base;
            most = numbers[row] > most ? numbers[row] : most;
        }
    image.width = most > image.base ? width_for((uint64_t) most - (uint64_t) image.base) : 0;

#define PACK(type)                                                                                 \
    for (uint32_t row = 0; image.width == sizeof(type) && row < rows; row++)                       \
    ((type *) block)[row] = (type) ((uint64_t) numbers[row] - (uint64_t) image.base)
    PACK(uint8_t);
    PACK(uint16_t);
    PACK(uint32_t);
    PACK(uint64_t);
#undef PACK

    if (image.has_flags)
        memcpy((char *) block + gs_image_flags_offset(&image), states, rows);
    return image;
}

static bool
coded_image_is_valid(const GsImage *image, uint64_t size)
{
    const GsCodedHeader *header = &image->coded;

    return gs_coded_header_is_valid(header, image->capacity) && image->rows == header->rows &&
           image->text_size == header->text_size && image->longest_row == header->longest_row &&
           gs_image_size(image) <= size;
}

bool
gs_image_is_valid(const GsImage *image, uint64_t size)
{
    uint32_t width = image->width;

    if (image->kind == GS_IMAGE_CODES)
        return coded_image_is_valid(image, size);
    if (image->kind >= GS_IMAGE_KINDS || image->rows == 0 || width > sizeof(uint64_t) ||
        (width & (width - 1)) != 0 || image->capacity > size || image->capacity > UINT32_MAX ||
        image->text_size > image->capacity || gs_image_strings(image) > image->text_size)
        return false;
    return (image->kind == GS_IMAGE_NUMBERS || gs_image_strings(image) > 0) &&
           gs_image_size(image) <= size;
}
