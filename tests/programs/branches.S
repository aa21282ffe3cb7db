/* Control flow that Valgrind or a PT encoder could get wrong. It needs no C library, so it runs
 * the same instructions natively and under emulation. */
#include <asm/unistd.h>

	.intel_syntax noprefix
	.globl _start
_start:
	call conditions
	call counted_loops
	call folded_branches
	call false_endings
	call strings
	call odd_returns
	mov edi, 200			/* deeper than the return stack */
	call recurse
	call many_segments
	call signals
	mov eax, __NR_exit_group
	xor edi, edi
	syscall

/* Every condition, short and near, both ways, and to the very next instruction. */
conditions:
	mov r8d, 8
1:	lea rax, [r8 - 4]
	ror rax, 1
	.irp cc, o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g
	cmp rax, 1
	j\cc 2f
	nop
2:	{disp32} j\cc 3f
	nop
3:	j\cc 4f
4:
	.endr
	dec r8d
	bnd jnz 1b
	rep ret

counted_loops:
	mov ecx, 70
1:	loop 2f
	jmp 3f
2:	jmp 1b
3:	mov ecx, 9
4:	cmp ecx, 5
	loopne 4b
5:	cmp ecx, 4
	loope 5b
6:	jrcxz 7f
	dec ecx
	jecxz 6b
	jmp 6b
7:	ret

/* VEX knows where these go. */
folded_branches:
	xor ecx, ecx
	jrcxz 1f
	nop
1:	mov ecx, 1
	jrcxz 2f
	loop 2f
	nop
2:	fld1
	fstp st(0)
	xor eax, eax
	jz 3f
	nop
3:	fld1
	fstp st(0)
	xor eax, eax
	jnz 4f
	nop
4:	lea rax, [rip + 5f]
	notrack jmp rax
5:	lea r11, [rip + leaf]
	call r11
	call [rip + leaf_pointer]
	ret

/* These end a block, or leave it early, without being branches. */
false_endings:
	pause
	clflush [rip + buffer]
	lock add dword ptr [rip + buffer], 1
	lock xadd [rip + buffer], eax
	xchg [rip + buffer], eax
	movaps xmm0, [rip + buffer]
	stmxcsr [rip + buffer]
	ldmxcsr [rip + buffer]
	fnstcw [rip + buffer]
	fldcw [rip + buffer]
	.rept 150
	inc eax
	.endr
	.irp bits, 3, 13, 61, 51	/* Valgrind takes these five for one instruction */
	rol rdi, \bits
	.endr
	xchg rcx, rcx
	ret

strings:
	lea rdi, [rip + buffer]
	xor eax, eax
	mov ecx, 100
	rep stosb
	rep stosb
	lea rdi, [rip + buffer]
	lea rsi, [rdi + 8]
	mov ecx, 20
	repe cmpsb
	mov ecx, 20
	repne scasb
	ret

odd_returns:
	call 1f				/* not on PT's return stack */
1:	pop rax
	call leaf
	call 2f				/* returns somewhere else */
	ud2
2:	add qword ptr [rsp], 2 + 3f - 2b
	ret
3:	call 4f				/* leaves two frames at once */
	push rax
	call 6f
	ret
4:	call 5f
5:	call 7f
6:	ret 8
7:	add rsp, 16
leaf:	ret

recurse:
	dec edi
	jz 1f
	call recurse
1:	ret

/* PSBs fall at every kind of place, and calls return across them. */
many_segments:
	mov r8d, 5000
	mov r9d, 1
1:	imul r9d, r9d, 1103515245
	add r9d, 12345
	mov edi, r9d
	shr edi, 30
	inc edi
	lea rax, [rip + recurse]
	call rax
	lea rax, [rip + far_away]
	call rax
	dec r8d
	jnz 1b
	ret

signals:
	.irp number, 4, 5, 8, 10, 11	/* ILL, TRAP, FPE, USR1, SEGV */
	mov eax, __NR_rt_sigaction
	mov edi, \number
	lea rsi, [rip + action]
	xor edx, edx
	mov r10d, 8
	syscall
	.endr

	/* The handler resumes at r15. */
	.macro provoke instruction:vararg
	lea r15, [rip + 1f]
	xor ecx, ecx
	inc rbx
	\instruction
	xor eax, eax
	xor edx, edx
1:	call leaf
	.endm
	provoke mov eax, [rcx]
	provoke mov [rcx], eax
	provoke div ecx
	provoke ud2
	provoke int3
	provoke call [rcx]
	mov r14d, 8
	provoke call r14
	pop rax
	provoke movaps xmm0, [rip + buffer + 1]

	mov eax, __NR_getpid
	syscall
	mov edi, eax
	mov esi, 10
	mov eax, __NR_kill
	lea r15, [rip + 1f]
	syscall
1:	ret

handler:
	mov [rdx + 168], r15		/* uc_mcontext.gregs[REG_RIP] */
	ret
restorer:
	mov eax, __NR_rt_sigreturn
	syscall

	.skip 0x10000
far_away:
	ret

	.data
action:	.quad handler, 0x04000004, restorer, 0	/* SA_RESTORER | SA_SIGINFO */
leaf_pointer:
	.quad leaf
	.balign 16
buffer:	.skip 128

	.section .note.GNU-stack, "", @progbits
