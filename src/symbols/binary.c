#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "base/memory.h"
#include "base/text.h"

enum {
    PAGE_BYTES = 4096,
    COMPRESSED_BY_ZSTD = 2,
};

struct Binary {
    int descriptor;
    struct stat status;
    Elf *elf;
    GElf_Ehdr header;
    GArray *segments;    /* of GElf_Phdr, those that are loaded */
    GPtrArray *expanded; /* the bytes of sections */
    char *build_id;
};

Binary *binary_open(int descriptor)
{
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    g_autoptr(Binary) binary = g_new0(Binary, 1);
    binary->descriptor = descriptor;
    binary->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
    binary->expanded = g_ptr_array_new_with_free_func(g_free);
    binary->elf = elf_begin(descriptor, ELF_C_READ, NULL);
    if (fstat(descriptor, &binary->status) != 0 || !gelf_getehdr(binary->elf, &binary->header))
        return NULL;
    GElf_Phdr segment;
    for (int i = 0; i < binary->header.e_phnum && gelf_getphdr(binary->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            g_array_append_val(binary->segments, segment);
    const void *id;
    const ssize_t id_length = dwelf_elf_gnu_build_id(binary->elf, &id);
    binary->build_id = id_length > 0 ? text_hexadecimal(id, (size_t)id_length) : NULL;
    return g_steal_pointer(&binary);
}

Binary *binary_open_vdso(void)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    const int copy = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (copy >= 0 && write(copy, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize) < 0) {
        close(copy);
        return NULL;
    }
    return binary_open(copy);
}

void binary_free(Binary *binary)
{
    if (!binary)
        return;
    binary_close(binary);
    elf_end(binary->elf);
    g_array_unref(binary->segments);
    g_ptr_array_unref(binary->expanded);
    g_free(binary->build_id);
    g_free(binary);
}

void binary_close(Binary *binary)
{
    if (!binary || binary->descriptor < 0)
        return;
    elf_cntl(binary->elf, ELF_C_FDDONE);
    close(binary->descriptor);
    binary->descriptor = -1;
}

int binary_descriptor(const Binary *binary)
{
    return binary->descriptor;
}

const struct stat *binary_status(const Binary *binary)
{
    return &binary->status;
}

bool binary_overwritten(const Binary *binary)
{
    struct stat now;
    if (fstat(binary->descriptor, &now) != 0 || now.st_size != binary->status.st_size)
        return true;
    if (memcmp(&now.st_mtim, &binary->status.st_mtim, sizeof now.st_mtim) == 0)
        return false;
    /* It may only have been touched. */
    g_autoptr(Binary) again = binary_open(fcntl(binary->descriptor, F_DUPFD_CLOEXEC, 0));
    return !again || !again->build_id || g_strcmp0(again->build_id, binary->build_id) != 0;
}

const char *binary_build_id(const Binary *binary)
{
    return binary->build_id;
}

const char *binary_debug_link(const Binary *binary, uint32_t *crc)
{
    return dwelf_elf_gnu_debuglink(binary->elf, crc);
}

bool binary_is_native(const Binary *binary)
{
    return binary->header.e_machine == EM_X86_64 && binary->header.e_ident[EI_CLASS] == ELFCLASS64;
}

uint64_t binary_entry(const Binary *binary)
{
    return binary->header.e_entry;
}

/* lld lets segments share a page of the file, so the offset alone does not tell which one was mapped. */
uint64_t binary_code_address(const Binary *binary, uint64_t file_offset)
{
    const GElf_Phdr *best = NULL;
    for (guint i = 0; i < binary->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(binary->segments, GElf_Phdr, i);
        if (file_offset >= segment->p_offset / PAGE_BYTES * PAGE_BYTES &&
            file_offset < segment->p_offset + segment->p_filesz && !(best && best->p_flags & PF_X))
            best = segment;
    }
    return best ? file_offset + best->p_vaddr - best->p_offset : file_offset;
}

static const GElf_Phdr *segment_at(const Binary *binary, uint64_t address)
{
    for (guint i = 0; i < binary->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(binary->segments, GElf_Phdr, i);
        if (address - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool binary_holds(const Binary *binary, uint64_t address)
{
    return segment_at(binary, address) != NULL;
}

bool binary_read(const Binary *binary, uint64_t address, void *bytes, size_t size)
{
    const GElf_Phdr *segment = segment_at(binary, address);
    if (!segment || address - segment->p_vaddr + size > segment->p_filesz)
        return false;
    return pread(binary->descriptor, bytes, size, (off_t)(address - segment->p_vaddr + segment->p_offset)) ==
           (ssize_t)size;
}

Elf *binary_elf(const Binary *binary)
{
    return binary->elf;
}

Elf_Scn *elf_section_named(Elf *elf, const char *name)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0)
            return section;
    }
    return NULL;
}

/* Older tools mark a compressed .debug_NAME by calling it .zdebug_NAME. */
static Elf_Scn *renamed_section(const Binary *binary, const char *name)
{
    g_autofree char *renamed = g_strconcat(".z", name + 1, NULL);
    return elf_section_named(binary->elf, renamed);
}

bool binary_has_section(const Binary *binary, const char *name)
{
    return elf_section_named(binary->elf, name) || renamed_section(binary, name);
}

/* libelf knows zstd only from version 0.189, and its zlib takes three times as long as this. */
static bool decompress(const GElf_Chdr *packing, const void *packed, size_t length, void *bytes)
{
    if (packing->ch_type == COMPRESSED_BY_ZSTD)
        return ZSTD_decompress(bytes, packing->ch_size, packed, length) == packing->ch_size;
    struct libdeflate_decompressor *inflater =
        packing->ch_type == ELFCOMPRESS_ZLIB ? libdeflate_alloc_decompressor() : NULL;
    const bool whole = inflater && libdeflate_zlib_decompress(inflater, packed, length, bytes,
                                                              packing->ch_size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return whole;
}

static bool expand(const Binary *binary, Elf_Scn *section, GElf_Shdr header)
{
    GElf_Chdr packing;
    if (!(header.sh_flags & SHF_COMPRESSED))
        return true;
    if (!gelf_getchdr(section, &packing))
        return false;
    Elf_Data *data = elf_getdata(section, NULL);
    const size_t skipped = gelf_fsize(binary->elf, ELF_T_CHDR, 1, EV_CURRENT);
    g_autofree void *bytes = memory_with_huge_pages(g_try_malloc(packing.ch_size));
    if (!bytes || !decompress(&packing, (char *)data->d_buf + skipped, data->d_size - skipped, bytes))
        return false;
    data->d_buf = bytes;
    data->d_size = header.sh_size = packing.ch_size;
    data->d_type = ELF_T_BYTE;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    g_ptr_array_add(binary->expanded, g_steal_pointer(&bytes));
    return gelf_update_shdr(section, &header);
}

void binary_expand_sections(const Binary *binary, const char *prefix)
{
    size_t names = 0;
    elf_getshdrstrndx(binary->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(binary->elf, names, header.sh_name) : NULL;
        if (name && g_str_has_prefix(name, prefix) && header.sh_type != SHT_NOBITS)
            expand(binary, section, header);
    }
}

Section binary_section(const Binary *binary, const char *name)
{
    Elf_Scn *section = elf_section_named(binary->elf, name);
    if (!section && (section = renamed_section(binary, name)))
        elf_compress_gnu(section, 0, 0);
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header) || !expand(binary, section, header))
        return (Section){0};
    const Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? (Section){data->d_buf, data->d_size, header.sh_addr} : (Section){0};
}
