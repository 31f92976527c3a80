#include "replay/mirror.h"

#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/maps.h"
#include "base/row_set.h"

enum {
    POOL_BYTES = 96 << 20,
    USUAL_POOL_BYTES = 12 << 20,
    HUGE_PAGE_BYTES = 2 << 20,
    /* A read costs about as much as one page more. */
    MOST_PAGES_AHEAD = 16,
};

typedef struct {
    uint64_t start, end;
    uint64_t inode, file_offset;
    const uint8_t *own_copy; /* of the kernel's clock data, which cannot be read from another process */
    bool writable, fixed_code;
} Region;

typedef struct {
    uint64_t address;
    uint8_t *copy;
    uint8_t *original; /* once the copy has been written */
    bool writable;
} Page;

struct Mirror {
    int memory_fd, maps_fd;
    int pipe[2];
    GArray *regions;
    GString *maps;
    GHashTable *own_clock_data; /* by the mapping's name */
    RowSet pages;
    uint8_t *mapping, *pool;
    size_t pool_used, pool_touched;
    size_t pool_frozen; /* what was in use at the last freeze */
    bool frozen, regions_are_fresh, code_changed, ran_out, read_clock;
};

static bool is_clock_data(const char *path)
{
    return g_str_has_prefix(path, "[vvar");
}

static void find_own_clock_data(Mirror *mirror)
{
    g_autofree char *maps = NULL;
    if (pipe(mirror->pipe) != 0 || !g_file_get_contents("/proc/self/maps", &maps, NULL, NULL))
        return;
    MapsLine line;
    for (char *next = maps; (next = maps_parse_line(next, &line));)
        if (is_clock_data(line.path))
            g_hash_table_insert(mirror->own_clock_data, g_strdup(line.path), (gpointer)line.start);
}

