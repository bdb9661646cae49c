//go:build !noasm

// The NEON kernels. portable.go says what each computes.

#include "textflag.h"

// Go's assembler lacks most vector float instructions. These take register numbers, the
// destination first, and work on four floats.
#define OP(code, d, n, m) WORD $((code) | (m)<<16 | (n)<<5 | (d))
#define ADD4(d, n, m) OP(0x4e20d400, d, n, m)
#define SUB4(d, n, m) OP(0x4ea0d400, d, n, m)
#define MUL4(d, n, m) OP(0x6e20dc00, d, n, m)
#define DIV4(d, n, m) OP(0x6e20fc00, d, n, m)
#define MAX4(d, n, m) OP(0x4e20f400, d, n, m)
#define MIN4(d, n, m) OP(0x4ea0f400, d, n, m)
#define PAIRS(d, n, m) OP(0x6e20d400, d, n, m) // sums of neighbouring lanes: n's, then m's
#define FMA4(d, n, m) OP(0x4e20cc00, d, n, m) // d += n * m
#define FMALANE(d, n, m, lane) OP(0x4f801000 | ((lane)&1)<<21 | ((lane)>>1)<<11, d, n, m) // d += n * m[lane]
#define ZERO(d) OP(0x6e201c00, d, d, d)

// These work on four consecutive registers. Argument m of FMA16 is a single one.
#define ZERO16(d) ZERO(d); ZERO(d+1); ZERO(d+2); ZERO(d+3)
#define ADD16(d, n) ADD4(d, d, n); ADD4(d+1, d+1, n+1); ADD4(d+2, d+2, n+2); ADD4(d+3, d+3, n+3)
#define FMA16(d, n, m) FMA4(d, n, m); FMA4(d+1, n+1, m); FMA4(d+2, n+2, m); FMA4(d+3, n+3, m)

// WHILE starts a loop that takes size from count on each pass, and leaves for done when too little is left.
#define WHILE(count, size, done) CMP $size, count; BLT done; SUB $size, count

// ROW turns the row number in r into the row's address. The stride is in bytes.
#define ROW(r, base, stride) MADD stride, base, r, r

TEXT ·dotNEON(SB), NOSPLIT, $0-52
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R2
	MOVD y_base+24(FP), R1
	ZERO16(0)

by16:
	WHILE(R2, 16, by4)
	VLD1.P 64(R0), [V4.S4, V5.S4, V6.S4, V7.S4]
	VLD1.P 64(R1), [V8.S4, V9.S4, V10.S4, V11.S4]
	FMA4(0, 4, 8); FMA4(1, 5, 9); FMA4(2, 6, 10); FMA4(3, 7, 11)
	B      by16

by4:
	WHILE(R2, 4, fold)
	VLD1.P 16(R0), [V4.S4]
	VLD1.P 16(R1), [V8.S4]
	FMA4(0, 4, 8)
	B      by4

fold:
	ADD4(0, 0, 1); ADD4(2, 2, 3); ADD4(0, 0, 2)
	PAIRS(0, 0, 0); PAIRS(0, 0, 0)

by1:
	WHILE(R2, 1, done)
	FMOVS.P 4(R0), F4
	FMOVS.P 4(R1), F8
	FMADDS  F4, F0, F8, F0
	B       by1

done:
	FMOVS F0, ret+48(FP)
	RET

TEXT ·axpyNEON(SB), NOSPLIT, $0-56
	FMOVS alpha+0(FP), F8
	VDUP  V8.S[0], V8.S4
	MOVD  x_base+8(FP), R0
	MOVD  x_len+16(FP), R2
	MOVD  y_base+32(FP), R1

by16:
	WHILE(R2, 16, by4)
	VLD1.P 64(R0), [V4.S4, V5.S4, V6.S4, V7.S4]
	VLD1   (R1), [V0.S4, V1.S4, V2.S4, V3.S4]
	FMA16(0, 4, 8)
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R1)
	B      by16

by4:
	WHILE(R2, 4, by1)
	VLD1.P 16(R0), [V4.S4]
	VLD1   (R1), [V0.S4]
	FMA4(0, 4, 8)
	VST1.P [V0.S4], 16(R1)
	B      by4

by1:
	WHILE(R2, 1, done)
	FMOVS.P 4(R0), F4
	FMOVS   (R1), F0
	FMADDS  F4, F0, F8, F0
	FMOVS.P F0, 4(R1)
	B       by1

done:
	RET

