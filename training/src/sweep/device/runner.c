// Lists the OpenCL devices, or times one launch on one of them. It answers in the file `answer`.
//
//   runner
//   runner DEVICE SOURCE OPTIONS KERNEL REPEATS COPIED GLOBAL,.. LOCAL,.. ROLE:BYTES...
//
// The timed launches copy the share COPIED of each buffer, from 0 to 1.
// Argument K starts as the file `K`, and what the kernel first makes of it goes to `K.result`.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 256, FIRST_ARGUMENT = 9 };

typedef struct {
  size_t bytes;
  bool is_read, is_written;
  void *input, *result;
  cl_mem buffer;
} Argument;

typedef struct {
  cl_command_queue queue;
  cl_kernel kernel;
  cl_uint dimensions, count;
  size_t global[3], local[3];
  Argument *arguments;
} Launch;

static _Noreturn void fail(const char *format, ...) {
  va_list values;
  va_start(values, format);
  fputs("error: ", stderr);
  vfprintf(stderr, format, values);
  fputc('\n', stderr);
  exit(1);
}

static void check(cl_int status, const char *step) {
  switch (status) {
  case CL_SUCCESS: return;
  case CL_INVALID_WORK_GROUP_SIZE:
  case CL_INVALID_WORK_ITEM_SIZE:
    fail("the work-group is too large for the device, or does not divide the global size");
  case CL_INVALID_ARG_SIZE:
  case CL_INVALID_ARG_VALUE:
  case CL_INVALID_MEM_OBJECT: fail("an argument does not have its parameter's type");
  default: fail("OpenCL error %d while %s", status, step);
  }
}

static void *allocate(size_t bytes) {
  void *memory = calloc(bytes + 1, 1);
  if (!memory)
    fail("cannot allocate %zu bytes", bytes);
  return memory;
}

static FILE *open_file(const char *name, const char *mode) {
  FILE *file = fopen(name, mode);
  if (!file)
    fail("cannot open '%s': %m", name);
  return file;
}

static void *read_file(const char *name) {
  FILE *file = open_file(name, "rb");
  fseek(file, 0, SEEK_END);
  size_t bytes = ftell(file);
  rewind(file);
  void *contents = allocate(bytes);
  if (fread(contents, 1, bytes, file) != bytes)
    fail("cannot read '%s'", name);
  fclose(file);
  return contents;
}

// With no driver installed, asking for the platforms fails.
static cl_uint find_devices(cl_device_id *devices) {
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint platform_count = 0, count = 0, found;
  clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
  for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
    cl_uint room = MAX_DEVICES - count;
    if (!clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, room, devices + count, &found))
      count += found < room ? found : room;
  }
  return count;
}

static void describe(cl_device_id device, FILE *answer) {
  cl_device_type type;
  char name[1024];
  check(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL), "listing devices");
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "listing devices");
  name[strcspn(name, "\r\n")] = 0;
  const char *kind = type & CL_DEVICE_TYPE_CPU ? "CPU" : type & CL_DEVICE_TYPE_GPU ? "GPU" : "other";
  fprintf(answer, "%s %s\n", kind, name);
}

static cl_kernel build(cl_context context, cl_device_id device, char **words) {
  const char *source = read_file(words[0]), *options = words[1], *name = words[2];
  cl_int status;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status, "reading the source");
  if (clBuildProgram(program, 1, &device, options, NULL, NULL) != CL_SUCCESS) {
    size_t bytes = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = allocate(bytes);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    fail("the driver cannot build it: %s", log);
  }
  cl_kernel kernel = clCreateKernel(program, name, &status);
  check(status, "finding the kernel");
  return kernel;
}

static bool has_role(const char *word, const char *role) { return !strncmp(word, role, strlen(role)); }

