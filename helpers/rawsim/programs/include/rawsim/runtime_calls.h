// The calls of CUDA's runtime API. Each hands its own name and its arguments to the simulator: see ../../runtime.py.

extern "C" cudaError_t __rawsim_call(const char* name, int count, const unsigned long long* words);

template <class... Arguments> inline cudaError_t __forward(const char* name, Arguments... arguments) {
    const unsigned long long words[] = {(unsigned long long)arguments..., 0};
    return __rawsim_call(name, sizeof...(arguments), words);
}
#define __API __attribute__((always_inline)) inline cudaError_t
#define __FORWARD(...) { return __forward(__func__, ##__VA_ARGS__); }
// A hint, or a setting that changes nothing that the simulator can see.
#define __IGNORE { return cudaSuccess; }
// The bytes from a pointer to the end of its host array, where the optimiser or forward.c can tell, or else -1.
extern "C" unsigned long long __rawsim_room(unsigned long long address, unsigned long long known);
#define __ROOM(pointer) __rawsim_room((size_t)pointer, __builtin_dynamic_object_size(pointer, 0))

// Errors.
__API cudaGetLastError() __FORWARD()
__API cudaPeekAtLastError() __FORWARD()
#define __NAME(name, number, text) case name: return #name;
#define __TEXT(name, number, text) case name: return text;
inline const char* cudaGetErrorName(cudaError_t error) {
    switch (error) { __CUDA_ERRORS(__NAME) default: return "unrecognized error code"; }
}
inline const char* cudaGetErrorString(cudaError_t error) {
    switch (error) { __CUDA_ERRORS(__TEXT) default: return "unrecognized error code"; }
}

// The device. What follows a space in a call's name is its first argument.
__API cudaGetDeviceCount(int* count) __FORWARD(count)
__API cudaGetDevice(int* device) __FORWARD(device)
__API cudaSetDevice(int device) __FORWARD(device)
__API cudaChooseDevice(int* device, const cudaDeviceProp*) { return cudaGetDevice(device); }
__API cudaDeviceSynchronize() __FORWARD()
__API cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
__API cudaDeviceReset() __FORWARD()
__API cudaThreadExit() { return cudaDeviceReset(); }
__API cudaMemGetInfo(size_t* free, size_t* total) __FORWARD(free, total)
__API cudaRuntimeGetVersion(int* version) { return *version = CUDART_VERSION, cudaSuccess; }
__API cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }
#define __ASK(type, name, ...) \
    if (!error) error = __forward("cudaGetDeviceProperties " #name, &out->name, sizeof(type), device);
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* out, int device) {
    cudaError_t error = cudaSuccess;
    __CUDA_PROPERTIES(__ASK)
    return error;
}
#define __ASK_ONE(name, number) case number: return __forward("cudaDeviceGetAttribute " #name, out, device);
inline cudaError_t cudaDeviceGetAttribute(int* out, cudaDeviceAttr attribute, int device) {
    switch (attribute) { __CUDA_ATTRIBUTES(__ASK_ONE) default: return cudaErrorInvalidValue; }
}
__API cudaSetDeviceFlags(unsigned) __IGNORE
__API cudaDeviceSetLimit(cudaLimit, size_t) __IGNORE
__API cudaDeviceSetCacheConfig(cudaFuncCache) __IGNORE
__API cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) __IGNORE
__API cudaProfilerStart() __IGNORE
__API cudaProfilerStop() __IGNORE

// Memory.
template <class T> __API cudaMalloc(T** out, size_t size) __FORWARD(out, size)
template <class T> __API cudaMallocAsync(T** out, size_t size, cudaStream_t) { return cudaMalloc(out, size); }
template <class T> __API cudaMallocPitch(T** out, size_t* pitch, size_t width, size_t height)
    __FORWARD(out, pitch, width, height)
