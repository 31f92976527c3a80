#include "symbols/debug_file.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

static uint32_t checksum_of(const Binary *binary)
{
    uint8_t block[1 << 16];
    uLong crc = 0;
    off_t offset = 0;
    for (ssize_t count; (count = pread(binary_descriptor(binary), block, sizeof block, offset)) > 0;
         offset += count)
        crc = crc32(crc, block, (uInt)count);
    return (uint32_t)crc;
}

static bool belongs_to(const Binary *candidate, const Binary *binary, uint32_t crc)
{
    if (binary_status(candidate)->st_ino == binary_status(binary)->st_ino &&
        binary_status(candidate)->st_dev == binary_status(binary)->st_dev)
        return false;
    const char *build_id = binary_build_id(binary);
    return build_id ? g_strcmp0(build_id, binary_build_id(candidate)) == 0 : checksum_of(candidate) == crc;
}

Binary *debug_file_find(const Binary *binary, const char *path, FileOpener *open_file, const void *context)
{
    if (binary_has_section(binary, ".debug_info"))
        return NULL;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    const char *build_id = binary_build_id(binary);
    if (build_id)
        g_ptr_array_add(candidates,
                        g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", build_id, build_id + 2));
    uint32_t crc = 0;
    const char *link = binary_debug_link(binary, &crc);
    if (link) {
        g_autofree char *folder = g_path_get_dirname(path);
        g_ptr_array_add(candidates, g_build_filename(folder, link, NULL));
        g_ptr_array_add(candidates, g_build_filename(folder, ".debug", link, NULL));
        g_ptr_array_add(candidates, g_build_filename(DEBUG_ROOT, folder, link, NULL));
    }
    for (guint i = 0; i < candidates->len; i++) {
        g_autoptr(Binary) candidate = binary_open(open_file(context, candidates->pdata[i]));
        if (candidate && belongs_to(candidate, binary, crc))
            return g_steal_pointer(&candidate);
    }
    return NULL;
}
