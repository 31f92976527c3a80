#include "collect/objects.h"

#include <string.h>

#include "collect/window.h"
#include "symbols/name.h"

enum {
    NEARBY_MAPPINGS = 6,    /* an image's data is no further than this from its code */
    STACK_GROWTH = 1 << 20, /* below the stack pointer, during a window */
};

static ObjectId put_object(Profile *profile, Object object, const char *name)
{
    object.name = profile_intern(profile, name);
    object.bytes = MAX(object.bytes, profile_object(profile, profile_find_object(profile, &object))->bytes);
    return profile_put_object(profile, &object);
}

/* Zero-filled data is mapped anonymously, so only the code nearby tells whose it is. */
static const Mapping *code_of_image_at(const AddressSpace *space, uint64_t address)
{
    const guint at = address_space_index(space, address);
    for (guint i = at - MIN(at, NEARBY_MAPPINGS); i < MIN(at + NEARBY_MAPPINGS, space->present->len); i++) {
        const Mapping *code = &g_array_index(space->present, Mapping, i);
        if (code->image && code->image->binary && binary_holds(code->image->binary, address - code->bias))
            return code;
    }
    return NULL;
}

static ObjectId global_object(Profile *profile, const Process *process, const Mapping *code, uint64_t address)
{
    image_prepare(code->image, &process->rights);
    const Symbol *variable = image_variable(code->image, address - code->bias);
    const Object object = {.kind = OBJECT_GLOBAL,
                           .module = image_module(code->image, profile),
                           .bytes = variable ? variable->size : 0};
    g_autofree char *name =
        variable ? name_demangle(variable->name)
                 : g_strdup_printf("[data of %s]",
                                   profile_string(profile, profile_module(profile, object.module)->name));
    return put_object(profile, object, name);
}

static bool on_stack(const ProcessThread *thread, const Mapping *mapping, uint64_t address)
{
    if (mapping && strcmp(mapping->path, "[stack]") == 0)
        return true;
    const bool same_mapping = !mapping || (!*mapping->path && mapping->start <= thread->stack_pointer &&
                                           thread->stack_pointer < mapping->end);
    return same_mapping && address < thread->stack_top && address + STACK_GROWTH >= thread->stack_pointer;
}

/* A window's accesses are those that the thread made in the moments after it was let go. */
static uint64_t time_of_access(const Record *record)
{
    return record->time_ns +
           (record->kind == RECORD_WINDOW ? record->window->pause_ns + record->window->duration_ns : 0);
}

ObjectId object_at(Collector *collector, ProcessThread *thread, const Record *record, uint64_t address)
{
    Profile *profile = collector_config(collector)->profile;
    Process *process = thread->process;
    const Mapping *code = code_of_image_at(&process->space, address);
    if (code)
        return global_object(profile, process, code, address);
    const uint64_t time_ns = time_of_access(record);
    const Mapping *mapping = address_space_find(&process->space, address, time_ns);
    const uint64_t bytes = mapping ? mapping->end - mapping->start : 0;
    if (on_stack(thread, mapping, address)) {
        const uint64_t depth = thread->stack_top > address ? thread->stack_top - address : bytes;
        return put_object(profile, (Object){.kind = OBJECT_STACK, .bytes = MIN(depth, bytes)}, "[stack]");
    }
    if (mapping && !mapping_is_anonymous(mapping->path))
        return put_object(profile, (Object){.kind = OBJECT_FILE, .bytes = bytes}, mapping->path);

    const HeapSite site = process->heap ? heap_site_at(process->heap, address, time_ns) : (HeapSite){0};
    if (site.return_address) {
        const LocationId location = collector_locate(collector, record, site.return_address - 1);
        return put_object(
            profile,
            (Object){OBJECT_HEAP, 0, profile_location(profile, location)->module, location, site.most_bytes},
            NULL);
    }
    if (!mapping)
        return put_object(profile, (Object){.kind = OBJECT_ANONYMOUS}, UNKNOWN_NAME);
    if (*mapping->path == '[')
        return put_object(
            profile,
            (Object){.kind = strcmp(mapping->path, "[heap]") == 0 ? OBJECT_HEAP : OBJECT_ANONYMOUS,
                     .bytes = bytes},
            mapping->path);
    char name[32];
    g_snprintf(name, sizeof name, "[anonymous %u]", mapping->region);
    return put_object(profile, (Object){.kind = OBJECT_ANONYMOUS, .bytes = bytes}, name);
}
