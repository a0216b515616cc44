//go:build ignore

// Words that work across the lanes of one vector.
package vocabulary

//lane:for plain: ints

// MaxLane returns the greatest lane.
func MaxLane(v Vec) Elem { return v }

//lane:for plain: i64 f64

// AddLanes returns the sum of the lanes in the first lane.
func AddLanes(v Vec) Vec { return v }

// SplatFirst copies the first lane to all.
func SplatFirst(v Vec) Vec { return v }

// LoadSplat reads one element into all lanes.
func LoadSplat(p unsafe.Pointer) Vec { return Load(p) }

// StoreFirst writes the first lane alone.
func StoreFirst(p unsafe.Pointer, v Vec) { Store(p, v) }

//lane:for avx2: i8 i16 i32

func maxToXMM(v Vec) archsimd.XMM { return v.GetLo().Max(v.GetHi()) }

//lane:for avx512: ints

func maxToXMM(v Vec) archsimd.XMM {
	half := v.GetLo().Max(v.GetHi())
	return half.GetLo().Max(half.GetHi())
}

//lane:for x86: i8 i16

func MaxLane(v Vec) Elem {
	x := maxToXMM(v)
	x = x.Max(x.AsInt32x4().PermuteScalars(2, 3, 0, 1).AsXMM())
	return maxOfSecondWord(x.Max(x.AsInt64x2().ShiftAllLeft(32).AsXMM()))
}

//lane:for x86: i16

// maxOfSecondWord returns the greatest of the lanes in bytes 4 to 7.
func maxOfSecondWord(x archsimd.XMM) Elem { return max(x.GetElem(2), x.GetElem(3)) }

//lane:for x86: i8

func maxOfSecondWord(x archsimd.XMM) Elem {
	x = x.Max(x.AsInt32x4().ShiftAllLeft(16).AsXMM())
	return Elem(max(int32(x.GetElem(6)), int32(x.GetElem(7)))) // the compiler branches on bytes
}

//lane:for x86: i32

func MaxLane(v Vec) Elem {
	x := maxToXMM(v)
	x = x.Max(x.PermuteScalars(2, 3, 0, 1))
	return max(x.GetElem(0), x.GetElem(1))
}

//lane:for avx512: i64

func MaxLane(v Vec) Elem {
	x := maxToXMM(v)
	return max(x.GetElem(0), x.GetElem(1))
}

//lane:for avx2: i64

func MaxLane(v Vec) Elem {
	low, high := v.GetLo(), v.GetHi()
	return max(low.GetElem(0), low.GetElem(1), high.GetElem(0), high.GetElem(1))
}

//lane:for avx2: i64 f64

func AddLanes(v Vec) Vec {
	v = v.Add(v.ConcatPermute128Scalars(1, 0, v))
	return v.Add(v.AsInt32x8().PermuteScalarsGrouped(2, 3, 0, 1).AsVEC())
}

func firstBits(v Vec) int64 { return v.GetLo().AsUint8x16().AsInt64x2().GetElem(0) }

//lane:for avx512: i64 f64

func AddLanes(v Vec) Vec {
	half := v.GetLo().Add(v.GetHi())
	half = half.Add(half.ConcatPermute128Scalars(1, 0, half))
	return v.SetLo(half.Add(half.AsInt32x8().PermuteScalarsGrouped(2, 3, 0, 1).AsDTYPEx4()))
}

func firstBits(v Vec) int64 { return v.GetLo().GetLo().AsUint8x16().AsInt64x2().GetElem(0) }

//lane:for x86: i64 f64

func splatBits(x int64) Vec              { return archsimd.BroadcastINTS(x).AsBYTES().AsVEC() }
func SplatFirst(v Vec) Vec               { return splatBits(firstBits(v)) }
func LoadSplat(p unsafe.Pointer) Vec     { return splatBits(*(*int64)(p)) }
func StoreFirst(p unsafe.Pointer, v Vec) { *(*int64)(p) = firstBits(v) }

//lane:for x86: i8

// Shuffle picks bytes within each group of 16. A negative index gives zero.
func Shuffle(v, indices Vec) Vec { return v.PermuteOrZeroGrouped(indices) }

//lane:for vector: ints

func loadGroup(p unsafe.Pointer) archsimd.XMM { return archsimd.LoadXMMArray((*[16 / Size]Elem)(p)) }

//lane:for avx2: ints

// LoadGroups fills each group of 16 bytes from its own place, step bytes after the last. It may
// read 16 more after the first group, since a whole load is cheaper than an insertion.
func LoadGroups(p unsafe.Pointer, step int) Vec {
	return archsimd.LoadVECArray((*[Lanes]Elem)(p)).SetHi(loadGroup(unsafe.Add(p, step)))
}

//lane:for avx512: ints

func LoadGroups(p unsafe.Pointer, step int) Vec {
	half := Vec{}.GetLo()
	return Vec{}.
		SetLo(half.SetLo(archsimd.LoadXMMArray((*[16 / Size]Elem)(p))).SetHi(archsimd.LoadXMMArray((*[16 / Size]Elem)(unsafe.Add(p, step))))).
		SetHi(half.SetLo(archsimd.LoadXMMArray((*[16 / Size]Elem)(unsafe.Add(p, 2*step)))).SetHi(archsimd.LoadXMMArray((*[16 / Size]Elem)(unsafe.Add(p, 3*step)))))
}

//lane:for x86: i16 i32 i64

// Interleave alternates the lanes of a and b within each group of 16 bytes.
func Interleave(a, b Vec) (low, high Vec) {
	return a.InterleaveLoGrouped(b), a.InterleaveHiGrouped(b)
}

//lane:for plain: ints

// One lane has no groups: these two only let the loops that use groups compile as written.
func LoadGroups(p unsafe.Pointer, _ int) Vec { return Load(p) }
func Interleave(a, b Vec) (low, high Vec)    { return a, b }

//lane:for plain: i8

func Shuffle(v, indices Vec) Vec { return Keep(indices >= 0, v) }
