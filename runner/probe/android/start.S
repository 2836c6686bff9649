/*
 * The probe's entry point on Android. The system's linker has run all constructors by now, so this
 * only calls __libc_init(the kernel's stack, NULL, main, a table of destructors), which exits.
 */
    .text
    .globl _start
    .type _start, %function
_start:
#ifdef __aarch64__
    mov x0, sp
    mov x1, xzr
    adrp x2, main
    add x2, x2, :lo12:main
    adrp x3, no_destructors
    add x3, x3, :lo12:no_destructors
    /* A backtrace ends at a frame with no caller. */
    mov fp, xzr
    mov lr, xzr
    b __libc_init
#else
    movq %rsp, %rdi
    xorl %esi, %esi
    leaq main(%rip), %rdx
    leaq no_destructors(%rip), %rcx
    xorl %ebp, %ebp
    andq $-16, %rsp
    call __libc_init@PLT
#endif

    /* Three pointers, and in later releases three counts. */
    .section .rodata
    .balign 8
no_destructors:
    .zero 6 * 8

    /* Marks the file as Android's, and gives the API level that it was built for. */
    .section .note.android.ident, "a", %note
    .balign 4
    .long 8, 4, 1
    .asciz "Android"
    .long API_LEVEL

    .section .note.GNU-stack, "", %progbits