static void bind(Launch *launch, cl_context context, cl_uint index, const char *word) {
  Argument *argument = &launch->arguments[index];
  argument->bytes = strtoull(strchr(word, ':') + 1, NULL, 10);
  argument->is_read = has_role(word, "in:") || has_role(word, "inout:");
  argument->is_written = has_role(word, "out:") || has_role(word, "inout:");
  char name[32];
  snprintf(name, sizeof name, "%u", index);
  argument->input = has_role(word, "local:") ? NULL : read_file(name);
  if (!argument->is_read && !argument->is_written) {
    check(clSetKernelArg(launch->kernel, index, argument->bytes, argument->input), "passing a value");
    return;
  }
  cl_int status;
  argument->result = argument->is_written ? allocate(argument->bytes) : NULL;
  argument->buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                    argument->bytes, argument->input, &status);
  check(status, "creating a buffer");
  check(clSetKernelArg(launch->kernel, index, sizeof(cl_mem), &argument->buffer), "passing a buffer");
}

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

// OpenCL has no copy of nothing.
static size_t part(const Argument *argument, double share) {
  size_t bytes = argument->bytes * share;
  return bytes ? bytes : 1;
}

static double time_once(const Launch *launch, double copied) {
  const Argument *first = launch->arguments, *end = first + (copied > 0 ? launch->count : 0);
  double start = now_ms();
  for (const Argument *a = first; a < end; a++)
    if (a->is_read)
      check(clEnqueueWriteBuffer(launch->queue, a->buffer, CL_FALSE, 0, part(a, copied), a->input, 0, NULL, NULL),
            "copying to the device");
  check(clEnqueueNDRangeKernel(launch->queue, launch->kernel, launch->dimensions, NULL, launch->global,
                               launch->local[0] ? launch->local : NULL, 0, NULL, NULL),
        "launching");
  for (const Argument *a = first; a < end; a++)
    if (a->is_written)
      check(clEnqueueReadBuffer(launch->queue, a->buffer, CL_FALSE, 0, part(a, copied), a->result, 0, NULL, NULL),
            "copying from the device");
  check(clFinish(launch->queue), "running");
  return now_ms() - start;
}

static void save_results(const Launch *launch) {
  for (cl_uint index = 0; index < launch->count; index++) {
    const Argument *argument = &launch->arguments[index];
    if (!argument->is_written)
      continue;
    char name[32];
    snprintf(name, sizeof name, "%u.result", index);
    FILE *file = open_file(name, "wb");
    if (fwrite(argument->result, 1, argument->bytes, file) != argument->bytes || fclose(file))
      fail("cannot write '%s': %m", name);
  }
}

static void time_launch(cl_device_id device, int argc, char **argv, FILE *answer) {
  cl_int status;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "opening the device");
  Launch launch = {.queue = clCreateCommandQueue(context, device, 0, &status)};
  check(status, "creating a queue");
  launch.kernel = build(context, device, argv + 2);
  size_t *global = launch.global, *local = launch.local, required[3];
  launch.dimensions = sscanf(argv[7], "%zu,%zu,%zu", global, global + 1, global + 2);
  sscanf(argv[8], "%zu,%zu,%zu", local, local + 1, local + 2);
  check(clGetKernelWorkGroupInfo(launch.kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                 sizeof required, required, NULL),
        "asking for the work-group size");
  if (required[0])
    memcpy(local, required, sizeof required);

  launch.count = argc - FIRST_ARGUMENT;
  launch.arguments = allocate(launch.count * sizeof(Argument));
  for (cl_uint index = 0; index < launch.count; index++)
    bind(&launch, context, index, argv[FIRST_ARGUMENT + index]);
  // Drivers allocate and finish compiling in the first run.
  time_once(&launch, 1);
  save_results(&launch);
  for (int repeat = atoi(argv[5]); repeat > 0; repeat--)
    fprintf(answer, "%.6f\n", time_once(&launch, atof(argv[6])));
}

int main(int argc, char **argv) {
  cl_device_id devices[MAX_DEVICES];
  cl_uint count = find_devices(devices);
  FILE *answer = open_file("answer", "w");
  if (argc < FIRST_ARGUMENT)
    for (cl_uint index = 0; index < count; index++)
      describe(devices[index], answer);
  else if ((cl_uint)atoi(argv[1]) < count)
    time_launch(devices[atoi(argv[1])], argc, argv, answer);
  else
    fail("the device is gone");
  if (fclose(answer))
    fail("cannot write the answer: %m");
}
