/* A stand-in for libcuda.so.1 with two GPUs: only whether it was initialised, and contexts. */
static int initialised, active[2];

#define NEEDS_INIT if (!initialised) return 3 /* CUDA_ERROR_NOT_INITIALIZED */

int cuInit(unsigned flags) { initialised = 1; return 0; }
int cuDeviceGetCount(int *count) { NEEDS_INIT; *count = 2; return 0; }
int cuDeviceGet(int *device, int index) { NEEDS_INIT; *device = index; return 0; }
int cuCtxGetCurrent(void **context) { NEEDS_INIT; *context = 0; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { NEEDS_INIT; active[device] = 1; return 0; }

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) {
  NEEDS_INIT;
  *is_active = active[device];
  return 0;
}
