/* Each function here hands its call on unchanged to the program's own allocator, and logs the result.
 * free() is left alone: passing it on would be half of the cost, and reuse tells that a block has gone. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "log.h"

/* clang-format off */
#define C_FUNCTIONS(X) \
    X(malloc) X(calloc) X(realloc) X(reallocarray) X(aligned_alloc) X(memalign) X(posix_memalign) \
    X(valloc) X(pvalloc) X(strdup) X(strndup) X(mmap) X(mmap64) X(munmap) X(mremap)
#define OPERATORS_NEW(X) \
    X(_Znwm) X(_Znam) X(_ZnwmRKSt9nothrow_t) \
    X(_ZnamRKSt9nothrow_t) X(_ZnwmSt11align_val_t) X(_ZnamSt11align_val_t) \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t) X(_ZnamSt11align_val_tRKSt9nothrow_t)
/* clang-format on */

#define DECLARE_NEXT(function) static void *next_##function;
C_FUNCTIONS(DECLARE_NEXT)
OPERATORS_NEW(DECLARE_NEXT)

/* All at once and early, since dlsym() would later destroy a message that the program has from dlerror(). */
__attribute__((constructor, noinline, cold)) static void find_next_functions(void)
{
    static bool started;
    if (started)
        return;
    started = true;
#define FIND_NEXT(function) next_##function = dlsym(RTLD_NEXT, #function);
    C_FUNCTIONS(FIND_NEXT)
    OPERATORS_NEW(FIND_NEXT)
    dlerror();
}

static void *refuse(void)
{
    return NULL;
}

/* Older C libraries allocate inside dlsym(), and can do without. */
__attribute__((noinline, cold)) static void *find_early(void *const *next)
{
    find_next_functions();
    return *next ? *next : (void *)refuse;
}

#define NEXT(function) \
    ((__typeof__(&(function)))(RARELY(!next_##function) ? find_early(&next_##function) : next_##function))

/* For what calls malloc() in turn: the block belongs to this function's caller. */
#define ON_BEHALF(function, ...)                 \
    __extension__({                              \
        __auto_type found = (function);          \
        set_nested(true);                        \
        __auto_type result = found(__VA_ARGS__); \
        set_nested(false);                       \
        result;                                  \
    })

/* The most frequent call keeps its rare cases out of line, so that it saves few registers. */
__attribute__((noinline)) static void *malloc_slowly(size_t size, uint64_t site)
{
    if (!thread_log.nested)
        return log_allocation(NEXT(malloc)(size), size, site);
    set_nested(false);
    return NEXT(malloc)(size);
}

EXPORTED void *malloc(size_t size)
{
    if (!logs_quickly(size))
        return malloc_slowly(size, CALLER);
    void *block = ((__typeof__(&malloc))next_malloc)(size);
    return log_quickly(block, size, CALLER);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    return log_allocation(NEXT(calloc)(nmemb, size), nmemb * size, CALLER);
}

static void *log_move(uint64_t old, void *block, size_t size, uint64_t site)
{
    if (old && (block || size == 0))
        log_release((const void *)old);
    return log_allocation(block, size, site);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    const uint64_t old = (uint64_t)ptr;
    return log_move(old, NEXT(realloc)(ptr, size), size, CALLER);
}

EXPORTED void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    const uint64_t old = (uint64_t)ptr;
    return log_move(old, NEXT(reallocarray)(ptr, nmemb, size), nmemb * size, CALLER);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return log_allocation(NEXT(aligned_alloc)(alignment, size), size, CALLER);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return log_allocation(NEXT(memalign)(alignment, size), size, CALLER);
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    const int error = NEXT(posix_memalign)(memptr, alignment, size);
    if (!error)
        log_allocation(*memptr, size, CALLER);
    return error;
}

EXPORTED void *valloc(size_t size)
{
    return log_allocation(NEXT(valloc)(size), size, CALLER);
}

EXPORTED void *pvalloc(size_t size)
{
    return log_allocation(NEXT(pvalloc)(size), size, CALLER);
}

static char *log_string(char *copy, uint64_t site)
{
    return copy ? log_allocation(copy, strlen(copy) + 1, site) : NULL;
}

EXPORTED char *strdup(const char *s)
{
    return log_string(ON_BEHALF(NEXT(strdup), s), CALLER);
}

EXPORTED char *strndup(const char *string, size_t n)
{
    return log_string(ON_BEHALF(NEXT(strndup), string, n), CALLER);
}

static void *log_mapping(void *block, size_t length, int flags, uint64_t site)
{
    return block != MAP_FAILED && flags & MAP_ANONYMOUS ? log_allocation(block, length, site) : block;
}

EXPORTED void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    return log_mapping(NEXT(mmap)(addr, len, prot, flags, fd, offset), len, flags, CALLER);
}

EXPORTED void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset)
{
    return log_mapping(NEXT(mmap64)(addr, len, prot, flags, fd, offset), len, flags, CALLER);
}

EXPORTED int munmap(void *addr, size_t len)
{
    log_release(addr);
    return NEXT(munmap)(addr, len);
}

EXPORTED void *mremap(void *addr, size_t old_len, size_t new_len, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *place = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    void *block = NEXT(mremap)(addr, old_len, new_len, flags, place);
    return block == MAP_FAILED ? block : log_move((uint64_t)addr, block, new_len, CALLER);
}

/* Every form of C++'s operator new takes the size and up to two more words. */
typedef void *OperatorNew(size_t size, size_t second, size_t third);

enum {
    KNOWN_CALLERS = 64
};

/* A program without C++ may load a library that has it, out of sight of RTLD_NEXT. Each caller then gets the
 * operator that it would have found. */
__attribute__((noinline, cold)) static OperatorNew *find_new(void *const *next, const char *name,
                                                             uint64_t caller)
{
    static __thread struct {
        uint64_t caller;
        const char *name;
        OperatorNew *found;
    } known[KNOWN_CALLERS];
    find_next_functions();
    if (*next)
        return (OperatorNew *)*next;
    /* One form may jump to another, which then seems to have been called from here. */
    static __thread uint64_t last_caller;
    caller = last_caller = thread_log.nested && last_caller ? last_caller : caller;
    __auto_type slot = &known[(caller + (uint64_t)next / sizeof *next) % KNOWN_CALLERS];
    if (slot->caller == caller && slot->name == name && slot->found)
        return slot->found;
    Dl_info place;
    const char *const homes[] = {
        dladdr((const void *)caller, &place) && !strstr(place.dli_fname, HEAP_LIBRARY) ? place.dli_fname
                                                                                       : NULL,
        "libstdc++.so.6", "libc++.so.1"};
    *slot = (__typeof__(*slot)){caller, name, NULL};
    for (size_t i = 0; !slot->found && i < sizeof homes / sizeof *homes; i++) {
        void *library = homes[i] && *homes[i] ? dlopen(homes[i], RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (library) {
            slot->found = (OperatorNew *)dlsym(library, name);
            dlclose(library);
        }
    }
    return slot->found ? slot->found : (OperatorNew *)dlsym(RTLD_NEXT, name);
}

#define DEFINE_NEW(mangled)                                                                           \
    EXPORTED OperatorNew mangled;                                                                     \
    void *mangled(size_t size, size_t second, size_t third)                                           \
    {                                                                                                 \
        OperatorNew *allocate = RARELY(!next_##mangled) ? find_new(&next_##mangled, #mangled, CALLER) \
                                                        : (OperatorNew *)next_##mangled;              \
        return log_allocation(ON_BEHALF(allocate, size, second, third), size, CALLER);                \
    }
OPERATORS_NEW(DEFINE_NEW)
