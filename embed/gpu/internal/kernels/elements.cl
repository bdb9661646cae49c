// The operations of tensor.Engine that take a thread an element.

KERNEL(GROUP_SIZE) zero(GLOBAL u32 *dst, u64 count) {
	if (INDEX < count) dst[INDEX] = 0;
}

KERNEL(GROUP_SIZE) combine(GLOBAL float *dst, float alpha, GLOBAL const float *x, float beta, GLOBAL const float *y, u64 count) {
	if (INDEX < count) dst[INDEX] = alpha * x[INDEX] + beta * y[INDEX];
}

KERNEL(GROUP_SIZE) hadamard(GLOBAL float *dst, GLOBAL const float *x, GLOBAL const float *y, u64 count) {
	if (INDEX < count) dst[INDEX] = x[INDEX] * y[INDEX];
}

// dropout is tensor.Dropout.
FUNCTION float dropout(float x, u32 counter, u32 seed, u32 threshold, float scale) {
	u32 h = counter * 0x9e3779b9u + seed;
	h = (h ^ h >> 16) * 0x85ebca6bu;
	h = (h ^ h >> 13) * 0xc2b2ae35u;
	return (h ^ h >> 16) < threshold ? 0.0f : x * scale;
}

// biasCols is 0 where there is no bias.
KERNEL(GROUP_SIZE) activate(GLOBAL float *dst, GLOBAL const float *x, GLOBAL const float *bias, u32 biasCols, u32 f,
		u32 seed, u32 threshold, float scale, u64 count) {
	if (INDEX >= count) return;
	float y = x[INDEX] + (biasCols ? bias[INDEX % biasCols] : 0.0f);
	if (f == RELU) y = y < 0.0f ? 0.0f : y;
	if (f == SIGMOID) y = sigmoid(y);
	if (f == TANH) y = tanh(y);
	dst[INDEX] = dropout(y, (u32)INDEX, seed, threshold, scale);
}

KERNEL(GROUP_SIZE) activate_grad(GLOBAL float *dst, GLOBAL const float *grad, GLOBAL const float *out, u32 f,
		u32 seed, u32 threshold, float scale, u64 count) {
	if (INDEX >= count) return;
	float g = grad[INDEX], y = out[INDEX] / scale;
	if (f == RELU) g = y == 0.0f ? 0.0f : g;
	if (f == SIGMOID) g *= y * (1.0f - y);
	if (f == TANH) g *= 1.0f - y * y;
	dst[INDEX] = dropout(g, (u32)INDEX, seed, threshold, scale);
}

KERNEL(GROUP_SIZE) adam(GLOBAL float *weights, GLOBAL float *mean, GLOBAL float *square, GLOBAL const float *grad,
		float rate, float decay, float beta1, float beta2, float epsilon, u64 count) {
	if (INDEX >= count) return;
	float w = weights[INDEX], g = grad[INDEX] + decay * w;
	float m = beta1 * mean[INDEX] + (1.0f - beta1) * g, v = beta2 * square[INDEX] + (1.0f - beta2) * g * g;
	mean[INDEX] = m;
	square[INDEX] = v;
	weights[INDEX] = w - rate * m / (sqrt(v) + epsilon);
}