TEXT ·scaleNEON(SB), NOSPLIT, $0-32
	FMOVS alpha+0(FP), F8
	VDUP  V8.S[0], V8.S4
	MOVD  x_base+8(FP), R0
	MOVD  x_len+16(FP), R2

by16:
	WHILE(R2, 16, by1)
	VLD1   (R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	MUL4(0, 0, 8); MUL4(1, 1, 8); MUL4(2, 2, 8); MUL4(3, 3, 8)
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	B      by16

by1:
	WHILE(R2, 1, done)
	FMOVS   (R0), F0
	FMULS   F8, F0, F0
	FMOVS.P F0, 4(R0)
	B       by1

done:
	RET

// gather passes over the rows once for each block of dst. NEXTROW puts a row's block in R10 and its weight in V16.
#define FIRSTROW MOVD R4, R7; MOVD R5, R8; MOVD R6, R9
#define NEXTROW MOVWU.P 4(R7), R10; ROW(R10, R2, R3); VLD1R.P 4(R9), [V16.S4]; SUB $1, R8

TEXT ·gatherNEON(SB), NOSPLIT, $0-104
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD rows_base+24(FP), R2
	MOVD stride+48(FP), R3
	LSL  $2, R3
	MOVD ids_base+56(FP), R4
	MOVD ids_len+64(FP), R5
	MOVD weights_base+80(FP), R6

by32:
	WHILE(R1, 32, by4)
	MOVD   R0, R10
	VLD1.P 64(R10), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1   (R10), [V4.S4, V5.S4, V6.S4, V7.S4]
	FIRSTROW

rowsBy32:
	NEXTROW
	VLD1.P 64(R10), [V8.S4, V9.S4, V10.S4, V11.S4]
	VLD1   (R10), [V12.S4, V13.S4, V14.S4, V15.S4]
	FMA16(0, 8, 16); FMA16(4, 12, 16)
	CBNZ   R8, rowsBy32
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(R0)
	ADD    $128, R2
	B      by32

by4:
	WHILE(R1, 4, by1)
	VLD1 (R0), [V0.S4]
	FIRSTROW

rowsBy4:
	NEXTROW
	VLD1   (R10), [V8.S4]
	FMA4(0, 8, 16)
	CBNZ   R8, rowsBy4
	VST1.P [V0.S4], 16(R0)
	ADD    $16, R2
	B      by4

by1:
	WHILE(R1, 1, done)
	FMOVS (R0), F0
	FIRSTROW

rowsBy1:
	NEXTROW
	FMOVS   (R10), F8
	FMADDS  F8, F0, F16, F0
	CBNZ    R8, rowsBy1
	FMOVS.P F0, 4(R0)
	ADD     $4, R2
	B       by1

done:
	RET

// tile holds 6 by 16 sums in V8 to V31. R0 to R5 walk along the rows of A.
#define TERM(row, sums) VLD1R.P (row)(R7), [V4.S4]; FMA16(sums, 0, 4)
#define ADDTOC(sums) \
	VLD1 (R0), [V0.S4, V1.S4, V2.S4, V3.S4]; \
	ADD16(0, sums);                          \
	VST1 [V0.S4, V1.S4, V2.S4, V3.S4], (R0); \
	ADD  R1<<2, R0

TEXT ·tileNEON(SB), NOSPLIT, $0-96
	MOVD a_base+32(FP), R0
	MOVD aRowStride+56(FP), R6
	ADD  R6<<2, R0, R1
	ADD  R6<<2, R1, R2
	ADD  R6<<2, R2, R3
	ADD  R6<<2, R3, R4
	ADD  R6<<2, R4, R5
	MOVD aColStride+64(FP), R7
	LSL  $2, R7
	MOVD panel_base+72(FP), R8
	MOVD panel_len+80(FP), R9
	ZERO16(8); ZERO16(12); ZERO16(16); ZERO16(20); ZERO16(24); ZERO16(28)

term:
	VLD1.P 64(R8), [V0.S4, V1.S4, V2.S4, V3.S4]
	TERM(R0, 8); TERM(R1, 12); TERM(R2, 16); TERM(R3, 20); TERM(R4, 24); TERM(R5, 28)
	SUBS   $16, R9
	BGT    term

	MOVD c_base+0(FP), R0
	MOVD cStride+24(FP), R1
	ADDTOC(8); ADDTOC(12); ADDTOC(16); ADDTOC(20); ADDTOC(24); ADDTOC(28)
	RET

// OUTPUTROWS points R0 to R5 at the outputs' rows, given out in R8, the stride in R9 and the numbers at R10.
#define OUTPUTROW(r) MOVWU.P 4(R10), r; ROW(r, R8, R9)
#define OUTPUTROWS OUTPUTROW(R0); OUTPUTROW(R1); OUTPUTROW(R2); OUTPUTROW(R3); OUTPUTROW(R4); OUTPUTROW(R5)

// score takes two inputs at a time, with sums in V16 to V21 and V22 to V27. An odd last input is taken twice.
#define SCORE(row, j) \
	VLD1.P 32(row), [V4.S4, V5.S4];       \
	FMA4(16+j, 0, 4); FMA4(22+j, 2, 4);   \
	FMA4(16+j, 1, 5); FMA4(22+j, 3, 5)
#define STORESCORES(s) \
	PAIRS(0, s, s+1); PAIRS(1, s+2, s+3); PAIRS(0, 0, 1); \
	PAIRS(1, s+4, s+5); PAIRS(1, 1, 1);                   \
	VST1.P [V0.S4, V1.S4], 32(R11)

TEXT ·scoreNEON(SB), NOSPLIT, $0-112
	MOVD scores_base+0(FP), R11
	MOVD in_base+24(FP), R12
	MOVD out_base+48(FP), R8
	MOVD stride+72(FP), R9
	LSL  $2, R9
	MOVD inputs_base+80(FP), R13
	MOVD inputs_len+88(FP), R14

pair:
	MOVD    outputs+104(FP), R10
	OUTPUTROWS
	MOVWU.P 4(R13), R6
	MOVD    R6, R7
	SUB     $1, R14
	CBZ     R14, start
	MOVWU.P 4(R13), R7

start:
	ROW(R6, R12, R9); ROW(R7, R12, R9)
	ZERO16(16); ZERO16(20); ZERO16(24)
	MOVD R9, R15

column:
	VLD1.P 32(R6), [V0.S4, V1.S4]
	VLD1.P 32(R7), [V2.S4, V3.S4]
	SCORE(R0, 0); SCORE(R1, 1); SCORE(R2, 2); SCORE(R3, 3); SCORE(R4, 4); SCORE(R5, 5)
	SUBS   $32, R15
	BGT    column

	STORESCORES(16)
	CBZ  R14, done
	STORESCORES(22)
	SUB  $1, R14
	CBNZ R14, pair

done:
	RET

#define CONSTANT(x, v) FMOVS $(x), F0; VDUP V0.S[0], v.S4

// GRADIENT turns the scores in register x into steps. V2 holds the rate.
#define GRADIENT(x, labels, weights) \
	MAX4(x, x, 16); MIN4(x, x, 17); MUL4(3, x, x);                             \
	ADD4(4, 3, 18); VMOV V19.B16, V5.B16; FMA4(5, 4, 3); MUL4(x, x, 5);        \
	VMOV V21.B16, V4.B16; FMA4(4, 20, 3); VMOV V22.B16, V5.B16; FMA4(5, 4, 3); \
	DIV4(x, x, 5); SUB4(x, labels, x); MUL4(x, x, weights); MUL4(x, x, 2)

TEXT ·gradientNEON(SB), NOSPLIT, $0-64
	CONSTANT(-7.29, V16); CONSTANT(7.29, V17)
	CONSTANT(420.0, V18); CONSTANT(15120.0, V19)
	CONSTANT(60.0, V20); CONSTANT(6720.0, V21); CONSTANT(60480.0, V22)
	CONSTANT(0.5, V23)
	MOVD labels+48(FP), R0
	VLD1 (R0), [V24.S4, V25.S4]
	SUB4(24, 24, 23); SUB4(25, 25, 23)
	MOVD weights+56(FP), R0
	VLD1 (R0), [V26.S4, V27.S4]
	MOVD scores_base+0(FP), R0
	MOVD rates_base+24(FP), R1
	MOVD rates_len+32(FP), R2

input:
	VLD1    (R0), [V0.S4, V1.S4]
	VLD1R.P 4(R1), [V2.S4]
	GRADIENT(0, 24, 26); GRADIENT(1, 25, 27)
	VST1.P  [V0.S4, V1.S4], 32(R0)
	SUB     $1, R2
	CBNZ    R2, input
	RET

// update holds eight numbers of each output in V8 to V19, and their changes in V20 to V31, while it
// passes over the inputs. An input is in V0 and V1, its new value in V2 and V3, and its steps in V4 and V5.
#define UPDATE(j, steps, lane) \
	FMALANE(2, 8+2*j, steps, lane); FMALANE(3, 9+2*j, steps, lane); \
	FMALANE(20+2*j, 0, steps, lane); FMALANE(21+2*j, 1, steps, lane)
#define CHANGE(row, j) \
	VLD1 (row), [V0.S4, V1.S4];             \
	ADD4(0, 0, 20+2*j); ADD4(1, 1, 21+2*j); \
	VST1.P [V0.S4, V1.S4], 32(row)

TEXT ·updateNEON(SB), NOSPLIT, $0-112
	MOVD in_base+24(FP), R12
	MOVD out_base+48(FP), R8
	MOVD stride+72(FP), R9
	LSL  $2, R9
	MOVD outputs+104(FP), R10
	OUTPUTROWS
	MOVD R9, R15

column:
	VLD1 (R0), [V8.S4, V9.S4]
	VLD1 (R1), [V10.S4, V11.S4]
	VLD1 (R2), [V12.S4, V13.S4]
	VLD1 (R3), [V14.S4, V15.S4]
	VLD1 (R4), [V16.S4, V17.S4]
	VLD1 (R5), [V18.S4, V19.S4]
	ZERO16(20); ZERO16(24); ZERO16(28)
	MOVD steps_base+0(FP), R11
	MOVD inputs_base+80(FP), R13
	MOVD inputs_len+88(FP), R14

input:
	MOVWU.P 4(R13), R6
	ROW(R6, R12, R9)
	VLD1    (R6), [V0.S4, V1.S4]
	VMOV    V0.B16, V2.B16
	VMOV    V1.B16, V3.B16
	VLD1.P  32(R11), [V4.S4, V5.S4]
	UPDATE(0, 4, 0); UPDATE(1, 4, 1); UPDATE(2, 4, 2); UPDATE(3, 4, 3); UPDATE(4, 5, 0); UPDATE(5, 5, 1)
	VST1    [V2.S4, V3.S4], (R6)
	SUB     $1, R14
	CBNZ    R14, input

	CHANGE(R0, 0); CHANGE(R1, 1); CHANGE(R2, 2); CHANGE(R3, 3); CHANGE(R4, 4); CHANGE(R5, 5)
	ADD  $32, R12
	SUBS $32, R15
	BGT  column
	RET

TEXT ·peakNEON(SB), NOSPLIT, $0-16
	MOVD rounds+0(FP), R0
	MOVD $(24*4*2), R1
	MUL  R0, R1
	MOVD R1, flops+8(FP)
	ZERO16(0); ZERO16(8); ZERO16(12); ZERO16(16); ZERO16(20); ZERO16(24); ZERO16(28)

round:
	FMA16(8, 0, 0); FMA16(12, 0, 0); FMA16(16, 0, 0); FMA16(20, 0, 0); FMA16(24, 0, 0); FMA16(28, 0, 0)
	SUBS $1, R0
	BGT  round
	RET

// These work on integers. WIDEN makes eight int16 of a half of n's bytes, and MLA8 adds the products
// of eight int16 to the int32 in d and d+1.
#define WIDEN(d, n, half) OP(0x0f08a400 | (half)<<30, d, n, 0)
#define MLA8(d, n, m) OP(0x0e608000, d, n, m); OP(0x4e608000, d+1, n, m)
#define TOFLOAT(d, n) OP(0x5e21d800, d, n, 0)

TEXT ·dotCodesNEON(SB), NOSPLIT, $0-120
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD codes_base+48(FP), R4
	MOVD scales_base+72(FP), R5
	MOVD biases_base+96(FP), R6

row:
	MOVD x_base+24(FP), R2
	MOVD x_len+32(FP), R3
	ZERO16(0)

step:
	VLD1.P 32(R4), [V4.B16, V5.B16]
	VLD1.P 64(R2), [V8.H8, V9.H8, V10.H8, V11.H8]
	WIDEN(12, 4, 0); WIDEN(13, 4, 1); WIDEN(14, 5, 0); WIDEN(15, 5, 1)
	MLA8(0, 12, 8); MLA8(2, 13, 9); MLA8(0, 14, 10); MLA8(2, 15, 11)
	SUBS   $32, R3
	BGT    step

	VADD    V1.S4, V0.S4, V0.S4
	VADD    V3.S4, V2.S4, V2.S4
	VADD    V2.S4, V0.S4, V0.S4
	VADDV   V0.S4, V0
	TOFLOAT(0, 0)
	FMOVS.P 4(R5), F1
	FMOVS.P 4(R6), F2
	FMADDS  F0, F2, F1, F2
	FMOVS.P F2, 4(R0)
	SUBS    $1, R1
	BGT     row
	RET
