// A right program that uses most of the runtime, and checks itself. It is plain C, so it needs no C++ library.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) assert((call) == cudaSuccess)
enum { N = 1000, RADIUS = 2 };

__constant__ int weights[2 * RADIUS + 1];
__device__ long total = 5;
__managed__ int launches = 10;

struct Node { int value; Node* next; };
struct Span { int* data; long size; };

__global__ void stencil(const int* in, int* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
    if (i >= n) return;
    for (int k = -RADIUS; k <= RADIUS; k++) sum += weights[k + RADIUS] * in[i + k];
    out[i] = sum;
}
template <class T> __global__ void scale(T* x, T by) { x[blockIdx.x * blockDim.x + threadIdx.x] *= by; }
__global__ void add_up(Span span) {
    for (long k = 0; k < span.size; k++) total += max(span.data[k], 0);
    launches++;
}
__global__ void walk(Node* node, int* unused) {
    for (; node->next; node = node->next) node->next->value += node->value;
    node->next = node;
}
__global__ void count(int* x) { atomicAdd_system(x, 1); }
__global__ void reverse(float* x) {
    extern __shared__ float row[];
    row[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = sqrtf(row[blockDim.x - 1 - threadIdx.x]);
}
__global__ void widths(long long* out) {
    long mine = threadIdx.x;
    long long wide = __shfl_xor_sync(~0u, (long long)mine << 40, 1);
    if (!mine) *out = wide + __shfl_sync(1, mine + sizeof(long), 0) + __double2hiint(2.0), printf("from the device\n");
}

void copies_and_symbols() {
    int host[N + 2 * RADIUS], result[N], ones[] = {1, 1, 1, 1, 1}, *in, *out;
    for (int i = 0; i < N + 2 * RADIUS; i++) host[i] = i - RADIUS;
    OK(cudaMalloc(&in, sizeof host));
    OK(cudaMalloc((void**)&out, sizeof result));
    OK(cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice));
    OK(cudaMemcpyToSymbol(weights, ones, sizeof ones));
    stencil<<<(N + 127) / 128, 128>>>(in + RADIUS, out, N);
    OK(cudaGetLastError());
    OK(cudaMemcpy(result, out, sizeof result, cudaMemcpyDefault));
    for (int i = 0; i < N; i++) assert(result[i] == 5 * i);

    long sum;
    OK(cudaMemset(out + 3, 0, sizeof(int)));
    add_up<<<1, 1>>>(Span{out, 5});
    OK(cudaMemcpyFromSymbol(&sum, total, sizeof sum));
    assert(sum == 5 + 5 + 10 + 20 && launches == 11);

    int square[3][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, *pitched;
    size_t pitch;
    OK(cudaMallocPitch(&pitched, &pitch, 12, 3));
    OK(cudaMemcpy2D(pitched, pitch, square, 12, 12, 3, cudaMemcpyHostToDevice));
    OK(cudaMemcpy2D(square, 12, pitched + 1, pitch, 4, 3, cudaMemcpyDeviceToHost));
    assert(square[0][0] == 2 && square[2][0] == 8 && square[2][2] == 9);
    OK(cudaFree(in));
    OK(cudaFree(out));
    OK(cudaFree(0));
}

void managed_memory() {
    Node* nodes[3];
    for (int k = 0; k < 3; k++) OK(cudaMallocManaged(nodes + k, sizeof(Node)));
    for (int k = 0; k < 3; k++) *nodes[k] = {k + 1, k < 2 ? nodes[k + 1] : NULL};
    int on_the_host;
    walk<<<1, 1>>>(nodes[0], &on_the_host);
    assert(nodes[0]->value == 1);  // no kernel writes this one, so the host need not wait
    OK(cudaDeviceSynchronize());
    assert(nodes[2]->value == 6 && nodes[2]->next == nodes[2] && nodes[0]->next == nodes[1]);

    count<<<1, 32>>>(&nodes[0]->value);
    __sync_fetch_and_add(&nodes[0]->value, 100);  // an atomic may meet a running kernel's
    OK(cudaDeviceSynchronize());
    assert(nodes[0]->value == 133);

    float* x;
    OK(cudaMallocManaged(&x, 64 * sizeof(float)));
    for (int i = 0; i < 64; i++) x[i] = i * i;
    reverse<<<1, 64, 64 * sizeof(float)>>>(x);
    scale<<<2, 32>>>(x, 0.5f);
    OK(cudaDeviceSynchronize());
    assert(x[0] == 31.5f);
}

void streams_and_graphs() {
    double *pinned, *device;
    cudaStream_t streams[2];
    OK(cudaMallocHost(&pinned, 128 * sizeof(double)));
    OK(cudaMalloc(&device, 128 * sizeof(double)));
    for (int i = 0; i < 128; i++) pinned[i] = i;
    for (int k = 0; k < 2; k++) {
        OK(cudaStreamCreate(streams + k));
        OK(cudaMemcpyAsync(device + 64 * k, pinned + 64 * k, 512, cudaMemcpyHostToDevice, streams[k]));
        scale<double><<<1, 64, 0, streams[k]>>>(device + 64 * k, 2);
        OK(cudaMemcpyAsync(pinned + 64 * k, device + 64 * k, 512, cudaMemcpyDeviceToHost, streams[k]));
    }
    for (int k = 0; k < 2; k++) {
        OK(cudaStreamSynchronize(streams[k]));
        assert(pinned[64 * k + 1] == 128 * k + 2);
    }

    cudaGraph_t graph;
    cudaGraphExec_t ready;
    OK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    scale<double><<<4, 32, 0, streams[0]>>>(pinned, 3);
    OK(cudaStreamEndCapture(streams[0], &graph));
    OK(cudaGraphInstantiate(&ready, graph, NULL, NULL, 0));
    assert(pinned[1] == 2);
    for (int k = 0; k < 2; k++) OK(cudaGraphLaunch(ready, streams[1]));
    OK(cudaStreamSynchronize(streams[1]));
    assert(pinned[1] == 18);
    OK(cudaFreeHost(pinned));
}

void device_and_errors() {
    cudaDeviceProp facts;
    int count, warp;
    OK(cudaGetDeviceCount(&count));
    OK(cudaGetDeviceProperties(&facts, 0));
    OK(cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, 0));
    assert(count == 1 && warp == 32 && facts.maxThreadsDim[2] == 64 && facts.sharedMemPerBlock == 49152);
    assert(strstr(facts.name, "Simulated"));

    long long *out, value;
    assert(cudaSetDevice(1) == 101 && cudaMalloc(&out, 1ull << 50) == 2);
    assert(cudaPeekAtLastError() == 2 && cudaGetLastError() == 2 && cudaGetLastError() == 0);
    OK(cudaMalloc(&out, sizeof *out));
    widths<<<1, 2048>>>(out);
    assert(!strcmp(cudaGetErrorString(cudaGetLastError()), "invalid configuration argument"));
    widths << <1, 32 >> >(out);
    puts("from the host");
    OK(cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost));
    assert(value == (1ll << 40) + sizeof(long) + 0x40000000);
}

int main() {
    copies_and_symbols();
    managed_memory();
    streams_and_graphs();
    device_and_errors();
    puts("all is well");
}
