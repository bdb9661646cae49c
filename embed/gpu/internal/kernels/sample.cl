// Random paths, bit for bit as package sample draws them.

#define GOLDEN_GAMMA 0x9e3779b97f4a7c15

FUNCTION u64 scramble(u64 z) {
	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

FUNCTION u64 new_stream(u64 seed, u64 stream) { return scramble(scramble(seed + GOLDEN_GAMMA) + stream); }

// nth_random returns a stream's nth number, counting from 1.
FUNCTION u64 nth_random(u64 stream, u32 n) { return scramble(stream + (u64)n * GOLDEN_GAMMA); }

// draw reads an alias table, whose slots are a threshold and two choices.
FUNCTION u32 draw(GLOBAL const u32 *table, u64 slots, u64 random) {
	GLOBAL const u32 *slot = table + 3 * MUL_HIGH(random, slots);
	u32 threshold = slot[0], below = slot[1], above = slot[2];
	return (u32)(random * slots >> 32) < threshold ? below : above;
}

// neighbour steps from u, which has an edge.
FUNCTION u32 neighbour(GLOBAL const u64 *offsets, GLOBAL const u32 *tables, u32 u, u64 random) {
	return draw(tables + 3 * offsets[u], offsets[u + 1] - offsets[u], random);
}

// draw_walks makes count of a corpus's walks, from number first on, with a thread for each.
KERNEL(GROUP_SIZE) draw_walks(GLOBAL u32 *paths, GLOBAL const u64 *offsets, GLOBAL const u32 *tables, GLOBAL const u32 *starts, u64 startCount,
		u32 size, u64 seed, u64 streams, u64 distinct, u64 first, u64 count) {
	if (INDEX >= count) return;
	u64 item = first + INDEX, stream = new_stream(seed, streams | item % distinct);
	u32 u = starts[item % startCount];
	paths[INDEX * size] = u;
	for (u32 i = 1; i < size; i++) paths[INDEX * size + i] = u = neighbour(offsets, tables, u, nth_random(stream, i));
}

// draw_fans is like draw_walks, but a path is a node drawn from ends and then neighbours of that node.
KERNEL(GROUP_SIZE) draw_fans(GLOBAL u32 *paths, GLOBAL const u64 *offsets, GLOBAL const u32 *tables, GLOBAL const u32 *ends, u64 endCount,
		u32 size, u64 seed, u64 streams, u64 distinct, u64 first, u64 count) {
	if (INDEX >= count) return;
	u64 stream = new_stream(seed, streams | (first + INDEX) % distinct);
	u32 u = draw(ends, endCount, nth_random(stream, 1));
	paths[INDEX * size] = u;
	for (u32 i = 1; i < size; i++) paths[INDEX * size + i] = neighbour(offsets, tables, u, nth_random(stream, i + 1));
}

KERNEL(GROUP_SIZE) count_visits(GLOBAL u32 *visits, GLOBAL const u32 *paths, u64 count) {
	if (INDEX < count) INCREMENT(&visits[paths[INDEX]]);
}
