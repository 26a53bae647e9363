// Linked into every program. It forwards each call to the simulator, and then does as it is told until the call returns.
// process.py is the other end, and describes the messages.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <windows.h>
static SRWLOCK mutex;
#define lock() AcquireSRWLockExclusive(&mutex)
#define unlock() ReleaseSRWLockExclusive(&mutex)
#define descriptor(number) _open_osfhandle(number, _O_BINARY)
#define map(address, size) VirtualAlloc(address, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)
#define unmap(address, size) VirtualFree(address, 0, MEM_RELEASE)
#else
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
#define lock() pthread_mutex_lock(&mutex)
#define unlock() pthread_mutex_unlock(&mutex)
#define descriptor(number) (number)
#define unmap munmap
static void* map(void* address, size_t size) {
    void* pages = mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}
#endif

typedef unsigned long long Word;
enum { RETURN, READ, WRITE, PRINT, MAP, UNMAP, EXIT };
enum { MOST_WATCHED = 256, FIRST_DEVICE_BIT = 59 };

// instrument.py makes the program keep the first up to date, and test each address against the second.
volatile int __rawsim_place;
struct { Word start, size, count, ranges[MOST_WATCHED][2]; } __rawsim_watched;
static int requests = -1, replies, lifeline;

static void transfer(int writing, void* data, Word size) {
    for (char* at = data; size;) {
        unsigned most = size < 1 << 30 ? size : 1 << 30;
        long done = writing ? write(requests, at, most) : read(replies, at, most);
        if (done < 0 && errno == EINTR) continue;
        if (done <= 0) _exit(1);
        at += done, size -= done;
    }
}

static void send_message(const char* name, const void* data, Word size) {
    Word head[16] = {__rawsim_place, size};
    strncpy((char*)(head + 2), name, sizeof head - 2 * sizeof(Word));
    transfer(1, head, sizeof head);
    transfer(1, (void*)data, size);
}

// Crash here if the memory is not there, and not in the middle of a message.
static void probe(volatile char* at, Word size, int writing) {
    for (Word done = 0; done < size + 4095 && size; done += 4096) {
        volatile char* byte = at + (done < size ? done : size - 1);
        char value = *byte;
        if (writing) *byte = value;
    }
}

static void report_signal(int number) {
    Word word = number;
    signal(number, SIG_DFL);
    send_message("signal", &word, sizeof word);
    if (number != SIGINT) fflush(stdout);
    _exit(128 + number);
}

// The read ends when the simulator does, however that happens.
static void* end_with_the_simulator(void* unused) {
    char byte;
    while (read(lifeline, &byte, 1) < 0 && errno == EINTR) {}
    _exit(1);
}

static void start(void) {
    char* numbers = getenv("RAWSIM_PIPES");
    if (!numbers) fputs("This program needs the simulator. Start it with `wavefront run`.\n", stderr), _exit(1);
    requests = descriptor(strtoll(numbers, &numbers, 10));
    replies = descriptor(strtoll(numbers, &numbers, 10));
    lifeline = descriptor(strtoll(numbers, &numbers, 10));
    int signals[] = {SIGSEGV, SIGFPE, SIGILL, SIGABRT, SIGINT};
#ifdef _WIN32
    setvbuf(stdout, NULL, _IONBF, 0);
    setvbuf(stderr, NULL, _IONBF, 0);
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
    for (int k = 0; k < 5; k++) signal(signals[k], report_signal);
    CreateThread(NULL, 0, (LPTHREAD_START_ROUTINE)end_with_the_simulator, NULL, 0, NULL);
#else
    setvbuf(stdout, NULL, _IOLBF, 0);
    static char spare_stack[1 << 17];  // for when the crash is that the stack is full
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    struct sigaction action = {.sa_handler = report_signal, .sa_flags = SA_ONSTACK};
    for (int k = 0; k < 5; k++) sigaction(signals[k], &action, NULL);
    sigaction(SIGBUS, &action, NULL);
    sigaction(SIGTRAP, &action, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, end_with_the_simulator, NULL);
#endif
    Word watched = (Word)&__rawsim_watched;
    send_message("start", &watched, sizeof watched);
}

__attribute__((constructor)) static void start_once(void) {
    if (requests < 0) start();
}

int __rawsim_call(const char* name, int count, const Word* words) {
    lock();
    start_once();
    send_message(name, words, count * sizeof(Word));
    for (;;) {
        struct { Word order; char* address; Word size; } reply;
        transfer(0, &reply, sizeof reply);
        switch (reply.order) {
        case RETURN: unlock(); return reply.size;
        case READ: probe(reply.address, reply.size, 0), send_message("", reply.address, reply.size); break;
        case WRITE: probe(reply.address, reply.size, 1), transfer(0, reply.address, reply.size); break;
        case MAP: reply.address = map(reply.address, reply.size), send_message("", &reply.address, sizeof(Word)); break;
        case UNMAP: unmap(reply.address, reply.size); break;
        case EXIT: fflush(NULL), _exit(1);
        case PRINT:
            reply.address = malloc(reply.size);
            transfer(0, reply.address, reply.size);
            fwrite(reply.address, 1, reply.size, stdout);
            free(reply.address);
        }
    }
}

// The program is about to use an address that is the device's, or lies among the watched ranges.
void __rawsim_touch(Word address, int how) {
    int found = address >> FIRST_DEVICE_BIT != 0;
    for (Word k = 0; k < __rawsim_watched.count && !found; k++)
        found = address - __rawsim_watched.ranges[k][0] < __rawsim_watched.ranges[k][1];
    if (found) __rawsim_call("touch", 2, (Word[]){address, how});
}

// The sizes of recent allocations on the host's heap, by their addresses. A later one may take an earlier one's place.
static struct { Word address, size; } heap[4096];
#define PLACE(address) heap[(address >> 4 ^ address >> 16) % 4096]
void __rawsim_note_size(void* start, Word size) {
    Word address = (Word)start;
    PLACE(address).address = address, PLACE(address).size = size;
}
Word __rawsim_room(Word address, Word known) {
    return known == -1ull && PLACE(address).address == address ? PLACE(address).size : known;
}

// clang calls these before main(). In place of a file's GPU code, build.py gives it the file's number.
Word __cudaRegisterFatBinary(char** wrapper) { return atoi(wrapper[1]); }
void __cudaRegisterFatBinaryEnd(Word unit) {}
void __cudaUnregisterFatBinary(Word unit) {}
void __cudaRegisterFunction(Word unit, Word stub, char* name) {
    __rawsim_call("registerKernel", 4, (Word[]){unit, stub, (Word)name, strlen(name)});
}
void __cudaRegisterVar(Word unit, Word variable, char* name, char* same, int external, Word size) {
    __rawsim_call("registerVariable", 5, (Word[]){unit, variable, (Word)name, strlen(name), size});
}