template <class T> __API cudaMallocManaged(T** out, size_t size, unsigned = cudaMemAttachGlobal) __FORWARD(out, size)
template <class T> __API cudaMallocHost(T** out, size_t size, unsigned = 0) __FORWARD(out, size)
template <class T> __API cudaHostAlloc(T** out, size_t size, unsigned) { return cudaMallocHost(out, size); }
template <class T> __API cudaHostGetDevicePointer(T** out, void* host, unsigned) __FORWARD(out, host)
__API cudaHostRegister(void* host, size_t size, unsigned) __FORWARD(host, size)
__API cudaHostUnregister(void* host) __FORWARD(host)
__API cudaFree(void* pointer) __FORWARD(pointer)
__API cudaFreeAsync(void* pointer, cudaStream_t stream) __FORWARD(pointer, stream)
__API cudaDeviceGetDefaultMemPool(cudaMemPool_t* out, int) { return *out = (cudaMemPool_t)1, cudaSuccess; }
__API cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) __IGNORE
__API cudaFreeHost(void* pointer) __FORWARD(pointer)
__API cudaMemPrefetchAsync(const void*, size_t, int, cudaStream_t = 0) __IGNORE
__API cudaMemPrefetchAsync(const void*, size_t, cudaMemLocation, unsigned, cudaStream_t = 0) __IGNORE
template <class Place> __API cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, Place) __IGNORE
__API cudaStreamAttachMemAsync(cudaStream_t, void*, size_t = 0, unsigned = cudaMemAttachSingle) __IGNORE

// Every copy is sent as one of `height` rows, with 1 in the last place if the host does not wait for it.
#define __COPY(to, to_pitch, from, from_pitch, width, height, kind, stream, async) \
    { return __forward(__func__, to, to_pitch, __ROOM(to), from, from_pitch, __ROOM(from), width, height, kind, stream, async); }
__API cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind)
    __COPY(to, size, from, size, size, 1, kind, 0, 0)
__API cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream = 0)
    __COPY(to, size, from, size, size, 1, kind, stream, 1)
__API cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                   cudaMemcpyKind kind)
    __COPY(to, to_pitch, from, from_pitch, width, height, kind, 0, 0)
__API cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                        cudaMemcpyKind kind, cudaStream_t stream = 0)
    __COPY(to, to_pitch, from, from_pitch, width, height, kind, stream, 1)
__API cudaMemset(void* to, int byte, size_t size) __FORWARD(to, size, byte, size, 1, 0)
__API cudaMemsetAsync(void* to, int byte, size_t size, cudaStream_t stream = 0) __FORWARD(to, size, byte, size, 1, stream)
__API cudaMemset2D(void* to, size_t pitch, int byte, size_t width, size_t height) __FORWARD(to, pitch, byte, width, height, 0)

// Symbols. As in CUDA, each call takes the variable itself, or its address as a `const void*`.
inline const void* __symbol(const void* address) { return address; }
template <class T> inline const void* __symbol(const T& variable) { return (const void*)&variable; }
template <class P, class T> __API cudaGetSymbolAddress(P** out, const T& symbol) __FORWARD(out, __symbol(symbol))
template <class T> __API cudaGetSymbolSize(size_t* out, const T& symbol) __FORWARD(out, __symbol(symbol))
#define __TO_SYMBOL(stream, async) __FORWARD(__symbol(symbol), offset, from, __ROOM(from), size, kind, stream, async)
#define __FROM_SYMBOL(stream, async) __FORWARD(__symbol(symbol), offset, to, __ROOM(to), size, kind, stream, async)
template <class T> __API cudaMemcpyToSymbol(const T& symbol, const void* from, size_t size, size_t offset = 0,
    cudaMemcpyKind kind = cudaMemcpyHostToDevice) __TO_SYMBOL(0, 0)
template <class T> __API cudaMemcpyToSymbolAsync(const T& symbol, const void* from, size_t size, size_t offset = 0,
    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) __TO_SYMBOL(stream, 1)
template <class T> __API cudaMemcpyFromSymbol(void* to, const T& symbol, size_t size, size_t offset = 0,
    cudaMemcpyKind kind = cudaMemcpyDeviceToHost) __FROM_SYMBOL(0, 0)
template <class T> __API cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t size, size_t offset = 0,
    cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) __FROM_SYMBOL(stream, 1)

