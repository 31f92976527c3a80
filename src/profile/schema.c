#include "profile/schema.h"

#define FIELD(Type, field, ...)                                                \
    {                                                                          \
#field, offsetof(Type, field), sizeof(((Type *)0)->field), __VA_ARGS__ \
    }
#define NUMBER(Type, field) FIELD(Type, field, REFERS_TO_NOTHING, false, 0)
#define CHOICE(Type, field, last) FIELD(Type, field, REFERS_TO_NOTHING, false, (last) + 1)
#define TEXT(Type, field) FIELD(Type, field, REFERS_TO_STRING, false, 0)
#define OPTIONAL(Type, field, table) FIELD(Type, field, table, false, 0)
#define REQUIRED(Type, field, table) FIELD(Type, field, table, true, 0)

static const FieldSchema run_fields[] = {
    NUMBER(Run, serial),
    NUMBER(Run, start_unix_ns),
    NUMBER(Run, duration_ns),
    NUMBER(Run, paused_ns),
    NUMBER(Run, lost_samples),
    NUMBER(Run, throttles),
    TEXT(Run, host),
    TEXT(Run, command),
    TEXT(Run, cpu_name),
    TEXT(Run, cpu_id),
    TEXT(Run, kernel),
    TEXT(Run, engine),
    NUMBER(Run, trial),
    NUMBER(Run, pid),
    CHOICE(Run, target, TARGET_MACHINE),
    CHOICE(Run, state, RUN_DETACHED),
    NUMBER(Run, status),
    NUMBER(Run, geometry.l1i.bytes),
    NUMBER(Run, geometry.l1i.ways),
    NUMBER(Run, geometry.l1d.bytes),
    NUMBER(Run, geometry.l1d.ways),
    NUMBER(Run, geometry.l2.bytes),
    NUMBER(Run, geometry.l2.ways),
    NUMBER(Run, geometry.llc.bytes),
    NUMBER(Run, geometry.llc.ways),
    {0},
};

static const FieldSchema fact_fields[] = {
    REQUIRED(Fact, run, TABLE_RUNS),
    TEXT(Fact, name),
    TEXT(Fact, text),
    {0},
};

static const FieldSchema event_fields[] = {
    TEXT(Event, name),
    CHOICE(Event, source, SOURCE_IMPORTED),
    CHOICE(Event, unit, UNIT_NANOSECONDS),
    OPTIONAL(Event, per, TABLE_EVENTS),
    CHOICE(Event, internal, true),
    CHOICE(Event, detail, true),
    CHOICE(Event, sampled_blindly, true),
    {0},
};

static const FieldSchema reading_fields[] = {
    REQUIRED(Reading, run, TABLE_RUNS),
    REQUIRED(Reading, event, TABLE_EVENTS),
    NUMBER(Reading, count),
    NUMBER(Reading, enabled_ns),
    NUMBER(Reading, running_ns),
    {0},
};

static const FieldSchema module_fields[] = {
    TEXT(Module, path),
    TEXT(Module, build_id),
    TEXT(Module, name),
    {0},
};

static const FieldSchema function_fields[] = {
    OPTIONAL(Function, module, TABLE_MODULES),
    TEXT(Function, name),
    {0},
};

static const FieldSchema frame_fields[] = {
    REQUIRED(Frame, function, TABLE_FUNCTIONS),
    TEXT(Frame, file),
    NUMBER(Frame, line),
    OPTIONAL(Frame, inlined_into, TABLE_FRAMES),
    {0},
};

static const FieldSchema loop_fields[] = {
    NUMBER(Loop, header),
    REQUIRED(Loop, function, TABLE_FUNCTIONS),
    OPTIONAL(Loop, outer, TABLE_LOOPS),
    TEXT(Loop, file),
    NUMBER(Loop, first_line),
    NUMBER(Loop, last_line),
    TEXT(Loop, instruction_set),
    {0},
};

static const FieldSchema location_fields[] = {
    NUMBER(Location, address),
    OPTIONAL(Location, module, TABLE_MODULES),
    OPTIONAL(Location, variant, TABLE_FRAMES),
    REQUIRED(Location, frame, TABLE_FRAMES),
    OPTIONAL(Location, loop, TABLE_LOOPS),
    {0},
};

