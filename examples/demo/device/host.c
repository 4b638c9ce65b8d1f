// Runs each kernel of kernels.cl at several sizes, on the device that the generated header picks.
//
//   host kernels.cl

#include "kernels.cl.device.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROUP = 64, MAX_DEVICES = 16 };

typedef struct {
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  char name[256];
} Device;

static void check(cl_int status) {
  if (status != CL_SUCCESS)
    errx(1, "OpenCL error %d", status);
}

// The first device of that type. Without one, the last device of any type stands in.
static cl_device_id find_device(cl_device_type wanted) {
  cl_platform_id platforms[MAX_DEVICES];
  cl_device_id devices[MAX_DEVICES], last = NULL;
  cl_uint platform_count, count;
  check(clGetPlatformIDs(MAX_DEVICES, platforms, &platform_count));
  for (cl_uint p = 0; p < platform_count && p < MAX_DEVICES; p++) {
    if (!clGetDeviceIDs(platforms[p], wanted, 1, devices, NULL))
      return devices[0];
    if (!clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count))
      last = devices[(count < MAX_DEVICES ? count : MAX_DEVICES) - 1];
  }
  return last;
}

static Device open_device(cl_device_type type, const char *source) {
  cl_device_id id = find_device(type);
  cl_int status;
  Device device = {.context = clCreateContext(NULL, 1, &id, NULL, NULL, &status)};
  check(status);
  device.queue = clCreateCommandQueue(device.context, id, 0, &status);
  check(status);
  device.program = clCreateProgramWithSource(device.context, 1, &source, NULL, &status);
  check(status);
  check(clBuildProgram(device.program, 1, &id, "", NULL, NULL));
  check(clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof device.name, device.name, NULL));
  return device;
}

static void launch(const Device *device, const char *name, float parameter, float *values, size_t n) {
  cl_int status;
  size_t bytes = n * sizeof *values, group = GROUP;
  cl_kernel kernel = clCreateKernel(device->program, name, &status);
  check(status);
  cl_mem buffer = clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR, bytes, values, &status);
  check(status);
  check(clSetKernelArg(kernel, 0, sizeof parameter, &parameter));
  check(clSetKernelArg(kernel, 1, sizeof buffer, &buffer));
  check(clEnqueueNDRangeKernel(device->queue, kernel, 1, NULL, &n, &group, 0, NULL, NULL));
  check(clEnqueueReadBuffer(device->queue, buffer, CL_TRUE, 0, bytes, values, 0, NULL, NULL));
  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
}

int main(int argc, char **argv) {
  static char source[1 << 16];
  FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (!file || !fread(source, 1, sizeof source - 1, file))
    errx(2, "expected the path of kernels.cl");
  Device devices[] = {open_device(CL_DEVICE_TYPE_CPU, source), open_device(CL_DEVICE_TYPE_GPU, source)};

  // With a parameter of 2, both kernels take 0.25 to 0.5.
  const char *kernels[] = {"scale", "settle"};
  for (int k = 0; k < 2; k++)
    for (size_t n = GROUP; n <= 1 << 18; n *= 64) {
      float *values = malloc(n * sizeof *values);
      for (size_t i = 0; i < n; i++)
        values[i] = 0.25f;
      size_t transferred = 2 * n * sizeof *values;
      int on_gpu = auspex_gpu_kernels_cl(kernels[k], transferred, GROUP) == 1;
      launch(&devices[on_gpu], kernels[k], 2, values, n);
      if (fabsf(values[n - 1] - 0.5f) > 1e-5f)
        errx(1, "%s gave %g", kernels[k], values[n - 1]);
      printf("%-6s %8zu bytes: %s (%s)\n", kernels[k], transferred, on_gpu ? "GPU" : "CPU", devices[on_gpu].name);
      free(values);
    }
}
