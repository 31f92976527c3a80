/* What the launched command writes to its terminal, kept as plain lines. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Transcript Transcript;

Transcript *transcript_new(void);
void transcript_free(Transcript *transcript);

/* Escape sequences are dropped, and a carriage return starts its line afresh. */
void transcript_add(Transcript *transcript, const char *bytes, size_t length);

/* The oldest lines and the ends of very long ones are not kept. */
int transcript_length(const Transcript *transcript);
const char *transcript_line(const Transcript *transcript, int position);
bool transcript_lost_lines(const Transcript *transcript);
/* Grows with every addition. */
uint64_t transcript_version(const Transcript *transcript);
