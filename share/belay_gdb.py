"""Teaches gdb belay's types, and stops it at each finding. `belay run --gdb` loads this; otherwise, `source` it."""

import struct
from collections.abc import Callable, Iterator
from pathlib import Path

import gdb

HOME = Path(__file__).resolve().parents[1]
SPACES = ("UB", "L1", "L0A", "L0B", "L0C")


class Printer:
    """A line of text, and elements that gdb shows as far as `print elements` allows."""

    def __init__(self, text: str, count: int = 0, element: Callable[[int], gdb.Value] = gdb.Value) -> None:
        self.text, self.count, self.element = text, count, element

    def to_string(self) -> str:
        return self.text

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        return ((f"[{index}]", self.element(index)) for index in range(self.count))

    def display_hint(self) -> str:
        return "array"


def type_name(type_: gdb.Type) -> str:
    name = str(type_.strip_typedefs().unqualified())
    return {"belay::Float16<10>": "half", "belay::Float16<7>": "bfloat16_t"}.get(name, name)


def narrow_float(value: gdb.Value) -> Printer:
    bits = int(value["bits_"]).to_bytes(2, "little")
    half = type_name(value.type) == "half"
    return Printer(f"{(struct.unpack('<e', bits) if half else struct.unpack('<f', bytes(2) + bits))[0]:.5g}")


def local_tensor(value: gdb.Value) -> Printer:
    element = value.type.template_argument(0)
    space, address = int(value["local_"]["space"]), int(value["local_"]["address"])
    name = f"LocalTensor<{type_name(element)}>"
    count = int(value["bytes_"]) // element.sizeof
    if space >= len(SPACES) or count == 0:
        return Printer(f"{name} without memory to show")
    # The running core's UB, and the memory after it.
    ub, next_one = (int(gdb.parse_and_eval(f"((unsigned long*)&belay_memories)[{index}]")) for index in (0, 1))
    data = gdb.Value(ub + space * (next_one - ub) + address).cast(element.pointer())
    return Printer(f"{name} of {count} at {SPACES[space]} {address}", count, lambda index: data[index])


def global_tensor(value: gdb.Value) -> Printer:
    data, count = value["data_"], int(value["count_"])
    length = f"of {count}" if count else "of no stated length"
    text = f"GlobalTensor<{type_name(data.type.target())}> {length} at {int(data):#x}"
    return Printer(text, count, lambda index: data[index])


def tile(value: gdb.Value) -> Printer:
    where, element, rows, columns, order, _, _, boxes = (value.type.template_argument(index) for index in range(8))
    data = value["data_"]
    text = f"Tile<{str(where).rpartition('::')[2]}, {type_name(element)}, {rows}, {columns}> at {int(data) % 2**32}"
    if int(data) < 2**32:
        return Printer(text.rpartition(" at ")[0] + " without memory to show")
    by_rows = str(order).endswith("RowMajor")
    lines, length = (int(str(size)) for size in ((rows, columns) if by_rows else (columns, rows)))
    layout = ", in boxes" if not str(boxes).endswith("NoneBox") else "" if by_rows else ", by columns"
    first = data.cast(element.array(length - 1).pointer())
    return Printer(text + layout, lines, lambda index: first[index])


PRINTERS = {
    "belay::Float16": narrow_float,
    "AscendC::LocalTensor": local_tensor,
    "AscendC::GlobalTensor": global_tensor,
    "pto::Tile": tile,
}


def find_printer(value: gdb.Value) -> Printer | None:
    if value.type.strip_typedefs().code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    type_ = value.type.strip_typedefs()
    if type_.code == gdb.TYPE_CODE_PTR and type_.target().name == "uint8_t" and not value.is_optimized_out:
        return Printer(f"{int(value):#x}")  # a GM_ADDR is no string
    make = PRINTERS.get((type_.tag or "").partition("<")[0])
    return make(value.cast(type_)) if make and not value.is_optimized_out else None


class Block(gdb.Function):
    """$block() is the number of the block that the current thread is running."""

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        return gdb.parse_and_eval("(long)belay_block_index")


def is_users(frame: gdb.Frame) -> bool:
    source = frame.find_sal().symtab
    return (
        source is not None
        and Path(source.objfile.filename or "").name != "libbelay.so"
        and not source.fullname().startswith((str((HOME / "include").resolve()), "/usr/"))
    )


def explain(event: gdb.StopEvent) -> None:
    """Says what the finding is, and goes up to the user's own line."""
    frame: gdb.Frame | None = gdb.newest_frame()
    if frame is None or frame.name() != "belay_on_finding":
        return
    registers = ("x0", "x1") if "aarch64" in frame.architecture().name() else ("rdi", "rsi")
    kind, message = (gdb.parse_and_eval(f"(const char*)${name}").string(errors="replace") for name in registers)
    gdb.write(f"belay: {message} [{kind}]\n")
    while frame is not None and not is_users(frame):
        frame = frame.older()
    if frame is not None and "libc.so" not in (gdb.solib_name(frame.pc()) or ""):
        frame.select()
        gdb.execute("frame")


Block("block")
gdb.pretty_printers.append(find_printer)
gdb.events.stop.connect(explain)
gdb.execute("set print thread-events off")
gdb.execute("set breakpoint pending on")
gdb.execute("break belay_on_finding", to_string=True)
gdb.execute(f'skip -gfile "{(HOME / "include").resolve()}/*/*/*"', to_string=True)
