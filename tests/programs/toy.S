/* The code of synthetic recordings. It is never run: a test says which way each branch goes. */
	.intel_syntax noprefix
	.text

.macro function name
	.globl \name
	.type \name, @function
\name:
.endm

.macro end name
	.size \name, . - \name
.endm

function main
	push rbp
	mov rbp, rsp
main_loop:
	mov edi, 1
	call parse
after_parse:
	test eax, eax
	je main_skip
	call rax
after_indirect:
	call compute
main_skip:
	dec ebx
	jne main_loop
	call write_out
after_write:
	jmp main_loop
end main

function parse
	xor eax, eax
parse_loop:
	movzx ecx, byte ptr [rdi + rax]
	inc eax
	cmp ecx, 32
parse_branch:
	jne parse_loop
parse_return:
	ret
end parse

function compute
	push rbx
	imul eax, edi
	call leaf
after_leaf:
	cmp eax, 7
	jl compute_done
	call leaf
compute_done:
	pop rbx
	ret
end compute

function leaf
	lea eax, [rdi + 1]
leaf_return:
	ret
end leaf

function write_out
	mov eax, 1
write_syscall:
	syscall
after_syscall:
	ret
end write_out

/* Nothing leads to those below. */

function handler
	inc dword ptr [rip + main]
	mov eax, 15
	syscall
end handler

function hop
	nop
hop_jump:
	jmp rax
end hop

function spin
	pause
	jmp spin
end spin

function exotic
	kmovd eax, k1
	ptwrite rax
exotic_invalid:
	.byte 0x62, 0xf5, 0x7c, 0x48, 0x58, 0xc1 /* vaddph, which Capstone does not know */
	jmp rax
end exotic

function interrupt_entry
	push rax
	test eax, eax
	je interrupt_exit
	call leaf
interrupt_exit:
	pop rax
	iretq
end interrupt_entry

function walk
	test edi, edi
	je walk_leaf
	call walk
after_walk:
	ret
walk_leaf:
	call rax
after_walk_leaf:
	ret
end walk

function serialize
	iretq
after_serialize:
	ret
end serialize

function system_entry
	call rax
after_system_call:
	sysretq
end system_entry

function by_retpoline
	call thunk
after_thunk:
	jmp by_retpoline
thunk:
	call thunk_end
1:	pause
	lfence
	jmp 1b
thunk_end:
	mov [rsp], rax
thunk_return:
	ret
end by_retpoline

function longjmp
	jmp rax
end longjmp

	.section .note.GNU-stack, "", @progbits
