// The operations of tensor.Engine that take a team a row. In those with barriers, a team past the
// last row stays, and works on no columns.

#define EACH_COLUMN(at) for (u64 at = TEAM * cols + LANE; TEAM < rows && at < (TEAM + 1) * cols; at += lanes)

// SHARE lets each thread of a team see the x of all, as TEAMMATE(0) to TEAMMATE(lanes - 1).
#define SHARE(x) BARRIER(); shared[THREAD] = x; BARRIER()
#define TEAMMATE(i) shared[THREAD - LANE + i]
#define TEAM_SUM(x) SHARE(x); x = 0.0f; for (u32 i = 0; i < lanes; i++) x += TEAMMATE(i)

KERNEL(GROUP_SIZE) drop_entries(GLOBAL float *dst, GLOBAL const u64 *offsets, GLOBAL const u32 *indices, GLOBAL const float *values,
		u32 rowStride, u32 colStride, u32 seed, u32 threshold, float scale, u32 rows, u32 lanes) {
	if (TEAM >= rows) return;
	for (u64 at = offsets[TEAM] + LANE, end = offsets[TEAM + 1]; at < end; at += lanes)
		dst[at] = dropout(values[at], (u32)TEAM * rowStride + indices[at] * colStride, seed, threshold, scale);
}

KERNEL(GROUP_SIZE) unit_rows(GLOBAL float *dst, GLOBAL const float *x, float least, u32 cols, u32 rows, u32 lanes) {
	SHARED float shared[GROUP_SIZE];
	float square = 0.0f;
	EACH_COLUMN(at) square += x[at] * x[at];
	TEAM_SUM(square);
	float inverse = 1.0f / sqrt(square + least);
	EACH_COLUMN(at) dst[at] = x[at] * inverse;
}

KERNEL(GROUP_SIZE) unit_rows_grad(GLOBAL float *dst, GLOBAL const float *grad, GLOBAL const float *x, float least, u32 cols, u32 rows, u32 lanes) {
	SHARED float shared[GROUP_SIZE];
	float square = 0.0f, along = 0.0f;
	EACH_COLUMN(at) {
		square += x[at] * x[at];
		along += x[at] * grad[at];
	}
	TEAM_SUM(square);
	TEAM_SUM(along);
	float inverse = 1.0f / sqrt(square + least);
	EACH_COLUMN(at) dst[at] = (grad[at] - along * inverse * inverse * x[at]) * inverse;
}

KERNEL(GROUP_SIZE) max_pool(GLOBAL float *dst, GLOBAL float *winners, GLOBAL const u64 *offsets, GLOBAL const u32 *indices,
		GLOBAL const float *x, u32 cols, u32 rows, u32 lanes) {
	if (TEAM >= rows) return;
	u64 begin = offsets[TEAM], end = offsets[TEAM + 1];
	for (u32 col = LANE; col < cols; col += lanes) {
		float best = 0.0f, winner = -1.0f;
#pragma unroll 4
		for (u64 at = begin; at < end; at++) {
			float value = x[(u64)indices[at] * cols + col];
			if (at == begin || value > best) {
				best = value;
				winner = (float)indices[at];
			}
		}
		dst[TEAM * cols + col] = best;
		winners[TEAM * cols + col] = winner;
	}
}

KERNEL(GROUP_SIZE) max_pool_grad(GLOBAL float *dst, GLOBAL const float *grad, GLOBAL const float *winners,
		GLOBAL const u64 *offsets, GLOBAL const u32 *indices, u32 cols, u32 rows, u32 lanes) {
	if (TEAM >= rows) return;
	u64 begin = offsets[TEAM], end = offsets[TEAM + 1];
	for (u32 col = LANE; col < cols; col += lanes) {
		float sum = 0.0f;
#pragma unroll 4
		for (u64 at = begin; at < end; at++) {
			u64 from = (u64)indices[at] * cols + col;
			if (winners[from] == (float)TEAM) sum += grad[from];
		}
		dst[TEAM * cols + col] = sum;
	}
}

KERNEL(GROUP_SIZE) softmax_loss(GLOBAL float *losses, GLOBAL float *grad, GLOBAL const float *scores, GLOBAL const float *targets,
		float scale, u32 cols, u32 rows, u32 lanes) {
	SHARED float shared[GROUP_SIZE];
	float top = -3.4028234e38f, sum = 0.0f, loss = 0.0f;
	EACH_COLUMN(at) top = fmax(top, scores[at]);
	SHARE(top);
	for (u32 i = 0; i < lanes; i++) top = fmax(top, TEAMMATE(i));
	EACH_COLUMN(at) sum += exp(scores[at] - top);
	TEAM_SUM(sum);
	EACH_COLUMN(at) {
		if (targets[at] != 0.0f) loss += targets[at] * (top - scores[at] + log(sum));
		grad[at] = (exp(scores[at] - top) / sum - targets[at]) * scale;
	}
	TEAM_SUM(loss);
	if (TEAM < rows && LANE == 0) losses[TEAM] = loss * scale;
}

KERNEL(GROUP_SIZE) logistic_loss(GLOBAL float *losses, GLOBAL float *grad, GLOBAL const float *scores, GLOBAL const float *targets,
		float scale, u32 cols, u32 rows, u32 lanes) {
	SHARED float shared[GROUP_SIZE];
	float loss = 0.0f;
	EACH_COLUMN(at) {
		float z = scores[at];
		loss += fmax(z, 0.0f) - z * targets[at] + log1p(exp(-fabs(z)));
		grad[at] = (sigmoid(z) - targets[at]) * scale;
	}
	TEAM_SUM(loss);
	if (TEAM < rows && LANE == 0) losses[TEAM] = loss * scale;
}
