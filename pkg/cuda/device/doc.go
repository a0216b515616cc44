// Package device is the CUDA runtime: it finds devices, compiles the sources in kernels/ on demand, and gives each
// call a [Queue] to launch them on. It is built only with the tag "cuda", and touches the driver only when first used.
package device

//go:generate sh forwarded.sh
