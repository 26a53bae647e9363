"""A stand-in for CuPy. As with CuPy, its arrays and kernels do not mix with the simulator's. It proves no GPU."""

import sys
from types import ModuleType, SimpleNamespace

import rawsim
from wavefront.device import backend


class ndarray:
    def __init__(self, *args):
        self._inner = args[0] if isinstance(args[0], rawsim.ndarray) else rawsim.ndarray(*args)

    def __getattr__(self, name):
        if name not in ("data", "dtype", "flags", "get", "set", "shape", "size", "strides", "tolist"):
            raise AttributeError(name)
        return getattr(self._inner, name)

    def __getitem__(self, key):
        return ndarray(self._inner[key])

    def __setitem__(self, key, value):
        self._inner[key] = _inner(value)


class RawModule:
    def __init__(self, *, code, options=(), backend="nvrtc", name_expressions=None, enable_cooperative_groups=False):
        self.code, self.options, self.backend = code, options, backend
        self.name_expressions = name_expressions and tuple(name_expressions)
        # Other code has other variables.
        self._inner = rawsim.RawModule(code=f"{code}\n// CuPy's", options=options, name_expressions=name_expressions)
        self.get_global = self._inner.get_global

    def get_function(self, name):
        return RawKernel(self.code, name, self.options, self.backend, self.name_expressions)


class RawKernel:
    def __init__(self, code, name, options=(), backend="nvrtc", _expressions=None):
        self.code, self.name, self.options, self.backend = code, name, options, backend
        self._inner = rawsim.RawKernel(f"{code}\n// CuPy's", name, options, backend, name_expressions=_expressions)
        self._expressions, self.launches = _expressions, []

    def __getstate__(self):
        return {"name_expressions": self._expressions}

    @property
    def max_dynamic_shared_size_bytes(self):
        return self._inner.max_dynamic_shared_size_bytes

    @max_dynamic_shared_size_bytes.setter
    def max_dynamic_shared_size_bytes(self, size):
        self._inner.max_dynamic_shared_size_bytes = size

    def __call__(self, grid, block, args, **options):
        self.launches.append(args)
        self._inner(grid, block, tuple(map(_inner, args)), **options)


def _inner(value):
    assert not isinstance(value, rawsim.ndarray), "CuPy was given an array of the simulator's"
    return value._inner if isinstance(value, ndarray) else value


def install(monkeypatch):
    cupy = ModuleType("cupy")
    cupy.ndarray, cupy.RawKernel, cupy.RawModule = ndarray, RawKernel, RawModule
    for make in (rawsim.asarray, rawsim.empty, rawsim.zeros):
        setattr(cupy, make.__name__, lambda first, *more, make=make: ndarray(make(_inner(first), *more)))
    cupy.cuda = SimpleNamespace(
        runtime=SimpleNamespace(getDeviceProperties=lambda number: {"name": b"NVIDIA A100-SXM4-40GB"}),
        Device=lambda: SimpleNamespace(id=0, synchronize=lambda: None),
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setattr(backend, "chosen_backend", lambda: backend.Backend(cupy, True, ""))
    return cupy
