package kernel

import "github.com/ndfold/ndfold/pkg/dtype"

// Codec turns elements into signed integer keys that sort as the elements do, with NaN last.
// Unlike those of a KeyRule, these keys can be turned back bit for bit. An element x that is
// narrower than its key goes in the upper bits, and then
//
//	key = (x ^ (Magnitude if x < 0) ^ Invert) + Bias
//
// For floats the addition wraps, which takes the NaNs at the bottom round to the top.
type Codec struct {
	Magnitude, Invert, Bias int64

	Least, Most int64    // the range of the key's type
	Last        int64    // the greatest key that is not NaN
	NaN         int64    // the key of a quiet NaN, or Most for a type that has none
	Zeros       [2]int64 // the keys of -0.0 and 0.0, which are neighbours; one key for an integer
	Truth       bool     // an element that is not 0 counts as 1
}

var fractionBits = [dtype.Count]int{dtype.Float16: 10, dtype.BFloat16: 7, dtype.Float32: 23, dtype.Float64: 52}

// Set prepares the codec for a real type and keys of that many bytes.
func (c *Codec) Set(t dtype.Type, keySize int, descending bool) {
	most := int64(1)<<(8*keySize-1) - 1
	*c = Codec{Least: ^most, Most: most, Last: most, NaN: most, Truth: t == dtype.Bool}
	if descending {
		c.Invert = -1
	}
	switch t.Class() {
	case dtype.Real:
		fraction := int64(1)<<(fractionBits[t]+8*(keySize-t.Size())) - 1
		c.Magnitude, c.Bias, c.Last = most, -fraction, most-2*fraction
		c.NaN = c.Last + fraction/2 + 1
		c.Zeros = [2]int64{^c.Invert + c.Bias, c.Invert + c.Bias}
		if descending {
			c.NaN += fraction
		}
	case dtype.Boolean, dtype.Unsigned:
		c.Bias = c.Least
	}
}

// Key returns the key of an element that fills a key of that size.
func (c *Codec) Key(x int64, keySize int) int64 {
	return wrap((x^x>>63&c.Magnitude^c.Invert)+c.Bias, keySize)
}

// Element undoes Key.
func (c *Codec) Element(key int64, keySize int) int64 {
	x := wrap(key-c.Bias, keySize) ^ c.Invert
	return x ^ x>>63&c.Magnitude
}

func wrap(x int64, size int) int64 {
	spare := uint(64-8*size) % 64
	return x << spare >> spare
}

// Ties returns the range of the keys whose elements rank equal to key's.
func (c *Codec) Ties(key int64) (low, high int64) {
	switch {
	case key > c.Last:
		return c.Last + 1, c.Most
	case key == c.Zeros[0] || key == c.Zeros[1]:
		return min(c.Zeros[0], c.Zeros[1]), max(c.Zeros[0], c.Zeros[1])
	}
	return key, key
}
