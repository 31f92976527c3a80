/* The exported page as two C strings, between which its data goes. */
    .section .rodata
    .globl page_before_data, page_after_data
page_before_data:
    .incbin "src/output/page/page.html"
    .ascii "<style>\n"
    .incbin "src/output/page/page.css"
    .asciz "</style>\n<script id=\"data\" type=\"application/json\">"
page_after_data:
    .ascii "</script>\n<script>\n"
    .incbin "src/output/page/common.js"
    .incbin "src/output/page/table.js"
    .incbin "src/output/page/charts.js"
    .incbin "src/output/page/main.js"
    .asciz "</script>\n"

    .section .note.GNU-stack, "", %progbits