static const FieldSchema stack_fields[] = {
    OPTIONAL(Stack, caller, TABLE_STACKS),
    REQUIRED(Stack, location, TABLE_LOCATIONS),
    {0},
};

static const FieldSchema thread_fields[] = {
    REQUIRED(Thread, run, TABLE_RUNS), NUMBER(Thread, pid),       NUMBER(Thread, tid),
    TEXT(Thread, process_name),        TEXT(Thread, thread_name), {0},
};

static const FieldSchema task_fields[] = {
    OPTIONAL(Task, outer, TABLE_TASKS),
    TEXT(Task, name),
    {0},
};

static const FieldSchema object_fields[] = {
    CHOICE(Object, kind, OBJECT_HEAP),       TEXT(Object, name),    OPTIONAL(Object, module, TABLE_MODULES),
    OPTIONAL(Object, site, TABLE_LOCATIONS), NUMBER(Object, bytes), {0},
};

static const FieldSchema context_fields[] = {
    REQUIRED(Context, thread, TABLE_THREADS),
    OPTIONAL(Context, task, TABLE_TASKS),
    OPTIONAL(Context, object, TABLE_OBJECTS),
    CHOICE(Context, in_kernel, true),
    {0},
};

static const FieldSchema code_fields[] = {
    NUMBER(Code, address),
    OPTIONAL(Code, module, TABLE_MODULES),
    REQUIRED(Code, function, TABLE_FUNCTIONS),
    TEXT(Code, bytes),
    {0},
};

static const FieldSchema source_file_fields[] = {
    OPTIONAL(SourceFile, module, TABLE_MODULES),
    TEXT(SourceFile, file),
    TEXT(SourceFile, text),
    {0},
};

static const FieldSchema observation_fields[] = {
    NUMBER(Observation, value),
    REQUIRED(Observation, stack, TABLE_STACKS),
    REQUIRED(Observation, context, TABLE_CONTEXTS),
    NUMBER(Observation, time_ms),
    REQUIRED(Observation, event, TABLE_EVENTS),
    NUMBER(Observation, samples),
    {0},
};

static const FieldSchema window_fields[] = {
    NUMBER(Window, duration_ns),
    NUMBER(Window, undisturbed_ns),
    NUMBER(Window, resumed_ns),
    NUMBER(Window, pause_ns),
    NUMBER(Window, accesses),
    NUMBER(Window, l1d_unsure),
    NUMBER(Window, l2_unsure),
    NUMBER(Window, cold_code_lines),
    REQUIRED(Window, thread, TABLE_THREADS),
    NUMBER(Window, time_ms),
    CHOICE(Window, outcome, WINDOW_OUTCOME_COUNT - 1),
    {0},
};

static const FieldSchema window_count_fields[] = {
    NUMBER(WindowCount, value),
    REQUIRED(WindowCount, window, TABLE_WINDOWS),
    REQUIRED(WindowCount, stack, TABLE_STACKS),
    REQUIRED(WindowCount, context, TABLE_CONTEXTS),
    REQUIRED(WindowCount, event, TABLE_EVENTS),
    {0},
};

static const FieldSchema conflict_fields[] = {
    NUMBER(Conflict, misses),
    REQUIRED(Conflict, window, TABLE_WINDOWS),
    REQUIRED(Conflict, location, TABLE_LOCATIONS),
    OPTIONAL(Conflict, object, TABLE_OBJECTS),
    OPTIONAL(Conflict, victim, TABLE_OBJECTS),
    CHOICE(Conflict, level, LEVEL_L2),
    NUMBER(Conflict, set),
    NUMBER(Conflict, stride),
    CHOICE(Conflict, physical, true),
    {0},
};

#define TABLE_SCHEMA(constant, Type, accessor, key_size) \
    [constant] = {#accessor, sizeof(Type), key_size, accessor##_fields},

const TableSchema profile_schema[TABLE_COUNT] = {PROFILE_TABLES(TABLE_SCHEMA)};
