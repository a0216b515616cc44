package kernel

// Constants that words load from memory, which is cheaper than building them inside a loop.
var (
	Ramp     [2 * Slack]int8 // Slack ones, then zeros
	Units    [Slack / 4]int32
	Sixteens [Slack / 4]uint32

	// HalfBits are, in a float16 moved to a float32's place, its exponent and the three bits above.
	HalfBits  [2][Slack / 4]int32
	HalfScale [Slack / 8]float64

	// SplitMagic holds, for unsigned and then signed integers, the bits of 2**84 (with the sign
	// bit of the upper half, if signed), those of 2**52, those of their sum, and a mask of the
	// lower half.
	SplitMagic = [2][4][4]uint64{
		{splat(0x4530000000000000), splat(0x4330000000000000), splat(0x4530000000100000), splat(0xffffffff)},
		{splat(0x4530000080000000), splat(0x4330000000000000), splat(0x4530000080100000), splat(0xffffffff)},
	}
)

func splat(x uint64) [4]uint64 { return [4]uint64{x, x, x, x} }

func init() {
	for i := range Slack {
		Ramp[i], Units[i/4], Sixteens[i/4] = 1, 1, 16
		HalfBits[0][i/4], HalfBits[1][i/4], HalfScale[i/8] = 0x1f<<23, 7<<28, 0x1p112
	}
}
