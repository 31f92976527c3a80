/* Every image of a run, and finding the file that is behind a mapping. */
#pragma once

#include "collect/image.h"
#include "collect/record.h"

typedef struct Images Images;

Images *images_new(bool live);
void images_free(Images *images);

/* The image of an executable mapping. Opens the file at once, as it may soon be gone. */
Image *images_for_mapping(Images *images, pid_t pid, const MappingRecord *mapping);
Image *images_kernel(Images *images);
/* Its functions, or NULL if they are unknown here. Slow, and any thread may call it. */
SymbolTable *images_read_kernel(const Image *kernel);
Image *images_generated(Images *images);

/* A long build runs more programs than there are descriptors, or memory for their symbols. */
bool images_want_closing(const Images *images);
void images_close_unmapped(Images *images);
bool images_lacked_descriptors(const Images *images);
