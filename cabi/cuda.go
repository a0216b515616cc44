package main

// #include "ndfold_cuda.h"
import "C"

import "github.com/ndfold/ndfold/pkg/fault"

// cudaCommand is an ndfold_cuda_command, whose header says what each one takes and gives.
type cudaCommand struct {
	name, text string
	ordinal    int
	numbers    [4]uint64
	answer     uint64
	answerText *string
}

//export goCUDA
func goCUDA(raw *C.ndfold_cuda_command) C.int32_t {
	command := cudaCommand{name: C.GoString(raw.name), text: C.GoString(raw.text), ordinal: int(raw.ordinal)}
	for i, number := range raw.numbers {
		command.numbers[i] = uint64(number)
	}
	raw.answer_text = nil
	if err := command.run(); err != nil {
		raw.answer_text = C.CString(err.Error())
		return C.int32_t(fault.KindOf(err))
	}
	if raw.answer = C.uint64_t(command.answer); command.answerText != nil {
		raw.answer_text = C.CString(*command.answerText)
	}
	return 0
}
