// The types and constants of CUDA's runtime API, with CUDA's own numbers.

#define __CUDA_ERRORS(X) \
    X(cudaSuccess, 0, "no error") \
    X(cudaErrorInvalidValue, 1, "invalid argument") \
    X(cudaErrorMemoryAllocation, 2, "out of memory") \
    X(cudaErrorInitializationError, 3, "initialization error") \
    X(cudaErrorCudartUnloading, 4, "driver shutting down") \
    X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument") \
    X(cudaErrorInvalidPitchValue, 12, "invalid pitch argument") \
    X(cudaErrorInvalidSymbol, 13, "invalid device symbol") \
    X(cudaErrorInvalidDevicePointer, 17, "invalid device pointer") \
    X(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy") \
    X(cudaErrorInsufficientDriver, 35, "CUDA driver version is insufficient for CUDA runtime version") \
    X(cudaErrorInvalidDeviceFunction, 98, "invalid device function") \
    X(cudaErrorNoDevice, 100, "no CUDA-capable device is detected") \
    X(cudaErrorInvalidDevice, 101, "invalid device ordinal") \
    X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle") \
    X(cudaErrorIllegalState, 401, "the operation cannot be performed in the present state") \
    X(cudaErrorNotReady, 600, "device not ready") \
    X(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered") \
    X(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch") \
    X(cudaErrorAssert, 710, "device-side assert triggered") \
    X(cudaErrorHostMemoryAlreadyRegistered, 712, "part or all of the requested memory range is already mapped") \
    X(cudaErrorHostMemoryNotRegistered, 713, "pointer does not correspond to a registered memory region") \
    X(cudaErrorLaunchFailure, 719, "unspecified launch failure") \
    X(cudaErrorNotSupported, 801, "operation not supported") \
    X(cudaErrorStreamCaptureUnsupported, 900, "operation not permitted when stream is capturing") \
    X(cudaErrorUnknown, 999, "unknown error")
#define __ENUMERATOR(name, number, ...) name = number,
typedef enum cudaError { __CUDA_ERRORS(__ENUMERATOR) } cudaError_t;

#define __CUDA_ATTRIBUTES(X) \
    X(MaxThreadsPerBlock, 1) X(MaxBlockDimX, 2) X(MaxBlockDimY, 3) X(MaxBlockDimZ, 4) X(MaxGridDimX, 5) \
    X(MaxGridDimY, 6) X(MaxGridDimZ, 7) X(MaxSharedMemoryPerBlock, 8) X(TotalConstantMemory, 9) X(WarpSize, 10) \
    X(MaxPitch, 11) X(MaxRegistersPerBlock, 12) X(ClockRate, 13) X(TextureAlignment, 14) X(GpuOverlap, 15) \
    X(MultiProcessorCount, 16) X(KernelExecTimeout, 17) X(Integrated, 18) X(CanMapHostMemory, 19) X(ComputeMode, 20) \
    X(ConcurrentKernels, 31) X(EccEnabled, 32) X(MemoryClockRate, 36) X(GlobalMemoryBusWidth, 37) X(L2CacheSize, 38) \
    X(MaxThreadsPerMultiProcessor, 39) X(AsyncEngineCount, 40) X(UnifiedAddressing, 41) X(ComputeCapabilityMajor, 75) \
    X(ComputeCapabilityMinor, 76) X(MaxSharedMemoryPerMultiprocessor, 81) X(MaxRegistersPerMultiprocessor, 82) \
    X(ManagedMemory, 83) X(PageableMemoryAccess, 88) X(ConcurrentManagedAccess, 89) X(CooperativeLaunch, 95) \
    X(MaxSharedMemoryPerBlockOptin, 97) X(MaxBlocksPerMultiprocessor, 106) X(MemoryPoolsSupported, 115)
#define __ATTRIBUTE(name, number) cudaDevAttr##name = number,
enum cudaDeviceAttr { __CUDA_ATTRIBUTES(__ATTRIBUTE) };

#define __CUDA_PROPERTIES(X) \
    X(char, name, [256]) X(size_t, totalGlobalMem) X(size_t, sharedMemPerBlock) X(int, regsPerBlock) X(int, warpSize) \
    X(size_t, memPitch) X(int, maxThreadsPerBlock) X(int, maxThreadsDim, [3]) X(int, maxGridSize, [3]) \
    X(int, clockRate) X(size_t, totalConstMem) X(int, major) X(int, minor) X(size_t, textureAlignment) \
    X(int, deviceOverlap) X(int, multiProcessorCount) X(int, kernelExecTimeoutEnabled) X(int, integrated) \
    X(int, canMapHostMemory) X(int, computeMode) X(int, concurrentKernels) X(int, ECCEnabled) X(int, pciBusID) \
    X(int, pciDeviceID) X(int, pciDomainID) X(int, tccDriver) X(int, asyncEngineCount) X(int, unifiedAddressing) \
    X(int, memoryClockRate) X(int, memoryBusWidth) X(int, l2CacheSize) X(int, maxThreadsPerMultiProcessor) \
    X(size_t, sharedMemPerMultiprocessor) X(int, regsPerMultiprocessor) X(int, managedMemory) X(int, isMultiGpuBoard) \
    X(int, pageableMemoryAccess) X(int, concurrentManagedAccess) X(int, cooperativeLaunch) \
    X(size_t, sharedMemPerBlockOptin) X(int, maxBlocksPerMultiProcessor) X(int, memoryPoolsSupported)
#define __FIELD(type, name, ...) type name __VA_ARGS__;
struct cudaDeviceProp { __CUDA_PROPERTIES(__FIELD) };

struct cudaFuncAttributes {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, maxDynamicSharedSizeBytes;
};

typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct CUgraph_st* cudaGraph_t;
typedef struct CUgraphExec_st* cudaGraphExec_t;
typedef struct CUgraphNode_st* cudaGraphNode_t;
typedef struct CUmemPoolHandle_st* cudaMemPool_t;
typedef void (*cudaHostFn_t)(void*);
typedef void (*cudaStreamCallback_t)(cudaStream_t, cudaError_t, void*);
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)

