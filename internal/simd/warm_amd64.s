//go:build !noasm

#include "textflag.h"

// func Warm(row []float32)
TEXT ·Warm(SB), NOSPLIT, $0-24
	MOVQ row_base+0(FP), AX
	MOVQ row_len+8(FP), CX

line:
	PREFETCHT0 (AX)
	ADDQ $64, AX
	SUBQ $16, CX
	JG   line
	RET
