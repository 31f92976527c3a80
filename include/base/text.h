/* Text from a user or a profiled program, made fit to show. */
#pragma once

/* A copy in valid UTF-8, with U+FFFD for each control or direction-changing character. */
char *text_printable(const char *text);
