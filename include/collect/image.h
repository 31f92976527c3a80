/* A module as the collector knows it: the file behind it, and what has been read from that so far. */
#pragma once

#include "collect/process_files.h"
#include "profile/profile.h"
#include "symbols/debug_info.h"
#include "symbols/kernel.h"
#include "unwind/table.h"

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

Image *image_new(ImageKind kind, const char *path, bool live);
void image_free(Image *image);
/* Lets go of its files and what was read from them. Its locations stay known. */
void image_close(Image *image);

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
