/* Coded images, for the tests that go through a GsDevice. */
#ifndef CODED_IMAGES_H
#define CODED_IMAGES_H

#include "coded_texts.h"
#include "engine/image.h"

/*
 * The same rows as a GS_IMAGE_ENTRIES has, in a block from malloc.  "is_spelled" chooses
 * spell_text, which is far quicker than the encoder, and makes more stretches.
 */
extern GsPlacedImage encode_image(const GsPlacedImage *entries, bool is_spelled);

#endif
