/* Code whose lines are given by hand, so that screens of source do not depend on a compiler. */
	.intel_syntax noprefix
	.file 1 "lined.c"
	.text
	.globl sum
	.type sum, @function
sum:
	.loc 1 4
	xor eax, eax
again:
	.loc 1 6
	add eax, edi
	.loc 1 5
	dec edi
	jne again
	.loc 1 7
	test eax, eax
	jne done
	.loc 1 8
	ud2
done:
	.loc 1 9
	syscall
	.size sum, . - sum

	.section .note.GNU-stack, "", @progbits
