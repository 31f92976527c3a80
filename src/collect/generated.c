#include "collect/generated.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/proc.h"
#include "collect/jvm.h"
#include "collect/perf_map.h"
#include "symbols/disassembly.h"

#define METHOD_MARK (UINT64_C(1) << 62)
#define TRUSTED_NS (50 * NS_PER_MS) /* a piece is not freed and replaced sooner after it was seen */

enum {
    MOST_READ_BYTES = 1 << 20
};

struct Generated {
    const Process *process;
    const CollectorConfig *config;
    GTree *pieces;
    Jvm *jvm;
    time_t started;
    FILE *map;
    uint64_t map_read_ns;
    const char *trouble; /* for the run's summary */
    GArray *unnamed;     /* of LocationId */
    UnwindRule rule;
};

static void open_jvm(Generated *generated)
{
    const GArray *mappings = generated->process->space.present;
    for (guint i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        if (mapping->image && mapping->image->binary &&
            g_str_has_suffix(mapping->image->path, "/libjvm.so")) {
            generated->jvm = jvm_open(generated->process->pid, mapping->image->binary, mapping->bias);
            if (!generated->jvm)
                generated->trouble =
                    "the JVM could not be read; 'jcmd PID Compiler.perfmap' lists its methods";
            return;
        }
    }
}

Generated *generated_of(Process *process, const CollectorConfig *config)
{
    if (process->generated)
        return process->generated;
    Generated *generated = process->generated = g_new0(Generated, 1);
    generated->process = process;
    generated->config = config;
    generated->pieces = code_pieces_new();
    generated->unnamed = g_array_new(FALSE, FALSE, sizeof(LocationId));
    if (config->live) {
        generated->started = proc_start_time(process->pid);
        if (!generated->started)
            generated->started = proc_start_time(getpid());
        open_jvm(generated);
    }
    return generated;
}

void generated_free(Generated *generated)
{
    if (!generated)
        return;
    if (generated->map)
        fclose(generated->map);
    jvm_free(generated->jvm);
    g_tree_unref(generated->pieces);
    g_array_unref(generated->unnamed);
    g_free(generated);
}

static void read_map(Generated *generated)
{
    const char *distrust = NULL;
    generated->map_read_ns = generated->config->live ? clock_now_ns() : UINT64_MAX;
    if (!generated->map)
        generated->map = perf_map_open(&generated->process->rights, generated->process->pid,
                                       generated->started, &distrust);
    if (generated->map)
        perf_map_read(generated->map, generated->pieces);
    else if (distrust)
        generated->trouble = distrust;
}

static CodePiece *find_in_jvm(Generated *generated, uint64_t address, uint64_t time_ns)
{
    CodePiece *piece = code_pieces_find(generated->pieces, address), found;
    if (piece && time_ns < piece->checked_ns + TRUSTED_NS)
        return piece;
    if ((!piece || jvm_piece_replaced(generated->jvm, piece)) &&
        jvm_read_piece(generated->jvm, address, &found))
        piece = code_pieces_add(generated->pieces, &found);
    if (piece)
        piece->checked_ns = clock_now_ns();
    return piece;
}

static CodePiece *find_piece(Generated *generated, uint64_t address, uint64_t time_ns)
{
    if (!generated->jvm && generated->map_read_ns <= time_ns)
        read_map(generated);
    CodePiece *piece = generated->jvm ? find_in_jvm(generated, address, time_ns)
                                      : code_pieces_find(generated->pieces, address);
    if (piece && !piece->code) {
        const size_t size = generated->config->live && piece->end - piece->start <= MOST_READ_BYTES
                                ? piece->end - piece->start
                                : 0;
        void *code = g_malloc(size);
        piece->code =
            g_bytes_new_take(code, proc_read_memory(generated->process->pid, piece->start, code, size));
    }
    return piece;
}

const UnwindRule *generated_rule(Generated *generated, uint64_t address, bool innermost, uint64_t time_ns)
{
    const CodePiece *piece = find_piece(generated, address, time_ns);
    if (piece && piece->kind != PIECE_PLAIN)
        generated->rule = jvm_frame_rule(piece, address, innermost);
    else
        generated->rule = innermost ? (UnwindRule){.kind = RULE_NONE} : unwind_frame_pointer_rule;
    return &generated->rule;
}

