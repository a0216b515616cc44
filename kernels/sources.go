//go:build cuda

// Package kernels holds the CUDA sources, which NVRTC compiles at first use.
package kernels

import "embed"

// Sources has every .cu and .cuh file of this folder.
//
//go:embed *.cu*
var Sources embed.FS
