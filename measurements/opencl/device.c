#include "device.h"

#include <err.h>

#define CHECK(call) check(call, #call)

static void check(cl_int status, const char *what) {
  if (status != CL_SUCCESS)
    errx(1, "OpenCL error %d from %s", status, what);
}

static cl_device_id find_device(cl_device_type type) {
  enum { MAX_PLATFORMS = 8 };
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint count;
  CHECK(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count));
  for (cl_uint p = 0; p < count && p < MAX_PLATFORMS; p++) {
    cl_device_id id;
    if (clGetDeviceIDs(platforms[p], type, 1, &id, NULL) == CL_SUCCESS)
      return id;
  }
  errx(1, "no OpenCL platform has a %s", type == CL_DEVICE_TYPE_GPU ? "GPU" : "CPU");
}

Device device_open(cl_device_type type, const char *source, const char *name) {
  cl_device_id id = find_device(type);
  cl_int status;
  Device device = {clCreateContext(NULL, 1, &id, NULL, NULL, &status)};
  check(status, "clCreateContext");
  device.queue = clCreateCommandQueue(device.context, id, 0, &status);
  check(status, "clCreateCommandQueue");
  cl_program program = clCreateProgramWithSource(device.context, 1, &source, NULL, &status);
  check(status, "clCreateProgramWithSource");
  if (clBuildProgram(program, 1, &id, "-cl-std=CL1.2", NULL, NULL) != CL_SUCCESS) {
    static char log[1 << 16];
    clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    errx(1, "%s does not build:\n%s", name, log);
  }
  device.kernel = clCreateKernel(program, name, &status);
  check(status, "clCreateKernel");
  return device;
}

static cl_mem create_buffer(Device *device, const Argument *a) {
  cl_int status;
  cl_mem buffer = clCreateBuffer(device->context, CL_MEM_READ_WRITE, argument_bytes(a), NULL, &status);
  check(status, "clCreateBuffer");
  // All ones is a NaN, so a real that the kernel fails to write cannot pass the comparison.
  cl_uchar poison = 0xff;
  CHECK(clEnqueueFillBuffer(device->queue, buffer, &poison, 1, 0, argument_bytes(a), 0, NULL, NULL));
  return buffer;
}

void device_bind(Device *device, const Problem *problem) {
  for (int i = 0; i < MAX_ARGUMENTS; i++) {
    const Argument *a = &problem->arguments[i];
    if (a->role == SCALAR) {
      CHECK(clSetKernelArg(device->kernel, i, sizeof(cl_int), &(cl_int){a->count}));
    } else if (a->role == SCRATCH) {
      CHECK(clSetKernelArg(device->kernel, i, argument_bytes(a), NULL));
    } else if (is_buffer(a)) {
      device->buffers[i] = create_buffer(device, a);
      CHECK(clSetKernelArg(device->kernel, i, sizeof(cl_mem), &device->buffers[i]));
    }
  }
}

void device_unbind(Device *device) {
  for (int i = 0; i < MAX_ARGUMENTS; i++) {
    if (device->buffers[i])
      CHECK(clReleaseMemObject(device->buffers[i]));
    device->buffers[i] = NULL;
  }
}

void device_run(Device *device, Problem *problem, const size_t group[2], bool transfer) {
  const Argument *a = problem->arguments;
  for (int i = 0; transfer && i < MAX_ARGUMENTS; i++)
    if (is_read(&a[i]))
      CHECK(clEnqueueWriteBuffer(device->queue, device->buffers[i], CL_FALSE, 0,
                                 argument_bytes(&a[i]), a[i].data, 0, NULL, NULL));
  size_t global[] = {problem->extent[0], problem->extent[1]};
  CHECK(clEnqueueNDRangeKernel(device->queue, device->kernel, global[1] ? 2 : 1, NULL, global, group,
                               0, NULL, NULL));
  for (int i = 0; transfer && i < MAX_ARGUMENTS; i++)
    if (is_written(&a[i]))
      CHECK(clEnqueueReadBuffer(device->queue, device->buffers[i], CL_FALSE, 0,
                                argument_bytes(&a[i]), a[i].data, 0, NULL, NULL));
  CHECK(clFinish(device->queue));
}
