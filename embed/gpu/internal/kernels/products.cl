// Dense and sparse products. None uses atomics, so their results repeat.

#define A_LOADS (TILE_ROWS * TILE_DEPTH / GROUP_SIZE)
#define B_LOADS (TILE_COLS * TILE_DEPTH / GROUP_SIZE)

// A factor's tile is `width` wide and TILE_DEPTH deep. These place a thread's nth element in it, so
// that neighbouring threads read neighbouring addresses whichever way the factor lies.
#define ACROSS(n, width, depthStride) (depthStride == 1 ? (THREAD + n * GROUP_SIZE) / TILE_DEPTH : (THREAD + n * GROUP_SIZE) % width)
#define DEEP(n, width, depthStride) (depthStride == 1 ? (THREAD + n * GROUP_SIZE) % TILE_DEPTH : (THREAD + n * GROUP_SIZE) / width)

FUNCTION float element(GLOBAL const float *m, u32 i, u32 size, u32 stride, u32 k, u32 depth, u32 depthStride) {
	return i < size && k < depth ? m[(u64)i * stride + (u64)k * depthStride] : 0.0f;
}

// product multiplies A and B, which lie as their strides say. The depth is cut into slabs, and dst
// takes one product for each. A group makes a tile of one, and a thread 8 by 4 numbers of the tile.
KERNEL(GROUP_SIZE) product(GLOBAL float *dst, GLOBAL const float *a, GLOBAL const float *b, u32 rows, u32 cols, u32 depth,
		u32 aStride, u32 aDepthStride, u32 bStride, u32 bDepthStride, u32 slabDepth) {
	SHARED float4 aTile[TILE_DEPTH][TILE_ROWS / 4 + 1], bTile[TILE_DEPTH][TILE_COLS / 4 + 1];
	u32 across = (cols + TILE_COLS - 1) / TILE_COLS, down = (rows + TILE_ROWS - 1) / TILE_ROWS;
	u32 left = GROUP % across * TILE_COLS, top = GROUP / across % down * TILE_ROWS, slab = GROUP / across / down;
	u32 begin = slab * slabDepth, end = min(depth, begin + slabDepth);
	u32 x = THREAD % (TILE_COLS / 4), y = THREAD / (TILE_COLS / 4);
	float sums[8][4] = {{0.0f}};

	// Each turn starts to load one tile, and multiplies the one before while that arrives.
	for (u32 k = begin; k < end + TILE_DEPTH; k += TILE_DEPTH) {
		float aNext[A_LOADS], bNext[B_LOADS];
#pragma unroll
		for (u32 n = 0; n < A_LOADS; n++)
			aNext[n] = element(a, top + ACROSS(n, TILE_ROWS, aDepthStride), rows, aStride, k + DEEP(n, TILE_ROWS, aDepthStride), end, aDepthStride);
#pragma unroll
		for (u32 n = 0; n < B_LOADS; n++)
			bNext[n] = element(b, left + ACROSS(n, TILE_COLS, bDepthStride), cols, bStride, k + DEEP(n, TILE_COLS, bDepthStride), end, bDepthStride);
		if (k > begin) {
#pragma unroll 4
			for (u32 d = 0; d < TILE_DEPTH; d++) {
				float4 upper = aTile[d][2 * y], lower = aTile[d][2 * y + 1], row = bTile[d][x];
				float column[8] = {upper.x, upper.y, upper.z, upper.w, lower.x, lower.y, lower.z, lower.w};
#pragma unroll
				for (u32 i = 0; i < 8; i++) {
					sums[i][0] += column[i] * row.x;
					sums[i][1] += column[i] * row.y;
					sums[i][2] += column[i] * row.z;
					sums[i][3] += column[i] * row.w;
				}
			}
		}
		BARRIER();
#pragma unroll
		for (u32 n = 0; n < A_LOADS; n++)
			((LOCAL float *)aTile[DEEP(n, TILE_ROWS, aDepthStride)])[ACROSS(n, TILE_ROWS, aDepthStride)] = aNext[n];
#pragma unroll
		for (u32 n = 0; n < B_LOADS; n++)
			((LOCAL float *)bTile[DEEP(n, TILE_COLS, bDepthStride)])[ACROSS(n, TILE_COLS, bDepthStride)] = bNext[n];
		BARRIER();
	}
#pragma unroll
	for (u32 i = 0; i < 8; i++) {
#pragma unroll
		for (u32 j = 0; j < 4; j++) {
			u32 row = top + 8 * y + i, col = left + 4 * x + j;
			if (row < rows && col < cols) dst[((u64)slab * rows + row) * cols + col] = sums[i][j];
		}
	}
}

// fold sets dst[i] to the sum of x[i], x[i + width] and so on, below count.
KERNEL(GROUP_SIZE) fold(GLOBAL float *dst, GLOBAL const float *x, u64 width, u64 count) {
	if (INDEX >= width) return;
	float sum = 0.0f;
#pragma unroll 8
	for (u64 i = INDEX; i < count; i += width) sum += x[i];
	dst[INDEX] = sum;
}

#define LANE_COLS 5 // with 32 lanes, enough for netmf's default width in one pass

// sparse_product gives a team to each piece of a sparse row. The piece's product with B goes to the
// row of dst that places names or, past dst's rows, to a row of parts.
KERNEL(GROUP_SIZE) sparse_product(GLOBAL float *dst, GLOBAL float *parts, GLOBAL const u64 *offsets, GLOBAL const u32 *places,
		GLOBAL const u32 *indices, GLOBAL const float *values, GLOBAL const float *b, u32 rows, u32 cols, u32 pieces, u32 lanes) {
	if (TEAM >= pieces) return;
	u64 begin = offsets[TEAM], end = offsets[TEAM + 1];
	u32 place = places[TEAM];
	GLOBAL float *result = place < rows ? dst + (u64)place * cols : parts + (u64)(place - rows) * cols;
	for (u32 col = LANE; col < cols; col += LANE_COLS * lanes) {
		float sums[LANE_COLS] = {0.0f};
#pragma unroll 4
		for (u64 at = begin; at < end; at++) {
			GLOBAL const float *row = b + (u64)indices[at] * cols + col;
			float value = values[at];
#pragma unroll
			for (u32 n = 0; n < LANE_COLS; n++) sums[n] += value * (col + n * lanes < cols ? row[n * lanes] : 0.0f);
		}
#pragma unroll
		for (u32 n = 0; n < LANE_COLS; n++)
			if (col + n * lanes < cols) result[col + n * lanes] = sums[n];
	}
}
