"""These kernels were written without sight of the profile's timing model, in order to judge it."""

import numpy as np

from benchmarks.simulator_kernels import Work, integers, reals

M = 1 << 20

HELD_OUT = [
    Work(
        "colour to grey",
        """(unsigned char* grey, const unsigned char* rgb, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= n) return;
        grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
        }""",
        lambda: [np.zeros(32 * M, np.uint8), integers(256, 32 * M, 3, dtype=np.uint8)],
        lambda: [((32 * M // 256,), (256,), (32 * M,))],
    ),
    Work(
        "a box blur",
        """(float* blurred, const float* image, int width, int height, int radius) {
        int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
        if (x >= width || y >= height) return;
        float sum = 0;
        for (int dy = -radius; dy <= radius; dy++)
            for (int dx = -radius; dx <= radius; dx++)
                sum += image[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
        blurred[y * width + x] = sum / ((2 * radius + 1) * (2 * radius + 1));
        }""",
        lambda: [np.zeros((2160, 3840), np.float32), reals(2160, 3840)],
        lambda: [((240, 135), (16, 16), (3840, 2160, 3))],
    ),
    Work(
        "an embedding look-up",
        """(float4* rows, const float4* table, const int* tokens, int n) {
        int token = blockIdx.x * blockDim.y + threadIdx.y;
        if (token >= n) return;
        int row = tokens[token];
        for (int c = threadIdx.x; c < 64; c += 32) rows[token * 64 + c] = table[row * 64 + c];
        }""",
        lambda: [np.zeros((131072, 256), np.float32), reals(120000, 256), integers(120000, 131072)],
        lambda: [((131072 // 8,), (32, 8), (131072,))],
    ),
    Work(
        "falling particles, stored as records",
        """(float* after, const float* before, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= n) return;
        for (int axis = 0; axis < 3; axis++) {
            float speed = before[6 * i + 3 + axis] - (axis == 2 ? 0.0981f : 0.0f);
            after[6 * i + axis] = before[6 * i + axis] + 0.01f * speed;
            after[6 * i + 3 + axis] = speed;
        }
        }""",
        lambda: [np.zeros((4 * M, 6), np.float32), reals(4 * M, 6)],
        lambda: [((4 * M // 128,), (128,), (4 * M,))],
    ),
    Work(
        "the variance of each column",
        """(float* variance, const float* table, int rows, int columns) {
        int c = blockIdx.x * blockDim.x + threadIdx.x;
        if (c >= columns) return;
        double sum = 0, squares = 0;
        for (int r = 0; r < rows; r++) {
            double x = table[r * columns + c];
            sum += x;
            squares += x * x;
        }
        variance[c] = (squares - sum * sum / rows) / (rows - 1);
        }""",
        lambda: [np.zeros(12288, np.float32), reals(3000, 12288)],
        lambda: [((96,), (128,), (3000, 12288))],
    ),
    Work(
        "a binary search",
        """(int* places, const float* sorted, const float* wanted, int size, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= n) return;
        float key = wanted[i];
        int low = 0, high = size;
        while (low < high) {
            int middle = (low + high) / 2;
            if (sorted[middle] < key) low = middle + 1;
            else high = middle;
        }
        places[i] = low;
        }""",
        lambda: [np.zeros(2 * M, np.int32), np.linspace(0, 1, 3000000, dtype=np.float32), reals(2 * M)],
        lambda: [((2 * M // 256,), (256,), (3000000, 2 * M))],
    ),
    Work(
        "a FIR filter",
        """(float* filtered, const float* signal, const float* taps) {
        __shared__ float window[256 + 64], weights[64];
        int t = threadIdx.x, i = blockIdx.x * 256 + t;
        window[t] = signal[i];
        if (t < 64) {
            window[256 + t] = signal[i + 256];
            weights[t] = taps[t];
        }
        __syncthreads();
        float sum = 0;
        #pragma unroll
        for (int j = 0; j < 64; j++) sum += weights[j] * window[t + j];
        filtered[i] = sum;
        }""",
        lambda: [np.zeros(16 * M, np.float32), reals(16 * M + 64), reals(64)],
        lambda: [((16 * M // 256,), (256,), ())],
    ),
    Work(
        "a softmax, a warp to a row",
        """(float* shares, const float* scores, int rows) {
        int lane = threadIdx.x % 32, row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
        if (row >= rows) return;
        float x[8], top = -1e30f, sum = 0;
        for (int j = 0; j < 8; j++) {
            x[j] = scores[row * 256 + j * 32 + lane];
            top = fmaxf(top, x[j]);
        }
        for (int d = 16; d > 0; d /= 2) top = fmaxf(top, __shfl_xor_sync(0xffffffff, top, d));
        for (int j = 0; j < 8; j++) {
            x[j] = expf(x[j] - top);
            sum += x[j];
        }
        for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(0xffffffff, sum, d);
        for (int j = 0; j < 8; j++) shares[row * 256 + j * 32 + lane] = x[j] / sum;
        }""",
        lambda: [np.zeros((100000, 256), np.float32), reals(100000, 256)],
        lambda: [((25000,), (128,), (100000,))],
    ),
    Work(
        "distances to the nearest airport",
        """(float* nearest, const float* places, const float* airports, int n, int count) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= n) return;
        float latitude = places[i], longitude = places[n + i], best = 1e30f;
        for (int a = 0; a < count; a++) {
            float u = sinf(0.5f * (airports[a] - latitude)), v = sinf(0.5f * (airports[count + a] - longitude));
            float h = u * u + cosf(latitude) * cosf(airports[a]) * v * v;
            best = fminf(best, 12742.0f * asinf(sqrtf(h)));
        }
        nearest[i] = best;
        }""",
        lambda: [np.zeros(M, np.float32), reals(2, M), reals(2, 60)],
        lambda: [((M // 256,), (256,), (M, 60))],
    ),
    Work(
        "pi by throwing darts",
        """(unsigned long long* total, int throws) {
        unsigned state = (blockIdx.x * blockDim.x + threadIdx.x + 1) * 2654435761u;
        int hits = 0;
        for (int j = 0; j < throws; j++) {
            state ^= state << 13; state ^= state >> 17; state ^= state << 5;
            float x = (state >> 8) * (1.0f / 16777216);
            state ^= state << 13; state ^= state >> 17; state ^= state << 5;
            float y = (state >> 8) * (1.0f / 16777216);
            hits += x * x + y * y < 1.0f;
        }
        for (int d = 16; d > 0; d /= 2) hits += __shfl_down_sync(0xffffffff, hits, d);
        if (threadIdx.x % 32 == 0) atomicAdd(total, (unsigned long long)hits);
        }""",
        lambda: [np.zeros(1, np.uint64)],
        lambda: [((2048,), (256,), (500,))],
    ),
    Work(
        "Kepler's equation in doubles",
        """(double* anomalies, const double* orbits, int n, int steps) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= n) return;
        double mean = 6.283185307179586 * orbits[i], e = 0.7 * orbits[n + i], angle = mean;
        for (int s = 0; s < steps; s++) angle -= (angle - e * sin(angle) - mean) / (1.0 - e * cos(angle));
        anomalies[i] = angle;
        }""",
        lambda: [np.zeros(3 * M), reals(2, 3 * M).astype(np.float64)],
        lambda: [((3 * M // 256,), (256,), (3 * M, 8))],
    ),
    Work(
        "Lorenz paths",
        """(float* ends, const float* starts, int n, int steps) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= n) return;
        float x = starts[i], y = starts[n + i], z = starts[2 * n + i];
        for (int s = 0; s < steps; s++) {
            float dx = 10.0f * (y - x), dy = x * (28.0f - z) - y, dz = x * y - 2.6666667f * z;
            x += 0.002f * dx;
            y += 0.002f * dy;
            z += 0.002f * dz;
        }
        ends[i] = x; ends[n + i] = y; ends[2 * n + i] = z;
        }""",
        lambda: [np.zeros((3, 400000), np.float32), reals(3, 400000)],
        lambda: [((3125,), (128,), (400000, 2000))],
    ),
    Work(
        "Fermat's test for primes",
        """(unsigned char* passes, const int* halves, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= n) return;
        unsigned candidate = 2u * halves[i] + 5;
        unsigned long long power = 1, base = 2;
        for (unsigned e = candidate - 1; e > 0; e >>= 1) {
            if (e & 1) power = power * base % candidate;
            base = base * base % candidate;
        }
        passes[i] = power == 1;
        }""",
        lambda: [np.zeros(2 * M, np.uint8), integers(1 << 30, 2 * M)],
        lambda: [((2 * M // 256,), (256,), (2 * M,))],
    ),
    Work(
        "Collatz steps",
        """(int* lengths, const int* starts, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= n) return;
        long long x = starts[i] + 1;
        int steps = 0;
        while (x != 1) {
            if (x % 2 == 0) x /= 2;
            else x = 3 * x + 1;
            steps++;
        }
        lengths[i] = steps;
        }""",
        lambda: [np.zeros(M, np.int32), integers(10000000, M)],
        lambda: [((M // 256,), (256,), (M,))],
    ),
    Work(
        "the nearest centre, for k-means",
        """(int* labels, const float* points, const float* centres, int n) {
        __shared__ float centre[64 * 8];
        for (int j = threadIdx.x; j < 64 * 8; j += blockDim.x) centre[j] = centres[j];
        __syncthreads();
        int i = blockIdx.x * blockDim.x + threadIdx.x, label = 0;
        if (i >= n) return;
        float p[8], best = 1e30f;
        for (int d = 0; d < 8; d++) p[d] = points[d * n + i];
        for (int c = 0; c < 64; c++) {
            float distance = 0;
            for (int d = 0; d < 8; d++) distance += (p[d] - centre[c * 8 + d]) * (p[d] - centre[c * 8 + d]);
            if (distance < best) { best = distance; label = c; }
        }
        labels[i] = label;
        }""",
        lambda: [np.zeros(3 * M, np.int32), reals(8, 3 * M), reals(64, 8)],
        lambda: [((3 * M // 256,), (256,), (3 * M,))],
    ),
    Work(
        "keeping the small values",
        """(float* kept, int* counts, const float* x) {
        __shared__ int count;
        int lane = threadIdx.x % 32, start = blockIdx.x * 4096;
        if (threadIdx.x == 0) count = 0;
        __syncthreads();
        for (int j = threadIdx.x; j < 4096; j += blockDim.x) {
            float value = x[start + j];
            unsigned votes = __ballot_sync(0xffffffff, value < 0.3f);
            int first = 0;
            if (lane == 0) first = atomicAdd(&count, __popc(votes));
            first = __shfl_sync(0xffffffff, first, 0);
            if (value < 0.3f) kept[start + first + __popc(votes & ((1u << lane) - 1))] = value;
        }
        __syncthreads();
        if (threadIdx.x == 0) counts[blockIdx.x] = count;
        }""",
        lambda: [np.zeros(24 * M, np.float32), np.zeros(6144, np.int32), reals(24 * M)],
        lambda: [((6144,), (512,), ())],
    ),
    Work(
        "spreading charges on a mesh",
        """(float* mesh, const float* places, int n, int side) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= n) return;
        float x = places[i] * (side - 2), y = places[n + i] * (side - 2);
        int column = (int)x, row = (int)y, cell = row * side + column;
        float u = x - column, v = y - row;
        atomicAdd(&mesh[cell], (1 - u) * (1 - v));
        atomicAdd(&mesh[cell + 1], u * (1 - v));
        atomicAdd(&mesh[cell + side], (1 - u) * v);
        atomicAdd(&mesh[cell + side + 1], u * v);
        }""",
        lambda: [np.zeros((512, 512), np.float32), reals(2, 4 * M)],
        lambda: [((4 * M // 256,), (256,), (4 * M, 512))],
    ),
    Work(
        "an FFT in each block",
        """(float2* spectra, const float2* signals) {
        __shared__ float re[1024], im[1024];
        int t = threadIdx.x, start = blockIdx.x * 1024;
        for (int j = t; j < 1024; j += 512) {
            float2 z = signals[start + j];
            int reversed = __brev(j) >> 22;
            re[reversed] = z.x; im[reversed] = z.y;
        }
        __syncthreads();
        for (int span = 1; span < 1024; span *= 2) {
            int j = t & (span - 1), a = 2 * (t - j) + j, b = a + span;
            float angle = -3.14159265f * j / span, c = __cosf(angle), s = __sinf(angle);
            float x = c * re[b] - s * im[b], y = s * re[b] + c * im[b];
            re[b] = re[a] - x; im[b] = im[a] - y;
            re[a] += x; im[a] += y;
            __syncthreads();
        }
        for (int j = t; j < 1024; j += 512) spectra[start + j] = make_float2(re[j], im[j]);
        }""",
        lambda: [np.zeros((8192, 1024, 2), np.float32), reals(8192, 1024, 2)],
        lambda: [((8192,), (512,), ())],
    ),
    Work(
        "a running median, by insertion",
        """(float* medians, const float* signal, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= n) return;
        float sorted[21];
        for (int j = 0; j < 21; j++) {
            float value = signal[i + j];
            int place = j;
            while (place > 0 && sorted[place - 1] > value) {
                sorted[place] = sorted[place - 1];
                place--;
            }
            sorted[place] = value;
        }
        medians[i] = sorted[10];
        }""",
        lambda: [np.zeros(2 * M, np.float32), reals(2 * M + 20)],
        lambda: [((2 * M // 128,), (128,), (2 * M,))],
    ),
    Work(
        "the Game of Life on small boards",
        """(unsigned char* after, const unsigned char* before, int generations) {
        __shared__ unsigned char board[2][32][32];
        int x = threadIdx.x, y = threadIdx.y, i = blockIdx.x * 1024 + y * 32 + x;
        board[0][y][x] = before[i];
        __syncthreads();
        for (int g = 0; g < generations; g++) {
            int now = g & 1, around = 0;
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++)
                    if (dx != 0 || dy != 0) around += board[now][(y + dy) & 31][(x + dx) & 31];
            board[1 - now][y][x] = around == 3 || (around == 2 && board[now][y][x]);
            __syncthreads();
        }
        after[i] = board[generations & 1][y][x];
        }""",
        lambda: [np.zeros((1000, 32, 32), np.uint8), integers(2, 1000, 32, 32, dtype=np.uint8)],
        lambda: [((1000,), (32, 32), (50,))],
    ),
    Work(
        "edit distances, a thread to a pair",
        """(int* distances, const unsigned char* a, const unsigned char* b, int pairs, int length) {
        int p = blockIdx.x * blockDim.x + threadIdx.x;
        if (p >= pairs) return;
        int row[65];
        for (int j = 0; j <= length; j++) row[j] = j;
        for (int i = 1; i <= length; i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= length; j++) {
                int swapped = diagonal + (a[p * length + i - 1] != b[p * length + j - 1]);
                diagonal = row[j];
                row[j] = min(swapped, min(row[j], row[j - 1]) + 1);
            }
        }
        distances[p] = row[length];
        }""",
        lambda: [np.zeros(102400, np.int32), *integers(4, 2, 102400, 40, dtype=np.uint8)],
        lambda: [((800,), (128,), (102400, 40))],
    ),
    Work(
        "local alignments, a warp to a pair",
        """(int* scores, const unsigned char* probes, const unsigned char* targets, int length) {
        int lane = threadIdx.x % 32, pair = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
        int letter = probes[pair * 32 + lane], here = 0, diagonal = 0, best = 0;
        for (int step = 0; step < length + 31; step++) {
            int above = __shfl_up_sync(0xffffffff, here, 1), j = step - lane;
            if (lane == 0) above = 0;
            if (j >= 0 && j < length) {
                int matched = diagonal + (letter == targets[pair * length + j] ? 2 : -3);
                here = max(max(matched, 0), max(above, here) - 4);
                best = max(best, here);
            }
            diagonal = above;
        }
        for (int d = 16; d > 0; d /= 2) best = max(best, __shfl_down_sync(0xffffffff, best, d));
        if (lane == 0) scores[pair] = best;
        }""",
        lambda: [
            np.zeros(32768, np.int32),
            integers(4, 32768, 32, dtype=np.uint8),
            integers(4, 32768, 400, dtype=np.uint8),
        ],
        lambda: [((8192,), (128,), (400,))],
    ),
    Work(
        "knapsacks, one to a block",
        """(int* best, const int* weights, const int* values, int items) {
        __shared__ int table[2][2048];
        for (int room = threadIdx.x; room < 2048; room += blockDim.x) table[0][room] = 0;
        __syncthreads();
        for (int i = 0; i < items; i++) {
            int weight = weights[blockIdx.x * items + i] + 1, value = values[blockIdx.x * items + i], old = i & 1;
            for (int room = threadIdx.x; room < 2048; room += blockDim.x) {
                int worth = table[old][room];
                if (room >= weight) worth = max(worth, table[old][room - weight] + value);
                table[1 - old][room] = worth;
            }
            __syncthreads();
        }
        if (threadIdx.x == 0) best[blockIdx.x] = table[items & 1][2047];
        }""",
        lambda: [np.zeros(64, np.int32), integers(200, 64, 500), integers(1000, 64, 500)],
        lambda: [((64,), (256,), (500,))],
    ),
    Work(
        "counting k-mers",
        """(int* counts, const unsigned char* genome, int n, int size) {
        for (int i = blockIdx.x * blockDim.x + threadIdx.x; i + size <= n; i += gridDim.x * blockDim.x) {
            unsigned forward = 0, backward = 0;
            for (int j = 0; j < size; j++) {
                unsigned base = genome[i + j];
                forward = forward << 2 | base;
                backward |= (3 - base) << (2 * j);
            }
            atomicAdd(&counts[min(forward, backward)], 1);
        }
        }""",
        lambda: [np.zeros(4**11, np.int32), integers(4, 12000000, dtype=np.uint8)],
        lambda: [((2048,), (256,), (12000000, 11))],
    ),
]
