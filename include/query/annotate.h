/* One function line by line and instruction by instruction. Text is not yet made printable, but tabs in
 * source are expanded. */
#pragma once

#include "query/query.h"

typedef struct {
    const char *file;
    uint32_t number;  /* 0: code that has no line */
    const char *text; /* NULL without source */
    const Row *row;   /* NULL if nothing was seen there; inlined code and calls count in its total */
} SourceLine;

typedef struct {
    uint64_t address;
    const char *text;     /* NULL without code */
    uint64_t jump_target; /* within this listing; otherwise 0 */
    bool jumped_to;
    /* The rest is known only where something was seen. */
    const Row *row;   /* its self includes code that was inlined here */
    const char *file; /* with `line`, the SourceLine that it belongs to */
    uint32_t line;
    const char *inlined; /* the innermost function inlined here; otherwise NULL */
} AssemblyLine;

typedef struct {
    SourceLine *lines; /* file by file, the function's main file first */
    size_t line_count;
    AssemblyLine *instructions; /* by address */
    size_t instruction_count;
    bool has_source, has_code;
    /* NULL, or a sentence to show: why there is no source and how to point at it, or that the source is
     * from the disk and not from the recording. */
    char *note;
    GStringChunk *texts;
} Annotation;

/* `function` is a row BY_FUNCTION or BY_CALLEE, or NULL for an empty annotation. Source comes from the
 * profile, or else from under `source_path` (folders between colons; may be NULL). Needs the profile's
 * lock. The query outlives the annotation. */
Annotation *annotation_new(Query *query, const Row *function, const char *source_path);
void annotation_free(Annotation *annotation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotation, annotation_free)

typedef struct {
    const SourceLine *a, *b; /* one is NULL where a line was added or removed */
    bool changed;            /* their texts are not the same */
} AlignedLine;

/* Two versions of a function, with equal lines side by side: an array of AlignedLine. */
GArray *annotation_align(const Annotation *a, const Annotation *b);
