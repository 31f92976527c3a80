#include "base/maps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

/* Also steps over the character that ends the number. */
static uint64_t take_number(char **at, int base)
{
    const uint64_t number = strtoull(*at, at, base);
    *at += **at != '\0';
    return number;
}

char *maps_parse_line(char *line, MapsLine *parsed)
{
    char *end = strchrnul(line, '\n'), *next = end + (*end != '\0'), *at = line;
    *end = '\0';
    parsed->start = take_number(&at, 16);
    parsed->end = take_number(&at, 16);
    if (end - at < 4)
        return NULL;
    parsed->readable = *at++ == 'r';
    parsed->writable = *at++ == 'w';
    parsed->executable = *at++ == 'x';
    parsed->shared = *at++ == 's';
    parsed->file_offset = take_number(&at, 16);
    const unsigned major = (unsigned)take_number(&at, 16);
    parsed->device = makedev(major, (unsigned)take_number(&at, 16));
    parsed->inode = take_number(&at, 10);
    parsed->path = at + strspn(at, " ");
    return next;
}
