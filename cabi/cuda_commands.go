//go:build cuda

package main

import (
	"fmt"
	"strings"

	"github.com/ndfold/ndfold/pkg/cuda"
	"github.com/ndfold/ndfold/pkg/cuda/device"
	"github.com/ndfold/ndfold/pkg/fault"
	"github.com/ndfold/ndfold/pkg/ops"
)

func init() { ops.GPU = cuda.Backend{} }

func (c *cudaCommand) run() (err error) {
	defer fault.Recover(&err)
	var text strings.Builder
	switch c.name {
	case "configure":
		name, value, _ := strings.Cut(c.text, "=")
		return device.Configure(name, value)
	case "devices":
		var list []device.Properties
		list, err = device.List()
		for _, p := range list {
			fmt.Fprintf(&text, "%s, sm_%d, %d GiB\n", p.Name, p.Arch, (p.MemoryBytes+1<<29)>>30)
		}
	case "launched":
		for kernel, count := range device.Launched() {
			fmt.Fprintf(&text, "%d %s\n", count, kernel)
		}
	case "compile":
		var kernel device.Kernel
		var built device.Binary
		if kernel, err = device.ParseKernel(c.text); err == nil {
			built, err = device.Compile(kernel, int(c.numbers[0]))
		}
		text.WriteString(built.Log)
	case "copy_from":
		return device.Run(c.ordinal, 0, func(q *device.Queue) error {
			q.CopyFrom(int(c.numbers[0]), c.numbers[1], c.numbers[2], int(c.numbers[3]))
			return q.Wait()
		})
	default:
		return device.Run(c.ordinal, device.Stream(c.numbers[0]), c.enqueue)
	}
	c.answerText = new(text.String())
	return err
}

func (c *cudaCommand) enqueue(q *device.Queue) error {
	switch first, second := c.numbers[1], c.numbers[2]; c.name {
	case "allocate":
		c.answer = q.Allocate(int(first))
	case "free":
		q.Free(first)
	case "copy":
		q.Copy(first, second, int(c.numbers[3]))
		return q.Wait()
	case "precede":
		q.Precede(device.Stream(first))
	case "fence":
		c.answer = uint64(q.Fence())
	case "passed":
		if q.Passed(device.Fence(first), second != 0) {
			c.answer = 1
		}
	case "synchronize":
		q.WaitForDevice()
	default:
		return fault.New(fault.Value, "there is no CUDA command %q", c.name)
	}
	return nil
}
