/* A HotSpot JVM, read from outside. HotSpot exports the layout of its own structures for debuggers, so its
 * code cache can be followed with no agent, flag, signal or attach: the JVM never learns of it. */
#pragma once

#include <sys/types.h>

#include "collect/code_piece.h"
#include "symbols/binary.h"
#include "unwind/walk.h"

typedef struct Jvm Jvm;

/* `library` is libjvm.so, loaded with this bias. NULL if the process cannot be read or is of a version whose
 * layout is not understood. */
Jvm *jvm_open(pid_t pid, const Binary *library, uint64_t bias);
void jvm_free(Jvm *jvm);

/* Reads the compiled method or stub at the address. */
bool jvm_read_piece(Jvm *jvm, uint64_t address, CodePiece *piece);
/* Whether the JVM has since put something else in its place. */
bool jvm_piece_replaced(const Jvm *jvm, const CodePiece *piece);

/* The name of a method of the JVM, such as java.util.ArrayList.get(int). NULL if no method is there. */
const char *jvm_method_name(Jvm *jvm, uint64_t method);

/* Where an interpreted frame keeps its method, from the frame pointer. */
enum {
    JVM_FRAME_METHOD = -24
};

UnwindRule jvm_frame_rule(const CodePiece *piece, uint64_t address, bool innermost);
