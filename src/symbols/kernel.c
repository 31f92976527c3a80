#include "symbols/kernel.h"

#include <elf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    LINE_BYTES = 1024,
    NAME_COLUMN = sizeof "ffffffff81000000 T " - 1,
    TYPE_COLUMN = NAME_COLUMN - 2,
};

typedef struct {
    char text[LINE_BYTES];
    const char *name;
    bool in_module;
} Line;

/* Half of a recent kernel's symbols only mark the padding before a function. */
static bool read_function(FILE *file, Line *line)
{
    char *name = line->text + NAME_COLUMN;
    do {
        if (!fgets_unlocked(line->text, sizeof line->text, file))
            return false;
    } while (strnlen(line->text, NAME_COLUMN + 1) <= NAME_COLUMN || g_str_has_prefix(name, "__pfx_") ||
             !strchr("tTwW", line->text[TYPE_COLUMN]));
    char *end = name + strcspn(name, "\t\n");
    line->name = name;
    line->in_module = *end == '\t';
    *end = '\0';
    return true;
}

static uint64_t address_of(const Line *line)
{
    return strtoull(line->text, NULL, 16);
}

/* 0 if it is absent or hidden. */
static uint64_t find_address(FILE *file, const char *name)
{
    Line line;
    while (read_function(file, &line))
        if (g_str_equal(line.name, name))
            return address_of(&line);
    return 0;
}

static SymbolTable *read_functions(FILE *file, const KernelAnchor *anchor)
{
    const uint64_t listed = find_address(file, anchor ? anchor->name : "_stext");
    if (!listed)
        return NULL;
    rewind(file);
    SymbolTable *table = symbol_table_new();
    const uint64_t shift = anchor ? anchor->address - listed : 0;
    for (Line line; read_function(file, &line);) {
        /* With a size, the mark at the end of a section does not name all that lies beyond. */
        const bool ends = g_str_equal(line.name, "_etext") || g_str_equal(line.name, "_einittext");
        if (!anchor || !line.in_module)
            symbol_table_add(table,
                             &(Symbol){address_of(&line) + shift, ends, symbol_table_keep(table, line.name),
                                       line.text[TYPE_COLUMN] == 'T'});
    }
    return table;
}

SymbolTable *kernel_functions(int descriptor, const KernelAnchor *anchor)
{
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "r") : NULL;
    if (!file)
        return NULL;
    char buffer[1 << 16];
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    SymbolTable *table = read_functions(file, anchor);
    fclose(file);
    return table;
}

char *kernel_build_id(void)
{
    static const struct {
        Elf64_Nhdr header;
        char owner[4];
    } note = {{sizeof "GNU", 20, NT_GNU_BUILD_ID}, "GNU"};
    g_autofree char *notes = NULL;
    gsize length;
    if (!g_file_get_contents("/sys/kernel/notes", &notes, &length, NULL) || length < note.header.n_descsz)
        return NULL;
    const uint8_t *found = memmem(notes, length - note.header.n_descsz, &note, sizeof note);
    return found ? text_hexadecimal(found + sizeof note, note.header.n_descsz) : NULL;
}
