/* A libnvidia-ml.so.1 for the real pynvml to load. Every call reads one small file under FOLDER,
 * which gpus.py lays out and names at compile time. A file holds a value, or the name of the error
 * that the call fails with. A GPU that has the folder `contexts` is modelled: see modelled_gpu.py. */
#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum { OK, INVALID = 2, NOT_SUPPORTED, NOT_FOUND = 6, TOO_SMALL, LOST = 15, UNKNOWN = 999 };
enum { TEXT = 256, SLOTS = 7, GPUS = 64 };

/* A handle is 16 * (GPU index + 1), plus the MIG slot + 1 for a slice. 0 is the driver. */
typedef uintptr_t Handle;
typedef struct { unsigned gpu, memory; } Rates;
typedef struct { unsigned long long total, free, used; } Memory;
typedef struct { unsigned pid; unsigned long long memory; unsigned gi, ci; } Process;

static const struct { const char *name; int code; } ERRORS[] = {
    {"NotSupported", NOT_SUPPORTED}, {"NoPermission", 4}, {"DriverNotLoaded", 9},
    {"GpuIsLost", LOST}, {"LibRmVersionMismatch", 18}, {"Unknown", UNKNOWN}};

#define TRY(call) do { int code = (call); if (code) return code; } while (0)

static int load(Handle h, const char *field, char *text) {
  char path[4096];
  int gpu = h / 16 - 1, slot = h % 16 - 1;
  if (!h) snprintf(path, sizeof path, "%s/%s", FOLDER, field);
  else if (slot < 0) snprintf(path, sizeof path, "%s/%d/%s", FOLDER, gpu, field);
  else snprintf(path, sizeof path, "%s/%d/mig%d/%s", FOLDER, gpu, slot, field);
  /* A plain writer, such as Node's writeFile, leaves the file empty for a moment. */
  for (int tries = 0; tries < 100; tries++, usleep(2000)) {
    FILE *file = fopen(path, "r");
    if (!file) return NOT_SUPPORTED;
    char *line = fgets(text, TEXT, file);
    fclose(file);
    if (!line) continue;
    text[strcspn(text, "\n")] = 0;
    for (size_t i = 0; i < sizeof ERRORS / sizeof *ERRORS; i++)
      if (!strcmp(text, ERRORS[i].name)) return ERRORS[i].code;
    return OK;
  }
  return UNKNOWN;
}

static int get(Handle h, const char *field, char *text) {
  if (h && load(h - h % 16, "lost", text) == OK && atoi(text)) return LOST;
  return load(h, field, text);
}

static int number(Handle h, const char *field, double scale, unsigned *out) {
  char text[TEXT];
  TRY(get(h, field, text));
  *out = atof(text) * scale + 0.5;
  return OK;
}

static int string(Handle h, const char *field, char *out, unsigned size) {
  char text[TEXT];
  TRY(get(h, field, text));
  return (unsigned)snprintf(out, size, "%s", text) < size ? OK : TOO_SMALL;
}

int nvmlInitWithFlags(unsigned flags) { char text[TEXT]; return load(0, "driver", text); }
int nvmlShutdown(void) { return OK; }
const char *nvmlErrorString(int code) { return "Stand-in NVML error"; }
int nvmlSystemGetDriverVersion(char *out, unsigned n) { return string(0, "driver", out, n); }
int nvmlDeviceGetCount_v2(unsigned *out) { return number(0, "count", 1, out); }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Handle *out) {
  unsigned count, lost;
  TRY(nvmlDeviceGetCount_v2(&count));
  if (index >= count) return INVALID;
  *out = 16 * (index + 1);
  return number(*out, "lost", 1, &lost);
}

int nvmlDeviceGetHandleByUUID(const char *uuid, Handle *out) {
  unsigned count;
  char text[TEXT];
  TRY(nvmlDeviceGetCount_v2(&count));
  for (*out = 16; *out < 16 * (count + 1); ++*out) {
    int code = get(*out, "uuid", text);
    if (code == LOST) return LOST; /* as the real search does, whichever GPU it was after */
    if (code == OK && !strcmp(text, uuid)) return OK;
  }
  return NOT_FOUND;
}

int nvmlDeviceGetIndex(Handle h, unsigned *out) { *out = h / 16 - 1; return OK; }
int nvmlDeviceGetUUID(Handle h, char *out, unsigned n) { return string(h, "uuid", out, n); }
int nvmlDeviceGetName(Handle h, char *out, unsigned n) { return string(h, "name", out, n); }
int nvmlDeviceGetPowerUsage(Handle h, unsigned *out) { return number(h, "power", 1000, out); }

