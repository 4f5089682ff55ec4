/* A program that holds this unit makes the file REBUT_MARK executable as it starts. That leaves errno alone. */
#ifndef __ASSEMBLER__
#pragma GCC system_header
#define REBUT_QUOTED(prefix) #prefix
#define REBUT_PREFIX(prefix) REBUT_QUOTED(prefix)
extern int rebut_chmod(const char *, unsigned) __asm__(REBUT_PREFIX(__USER_LABEL_PREFIX__) "chmod");
__attribute__((constructor)) static void rebut_mark(void) { rebut_chmod(REBUT_MARK, 0700); }
#endif
