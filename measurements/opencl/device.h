// One kernel on one OpenCL device. Any OpenCL error ends the process with a message.
#pragma once

#include "../common/problem.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

typedef struct {
  cl_context context;
  cl_command_queue queue;
  cl_kernel kernel;
  cl_mem buffers[MAX_ARGUMENTS];
} Device;

// Builds the kernel `name` for the first device of that type on any platform.
Device device_open(cl_device_type type, const char *source, const char *name);

// Creates the problem's buffers on the device and sets the kernel's arguments.
void device_bind(Device *device, const Problem *problem);
void device_unbind(Device *device);

// Runs the kernel once and waits for it. With `transfer`, copies inputs in and results out too.
void device_run(Device *device, Problem *problem, const size_t group[2], bool transfer);
