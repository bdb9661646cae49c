// Package sample draws seeded random numbers, weighted choices and steps of random walks.
package sample

import "math/bits"

// Random is a SplitMix64 generator (Steele, Lea and Flood, 2014). It costs nothing to start, so give
// each piece of work its own stream, and results will not depend on how the work is shared out.
// A *Random is a math/rand/v2 Source.
type Random struct{ state uint64 }

const goldenGamma = 0x9e3779b97f4a7c15

// New returns the generator of one of a seed's streams.
func New(seed, stream uint64) Random {
	return Random{state: mix(mix(seed+goldenGamma) + stream)}
}

func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Uint64 returns 64 random bits.
func (r *Random) Uint64() uint64 {
	r.state += goldenGamma
	return mix(r.state)
}

// IntN returns a number in [0, n), for a positive n. Its bias is below n / 2⁶⁴.
func (r *Random) IntN(n int) int {
	i, _ := bits.Mul64(r.Uint64(), uint64(n))
	return int(i)
}

// Float64 returns a number in [0, 1).
func (r *Random) Float64() float64 { return float64(r.Uint64()>>11) / (1 << 53) }

// Float32 returns a number in [0, 1).
func (r *Random) Float32() float32 { return float32(r.Uint64()>>40) / (1 << 24) }
