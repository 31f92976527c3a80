/* Text from a user or a profiled program, made fit to show. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A copy in valid UTF-8, with U+FFFD for each control or direction-changing character. */
char *text_printable(const char *text);

char *text_hexadecimal(const uint8_t *bytes, size_t length);