// Streams, events and captured graphs.
__API cudaStreamCreateWithFlags(cudaStream_t* out, unsigned flags) __FORWARD(out, flags)
__API cudaStreamCreate(cudaStream_t* out) { return cudaStreamCreateWithFlags(out, 0); }
__API cudaStreamCreateWithPriority(cudaStream_t* out, unsigned flags, int) { return cudaStreamCreateWithFlags(out, flags); }
__API cudaDeviceGetStreamPriorityRange(int* least, int* greatest) { return *least = *greatest = 0, cudaSuccess; }
__API cudaStreamDestroy(cudaStream_t stream) __FORWARD(stream)
__API cudaStreamSynchronize(cudaStream_t stream) __FORWARD(stream)
__API cudaStreamQuery(cudaStream_t stream) __FORWARD(stream)
__API cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned = 0) __FORWARD(stream, event)
inline cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
    cudaError_t error = __forward(__func__, stream);
    return error ? error : (function(data), error);
}
inline cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned) {
    cudaError_t error = __forward(__func__, stream);
    return error ? error : (function(stream, error, data), error);
}
__API cudaEventCreateWithFlags(cudaEvent_t* out, unsigned flags) __FORWARD(out, flags)
__API cudaEventCreate(cudaEvent_t* out, unsigned flags = 0) { return cudaEventCreateWithFlags(out, flags); }
__API cudaEventDestroy(cudaEvent_t event) __FORWARD(event)
__API cudaEventRecord(cudaEvent_t event, cudaStream_t stream = 0) __FORWARD(event, stream)
__API cudaEventSynchronize(cudaEvent_t event) __FORWARD(event)
__API cudaEventQuery(cudaEvent_t event) __FORWARD(event)
__API cudaEventElapsedTime(float* out, cudaEvent_t start, cudaEvent_t end) __FORWARD(out, start, end)
__API cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) __FORWARD(stream)
__API cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* out) __FORWARD(stream, out)
__API cudaGraphInstantiate(cudaGraphExec_t* out, cudaGraph_t graph, unsigned long long = 0) __FORWARD(out, graph)
__API cudaGraphInstantiate(cudaGraphExec_t* out, cudaGraph_t graph, cudaGraphNode_t*, char*, size_t) __FORWARD(out, graph)
__API cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) __FORWARD(graph, stream)
__API cudaGraphDestroy(cudaGraph_t graph) __FORWARD(graph)
__API cudaGraphExecDestroy(cudaGraphExec_t graph) __FORWARD(graph)

// Kernels. clang turns <<<>>> into calls of the first three.
struct __Configuration { dim3 grid, block; size_t shared; cudaStream_t stream; };
inline __Configuration* __configurations(int step) {  // a stack, since an argument of a launch may make another
    static thread_local __Configuration stack[16];
    static thread_local int depth;
    return stack + ((step > 0 ? depth++ : --depth) & 15);
}
extern "C" __attribute__((used)) inline unsigned __cudaPushCallConfiguration(
    dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0) {
    return *__configurations(1) = {grid, block, shared, stream}, 0;
}
extern "C" __attribute__((used)) inline void __cudaPopCallConfiguration(
    dim3* grid, dim3* block, size_t* shared, cudaStream_t* stream) {
    __Configuration top = *__configurations(-1);
    *grid = top.grid, *block = top.block, *shared = top.shared, *stream = top.stream;
}
extern "C" __attribute__((used)) inline cudaError_t cudaLaunchKernel(
    const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared = 0, cudaStream_t stream = 0)
    __FORWARD(kernel, arguments, shared, stream, grid.x, grid.y, grid.z, block.x, block.y, block.z)
template <class Kernel> __API cudaFuncSetAttribute(Kernel kernel, cudaFuncAttribute which, int value)
    __FORWARD(kernel, which, value)
template <class Kernel> __API cudaFuncGetAttributes(cudaFuncAttributes* out, Kernel kernel) __FORWARD(out, kernel)
template <class Kernel> __API cudaFuncSetCacheConfig(Kernel, cudaFuncCache) __IGNORE
template <class Kernel> __API cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* out, Kernel kernel, int threads, size_t shared)
    __FORWARD(out, kernel, threads, shared)
template <class Kernel> __API cudaOccupancyMaxPotentialBlockSize(int* grid, int* block, Kernel kernel, size_t shared = 0, int most = 0)
    __FORWARD(grid, block, kernel, shared, most)

#undef __API
#undef __FORWARD
#undef __IGNORE
#undef __ROOM
#undef __COPY
#undef __NAME
#undef __TEXT
