/* An ELF file: its layout, bytes and symbols. Addresses are the file's own, before it is loaded anywhere.
 * The file is read and never mapped, so that overwriting it cannot crash the reader. */
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "symbols/symbol_table.h"

typedef struct Binary Binary;

typedef struct {
    const uint8_t *bytes; /* NULL if the file has no such section */
    size_t size;
    uint64_t address;
} Section;

/* Takes the descriptor, which may be -1. NULL unless it is an ELF file. */
Binary *binary_open(int descriptor);
/* The code that the running kernel maps into every process. */
Binary *binary_open_vdso(void);
void binary_free(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_free)

/* Lets go of the file, which from then on counts as overwritten. What has been read stays. Takes NULL. */
void binary_close(Binary *binary);
int binary_descriptor(const Binary *binary);
/* As it was when opened. */
const struct stat *binary_status(const Binary *binary);
bool binary_overwritten(const Binary *binary);

/* Hexadecimal, or NULL. */
const char *binary_build_id(const Binary *binary);
/* The name of the separate debug file and its checksum, or NULL. */
const char *binary_debug_link(const Binary *binary, uint32_t *crc);
/* Whether its code is for the CPU that hotmiss was built for. */
bool binary_is_native(const Binary *binary);
uint64_t binary_entry(const Binary *binary);

/* The address at which a mapping of code that starts at this offset in the file belongs. */
uint64_t binary_code_address(const Binary *binary, uint64_t file_offset);
/* Whether the address is part of the loaded image, zero-filled data included. */
bool binary_holds(const Binary *binary, uint64_t address);
bool binary_read(const Binary *binary, uint64_t address, void *bytes, size_t size);

bool binary_has_section(const Binary *binary, const char *name);
/* Decompressed. The bytes last as long as the binary. */
Section binary_section(const Binary *binary, const char *name);

typedef enum {
    SYMBOLS_CODE, /* with the stubs of the procedure linkage table, as NAME@plt */
    SYMBOLS_DATA,
} SymbolKind;

/* The table must not outlive the binary. */
void binary_add_symbols(const Binary *binary, SymbolKind kind, SymbolTable *table);
/* The address of an exported symbol, or 0. */
uint64_t binary_exported(const Binary *binary, const char *name);

/* For the other files of this folder. */
/* Decompresses the sections whose names start so. */
void binary_expand_sections(const Binary *binary, const char *prefix);
Elf *binary_elf(const Binary *binary);
Elf_Scn *elf_section_named(Elf *elf, const char *name);
