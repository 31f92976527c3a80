    .section .rodata
    .globl gather_script
gather_script:
    .incbin "src/install/gather"
    .byte 0

    .section .note.GNU-stack, "", %progbits
