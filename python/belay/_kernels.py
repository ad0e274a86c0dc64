"""Sources as objects whose attributes are their kernels."""

import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from . import _command, _native
from ._command import Defines, FilePath
from ._errors import CompileError, deliver


def to_capsule(value: object) -> object:
    """torch's own `__dlpack__` takes longer than a launch, and refuses a tensor that has a gradient."""
    torch = sys.modules.get("torch")
    return torch.utils.dlpack.to_dlpack(value) if torch and isinstance(value, torch.Tensor) else value


def _leaves(path: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, Mapping):
        for name, member in value.items():
            if not (isinstance(name, str) and name.isidentifier()):
                raise TypeError(f"{name!r} is not the name of a field")
            yield from _leaves(f"{path}.{name}", member)
    elif isinstance(value, list | tuple):
        for index, element in enumerate(value):
            yield from _leaves(f"{path}[{index}]", element)
    else:
        yield path, value


class Kernel:
    """`kernel[blocks](arguments...)` runs it, and returns when it has finished."""

    def __init__(
        self, kernels: "Kernels", name: str, parameters: list["_native.Parameter"], function: "_native.Function"
    ):
        self._kernels = kernels
        self._name = name
        self._parameters = parameters
        self._function = function
        self._pointers = [index for index, (_, type_, _) in enumerate(parameters) if type_.endswith("*")]
        self._structs = [
            (index, type_.rstrip("*").removesuffix(" const"))
            for index, (_, type_, opaque) in enumerate(parameters)
            if opaque and not type_.startswith("void")
        ]

    def __repr__(self) -> str:
        return f"<kernel {self._name}({', '.join(f'{type_} {name}' for name, type_, _ in self._parameters)})>"

    def __call__(self, *arguments: object, **named: object) -> None:
        raise TypeError(f"a launch needs its number of blocks, as in {self._name}[8](...)")

    def __getitem__(self, blocks: int) -> Callable[..., None]:
        if not hasattr(blocks, "__index__"):
            raise TypeError(f"{self._name}[blocks] takes one integer, not {blocks!r}")
        return functools.partial(self._launch, blocks)

    def _launch(self, blocks: int, /, *arguments: object, **named: object) -> None:
        __tracebackhide__ = True
        values = list(arguments)
        if named:
            rest = [name for name, _, _ in self._parameters[len(values) :]]
            if set(named) != set(rest):
                raise TypeError(f"{self!r} needs {', '.join(rest) or 'nothing'} by name, not {', '.join(named)}")
            values += [named[name] for name in rest]
        if len(values) == len(self._parameters):
            for index in self._pointers if "torch" in sys.modules else ():
                values[index] = to_capsule(values[index])
            for index, type_ in self._structs:
                if isinstance(fields := values[index], dict):
                    values[index] = self._kernels.struct(type_, **fields)
        if verdict := _native.launch(self._function, self._kernels._rules, blocks, tuple(values)):
            deliver(*verdict, stacklevel=2)


class Template:
    """`template.of(np.float16, 256)[blocks](arguments...)` runs one of its kernels."""

    def __init__(self, kernels: "Kernels", name: str):
        self._kernels = kernels
        self._name = name

    def __repr__(self) -> str:
        return f"<kernel template {self._name}>"

    def __getitem__(self, blocks: int) -> Callable[..., None]:
        raise TypeError(f"{self._name} is a template; give its arguments first, as in {self._name}.of(np.float16)[8]")

    def of(self, *arguments: object) -> Kernel:
        """Takes numpy's and torch's types, integers, booleans, and strings of C++. Each new choice is compiled."""
        return self._kernels[f"{self._name}<{', '.join(map(_command.spell, arguments))}>"]


