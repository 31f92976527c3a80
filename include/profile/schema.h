/* The tables of a profile, described field by field, so that saving, loading and merging need no code
 * for any one table. */
#pragma once

#include <stddef.h>

#include "profile/rows.h"

/* X(constant, row type, accessor, first field after the key). A row refers only to tables above its own,
 * and to earlier rows of its own. */
#define PROFILE_KEYED_TABLES(X)                                       \
    X(TABLE_RUNS, Run, run, offsetof(Run, start_unix_ns))             \
    X(TABLE_FACTS, Fact, fact, offsetof(Fact, text))                  \
    X(TABLE_EVENTS, Event, event, offsetof(Event, unit))              \
    X(TABLE_READINGS, Reading, reading, offsetof(Reading, count))     \
    X(TABLE_MODULES, Module, module, offsetof(Module, name))          \
    X(TABLE_FUNCTIONS, Function, function, sizeof(Function))          \
    X(TABLE_FRAMES, Frame, frame, sizeof(Frame))                      \
    X(TABLE_LOOPS, Loop, loop, offsetof(Loop, file))                  \
    X(TABLE_LOCATIONS, Location, location, offsetof(Location, frame)) \
    X(TABLE_STACKS, Stack, stack, sizeof(Stack))                      \
    X(TABLE_THREADS, Thread, thread, sizeof(Thread))                  \
    X(TABLE_TASKS, Task, task, sizeof(Task))                          \
    X(TABLE_OBJECTS, Object, object, offsetof(Object, bytes))         \
    X(TABLE_CONTEXTS, Context, context, sizeof(Context))              \
    X(TABLE_CODE, Code, code, offsetof(Code, bytes))                  \
    X(TABLE_SOURCE_FILES, SourceFile, source_file, offsetof(SourceFile, text))

#define PROFILE_TABLES(X)                                \
    PROFILE_KEYED_TABLES(X)                              \
    X(TABLE_OBSERVATIONS, Observation, observation, 0)   \
    X(TABLE_WINDOWS, Window, window, 0)                  \
    X(TABLE_WINDOW_COUNTS, WindowCount, window_count, 0) \
    X(TABLE_CONFLICTS, Conflict, conflict, 0)

#define TABLE_CONSTANT(constant, Type, accessor, key_size) constant,
typedef enum {
    PROFILE_TABLES(TABLE_CONSTANT) TABLE_COUNT,
    REFERS_TO_STRING = TABLE_COUNT,
    REFERS_TO_NOTHING,
} TableKind;
#undef TABLE_CONSTANT

/* An unsigned integer in a row. */
typedef struct {
    const char *name; /* as stored in sessions */
    uint8_t offset;
    uint8_t size;
    TableKind refers_to;
    bool required;  /* a reference that may not be 0 */
    uint32_t limit; /* for an enumeration, the number of its values; otherwise 0 */
} FieldSchema;

typedef struct {
    const char *name; /* as stored in sessions */
    size_t row_size;
    size_t key_size;           /* 0 for a plain list */
    const FieldSchema *fields; /* ends at a NULL name */
} TableSchema;

extern const TableSchema profile_schema[TABLE_COUNT];
