package cpu

import (
	"errors"

	"github.com/ndfold/ndfold/pkg/backend"
)

var errNoSelection = errors.New("the CPU selection kernels are not built yet")

// Nth picks one element of each slice.
func (Backend) Nth(*backend.Context, *backend.NthJob) error { return errNoSelection }

// Quantiles computes medians and quantiles.
func (Backend) Quantiles(*backend.Context, *backend.QuantileJob) error { return errNoSelection }

// TopK lists the best elements of each slice.
func (Backend) TopK(*backend.Context, *backend.TopKJob) error { return errNoSelection }

// Partition rearranges slices.
func (Backend) Partition(*backend.Context, *backend.PartitionJob) error { return errNoSelection }
