#include "symbols/kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/binary.h"

SymbolTable *symbol_table_of_kernel(void)
{
    SymbolTable *table = symbol_table_new();
    FILE *file = fopen("/proc/kallsyms", "re");
    if (!file)
        return table;
    char line[1024];
    while (fgets(line, sizeof line, file)) {
        char *rest;
        const uint64_t address = strtoull(line, &rest, 16);
        if (address == 0 || strlen(rest) < 4 || !strchr("tTwW", rest[1]) ||
            g_str_has_prefix(rest + 3, "__pfx_"))
            continue;
        rest[3 + strcspn(rest + 3, "\t\n")] = '\0';
        symbol_table_add(table, &(Symbol){address, 0, symbol_table_keep(table, rest + 3), rest[1] == 'T'});
    }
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
    return found ? build_id_text(found + sizeof note, note.header.n_descsz) : NULL;
}
