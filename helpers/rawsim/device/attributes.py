"""What the simulated device says of itself. It answers as the GPU that kernels are compiled and estimated for."""

from typing import Any

from rawsim.device import geometry, gpus, memory
from rawsim.layout import WARP

GPU = gpus.named("T4")

# Each fact under its name in Device.attributes, and its name in getDeviceProperties().
_FACTS = (
    ("ComputeCapabilityMajor", "major", GPU.architecture // 10),
    ("ComputeCapabilityMinor", "minor", GPU.architecture % 10),
    ("MultiProcessorCount", "multiProcessorCount", GPU.sms),
    ("ClockRate", "clockRate", round(GPU.clock / 1000)),
    ("WarpSize", "warpSize", WARP),
    ("MaxThreadsPerBlock", "maxThreadsPerBlock", geometry.MAX_BLOCK[0]),
    ("MaxThreadsPerMultiProcessor", "maxThreadsPerMultiProcessor", GPU.warps * WARP),
    ("MaxBlocksPerMultiprocessor", "maxBlocksPerMultiProcessor", GPU.blocks),
    ("MaxRegistersPerBlock", "regsPerBlock", gpus.REGISTERS),
    ("MaxRegistersPerMultiprocessor", "regsPerMultiprocessor", gpus.REGISTERS),
    ("MaxSharedMemoryPerBlock", "sharedMemPerBlock", geometry.DEFAULT_SHARED),
    ("MaxSharedMemoryPerBlockOptin", "sharedMemPerBlockOptin", GPU.shared),
    ("MaxSharedMemoryPerMultiprocessor", "sharedMemPerMultiprocessor", GPU.shared),
    ("TotalConstantMemory", "totalConstMem", geometry.MAX_CONSTANT),
    ("L2CacheSize", "l2CacheSize", GPU.l2_size),
    ("MemoryClockRate", "memoryClockRate", 5_001_000),  # kHz. With the next, the data sheet's 320 GB/s
    ("GlobalMemoryBusWidth", "memoryBusWidth", 256),
    ("ConcurrentKernels", "concurrentKernels", 1),
    ("GpuOverlap", "deviceOverlap", 1),
    ("AsyncEngineCount", "asyncEngineCount", 3),
    ("UnifiedAddressing", "unifiedAddressing", 1),
    ("CanMapHostMemory", "canMapHostMemory", 1),
    ("ManagedMemory", "managedMemory", 1),
    ("ConcurrentManagedAccess", "concurrentManagedAccess", 1),
    ("MemoryPoolsSupported", "memoryPoolsSupported", 1),
    ("MaxPitch", "memPitch", 2**31 - 1),
    ("TextureAlignment", "textureAlignment", 512),
    ("CooperativeLaunch", "cooperativeLaunch", 0),  # there is no grid.sync()
)


class _Facts(dict[str, Any]):
    """A dict whose KeyError lists the keys that it has."""

    def __missing__(self, key: str) -> Any:
        """Raise a KeyError that lists the attributes that the simulated device has."""
        raise KeyError(f"{key} is not in the simulator, whose device has: {', '.join(self)}.")


def device_attributes() -> dict[str, Any]:
    """Return the device's limits under the names that `Device.attributes` has."""
    sizes = {"MaxBlockDim": geometry.MAX_BLOCK, "MaxGridDim": geometry.MAX_GRID}
    by_axis = {name + axis: size for name in sizes for axis, size in zip("XYZ", sizes[name], strict=True)}
    return _Facts({name: value for name, _, value in _FACTS} | by_axis)


def device_properties() -> dict[str, Any]:
    """Return the device's name and limits under the names that `getDeviceProperties` has."""
    return _Facts(
        {name: value for _, name, value in _FACTS},
        name=f"Simulated {GPU.name}".encode(),
        totalGlobalMem=memory.capacity(),
        maxThreadsDim=geometry.MAX_BLOCK,
        maxGridSize=geometry.MAX_GRID,
    )
