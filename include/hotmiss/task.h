/* Names the phases of a program's work, for `hotmiss --by task`. See hotmiss-task(3).
 *
 *     void step(void)
 *     {
 *         HOTMISS_TASK("solve");   // until the end of the block
 *         ...
 *     }
 *
 * There is nothing to link. A task is a few words on the thread's stack, which hotmiss finds in its samples,
 * so it costs the same few stores whether or not hotmiss is there. For C and C++ with GCC or Clang. */
#ifndef HOTMISS_TASK_H
#define HOTMISS_TASK_H

#include <stdint.h>

#define HOTMISS_TASK_SEAL UINT64_C(0x9d1b6a7c35e8f241)
#define HOTMISS_TASK_SECTION ".hotmiss_tasks"

/* Must be a local variable. */
typedef struct HotmissTask {
    uint64_t seal;   /* while the task is open: its own address ^ HOTMISS_TASK_SEAL */
    uint64_t serial; /* orders the tasks of one frame */
    char name[48];
} __attribute__((aligned(16))) HotmissTask;

extern __thread uint64_t hotmiss_task_serial;
// NOLINTNEXTLINE(misc-definitions-in-headers): the linker merges weak definitions
__attribute__((weak, visibility("hidden"))) __thread uint64_t hotmiss_task_serial;

/* Keeps a copy of the name's first 47 bytes. */
static inline void hotmiss_task_begin(HotmissTask *task, const char *name)
{
    /* Tells hotmiss that this binary's stacks are worth searching. */
    __attribute__((section(HOTMISS_TASK_SECTION))) static const char version = 1;
    __SIZE_TYPE__ length = 0;
    if (__builtin_constant_p(__builtin_strlen(name)) && __builtin_strlen(name) < sizeof task->name) {
        length = __builtin_strlen(name);
        __builtin_memcpy(task->name, name, length);
    } else {
        for (; length < sizeof task->name - 1 && name[length]; length++)
            task->name[length] = name[length];
    }
    task->name[length] = '\0';
    task->serial = ++hotmiss_task_serial;
    __asm__ __volatile__("" : : "r"(task), "r"(&version) : "memory");
    task->seal = (uintptr_t)task ^ HOTMISS_TASK_SEAL;
    __asm__ __volatile__("" : : "r"(task) : "memory");
}

static inline void hotmiss_task_end(HotmissTask *task)
{
    __asm__ __volatile__("" : : "r"(task) : "memory");
    task->seal = 0;
    __asm__ __volatile__("" : : "r"(task) : "memory");
}

#define HOTMISS_TASK_AS(variable, name)                              \
    __attribute__((cleanup(hotmiss_task_end))) HotmissTask variable; \
    hotmiss_task_begin(&variable, name) /* NOLINT(bugprone-macro-parentheses): it is an identifier */
#define HOTMISS_TASK_JOINED(number, name) HOTMISS_TASK_AS(hotmiss_task_##number, name)
#define HOTMISS_TASK_NUMBERED(number, name) HOTMISS_TASK_JOINED(number, name)

/* A task from here to the end of the enclosing block. */
#define HOTMISS_TASK(name) HOTMISS_TASK_NUMBERED(__COUNTER__, name)

#endif
