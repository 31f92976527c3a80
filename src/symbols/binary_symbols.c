/* The symbols of an ELF file. */
#include <gelf.h>
#include <string.h>

#include "symbols/binary.h"

enum {
    STUB_BYTES = 16
};

typedef struct {
    Elf_Data *data;
    const char *names;
    size_t name_bytes; /* up to the last NUL */
} SymbolSection;

static SymbolSection symbol_section(Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header))
        return (SymbolSection){0};
    const Elf_Data *names = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
    const char *last = names && names->d_buf ? memrchr(names->d_buf, '\0', names->d_size) : NULL;
    if (!last)
        return (SymbolSection){0};
    return (SymbolSection){elf_getdata(section, NULL), names->d_buf, (size_t)(last - (char *)names->d_buf)};
}

/* NULL past the last symbol. */
static const char *read_symbol(const SymbolSection *section, int index, GElf_Sym *symbol)
{
    if (!section->data || !gelf_getsym(section->data, index, symbol))
        return NULL;
    return section->names + MIN(symbol->st_name, section->name_bytes);
}

static bool is_of_kind(Elf *elf, const GElf_Sym *symbol, SymbolKind kind)
{
    const int type = GELF_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
        return false;
    if (kind == SYMBOLS_DATA)
        return type == STT_OBJECT && symbol->st_size > 0;
    GElf_Shdr home;
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &home) &&
            home.sh_flags & SHF_EXECINSTR);
}

static void add_section(Elf *elf, const char *section_name, SymbolKind kind, SymbolTable *table)
{
    const SymbolSection section = symbol_section(elf, elf_section_named(elf, section_name));
    GElf_Sym symbol;
    const char *name;
    for (int i = 1; (name = read_symbol(&section, i, &symbol)); i++)
        if (*name && *name != '$' && is_of_kind(elf, &symbol, kind))
            symbol_table_add(table, &(Symbol){symbol.st_value, symbol.st_size, name,
                                              GELF_ST_BIND(symbol.st_info) != STB_LOCAL});
}

/* Names each slot of the global offset table after the function that it will point to. */
static void add_slots(Elf *elf, const char *section_name, SymbolTable *functions, SymbolTable *slots)
{
    Elf_Scn *section = elf_section_named(elf, section_name);
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header))
        return;
    const SymbolSection symbols = symbol_section(elf, elf_getscn(elf, header.sh_link));
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Rela relocation;
    for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
        const uint64_t type = GELF_R_TYPE(relocation.r_info);
        const char *name = NULL;
        GElf_Sym symbol;
        if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) {
            name = read_symbol(&symbols, (int)GELF_R_SYM(relocation.r_info), &symbol);
        } else if (type == R_X86_64_IRELATIVE) {
            const Symbol *resolver = symbol_table_find(functions, (uint64_t)relocation.r_addend);
            name = resolver ? resolver->name : NULL;
        }
        if (name)
            symbol_table_add(slots, &(Symbol){relocation.r_offset, sizeof(uint64_t), name, 0});
    }
}

/* A stub is `jmp *slot(%rip)`, perhaps after `endbr64` and `bnd`. Returns the slot, or 0. */
static uint64_t slot_of_stub(const Section *stubs, size_t at)
{
    if (at + STUB_BYTES <= stubs->size && memcmp(stubs->bytes + at, "\xf3\x0f\x1e\xfa", 4) == 0)
        at += 4;
    at += stubs->bytes[at] == 0xf2;
    if (at + 6 > stubs->size || memcmp(stubs->bytes + at, "\xff\x25", 2) != 0)
        return 0;
    int32_t distance;
    memcpy(&distance, stubs->bytes + at + 2, sizeof distance);
    return stubs->address + at + 6 + (uint64_t)distance;
}

static void add_stubs(const Binary *binary, SymbolTable *table)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    g_autoptr(SymbolTable) slots = symbol_table_new();
    add_slots(binary_elf(binary), ".rela.plt", table, slots);
    add_slots(binary_elf(binary), ".rela.dyn", table, slots);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        const Section stubs = binary_section(binary, sections[i]);
        const bool halved = stubs.size >= STUB_BYTES / 2 && memcmp(stubs.bytes + 6, "\x66\x90", 2) == 0;
        const size_t step = halved ? STUB_BYTES / 2 : STUB_BYTES;
        for (size_t at = 0; at + step <= stubs.size; at += step) {
            const Symbol *slot = symbol_table_find(slots, slot_of_stub(&stubs, at));
            g_autofree char *name = slot ? g_strconcat(slot->name, "@plt", NULL) : g_strdup("[plt]");
            symbol_table_add(table, &(Symbol){stubs.address + at, step, symbol_table_keep(table, name), 0});
        }
    }
}

void binary_add_symbols(const Binary *binary, SymbolKind kind, SymbolTable *table)
{
    add_section(binary_elf(binary), binary_has_section(binary, ".symtab") ? ".symtab" : ".dynsym", kind,
                table);
    if (kind == SYMBOLS_CODE && binary_is_native(binary) && binary_has_section(binary, ".text"))
        add_stubs(binary, table);
}

uint64_t binary_exported(const Binary *binary, const char *name)
{
    Elf *elf = binary_elf(binary);
    const SymbolSection section = symbol_section(elf, elf_section_named(elf, ".dynsym"));
    GElf_Sym symbol;
    const char *found;
    for (int i = 1; (found = read_symbol(&section, i, &symbol)); i++)
        if (symbol.st_shndx != SHN_UNDEF && strcmp(found, name) == 0)
            return symbol.st_value;
    return 0;
}
