/*
 * The probe's entry point with glibc. It has no constructors, so this only calls
 * __libc_start_main(main, argc, argv, NULL, NULL, the loader's destructor, the stack), which exits.
 */
    .text
    .globl _start
    .type _start, %function
_start:
#ifdef __aarch64__
    mov x5, x0
    adrp x0, main
    add x0, x0, :lo12:main
    ldr x1, [sp]
    add x2, sp, 8
    mov x3, xzr
    mov x4, xzr
    mov x6, sp
    /* A backtrace ends at a frame with no caller. */
    mov fp, xzr
    mov lr, xzr
    b __libc_start_main
#else
    movq %rdx, %r9
    leaq main(%rip), %rdi
    movq (%rsp), %rsi
    leaq 8(%rsp), %rdx
    xorl %ecx, %ecx
    xorl %r8d, %r8d
    xorl %ebp, %ebp
    /* The seventh argument, twice so that the stack stays aligned. */
    movq %rsp, %rax
    andq $-16, %rsp
    pushq %rax
    pushq %rax
    call __libc_start_main@PLT
#endif

    .section .note.GNU-stack, "", %progbits
