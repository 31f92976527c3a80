/* The one model: interned strings and rows, and the observations made of them. Everything else holds ids.
 *
 * While a profile is being filled by another thread, whoever reads or writes it holds its lock. Pointers
 * to rows last until the next addition; pointers to strings last as long as the profile. */
#pragma once

#include <glib.h>

#include "base/row_set.h"
#include "profile/schema.h"

typedef struct {
    const char *text; /* followed by a NUL */
    size_t length;
} ProfileString;

/* A row whose revisable fields changed after it was added. */
typedef struct {
    TableKind table;
    uint32_t id;
} Revision;

typedef struct {
    RowSet tables[TABLE_COUNT];
    GPtrArray *strings; /* of ProfileString; string 0 is empty */
    GHashTable *string_ids;
    GArray *revisions;    /* of Revision, for a session writer to take away; NULL until one asks */
    uint64_t version;     /* grows with every change */
    uint32_t coarsenings; /* grows when old observations are merged, which moves them */
    GRWLock lock;
} Profile;

Profile *profile_new(void);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

void profile_lock(Profile *profile);
void profile_unlock(Profile *profile);
/* The lock for those who only read, which several may hold at once. */
void profile_lock_shared(Profile *profile);
void profile_unlock_shared(Profile *profile);

/* NULL counts as the empty string. */
StringId profile_intern(Profile *profile, const char *text);
StringId profile_intern_bytes(Profile *profile, const void *bytes, size_t length);

static inline const ProfileString *profile_bytes(const Profile *profile, StringId id)
{
    return g_ptr_array_index(profile->strings, id);
}

static inline const char *profile_string(const Profile *profile, StringId id)
{
    return profile_bytes(profile, id)->text;
}

/* Adds the row, or revises the one that has its key. */
uint32_t profile_put(Profile *profile, TableKind table, const void *row);

/* Ids run from 1 to below this. */
static inline uint32_t profile_end(const Profile *profile, TableKind table)
{
    return profile->tables[table].count;
}

/* For each table, such as that of Stack:
 *     const Stack *profile_stack(profile, id)
 *     StackId profile_put_stack(profile, &(Stack){...})
 * and, if it has a key, the id of the row with that key or 0:
 *     StackId profile_find_stack(profile, &(Stack){...}) */
#define ROW_ACCESSORS(constant, Type, accessor, key_size)                             \
    static inline const Type *profile_##accessor(const Profile *profile, uint32_t id) \
    {                                                                                 \
        return (const Type *)profile->tables[constant].rows + id;                     \
    }                                                                                 \
    static inline uint32_t profile_put_##accessor(Profile *profile, const Type *row)  \
    {                                                                                 \
        return profile_put(profile, constant, row);                                   \
    }
#define ROW_FINDER(constant, Type, accessor, key_size)                                      \
    static inline uint32_t profile_find_##accessor(const Profile *profile, const Type *key) \
    {                                                                                       \
        return row_set_find(&profile->tables[constant], key);                               \
    }
PROFILE_TABLES(ROW_ACCESSORS)
PROFILE_KEYED_TABLES(ROW_FINDER)
#undef ROW_ACCESSORS
#undef ROW_FINDER

/* Adds a run with a new serial number. */
RunId profile_add_run(Profile *profile, const Run *run);

/* Adds the event if it is new, and notes that the run records it. Of `details`, the name is ignored. */
EventId profile_add_event(Profile *profile, RunId run, const char *name, Event details);

/* The event of this name and source, or 0. */
EventId profile_event_named(const Profile *profile, const char *name, EventSource source);

void profile_set_fact(Profile *profile, RunId run, const char *name, const char *text);

/* The module of this file, named by the file's base name. The build id may be NULL. */
ModuleId profile_add_module(Profile *profile, const char *path, const char *build_id);

/* A location that has a name but no address. The module may be 0 and the file NULL. */
LocationId profile_add_named_location(Profile *profile, ModuleId module, const char *function,
                                      const char *file, uint32_t line);

/* The function whose machine code holds the location, whatever was inlined there. */
FunctionId profile_outer_function(const Profile *profile, LocationId location);

static inline RunId profile_context_run(const Profile *profile, ContextId context)
{
    return profile_thread(profile, profile_context(profile, context)->thread)->run;
}
