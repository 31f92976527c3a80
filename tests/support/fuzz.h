/* What the fuzz targets share. */
#pragma once

#include "import/importer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts unless the profile can be saved, read back undamaged, queried and exported. */
void fuzz_use_profile(Profile *profile);

int fuzz_importer(const Importer *importer, const uint8_t *data, size_t size);