Mirror *mirror_new(int memory_fd, int maps_fd)
{
    uint8_t *mapping = mmap(NULL, POOL_BYTES + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    Mirror *mirror = g_new(Mirror, 1);
    *mirror = (Mirror){
        .memory_fd = memory_fd,
        .maps_fd = maps_fd,
        .pipe = {-1, -1},
        .regions = g_array_new(FALSE, FALSE, sizeof(Region)),
        .maps = g_string_sized_new(64 << 10),
        .own_clock_data = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .mapping = mapping,
        .pool = mapping + -(uintptr_t)mapping % HUGE_PAGE_BYTES,
    };
    madvise(mirror->pool, POOL_BYTES, MADV_HUGEPAGE);
    row_set_init(&mirror->pages, sizeof(Page), sizeof(uint64_t));
    find_own_clock_data(mirror);
    return mirror;
}

void mirror_free(Mirror *mirror)
{
    munmap(mirror->mapping, POOL_BYTES + HUGE_PAGE_BYTES);
    close(mirror->pipe[0]);
    close(mirror->pipe[1]);
    row_set_deinit(&mirror->pages);
    g_array_unref(mirror->regions);
    g_string_free(mirror->maps, TRUE);
    g_hash_table_unref(mirror->own_clock_data);
    g_free(mirror);
}

static int compare_address_to_region(const void *key, const void *element)
{
    const uint64_t address = *(const uint64_t *)key;
    const Region *region = element;
    return (address >= region->end) - (address < region->start);
}

static const Region *find_region(const GArray *regions, uint64_t address)
{
    return regions->len
               ? bsearch(&address, regions->data, regions->len, sizeof(Region), compare_address_to_region)
               : NULL;
}

/* Reading a device's memory may make the device act. */
static bool is_device(const char *path)
{
    return g_str_has_prefix(path, "/sys/") ||
           (g_str_has_prefix(path, "/dev/") && !g_str_has_prefix(path, "/dev/shm/") &&
            !g_str_has_prefix(path, "/dev/zero") && !g_str_has_prefix(path, "/dev/hugepages/"));
}

static void read_maps(Mirror *mirror)
{
    GString *maps = g_string_truncate(mirror->maps, 0);
    char chunk[PAGE_BYTES];
    for (ssize_t got; (got = pread(mirror->maps_fd, chunk, sizeof chunk, (off_t)maps->len)) > 0;)
        g_string_append_len(maps, chunk, got);
}

static void read_regions(Mirror *mirror)
{
    g_autoptr(GArray) before = mirror->regions;
    mirror->regions = g_array_sized_new(FALSE, FALSE, sizeof(Region), before->len);
    read_maps(mirror);
    MapsLine line;
    for (char *next = mirror->maps->str; (next = maps_parse_line(next, &line));) {
        if (!(line.readable || line.executable) || is_device(line.path) || line.end > INT64_MAX)
            continue;
        const Region region = {
            .start = line.start,
            .end = line.end,
            .inode = line.inode,
            .file_offset = line.file_offset,
            .own_copy =
                is_clock_data(line.path) ? g_hash_table_lookup(mirror->own_clock_data, line.path) : NULL,
            .writable = line.writable,
            .fixed_code = line.executable && !line.writable && !line.shared && line.inode != 0,
        };
        g_array_append_val(mirror->regions, region);
    }
    for (guint i = 0; i < before->len; i++) {
        const Region *old = &g_array_index(before, Region, i),
                     *now = find_region(mirror->regions, old->start);
        if (old->fixed_code &&
            (!now || !now->fixed_code || now->start != old->start || now->end != old->end ||
             now->inode != old->inode || now->file_offset != old->file_offset))
            mirror->code_changed = true;
    }
}

bool mirror_prepare(Mirror *mirror, bool *code_changed)
{
    /* Memory that the next window is likely to need is faulted in now, rather than during its pause. */
    const size_t wanted = mirror->pool_frozen
                              ? CLAMP(mirror->pool_frozen * 3 / 2, USUAL_POOL_BYTES, POOL_BYTES)
                              : HUGE_PAGE_BYTES;
    for (; mirror->pool_touched < wanted; mirror->pool_touched += PAGE_BYTES)
        mirror->pool[mirror->pool_touched] = 0;
    read_regions(mirror);
    *code_changed = mirror->code_changed;
    mirror->code_changed = false;
    return mirror->regions->len > 0;
}

void mirror_open(Mirror *mirror)
{
    row_set_clear(&mirror->pages);
    mirror->pool_used = 0;
    mirror->frozen = mirror->regions_are_fresh = mirror->read_clock = false;
}

void mirror_freeze(Mirror *mirror)
{
    mirror->frozen = true;
    mirror->pool_frozen = mirror->pool_used;
}

void mirror_thaw(Mirror *mirror)
{
    mirror->frozen = false;
}

void mirror_visit_written(const Mirror *mirror,
                          void (*visit)(void *visitor, uint64_t address, const uint8_t *original,
                                        const uint8_t *copy),
                          void *visitor)
{
    for (uint32_t i = 1; i < mirror->pages.count; i++) {
        const Page *page = row_set_at(&mirror->pages, i);
        if (page->original)
            visit(visitor, page->address, page->original, page->copy);
    }
}

static void restore_page(G_GNUC_UNUSED void *visitor, G_GNUC_UNUSED uint64_t address, const uint8_t *original,
                         const uint8_t *copy)
{
    memcpy((uint8_t *)copy, original, PAGE_BYTES);
}

void mirror_rewind(Mirror *mirror)
{
    mirror_visit_written(mirror, restore_page, NULL);
}

static bool has_page(const Mirror *mirror, uint64_t address)
{
    return row_set_find(&mirror->pages, &address) != 0;
}

/* A page that continues a run of copied ones is likely to be followed by as many again. */
static unsigned pages_ahead(const Mirror *mirror, const Region *region, uint64_t address, int64_t step)
{
    unsigned count = 0;
    for (uint64_t behind = address - (uint64_t)step, ahead = address + (uint64_t)step;
         count < MOST_PAGES_AHEAD && has_page(mirror, behind) && ahead >= region->start &&
         ahead < region->end && !has_page(mirror, ahead);
         behind -= (uint64_t)step, ahead += (uint64_t)step)
        count++;
    return count;
}

static uint8_t *take_from_pool(Mirror *mirror, size_t bytes)
{
    mirror->ran_out = mirror->pool_used + bytes > POOL_BYTES;
    if (mirror->ran_out)
        return NULL;
    mirror->pool_used += bytes;
    return mirror->pool + mirror->pool_used - bytes;
}

static const Region *find_fresh_region(Mirror *mirror, uint64_t address, bool for_writing)
{
    const Region *region = find_region(mirror->regions, address);
    if (mirror->regions_are_fresh || (region && (region->writable || !for_writing)))
        return region;
    mirror->regions_are_fresh = true;
    read_regions(mirror);
    return find_region(mirror->regions, address);
}

/* Parts of the kernel's clock data fault when they are not in use, so the kernel does the copying. */
static ssize_t copy_clock_data(const Mirror *mirror, const uint8_t *from, uint8_t *to)
{
    return write(mirror->pipe[1], from, PAGE_BYTES) == PAGE_BYTES ? read(mirror->pipe[0], to, PAGE_BYTES)
                                                                  : -1;
}

static void fetch(Mirror *mirror, uint64_t address, bool for_writing)
{
    const Region *region = find_fresh_region(mirror, address, for_writing);
    if (!region)
        return;
    const unsigned below = region->own_copy ? 0 : pages_ahead(mirror, region, address, -PAGE_BYTES);
    const unsigned above = region->own_copy ? 0 : pages_ahead(mirror, region, address, PAGE_BYTES);
    const uint64_t first = address - below * (uint64_t)PAGE_BYTES;
    const size_t bytes = (below + 1 + above) * (size_t)PAGE_BYTES;
    uint8_t *copy = take_from_pool(mirror, bytes);
    if (!copy)
        return;
    mirror->read_clock |= region->own_copy != NULL;
    const ssize_t got = region->own_copy
                            ? copy_clock_data(mirror, region->own_copy + (address - region->start), copy)
                            : pread(mirror->memory_fd, copy, bytes, (off_t)first);
    for (ssize_t offset = 0; offset + PAGE_BYTES <= got; offset += PAGE_BYTES)
        row_set_add(&mirror->pages, &(Page){first + (uint64_t)offset, copy + offset, NULL, region->writable});
}

uint8_t *mirror_page(Mirror *mirror, uint64_t address, bool for_writing)
{
    mirror->ran_out = mirror->frozen;
    uint32_t position = row_set_find(&mirror->pages, &address);
    if (!position && !mirror->frozen) {
        fetch(mirror, address, for_writing);
        position = row_set_find(&mirror->pages, &address);
    }
    Page *page = row_set_at(&mirror->pages, position);
    if (!for_writing || page->original)
        return page->copy;
    page->original = page->writable ? take_from_pool(mirror, PAGE_BYTES) : NULL;
    if (!page->original)
        return NULL;
    memcpy(page->original, page->copy, PAGE_BYTES);
    return page->copy;
}

static size_t transfer(Mirror *mirror, uint64_t address, uint8_t *outside, size_t bytes, bool writes)
{
    size_t done = 0;
    for (uint8_t *page; done < bytes && (page = mirror_page(mirror, page_of(address + done), writes));) {
        const size_t offset = (address + done) % PAGE_BYTES, part = MIN(bytes - done, PAGE_BYTES - offset);
        memcpy(writes ? page + offset : outside + done, writes ? outside + done : page + offset, part);
        done += part;
    }
    return done;
}

size_t mirror_read(Mirror *mirror, uint64_t address, void *into, size_t bytes)
{
    return transfer(mirror, address, into, bytes, false);
}

bool mirror_write(Mirror *mirror, uint64_t address, const void *from, size_t bytes)
{
    return transfer(mirror, address, (uint8_t *)from, bytes, true) == bytes;
}

size_t mirror_bytes_mapped_at(const Mirror *mirror, uint64_t address)
{
    const Region *region = find_region(mirror->regions, address);
    return region ? region->end - address : 0;
}

bool mirror_code_is_fixed(const Mirror *mirror, uint64_t address)
{
    const Region *region = find_region(mirror->regions, address);
    return region && region->fixed_code;
}

bool mirror_ran_out(const Mirror *mirror)
{
    return mirror->ran_out;
}

bool mirror_read_clock(const Mirror *mirror)
{
    return mirror->read_clock;
}

size_t mirror_page_count(const Mirror *mirror)
{
    return mirror->pages.count - 1;
}
