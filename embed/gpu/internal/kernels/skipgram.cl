// Skip-gram with negative sampling. A group takes a path and makes the steps of simd.Step along it.
//
// Groups update the rows without locks. Each writes back what it read plus its own change, so a
// collision loses one of two changes and never adds up stale ones, which could diverge. The rows are
// volatile so that they are read from memory that all groups share, not from a core's own cache.

#define STEP_ROWS (OUTPUTS + INPUTS) // a step lists its outputs first
#define NO_NODE 0xffffffffu
#define TILE(r) ((LOCAL float *)tile[r])[THREAD]
#define ROW(r) ((r < OUTPUTS ? out : in) + (u64)nodes[r] * stride)

// LOAD_COLUMN copies one column of the step's rows to the thread's column of the tile. All the loads
// start before any is waited for.
#define LOAD_COLUMN(col) { \
	float loaded[STEP_ROWS]; \
	_Pragma("unroll") for (u32 r = 0; r < STEP_ROWS; r++) loaded[r] = nodes[r] != NO_NODE ? ROW(r)[col] : 0.0f; \
	_Pragma("unroll") for (u32 r = 0; r < STEP_ROWS; r++) TILE(r) = loaded[r]; \
}

// learn trains on count paths of size nodes, from number first on. With a window of 0, a path's first
// node is its only target. stride is a multiple of 4. Path i has the rate max(rate - i·fall, leastRate).
// There are no more groups than paths.
KERNEL(STEP_SIZE) learn(GLOBAL volatile float *in, GLOBAL volatile float *out, u32 stride, GLOBAL const u32 *paths, u32 size, u32 window,
		GLOBAL const u32 *noise, u64 noiseCount, u32 negatives, float rate, float fall, float leastRate,
		u64 seed, u64 streams, u64 first, u32 count) {
	SHARED float4 tile[STEP_ROWS][STEP_SIZE / 4 + 1]; // the padding spreads the rows over memory banks
	SHARED float4 gradients[INPUTS][2];               // by input and output
	SHARED u32 nodes[STEP_ROWS];
	SHARED float repeats[STEP_ROWS];                  // how often a row is listed; 0 for all but its first place
	u32 input = THREAD / OUTPUTS, output = THREAD % OUTPUTS;

	// One loop runs over paths, their targets, parts of a target's sources, and rounds of a part's outputs.
	// It ends in a barrier and tests last, since PoCL 3.1 miscompiles it as a for loop.
	u32 item = GROUP, centre = 0, part = 0, done = 0;
	do {
		GLOBAL const u32 *path = paths + (u64)item * size;
		u64 stream = new_stream(seed, streams | ((first + item) * size + centre));
		u32 radius = window ? 1 + (u32)MUL_HIGH(nth_random(stream, 1), (u64)window) : size;
		u32 lowest = centre - min(centre, radius), sources = min(size - 1, centre + radius) - lowest;
		u32 inputs = min(sources - part * INPUTS, (u32)INPUTS);

		if (THREAD < STEP_ROWS) {
			u32 target = path[centre], node = NO_NODE, number = done + THREAD;
			if (THREAD >= OUTPUTS) {
				u32 at = lowest + part * INPUTS + THREAD - OUTPUTS;
				if (THREAD - OUTPUTS < inputs) node = path[at + (at >= centre)];
			} else if (number == 0) {
				node = target;
			} else if (number <= negatives) {
				u32 drawn = draw(noise, noiseCount, nth_random(stream, 1 + part * negatives + number));
				if (drawn != target) node = drawn;
			}
			nodes[THREAD] = node;
		}
		BARRIER();
		if (THREAD < STEP_ROWS) {
			u32 same = 0, earlier = 0;
			for (u32 r = THREAD < OUTPUTS ? 0 : OUTPUTS; r < (THREAD < OUTPUTS ? OUTPUTS : OUTPUTS + inputs); r++) {
				same += nodes[r] == nodes[THREAD];
				earlier += nodes[r] == nodes[THREAD] && r < THREAD;
			}
			repeats[THREAD] = earlier || nodes[THREAD] == NO_NODE ? 0.0f : (float)same;
		}

		// A thread scores one pair of an input and an output, a tile of columns at a time.
		float score = 0.0f;
		u32 left = 0;
		do {
			if (left + THREAD < stride) LOAD_COLUMN(left + THREAD)
			BARRIER();
			if (input < inputs) {
				u32 quads = min(stride - left, (u32)STEP_SIZE) / 4;
#pragma unroll 4
				for (u32 k = 0; k < quads; k++) {
					float4 x = tile[OUTPUTS + input][k], y = tile[output][k];
					score += x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;
				}
				float pathRate = fmax(rate - (float)(first + item) * fall, leastRate);
				float inputRate = fmin(repeats[OUTPUTS + input] * pathRate, fmax(pathRate, MAX_REPEAT_RATE));
				float label = done + output == 0 ? 1.0f : 0.0f;
				((LOCAL float *)gradients[input])[output] = inputRate * repeats[output] * (label - sigmoid(score));
			}
			BARRIER();
			left += STEP_SIZE;
		} while (left < stride);

		// A thread updates one column of every row.
		for (u32 col = THREAD; col < stride; col += STEP_SIZE) {
			if (stride > STEP_SIZE) LOAD_COLUMN(col)
			float y[OUTPUTS], changes[OUTPUTS] = {0.0f};
#pragma unroll
			for (u32 j = 0; j < OUTPUTS; j++) y[j] = TILE(j);
			for (u32 r = OUTPUTS; r < OUTPUTS + inputs; r++) {
				if (repeats[r] == 0.0f) continue;
				float4 low = gradients[r - OUTPUTS][0], high = gradients[r - OUTPUTS][1];
				float g[OUTPUTS] = {low.x, low.y, low.z, low.w, high.x, high.y}, x = TILE(r), moved = x;
#pragma unroll
				for (u32 j = 0; j < OUTPUTS; j++) {
					moved += g[j] * y[j];
					changes[j] += g[j] * x;
				}
				ROW(r)[col] = moved;
			}
#pragma unroll
			for (u32 j = 0; j < OUTPUTS; j++)
				if (repeats[j] != 0.0f) ROW(j)[col] = y[j] + changes[j];
		}

		done = done + OUTPUTS <= negatives ? done + OUTPUTS : 0;
		if (done == 0) part = (part + 1) * INPUTS < sources ? part + 1 : 0;
		if (done == 0 && part == 0) centre = window && centre + 1 < size ? centre + 1 : 0;
		if (done == 0 && part == 0 && centre == 0) item += GROUPS;
		BARRIER();
	} while (item < count);
}
