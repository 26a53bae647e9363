#pragma once

__global__ void fill(int* x) {
    x[threadIdx.x] = threadIdx.x;  // in_a_header, two_streams
}