class Kernels:
    """What `load` returns. Each kernel and template is an attribute, under its name without namespaces."""

    def __init__(self, arguments: list[str], rules: "_native.Rules", exports: list["_native.Export"]):
        self._arguments = arguments
        self._directory = os.getcwd()
        self._rules = rules
        self._exports = exports
        self._by_expression: dict[str, Kernel] = {}
        self._builders: dict[tuple[str, ...], _native.Function] = {}

    def __repr__(self) -> str:
        return f"<kernels {', '.join(self._names())}>"

    def __dir__(self) -> list[str]:
        return [*self._names(), "struct"]

    # Whether a name is a kernel or a template is known only at run time.
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_exports":
            raise AttributeError(name)
        # A template and its specialisations count once, as does a header's kernel that two sources include.
        found = {(export[0], *export[2]): export for export in self._exports if export[0].rpartition("::")[2] == name}
        if not found:
            raise AttributeError(f"there is no kernel {name}; the source has {', '.join(self._names()) or 'none'}")
        full, _, parameters, function = next(iter(found.values()))
        if len(found) > 1:
            choice = f"(void (*)({', '.join(type_ for _, type_, _ in parameters)})){full}"
            raise AttributeError(f'{len(found)} kernels are named {name}; choose one in C++, as in kernels["{choice}"]')
        kernel = Template(self, full) if function is None else Kernel(self, full, parameters, function)
        setattr(self, name, kernel)
        return kernel

    def __getitem__(self, expression: str) -> Kernel:
        """The kernel that a C++ expression names, such as "ops::add<half, 256>"."""
        __tracebackhide__ = True
        if not isinstance(expression, str):
            raise TypeError(f"kernels[...] takes a string of C++, not {expression!r}")
        if expression not in self._by_expression:
            plain = expression.partition("<")[0].strip()
            names = next((names for full, names, _, _ in self._exports if full == plain), "")
            _, _, parameters, function = self._export("", expression, expression, names)
            assert function is not None
            self._by_expression[expression] = Kernel(self, expression, parameters, function)
        return self._by_expression[expression]

    def struct(self, type_: str, /, **fields: object) -> bytearray:
        """The bytes of one of the source's structs. Dicts and lists fill inner structs and arrays.

        Fields that are left out have their default value, or zero.
        """
        __tracebackhide__ = True
        leaves = dict(_leaves("", fields))
        key = (type_, *leaves)
        if key not in self._builders:
            parameters = [f"std::decay_t<decltype(belay_struct(){path})> p{i}" for i, path in enumerate(leaves)]
            arrays = {
                path[:at]: path[at + 1 :].partition("]")[0]
                for path in leaves
                for at, sign in enumerate(path)
                if sign == "["
            }
            body = [
                *(
                    f'static_assert(sizeof s{path} / sizeof s{path}[0] > {last}, "too many values for {path[1:]}");'
                    for path, last in arrays.items()
                ),
                *(f"s{path} = p{i};" for i, path in enumerate(leaves)),
            ]
            code = (
                f"using belay_struct = {type_};\n"
                f"static belay_struct belay_build({', '.join(parameters)}) "
                f"{{ auto s = belay_struct(); {' '.join(body)} return s; }}"
            )
            try:
                function = self._export(code, "belay_build", type_, " ".join(path[1:] for path in leaves))[3]
            except CompileError as error:
                # The rest is about code that the user never saw.
                raise CompileError(f"in {type_}: {str(error).partition('error: ')[2].splitlines()[0]}") from None
            assert function is not None
            self._builders[key] = function
        return _native.evaluate(self._builders[key], tuple(leaves.values()))

    def _names(self) -> list[str]:
        return list(dict.fromkeys(full.rpartition("::")[2] for full, _, _, _ in self._exports))

    def _export(self, code: str, function: str, name: str, parameter_names: str) -> "_native.Export":
        __tracebackhide__ = True
        names = f'::belay::Export{{"", R"belay({name})belay", "{parameter_names}"}}'
        ending = f"{code}\nstatic const ::belay::Exported belay_wanted({names},\n{function});"
        exports = _command.load_library(self._arguments, self._directory, ending)
        return next(export for export in reversed(exports) if export[0] == name and export[3] is not None)


def load(
    source: FilePath,
    *more: FilePath,
    soc: str | None = None,
    defines: Defines = (),
    includes: Iterable[FilePath] = (),
    compiler: FilePath | None = None,
    flags: Iterable[str] = (),
    check: bool = True,
    strict: bool = False,
    suppress: FilePath | None = None,
) -> Kernels:
    """Compiles sources, or finds them in the cache, and returns their kernels. The options are the command line's."""
    __tracebackhide__ = True
    rules = _command.make_rules(check, strict, suppress)
    arguments = _command.build_options(soc, defines, includes, compiler, flags)
    arguments += [os.path.abspath(path) for path in (source, *more)]
    return Kernels(arguments, rules, _command.load_library(arguments, os.getcwd()))
