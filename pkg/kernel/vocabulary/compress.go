//go:build ignore

// Words that rearrange keys. A set of lanes is an integer with one bit for each.
package vocabulary

//lane:for all: i32 i64

// AllLanes is the set of every lane.
const AllLanes = 1<<Lanes - 1

// Iota returns the number of each lane.
func Iota() Vec { return *(*Vec)(unsafe.Pointer(&kernel.IotaWIDTH)) }

//lane:for plain: i32 i64

// Bits returns the set of the lanes of a mask.
func Bits(m Mask) uint { return uint(Count(m)) }

// Compress brings a set of lanes to the front, in order. The other lanes may hold anything.
func Compress(v Vec, set uint) Vec { return v }

//lane:for x86: i32 i64

func Bits(m Mask) uint { return uint(m.ToBits()) }

//lane:for avx2: i32 i64

func Compress(v Vec, set uint) Vec {
	return v.AsBYTES().AsInt32x8().Permute(archsimd.LoadUint32x8Array(&kernel.Packings.OfWIDTH[set&AllLanes])).AsBYTES().AsVEC()
}

//lane:for avx512: i32 i64

func Compress(v Vec, set uint) Vec { return v.Compress(archsimd.MASKFromBits(uintLANES(set))) }

//lane:for plain: i32 i64

// SumLanes returns the sum of the lanes.
func SumLanes(v Vec) int { return int(v) }

//lane:for vector: i64

func SumLanes(v Vec) int { return int(firstBits(AddLanes(v))) }

//lane:for x86: i32

func SumLanes(v Vec) int { return i64.SumLanes(v.GetLo().Add(v.GetHi()).ExtendToInt64()) }

//lane:for plain: ints f64

// Sort2 returns the lesser and the greater of each pair of lanes.
func Sort2(a, b Vec) (Vec, Vec) { return min(a, b), max(a, b) }

//lane:for avx512: ints f64

func Sort2(a, b Vec) (Vec, Vec) { return a.Min(b), a.Max(b) }

//lane:for neon avx2: i8 i16 i32 f64

func Sort2(a, b Vec) (Vec, Vec) { return a.Min(b), a.Max(b) }

//lane:for neon avx2: i64

// Three bit operations are cheaper than two blends, on Intel's cores by far.
func Sort2(a, b Vec) (Vec, Vec) {
	swap := a.Xor(b).And(a.Greater(b).ToVEC())
	return a.Xor(swap), b.Xor(swap)
}

//lane:for all: i8 i16

// LoadKey reads as many elements as a vector of keys has lanes, each into the top of its lane.
func LoadKey(p unsafe.Pointer) i32.Vec { return i32.ShiftLeft(LoadTerm(p), 32-WIDTH) }

//lane:for all: i32 i64

func LoadKey(p unsafe.Pointer) Vec { return *(*Vec)(p) }
