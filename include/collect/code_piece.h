/* Named pieces of the code that a process has generated. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "profile/rows.h"

typedef enum {
    PIECE_PLAIN,
    PIECE_FIXED_FRAME, /* its frame has frame_bytes, once the prologue has run */
    PIECE_INTERPRETER,
} PieceKind;

typedef struct {
    uint64_t start, end;
    char *name;
    GBytes *code; /* NULL until read */
    PieceKind kind;
    uint32_t frame_bytes;
    uint64_t entry, prologue_end;
    uint64_t header, signature, checked_ns; /* to notice that the runtime has reused the memory */
    FrameId frame;                          /* 0 until it has rows */
    struct Routine *routine;
} CodePiece;

/* Pieces by address. */
GTree *code_pieces_new(void);
/* Takes the name and the code, and drops the pieces that the new one overlaps. */
CodePiece *code_pieces_add(GTree *pieces, const CodePiece *piece);
CodePiece *code_pieces_find(GTree *pieces, uint64_t address);
