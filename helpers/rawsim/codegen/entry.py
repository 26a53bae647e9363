"""Make a launch's machine code a built-in function of Python's.

A call through ctypes runs much more code, and between the launches of a large sweep none of it is left in the cache.
"""

import ctypes
from collections.abc import Callable

from rawsim.ir import I64, Code, Value
from rawsim.layout import routine

PYTHON_FUNCTIONS = ("PyBytes_AsString", "PyErr_Occurred", "PyLong_AsVoidPtr", "PyLong_FromLongLong")
_ONE_ARGUMENT = 8  # METH_O


class _MethodDef(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("code", ctypes.c_void_p), ("flags", ctypes.c_int), ("doc", ctypes.c_char_p))


_METHOD = _MethodDef(b"launch", None, _ONE_ARGUMENT, None)
_new_function = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)


@routine
def enter(code: Code, address: Value, packet: Value) -> None:
    """Emit the C function by which Python calls a launch's machine code: `address` is a Python int, `packet` a bytes.

    It returns null if a signal's handler raised an exception meanwhile.
    """
    launch, data = code.call("ptr", "PyLong_AsVoidPtr", address), code.call(I64, "PyBytes_AsString", packet)
    with code.when(data.ne(0), likely=True):
        result = code.emit(I64, f"call i64 {launch.text}({data})")
        with code.when(code.call(I64, "PyErr_Occurred").eq(0), likely=True):
            code.give(code.call(I64, "PyLong_FromLongLong", result))


def as_function(address: int, address_of_enter: int) -> Callable[[bytes], int]:
    """Return a built-in function that runs the machine code at `address`."""
    _METHOD.code = address_of_enter
    function: Callable[[bytes], int] = _new_function(ctypes.addressof(_METHOD), address, None)
    return function
