//go:build !cuda

package main

import "github.com/ndfold/ndfold/pkg/fault"

func (c *cudaCommand) run() error {
	return fault.New(fault.Device, "this build of ndfold has no CUDA back end, which needs Linux and the build tag \"cuda\"")
}
