// Package cuda is the GPU back end: for each job it chooses kernels and grids, and launches them through
// package device. It is built only with the tag "cuda".
package cuda
