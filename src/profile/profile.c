#include "profile/profile.h"

#include <string.h>

#include "base/hash.h"

static guint hash_string(gconstpointer key)
{
    const ProfileString *string = key;
    return hash_bytes(string->text, string->length);
}

static gboolean strings_equal(gconstpointer a, gconstpointer b)
{
    const ProfileString *first = a, *second = b;
    return first->length == second->length && memcmp(first->text, second->text, first->length) == 0;
}

Profile *profile_new(void)
{
    Profile *profile = g_new0(Profile, 1);
    for (TableKind table = 0; table < TABLE_COUNT; table++)
        row_set_init(&profile->tables[table], profile_schema[table].row_size, profile_schema[table].key_size);
    profile->strings = g_ptr_array_new_with_free_func(g_free);
    profile->string_ids = g_hash_table_new(hash_string, strings_equal);
    profile_intern(profile, "");
    g_rw_lock_init(&profile->lock);
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    for (TableKind table = 0; table < TABLE_COUNT; table++)
        row_set_deinit(&profile->tables[table]);
    g_hash_table_unref(profile->string_ids);
    g_ptr_array_unref(profile->strings);
    if (profile->revisions)
        g_array_unref(profile->revisions);
    g_rw_lock_clear(&profile->lock);
    g_free(profile);
}

void profile_lock(Profile *profile)
{
    g_rw_lock_writer_lock(&profile->lock);
}

void profile_unlock(Profile *profile)
{
    g_rw_lock_writer_unlock(&profile->lock);
}

void profile_lock_shared(Profile *profile)
{
    g_rw_lock_reader_lock(&profile->lock);
}

void profile_unlock_shared(Profile *profile)
{
    g_rw_lock_reader_unlock(&profile->lock);
}

static bool find_string(const Profile *profile, const void *bytes, size_t length, StringId *id)
{
    gpointer value = NULL;
    const bool found =
        g_hash_table_lookup_extended(profile->string_ids, &(ProfileString){bytes, length}, NULL, &value);
    *id = GPOINTER_TO_UINT(value);
    return found;
}

StringId profile_intern_bytes(Profile *profile, const void *bytes, size_t length)
{
    StringId id;
    if (find_string(profile, bytes, length, &id))
        return id;
    ProfileString *string = g_malloc(sizeof *string + length + 1);
    char *text = memcpy(string + 1, bytes, length);
    text[length] = '\0';
    *string = (ProfileString){text, length};
    id = profile->strings->len;
    g_ptr_array_add(profile->strings, string);
    g_hash_table_insert(profile->string_ids, string, GUINT_TO_POINTER(id));
    return id;
}

StringId profile_intern(Profile *profile, const char *text)
{
    return text ? profile_intern_bytes(profile, text, strlen(text)) : 0;
}

static bool revise(const TableSchema *schema, char *row, const char *revised)
{
    bool changed = false;
    for (const FieldSchema *field = schema->fields; field->name; field++) {
        if (field->offset >= schema->key_size &&
            memcmp(row + field->offset, revised + field->offset, field->size) != 0) {
            memcpy(row + field->offset, revised + field->offset, field->size);
            changed = true;
        }
    }
    return changed;
}

uint32_t profile_put(Profile *profile, TableKind table, const void *row)
{
    RowSet *rows = &profile->tables[table];
    const uint32_t end = rows->count;
    const uint32_t id = row_set_add(rows, row);
    if (id == end) {
        profile->version++;
    } else if (rows->key_size < rows->row_size && revise(&profile_schema[table], row_set_at(rows, id), row)) {
        profile->version++;
        if (profile->revisions)
            g_array_append_vals(profile->revisions, &(Revision){table, id}, 1);
    }
    return id;
}

RunId profile_add_run(Profile *profile, const Run *run)
{
    Run numbered = *run;
    numbered.serial = (uint64_t)g_random_int() << 32 | g_random_int();
    return profile_put_run(profile, &numbered);
}

EventId profile_add_event(Profile *profile, RunId run, const char *name, Event details)
{
    details.name = profile_intern(profile, name);
    const Reading reading = {.run = run, .event = profile_put_event(profile, &details)};
    if (!profile_find_reading(profile, &reading))
        profile_put_reading(profile, &reading);
    return reading.event;
}

EventId profile_event_named(const Profile *profile, const char *name, EventSource source)
{
    Event key = {.source = source};
    return find_string(profile, name, strlen(name), &key.name) ? profile_find_event(profile, &key) : 0;
}

void profile_set_fact(Profile *profile, RunId run, const char *name, const char *text)
{
    const StringId name_id = profile_intern(profile, name);
    profile_put_fact(profile, &(Fact){run, name_id, profile_intern(profile, text)});
}

ModuleId profile_add_module(Profile *profile, const char *path, const char *build_id)
{
    const char *slash = strrchr(path, '/');
    Module module = {.path = profile_intern(profile, path)};
    module.build_id = profile_intern(profile, build_id);
    module.name = profile_intern(profile, slash ? slash + 1 : path);
    return profile_put_module(profile, &module);
}

LocationId profile_add_named_location(Profile *profile, ModuleId module, const char *function,
                                      const char *file, uint32_t line)
{
    Frame frame = {.line = line};
    frame.function = profile_put_function(profile, &(Function){module, profile_intern(profile, function)});
    frame.file = profile_intern(profile, file);
    const FrameId id = profile_put_frame(profile, &frame);
    return profile_put_location(profile, &(Location){.module = module, .variant = id, .frame = id});
}

FunctionId profile_outer_function(const Profile *profile, LocationId location)
{
    const Frame *frame = profile_frame(profile, profile_location(profile, location)->frame);
    while (frame->inlined_into)
        frame = profile_frame(profile, frame->inlined_into);
    return frame->function;
}
