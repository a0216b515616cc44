package kernel

// AheadBytes is how much one Step asks for. Much more at once would stall the core.
const AheadBytes = 1024

// Ahead is memory that will be read next. A loop that works on cached data calls Step now and
// then, so that the memory arrives meanwhile. Nothing is read, so any address will do.
type Ahead struct {
	next, end, row uintptr
	rows           int // after the current one
	width, stride  uintptr
}

// Aim sets the memory to rows of width bytes, stride bytes apart. The plain tier must not call it.
func (a *Ahead) Aim(start uintptr, rows, width, stride int) {
	a.next, a.end, a.row = start, start+uintptr(width), start
	a.rows, a.width, a.stride = rows-1, uintptr(width), uintptr(stride)
}

// Drop forgets what is left.
func (a *Ahead) Drop() { a.next, a.end = 0, 0 }

// Step asks for the next AheadBytes, if any are left.
func (a *Ahead) Step() {
	if a.next < a.end {
		a.step()
	}
}

func (a *Ahead) step() {
	for left := uintptr(AheadBytes); left > 0 && a.next < a.end; {
		bytes := min(left, a.end-a.next)
		prefetch(a.next, a.next+bytes)
		left, a.next = left-bytes, a.next+bytes
		if a.next == a.end && a.rows > 0 {
			a.row, a.rows = a.row+a.stride, a.rows-1
			a.next, a.end = a.row, a.row+a.width
		}
	}
}
