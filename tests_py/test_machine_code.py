"""Faults in the compiled x86 loops that only some CPUs would show."""

import platform
import re
from pathlib import Path

import pytest

import ndfold
from fresh import run

pytestmark = [pytest.mark.host_only, pytest.mark.skipif(platform.machine() != "x86_64", reason="about x86")]


@pytest.fixture(scope="module")
def functions():
    listing = run("objdump", "-d", "--insn-width=15", Path(ndfold.__file__).with_name("libndfold.so"))
    parts = re.split(r"\n[0-9a-f]+ <(.+)>:\n", listing)
    pairs = zip(parts[1::2], parts[2::2], strict=True)
    return {name.rpartition("/")[2]: code for name, code in pairs if "ndfold/" in name}


def test_only_the_avx512_tier_has_avx512_instructions(functions):
    """An emulated Haswell traps one only in a loop that some test reaches."""
    # Such an instruction starts with the EVEX prefix, or names a mask register.
    users = {name for name, code in functions.items() if ":\t62 " in code or "%k" in code}
    assert len(users) > 100
    assert sum("_avx2" in name for name in functions) > 100
    # This one runs only once AVX-512 has been found.
    assert [name for name in users if "avx512" not in name] == ["kernel.compiledRight"]


def test_what_is_marked_inline_was_inlined(functions):
    assert [name for name in functions if re.search(r"_avx\d+\.func", name)] == []


def while_upper_halves_are_in_use(code):
    """Yields each instruction that can follow a write to a wide register, with no VZEROUPPER between."""
    lines = re.findall(r"([0-9a-f]+):\t.*\t(.*)", code)
    numbers = {address: number for number, (address, _) in enumerate(lines)}
    paths, seen = [(0, False)], set()
    while paths:
        number, in_use = state = paths.pop()
        if state in seen or number == len(lines):
            continue
        seen.add(state)
        text = lines[number][1]
        name, operands, *_ = *text.split(), ""
        if in_use:
            yield text
        in_use = name != "vzeroupper" and (in_use or bool(re.search(r"%[yz]mm(\d|1[0-5])({.*})?$", operands)))
        if name.startswith("j") and operands in numbers:
            paths.append((numbers[operands], in_use))
        if name not in ("ret", "jmp") and not re.search("panic|morestack", text):
            paths.append((number + 1, in_use))


def test_vector_code_is_left_before_scalar_float_code(functions):
    """On Intel's CPUs, each such slip costs hundreds of nanoseconds."""
    loops = {name: code for name, code in functions.items() if re.search("%[yz]mm", code)}
    callers = "".join(code for name, code in functions.items() if "_avx" in name)
    helpers = set(re.findall(r"\tcall .*/(.+)>", callers))
    assert len(loops) > 1000
    slips = {
        (name, text)
        for name, code in loops.items()
        for text in while_upper_halves_are_in_use(code)
        if re.match(r"[^v].*%xmm", text) or (text.startswith("ret") and name not in helpers)
    }
    assert slips == set()
