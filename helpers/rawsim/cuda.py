"""The part of `cupy.cuda` that goes with RawKernel."""

from typing import Any

from rawsim.device import attributes as _attributes
from rawsim.device import memory as _memory
from rawsim.device.memory import MemoryPointer
from rawsim.device.streams import Event, Graph, Stream, get_current_stream, get_elapsed_time, wait_for_device
from rawsim.errors import KernelError, Partial, missing_name_error

__all__ = ["Device", "Event", "Graph", "MemoryPointer", "Stream", "get_current_stream", "get_elapsed_time"]


class Device(Partial):
    """The one simulated device, number 0."""

    id = 0
    compute_capability = str(_attributes.GPU.architecture)
    attributes = property(lambda self: _attributes.device_attributes())

    def __init__(self, device: "int | Device | None" = None) -> None:
        """Raise ValueError for any device but number 0."""
        if device is not None and int(device) != 0:
            raise ValueError(f"The simulator has one device, number 0, and there is no device {device}.")

    def __int__(self) -> int:
        return 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device)

    def __repr__(self) -> str:
        return "<simulated CUDA Device 0>"

    def __enter__(self) -> "Device":
        return self

    def __exit__(self, *details: object) -> None:
        pass

    def use(self) -> "Device":
        """Make this the current device, which it always is."""
        return self

    def synchronize(self) -> None:
        """Wait for all work on the device."""
        wait_for_device()

    @property
    def mem_info(self) -> tuple[int, int]:
        """Free and total bytes."""
        return max(0, _memory.capacity() - _memory.in_use()), _memory.capacity()


class _Namespace:
    """A stand-in for a submodule of `cupy.cuda`, which explains any name that it lacks."""

    def __init__(self, name: str, **members: Any) -> None:
        """Stand in for the submodule `cupy.cuda.<name>`, with only these members."""
        self.__dict__.update(members, _name=name)

    def __getattr__(self, name: str) -> Any:
        """Raise an AttributeError that explains that the simulator lacks this member of the submodule."""
        raise missing_name_error(f"cp.cuda.{self.__dict__.get('_name')}", name)


def is_available() -> bool:
    """Return False, since there is no real GPU behind this module."""
    return False


def get_device_id() -> int:
    """Return the number of the current device, which is always 0."""
    return 0


def _require_device(device: int) -> None:
    """Raise ValueError unless the device's number is 0, the simulator's only one."""
    Device(device)


def _properties(device: int) -> dict[str, Any]:
    """Return the simulated device's name and limits, as `getDeviceProperties` does."""
    _require_device(device)
    return _attributes.device_properties()


runtime = _Namespace(
    "runtime",
    deviceSynchronize=wait_for_device,
    getDevice=get_device_id,
    getDeviceCount=lambda: 1,
    getDeviceProperties=_properties,
    memGetInfo=lambda: Device().mem_info,
    setDevice=_require_device,
)
device = _Namespace("device", Device=Device, get_device_id=get_device_id)
memory = _Namespace("memory", OutOfMemoryError=_memory.OutOfMemoryError, MemoryPointer=MemoryPointer)
stream = _Namespace(
    "stream", Event=Event, Stream=Stream, get_current_stream=get_current_stream, get_elapsed_time=get_elapsed_time
)
compiler = _Namespace("compiler", CompileException=KernelError)
driver = _Namespace("driver", CUDADriverError=KernelError)


def __getattr__(name: str) -> Any:
    """Raise an AttributeError that explains that the simulator lacks this name of `cupy.cuda`."""
    raise missing_name_error("cp.cuda", name)
