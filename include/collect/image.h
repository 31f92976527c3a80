/* A module as the collector knows it: the file behind it, and what has been read from that so far. */
#pragma once

#include "collect/process_files.h"
#include "collect/record.h"
#include "profile/profile.h"
#include "symbols/debug_info.h"
#include "symbols/kernel.h"
#include "unwind/table.h"

#define UNKNOWN_NAME "[unknown]"

typedef enum {
    IMAGE_FILE,
    IMAGE_KERNEL,
    IMAGE_GENERATED, /* anonymous code of any process; names are per process */
} ImageKind;

typedef struct Image {
    ImageKind kind;
    char *path, *build_id;
    Binary *binary;     /* NULL if the file is absent or another version */
    Binary *debug_file; /* a separate one */
    Rights rights;      /* of the first process that was seen running it */
    bool live;
    KernelAnchor anchor; /* of the kernel in another tool's recording */
    bool has_tasks;
    bool mapped;  /* set by the caller of images_close_unmapped() */
    bool awaited; /* locations have yet to get their details from it */
    bool prepared;
    SymbolTable *functions, *variables;
    UnwindTable *unwind;
    DebugInfo *debug_info; /* NULL until read */
    ModuleId module;
    RowSet locations;       /* by address */
    GHashTable *after_call; /* the answers of image_follows_call() */
    GHashTable *frames;     /* from a symbol's name to its FrameId */
} Image;

/* Every image of a run. */
typedef struct Images Images;

Images *images_new(bool live);
void images_free(Images *images);

/* The image of an executable mapping. Opens the file at once, as it may soon be gone. */
Image *images_for_mapping(Images *images, pid_t pid, const MappingRecord *mapping);
Image *images_kernel(Images *images);
/* Its functions, or NULL if they are unknown here. Slow, and any thread may call it. */
SymbolTable *image_read_kernel(const Image *kernel);
Image *images_generated(Images *images);

/* A long build runs more programs than there are descriptors, or memory for their symbols. */
bool images_want_closing(const Images *images);
void images_close_unmapped(Images *images);
bool images_lacked_descriptors(const Images *images);

/* Reads symbols and unwind tables, the first time. This is slow, and needs no lock. */
void image_prepare(Image *image, const Rights *rights);

/* A FileOpener with the image's rights. */
int image_open_file(const void *image, const char *path);
/* Takes a debug file that has arrived late, or NULL, and names functions from it. True if it fits. */
bool image_adopt_debug_file(Image *image, Binary *debug_file);

typedef struct {
    uint64_t start, end; /* equal if unknown */
    const char *symbol;  /* mangled, or NULL */
} FunctionExtent;

FunctionExtent image_function(const Image *image, uint64_t address);

/* Whether a call ends just before the address. True if the code is unknown. */
bool image_follows_call(Image *image, uint64_t address);
/* The global variable at the address, or NULL. */
const Symbol *image_variable(Image *image, uint64_t address);

/* 0 until it has been added in this run. */
LocationId image_find_location(const Image *image, uint64_t address);

/* These need the profile's lock. */
ModuleId image_module(Image *image, Profile *profile);
FrameId image_function_frame(Image *image, Profile *profile, const FunctionExtent *extent);
LocationId image_add_location(Image *image, Profile *profile, uint64_t address);