enum cudaMemcpyKind {
    cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault
};
enum cudaComputeMode {
    cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited, cudaComputeModeExclusiveProcess
};
enum cudaFuncCache {
    cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual
};
enum cudaSharedMemConfig {
    cudaSharedMemBankSizeDefault, cudaSharedMemBankSizeFourByte, cudaSharedMemBankSizeEightByte
};
enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout
};
enum cudaSharedCarveout {
    cudaSharedmemCarveoutDefault = -1, cudaSharedmemCarveoutMaxL1, cudaSharedmemCarveoutMaxShared = 100
};
enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold = 4 };
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaMemoryAdvise {
    cudaMemAdviseSetReadMostly = 1, cudaMemAdviseUnsetReadMostly, cudaMemAdviseSetPreferredLocation,
    cudaMemAdviseUnsetPreferredLocation, cudaMemAdviseSetAccessedBy, cudaMemAdviseUnsetAccessedBy
};
enum cudaStreamCaptureMode {
    cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeRelaxed
};
enum cudaMemLocationType { cudaMemLocationTypeInvalid, cudaMemLocationTypeDevice, cudaMemLocationTypeHost };
struct cudaMemLocation { cudaMemLocationType type; int id; };

static constexpr int cudaCpuDeviceId = -1;
static constexpr unsigned
    cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2, cudaHostAllocWriteCombined = 4,
    cudaHostRegisterDefault = 0, cudaHostRegisterPortable = 1, cudaHostRegisterMapped = 2,
    cudaMemAttachGlobal = 1, cudaMemAttachHost = 2, cudaMemAttachSingle = 4,
    cudaStreamDefault = 0, cudaStreamNonBlocking = 1,
    cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2,
    cudaDeviceScheduleAuto = 0, cudaDeviceScheduleSpin = 1, cudaDeviceScheduleYield = 2,
    cudaDeviceScheduleBlockingSync = 4, cudaDeviceBlockingSync = 4, cudaDeviceMapHost = 8;
