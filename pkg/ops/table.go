package ops

import "github.com/ndfold/ndfold/pkg/backend"

// Op is a public operation. The values are part of the C ABI.
type Op uint8

// The operations.
const (
	Sum Op = iota
	Prod
	Mean
	Var
	Std
	Min
	Max
	MinMax
	Ptp
	ArgMin
	ArgMax
	Any
	All
	CountNonzero
	NanSum
	NanProd
	NanMean
	NanVar
	NanStd
	NanMin
	NanMax
	NanMinMax
	NanArgMin
	NanArgMax
	IsMin
	IsMax
	Median
	Quantile
	Percentile
	NanMedian
	NanQuantile
	NanPercentile
	NthElement
	ArgNthElement
	TopK
	Partition
	ArgPartition
	Evaluate
	LogSumExp
	OpCount
)

// String returns the operation's name in Python.
func (op Op) String() string { return operations[op].name }

type operation struct {
	name     string
	describe func(*Call) error
	run      func(*Call, backend.Backend) error
	kind     backend.Kind
	skipNaN  bool
	selects  bool
}

var operations [OpCount]operation

// The table is filled here because its functions refer back to it.
func init() {
	operations = [OpCount]operation{
		Sum:          reduction("sum", backend.Sum),
		Prod:         reduction("prod", backend.Prod),
		Mean:         reduction("mean", backend.Mean),
		Var:          reduction("var", backend.Var),
		Std:          reduction("std", backend.Std),
		Min:          reduction("min", backend.Min),
		Max:          reduction("max", backend.Max),
		MinMax:       reduction("minmax", backend.MinMax),
		Ptp:          reduction("ptp", backend.Ptp),
		ArgMin:       reduction("argmin", backend.ArgMin),
		ArgMax:       reduction("argmax", backend.ArgMax),
		Any:          reduction("any", backend.Any),
		All:          reduction("all", backend.All),
		CountNonzero: reduction("count_nonzero", backend.CountNonzero),
		NanSum:       nanReduction("nansum", backend.Sum),
		NanProd:      nanReduction("nanprod", backend.Prod),
		NanMean:      nanReduction("nanmean", backend.Mean),
		NanVar:       nanReduction("nanvar", backend.Var),
		NanStd:       nanReduction("nanstd", backend.Std),
		NanMin:       nanReduction("nanmin", backend.Min),
		NanMax:       nanReduction("nanmax", backend.Max),
		NanMinMax:    nanReduction("nanminmax", backend.MinMax),
		NanArgMin:    nanReduction("nanargmin", backend.ArgMin),
		NanArgMax:    nanReduction("nanargmax", backend.ArgMax),
		IsMin:        marking("ismin", backend.ArgMin),
		IsMax:        marking("ismax", backend.ArgMax),

		Median:        selection("median", describeMedian, runQuantiles),
		Quantile:      selection("quantile", describeQuantile, runQuantiles),
		Percentile:    selection("percentile", describePercentile, runQuantiles),
		NanMedian:     nanSelection("nanmedian", describeMedian),
		NanQuantile:   nanSelection("nanquantile", describeQuantile),
		NanPercentile: nanSelection("nanpercentile", describePercentile),
		NthElement:    selection("nth_element", describeNth, runNth),
		ArgNthElement: selection("argnth_element", describeNth, runNth),
		TopK:          selection("top_k", describeTopK, runTopK),
		Partition:     selection("partition", describePartition, runPartition),
		ArgPartition:  selection("argpartition", describePartition, runPartition),

		Evaluate:  {name: "evaluate", describe: describeEvaluation, run: runEvaluation},
		LogSumExp: {name: "logsumexp", describe: describeLogSumExp, run: runLogSumExp},
	}
}
