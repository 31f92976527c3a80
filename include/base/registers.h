/* The general registers of an x86-64 thread, in DWARF's order. */
#pragma once

#include <stdint.h>

typedef enum {
    REGISTER_AX,
    REGISTER_DX,
    REGISTER_CX,
    REGISTER_BX,
    REGISTER_SI,
    REGISTER_DI,
    REGISTER_BP,
    REGISTER_SP,
    REGISTER_R8, /* to R15 */
    REGISTER_R11 = REGISTER_R8 + 3,
    REGISTER_IP = REGISTER_R8 + 8,
    REGISTER_COUNT,
} Register;

typedef struct {
    uint64_t value[REGISTER_COUNT];
} Registers;
