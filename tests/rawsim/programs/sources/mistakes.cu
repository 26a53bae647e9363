// One mistake for each name that may be given as the argument. A report must name the line that has the name's comment.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "mistakes.cuh"

__device__ int counter;
struct Span { int* data; };

__global__ void through(Span span) { *span.data = 1; }  // struct_of_host_pointer
__global__ void hello() { printf("hello\n"); }
__global__ void spin(int* x) { while (*x != 7) {} }  // endless_kernel
__global__ void twice(int* x) { x[threadIdx.x] *= 2; }  // short_copy
__global__ void before(int* x) { x[-3] = 0; }  // before_the_start
__global__ void rows(int* x) {
    __shared__ int tile[4][4];
    tile[0][*x + 5] = 1;  // past_a_row
}
int forever(int depth) { volatile char frame[4096]; frame[0] = depth; return forever(depth + 1) + frame[0]; }

#define IS(name) (!strcmp(argv[1], #name))

int main(int argc, char** argv) {
    int host[32] = {}, *device, *managed, *pinned, *heap = (int*)malloc(32);
    const size_t size = sizeof host;
    cudaStream_t first, second;
    cudaMalloc(&device, size);
    cudaMallocManaged(&managed, size);
    cudaMallocHost(&pinned, size);
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    puts("started");

    if (IS(device_read)) return device[1];  // device_read
    if (IS(device_write)) *device = 1;  // device_write
    if (IS(device_memcpy)) memcpy(host, device, size);  // device_memcpy
    if (IS(device_to_free)) free(device);  // device_to_free
    if (IS(variable_read)) return counter;  // variable_read
    if (IS(host_pointer)) fill<<<1, 32>>>(host);  // host_pointer
    if (IS(struct_of_host_pointer)) through<<<1, 1>>>(Span{heap});
    if (IS(direction)) cudaMemcpy(host, device, size, cudaMemcpyHostToDevice);  // direction
    if (IS(checked_direction)) return cudaMemcpy(device, host, size, cudaMemcpyDeviceToHost) + 40;  // checked_direction
    if (IS(past_the_device)) cudaMemcpy(device + 1, host, size, cudaMemcpyHostToDevice);  // past_the_device
    if (IS(past_the_host)) cudaMemcpy(heap, device, size, cudaMemcpyDeviceToHost);  // past_the_host
    if (IS(past_a_memset)) cudaMemset(device, 0, size + 1);  // past_a_memset
    if (IS(symbol_address)) cudaMemcpyToSymbol(&counter, host, 4);  // symbol_address
    if (IS(short_copy)) cudaMemcpy(device, host, 32, cudaMemcpyHostToDevice), twice<<<1, 32>>>(device);
    if (IS(unwritten_managed)) twice<<<1, 32>>>(managed);
    if (IS(big_block)) fill<<<1, 1025>>>(device);  // big_block
    if (IS(empty_grid)) fill<<<argc / 4, 32>>>(device);  // empty_grid
    if (IS(no_device)) cudaSetDevice(3);  // no_device
    if (IS(in_a_header)) fill<<<1, 33>>>(device);
    if (IS(before_the_start)) before<<<1, 1>>>(device + 2);
    if (IS(past_a_row)) cudaMemset(device, 0, size), rows<<<1, 1>>>(device);
    if (IS(endless_kernel)) cudaMemset(device, 0, size), spin<<<1, 1>>>(device);
    if (IS(two_streams)) fill<<<1, 32, 0, first>>>(device), fill<<<1, 32, 0, second>>>(device);
    if (IS(free_of_malloc)) cudaFree(heap);  // free_of_malloc
    if (IS(free_of_pinned)) cudaFree(pinned);  // free_of_pinned
    if (IS(destroyed_stream)) cudaStreamDestroy(first), cudaStreamSynchronize(first);  // destroyed_stream
    if (IS(lost_printf)) return hello<<<1, 1>>>(), 0;
    if (IS(early_managed)) {
        for (int i = 0; i < 32; i++) managed[i] = 0;
        fill<<<1, 32>>>(managed);
        for (int i = 0; i < 32; i++) host[i] = managed[i];  // early_managed
    }
    if (IS(early_pinned)) {
        fill<<<1, 32, 0, first>>>(device);
        cudaMemcpyAsync(pinned, device, size, cudaMemcpyDeviceToHost, first);
        cudaStreamSynchronize(second);
        return pinned[3];  // early_pinned
    }
    if (IS(null_pointer)) *(int*)argv[2] = 1;  // null_pointer
    if (IS(failed_assert)) assert(argc == 9);  // failed_assert
    if (IS(recursion)) return forever(0);
    if (IS(endless_host)) for (;;) {}  // endless_host
    if (IS(endless_output)) for (long k = 0; k < 100000; k++) puts("and again");

    cudaFree(device);
    cudaFree(managed);
    if (IS(freed_in_kernel)) fill<<<1, 32>>>(device);  // freed_in_kernel
    if (IS(freed_in_copy)) cudaMemcpy(host, device, size, cudaMemcpyDeviceToHost);  // freed_in_copy
    if (IS(freed_managed)) return managed[0];  // freed_managed
    if (IS(freed_twice)) cudaFree(device);  // freed_twice
}