bool generated_is_return_address(Generated *generated, uint64_t address, uint64_t time_ns)
{
    const CodePiece *piece = find_piece(generated, address - 1, time_ns);
    /* The interpreter pushes its return addresses itself. */
    if (!piece || piece->kind == PIECE_INTERPRETER || address - piece->start > g_bytes_get_size(piece->code))
        return piece || !generated->jvm;
    uint8_t code[LONGEST_CALL] = {0};
    const size_t length = MIN(address - piece->start, sizeof code);
    memcpy(code + sizeof code - length,
           (const char *)g_bytes_get_data(piece->code, NULL) + (address - piece->start - length), length);
    return ends_with_call(code);
}

/* Where the interpreter was interrupted it keeps a frame of its own, since that is what was running. */
void generated_name_interpreted(Generated *generated, const StackCopy *copy, GArray *frames)
{
    for (guint i = generated->jvm ? frames->len : 0; i-- > 0;) {
        UnwindFrame frame = g_array_index(frames, UnwindFrame, i);
        const CodePiece *piece = code_pieces_find(generated->pieces, frame.address);
        uint64_t method;
        if (!piece || piece->kind != PIECE_INTERPRETER ||
            !stack_copy_read(copy, frame.bp + (uint64_t)JVM_FRAME_METHOD, &method) ||
            !jvm_method_name(generated->jvm, method))
            continue;
        frame.address = method | METHOD_MARK;
        if (frame.interrupted)
            g_array_insert_val(frames, i + 1, frame);
        else
            g_array_index(frames, UnwindFrame, i) = frame;
    }
}

static FrameId frame_named(Profile *profile, ModuleId module, const char *name, uint32_t line)
{
    const Function function = {module, profile_intern(profile, name)};
    return profile_put_frame(profile,
                             &(Frame){.function = profile_put_function(profile, &function), .line = line});
}

/* The process id keeps it apart from the same address in other processes, until it has a name. */
static LocationId locate_unnamed(Generated *generated, ModuleId module, uint64_t address)
{
    Profile *profile = generated->config->profile;
    Location location = {address, module,
                         frame_named(profile, module, UNKNOWN_NAME, (uint32_t)generated->process->pid), 0, 0};
    LocationId id = profile_find_location(profile, &location);
    if (!id) {
        location.frame = frame_named(profile, module, UNKNOWN_NAME, 0);
        id = profile_put_location(profile, &location);
        g_array_append_val(generated->unnamed, id);
    }
    return id;
}

LocationId generated_locate(Generated *generated, Image *image, Details *details, uint64_t address,
                            uint64_t time_ns)
{
    Profile *profile = generated->config->profile;
    const ModuleId module = image_module(image, profile);
    if (generated_is_method(address)) {
        const char *name = generated->jvm ? jvm_method_name(generated->jvm, address & ~METHOD_MARK) : NULL;
        return profile_add_named_location(profile, module, name ? name : UNKNOWN_NAME, NULL, 0);
    }
    CodePiece *piece = find_piece(generated, address, time_ns);
    if (!piece)
        return locate_unnamed(generated, module, address);
    if (!piece->frame) {
        piece->frame = frame_named(profile, module, piece->name, 0);
        piece->routine = details_add_routine(details, image, piece->start, piece->code,
                                             profile_frame(profile, piece->frame)->function);
    }
    const Location location = {address, module, piece->frame, piece->frame, 0};
    LocationId id = profile_find_location(profile, &location);
    if (!id) {
        id = profile_put_location(profile, &location);
        details_add_generated(details, piece->routine, id);
    }
    return id;
}

void generated_refine(Generated *generated)
{
    if (generated->unnamed->len == 0 || generated->jvm)
        return;
    read_map(generated);
    Profile *profile = generated->config->profile;
    profile_lock(profile);
    for (guint i = generated->map ? generated->unnamed->len : 0; i-- > 0;) {
        Location location = *profile_location(profile, g_array_index(generated->unnamed, LocationId, i));
        const CodePiece *piece = code_pieces_find(generated->pieces, location.address);
        if (piece) {
            location.frame = frame_named(profile, location.module, piece->name, 0);
            profile_put_location(profile, &location);
            g_array_remove_index_fast(generated->unnamed, i);
        }
    }
    if (generated->trouble && !generated->map)
        profile_set_fact(profile, generated->config->run, "nameless code", generated->trouble);
    profile_unlock(profile);
}