int nvmlDeviceGetEnforcedPowerLimit(Handle h, unsigned *out) {
  return number(h, "power_limit", 1000, out);
}

int nvmlDeviceGetTemperature(Handle h, unsigned sensor, unsigned *out) {
  return number(h, "temperature", 1, out);
}

int nvmlDeviceGetComputeMode(Handle h, unsigned *out) { return number(h, "compute_mode", 1, out); }

/* The bytes of the modelled contexts whose processes live. */
static double modelled_memory(Handle h) {
  char path[4096];
  double sum = 0;
  snprintf(path, sizeof path, "%s/%d/contexts", FOLDER, (int)(h / 16 - 1));
  DIR *folder = opendir(path);
  for (struct dirent *entry; folder && (entry = readdir(folder));) {
    char text[TEXT] = "";
    int file = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC);
    if (file < 0) continue;
    if (flock(file, LOCK_SH | LOCK_NB) && read(file, text, TEXT - 1) > 0) sum += atof(text);
    close(file);
  }
  if (folder) closedir(folder);
  return sum;
}

/* The percentage of the time since this process last asked that modelled turns have taken. */
static unsigned modelled_utilization(Handle h) {
  static struct { double at, busy; unsigned percent; } seen[GPUS];
  char path[4096];
  double turns[2] = {0, 0};
  struct timespec clock;
  int gpu = h / 16 - 1;
  snprintf(path, sizeof path, "%s/%d/turns", FOLDER, gpu);
  int file = gpu < GPUS ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return 0;
  if (read(file, turns, sizeof turns) != sizeof turns) turns[0] = turns[1] = 0;
  close(file);
  clock_gettime(CLOCK_MONOTONIC, &clock);
  double now = clock.tv_sec + clock.tv_nsec / 1e9;
  double busy = turns[0] - (turns[1] > now ? turns[1] - now : 0); /* less the turns to come */
  if (now - seen[gpu].at > 0.2) {
    double part = (busy - seen[gpu].busy) / (now - seen[gpu].at);
    seen[gpu].percent = part < 0 ? 0 : part > 1 ? 100 : 100 * part + 0.5;
    seen[gpu].at = now;
    seen[gpu].busy = busy;
  }
  return seen[gpu].percent;
}

int nvmlDeviceGetUtilizationRates(Handle h, Rates *out) {
  out->memory = 0;
  TRY(number(h, "utilization", 1, &out->gpu));
  out->gpu += modelled_utilization(h);
  return OK;
}

int nvmlDeviceGetMemoryInfo(Handle h, Memory *out) {
  char total[TEXT], used[TEXT];
  TRY(get(h, "memory_total", total));
  TRY(get(h, "memory_used", used));
  double taken = atof(used) + modelled_memory(h);
  *out = (Memory){atof(total), atof(total) - taken, taken};
  return OK;
}

/* Each entry is a pid, or pid:MiB. */
static int processes(Handle h, const char *field, unsigned *count, Process *out) {
  char text[TEXT], *rest;
  unsigned room = *count;
  TRY(get(h, field, text));
  *count = 0;
  for (char *pid = strtok_r(text, " ", &rest); pid; pid = strtok_r(NULL, " ", &rest), ++*count) {
    char *size = strchr(pid, ':');
    if (*count < room) out[*count] = (Process){atoi(pid), (size ? atoll(size + 1) : 256) << 20, -1, -1};
  }
  return *count > room ? TOO_SMALL : OK;
}

int nvmlDeviceGetComputeRunningProcesses_v3(Handle h, unsigned *count, Process *out) {
  return processes(h, "processes", count, out);
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(Handle h, unsigned *count, Process *out) {
  return processes(h, "graphics", count, out);
}

int nvmlDeviceGetMPSComputeRunningProcesses_v3(Handle h, unsigned *count, Process *out) {
  return processes(h, "mps_clients", count, out);
}

int nvmlDeviceGetComputeRunningProcesses_v2(Handle h, unsigned *count, Process *out) {
  return nvmlDeviceGetComputeRunningProcesses_v3(h, count, out);
}

int nvmlDeviceGetMigMode(Handle h, unsigned *current, unsigned *pending) {
  TRY(number(h, "slices", 1, current));
  *pending = *current = *current > 0;
  return OK;
}

int nvmlDeviceGetMaxMigDeviceCount(Handle h, unsigned *out) { *out = SLOTS; return OK; }

int nvmlDeviceGetMigDeviceHandleByIndex(Handle h, unsigned slot, Handle *out) {
  unsigned slices;
  TRY(number(h, "slices", 1, &slices));
  *out = h + slot + 1;
  return slot < slices ? OK : NOT_FOUND;
}
