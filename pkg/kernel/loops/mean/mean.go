// Package mean finishes floating-point sums and means.
//
//lane:instances lane=f64
package mean

import (
	"github.com/ndfold/ndfold/pkg/kernel"
	lane "github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/f64"
	"github.com/ndfold/ndfold/pkg/kernel/gen/lane/plain/i64"
)

func init() {
	kernel.Tiers[lane.Tier].FoldLost = foldLost
	kernel.Tiers[lane.Tier].Divide = divide
}

// foldLost leaves an infinite total alone, since its error is NaN.
func foldLost(s *kernel.Sums, n int) {
	for i := 0; i < n; i += lane.Lanes {
		lost := lane.Load(s.Lost.At(i))
		lane.Store(s.Total.At(i), lane.Add(lane.Load(s.Total.At(i)), lane.Keep(lane.Equal(lost, lost), lost)))
	}
	lane.Leave()
}

func divide(s *kernel.Sums, n, length int) {
	count := lane.FromInts(i64.Splat(int64(length)))
	for i := 0; i < n; i += lane.Lanes {
		if length < 0 {
			count = lane.Load(s.Count.At(i))
		}
		lane.Store(s.Total.At(i), lane.Div(lane.Load(s.Total.At(i)), count))
	}
	lane.Leave()
}
