package simd

func supported() []kernels { return []kernels{portable} }
