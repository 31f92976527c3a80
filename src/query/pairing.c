#include "query/pairing.h"

#include "query/keys.h"
#include "query/source_text.h"
#include "query/state.h"

/* The length of the name without one suffix, or `length` if it has none. */
static size_t without_suffix(const char *name, size_t length)
{
    /* All but the first two always have a number, which tells them from a Java method of that name. */
    static const char *const suffixes[] = {".cold",     ".localalias", ".constprop", ".isra",       ".part",
                                           ".lto_priv", ".llvm",       ".__uniq",    ".specialized"};
    const char *clone =
        length > 0 && name[length - 1] == ']' ? g_strrstr_len(name, (gssize)length, " [clone .") : NULL;
    if (clone)
        return (size_t)(clone - name);
    size_t end = length;
    while (end > 0 && g_ascii_isdigit(name[end - 1]))
        end--;
    end = end < length && end > 0 && name[end - 1] == '.' ? end - 1 : length;
    for (size_t i = 0; i < (end < length ? G_N_ELEMENTS(suffixes) : 2); i++) {
        const size_t suffix = strlen(suffixes[i]);
        if (end > suffix && memcmp(name + end - suffix, suffixes[i], suffix) == 0)
            return end - suffix;
    }
    return length;
}

size_t pairing_stem_length(const char *name)
{
    size_t length = strlen(name);
    if (!strchr(name, '.'))
        return length;
    for (size_t shorter; (shorter = without_suffix(name, length)) < length;)
        length = shorter;
    return length;
}

/* FNV-1a. GLib's string hashes have 32 bits, which 100,000 names would share by chance. */
uint64_t pairing_hash(uint64_t seed, const char *text, size_t length)
{
    uint64_t hash = seed ^ UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)text[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static uint64_t with_text(uint64_t hash, const char *text)
{
    return pairing_hash(hash, text, strlen(text) + 1);
}

static uint64_t with_number(uint64_t hash, uint64_t number)
{
    return pairing_hash(hash, (const char *)&number, sizeof number);
}

uint64_t pairing_function_hash(const Profile *profile, FunctionId id)
{
    const Function *function = profile_function(profile, id);
    const char *name = profile_string(profile, function->name);
    /* A function without a symbol is named after its address, which only means the same in the same build. */
    const Module *module = profile_module(profile, function->module);
    const ProfileString *module_name = profile_bytes(profile, module->name);
    if (module->build_id && strncmp(name, module_name->text, module_name->length) == 0 &&
        g_str_has_prefix(name + module_name->length, "+0x"))
        return with_text(with_text(0, profile_string(profile, module->build_id)), name + module_name->length);
    return pairing_hash(0, name, pairing_stem_length(name));
}

/* A line that moved is known by its text, and one that was edited by its number. */
static PairingKey line_key(Query *query, FunctionId function, StringId file, uint32_t line)
{
    const uint64_t name = pairing_function_hash(query->profile, function);
    const char *path = profile_string(query->profile, file), *slash = strrchr(path, '/');
    const uint64_t by_number = with_number(with_text(name, slash ? slash + 1 : path), line);
    const GPtrArray *lines =
        source_text_recorded(query, profile_function(query->profile, function)->module, file);
    if (!lines || line == 0 || line > lines->len)
        return (PairingKey){by_number, by_number};
    const char *text = lines->pdata[line - 1];
    return (PairingKey){with_text(name, text + strspn(text, " ")), by_number};
}

bool pairing_is_generated_loop(const RowKey *key)
{
    return key->grouping == BY_LOOP && strcmp(key->module, MODULE_GENERATED) == 0;
}

static PairingKey loop_key(Query *query, const RowKey *key)
{
    const Loop *loop = profile_loop(query->profile, key->id);
    uint64_t strict = line_key(query, loop->function, loop->file, loop->first_line).strict;
    if (loop->first_line == 0 && !pairing_is_generated_loop(key))
        strict = with_number(strict, loop->header);
    return (PairingKey){with_number(strict, key->depth),
                        with_number(pairing_function_hash(query->profile, loop->function), key->depth)};
}

static PairingKey object_key(Query *query, const RowKey *key)
{
    const Object *object = profile_object(query->profile, key->id);
    if (!object->site) {
        const uint64_t name = with_text(object->kind, key->name);
        return (PairingKey){with_text(name, key->module), name};
    }
    const Frame *site = profile_frame(query->profile, keys_allocation_frame(query->profile, object));
    const Frame *outer = profile_frame(query->profile, site->inlined_into);
    return (PairingKey){with_number(line_key(query, site->function, site->file, site->line).strict,
                                    line_key(query, outer->function, outer->file, outer->line).strict),
                        pairing_function_hash(query->profile, site->function)};
}

/* A library goes by its name up to the version, and any executable may be another one renamed. */
static uint64_t loose_module_hash(const char *name)
{
    const char *version = strstr(name, ".so");
    return *name == '[' ? with_text(0, name) : pairing_hash(0, name, version ? (size_t)(version - name) : 0);
}

PairingKey pairing_key(Query *query, const RowKey *key)
{
    const bool of_function =
        key->grouping == BY_FUNCTION || key->grouping == BY_CALLER || key->grouping == BY_CALLEE;
    const uint64_t name =
        of_function ? pairing_function_hash(query->profile, key->id) : with_text(0, key->name);
    switch (key->grouping) {
    case BY_LINE:
    case BY_INSTRUCTION: {
        const FrameId id = key->grouping == BY_LINE ? (FrameId)key->identity
                                                    : profile_location(query->profile, key->id)->frame;
        const Frame *frame = profile_frame(query->profile, id);
        return line_key(query, frame->function, frame->file, frame->line);
    }
    case BY_STACK:
        return (PairingKey){query->path_hashes[key->identity], query->path_hashes[key->identity]};
    case BY_LOOP:
        return loop_key(query, key);
    case BY_OBJECT:
        return object_key(query, key);
    case BY_MODULE:
        return (PairingKey){name, loose_module_hash(key->name)};
    case BY_THREAD:
        /* Until a thread is given a name, it has its process's. */
        return (PairingKey){with_text(name, key->module), strcmp(key->name, key->module) == 0 ? 0 : name};
    case BY_PROCESS:
    case BY_HOST:
        return (PairingKey){name, 0};
    default:
        return (PairingKey){with_text(name, key->module), name};
    }
}
