#include "collect/address_space.h"

#include "base/sorted.h"

enum {
    PAST_KEPT = 4096
};

bool mapping_is_anonymous(const char *path)
{
    static const char *const prefixes[] = {"//anon",    "[anon",          "[heap]", "[stack",
                                           "/dev/zero", "/anon_hugepage", "/SYSV"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(path, prefixes[i]))
            return true;
    return *path == '\0';
}

void address_space_init(AddressSpace *space)
{
    *space = (AddressSpace){.present = g_array_new(FALSE, FALSE, sizeof(Mapping)),
                            .past = g_array_new(FALSE, FALSE, sizeof(Mapping))};
}

void address_space_deinit(AddressSpace *space)
{
    g_array_unref(space->present);
    g_array_unref(space->past);
}

static Mapping *mapping_at(const GArray *mappings, guint index)
{
    return &g_array_index(mappings, Mapping, index);
}

static bool holds(const Mapping *mapping, uint64_t address)
{
    return mapping->start <= address && address < mapping->end;
}

guint address_space_index(const AddressSpace *space, uint64_t address)
{
    const GArray *mappings = space->present;
    const guint after = (guint)count_up_to(mappings->data, mappings->len, sizeof(Mapping), address);
    return after - (after > 0 && holds(mapping_at(mappings, after - 1), address));
}

static void retire(AddressSpace *space, Mapping mapping, uint64_t time_ns)
{
    if (space->past->len >= 2 * PAST_KEPT)
        g_array_remove_range(space->past, 0, PAST_KEPT);
    if (mapping.image)
        space->code_changed_ns = time_ns;
    mapping.unmapped_ns = time_ns;
    g_array_append_val(space->past, mapping);
}

void address_space_map(AddressSpace *space, const Mapping *mapping)
{
    if (mapping->end <= mapping->start)
        return;
    const guint first = address_space_index(space, mapping->start);
    Mapping pieces[3] = {{0}, *mapping, {0}};
    guint end = first;
    for (; end < space->present->len && mapping_at(space->present, end)->start < mapping->end; end++) {
        const Mapping *old = mapping_at(space->present, end);
        retire(space, *old, mapping->mapped_ns);
        /* The kernel reports a region that has grown as a whole. */
        if (old->region && (old->start == mapping->start || old->end == mapping->end))
            pieces[1].region = old->region;
        /* Once madvise or mprotect has split the stack, it calls the part that grows anonymous. */
        if (strcmp(old->path, "[stack]") == 0 && mapping_is_anonymous(mapping->path))
            pieces[1].path = old->path;
        if (old->start < mapping->start) {
            pieces[0] = *old;
            pieces[0].end = mapping->start;
        }
        if (old->end > mapping->end) {
            pieces[2] = *old;
            pieces[2].start = mapping->end;
        }
    }
    if (!mapping_is_anonymous(mapping->path) || *pieces[1].path == '[')
        pieces[1].region = 0;
    else if (!pieces[1].region)
        pieces[1].region = ++space->regions;
    if (mapping->image)
        space->code_changed_ns = mapping->mapped_ns;
    const guint before = pieces[0].end != 0, after = pieces[2].end != 0;
    g_array_remove_range(space->present, first, end - first);
    g_array_insert_vals(space->present, first, &pieces[1 - before], 1 + before + after);
}

void address_space_clear(AddressSpace *space, uint64_t time_ns)
{
    for (guint i = 0; i < space->present->len; i++)
        retire(space, *mapping_at(space->present, i), time_ns);
    g_array_set_size(space->present, 0);
    space->regions = 0;
}

void address_space_inherit(AddressSpace *space, const AddressSpace *parent, uint64_t time_ns)
{
    address_space_clear(space, time_ns);
    g_array_append_vals(space->present, parent->present->data, parent->present->len);
    space->regions = parent->regions;
    space->code_changed_ns = time_ns;
}

const Mapping *address_space_find(AddressSpace *space, uint64_t address, uint64_t time_ns)
{
    const GArray *present = space->present;
    if (space->last_found >= present->len || !holds(mapping_at(present, space->last_found), address))
        space->last_found = address_space_index(space, address);
    const Mapping *found =
        space->last_found < present->len && holds(mapping_at(present, space->last_found), address)
            ? mapping_at(present, space->last_found)
            : NULL;
    if (found && found->mapped_ns <= time_ns)
        return found;
    /* Of those that were replaced later, the first is the nearest in time. */
    for (guint i = space->past->len; i > 0 && mapping_at(space->past, i - 1)->unmapped_ns > time_ns; i--)
        if (holds(mapping_at(space->past, i - 1), address))
            found = mapping_at(space->past, i - 1);
    return found;
}
