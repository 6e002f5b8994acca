//===- Runtime.h - C API of the Edgewise runtime ------------------*- C -*-===//
//
// Calls compiled functions. The runtime links no LLVM, never ends its host
// process, and may be used from several threads at once.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_RUNTIME_RUNTIME_H
#define EDGEWISE_RUNTIME_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EW_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/// Returns the release that this library is of, as `MAJOR.MINOR.PATCH`.
EW_API const char *ewGetVersion(void);

//===----------------------------------------------------------------------===//
// Errors
//===----------------------------------------------------------------------===//

typedef enum EwStatus {
  EW_OK = 0,
  /// A wrong type, shape or value, or a file that cannot be read or written.
  EW_INVALID_ARGUMENT = 1,
  /// An index outside the rows that it reads or writes.
  EW_OUT_OF_RANGE = 2,
  EW_OUT_OF_MEMORY = 3,
  /// IR that does not parse, verify or compile.
  EW_INVALID_PROGRAM = 4,
  /// A failure of the system, such as a thread that cannot be started.
  EW_SYSTEM_ERROR = 5,
  /// A place that this machine does not have.
  EW_NO_DEVICE = 6,
  /// A member of a collective that has not arrived.
  EW_TIMEOUT = 7,
  /// A call that its `EwInterruptCheck` has ended.
  EW_INTERRUPTED = 8,
} EwStatus;

/// Returns the message of this thread's latest failure. It stays valid until
/// the thread's next failure.
EW_API const char *ewGetLastError(void);

//===----------------------------------------------------------------------===//
// Places
//===----------------------------------------------------------------------===//

typedef enum EwPlaceKind { EW_CPU = 0, EW_CUDA = 1 } EwPlaceKind;

/// Where data lives and kernels run. All zeros is the host.
typedef struct EwPlace {
  EwPlaceKind kind;
  /// Counts visible devices, as their driver does. 0 for the CPU.
  int32_t index;
} EwPlace;

/// Parses `cpu`, `cuda:N` or `gpu:N`, in any letter case. The place need not
/// exist.
EW_API EwStatus ewPlaceParse(const char *text, EwPlace *place);

/// Places for parallel work: the first `count` GPUs, or the CPU `count` times.
typedef struct EwPlaces {
  EwPlaceKind kind;
  int64_t count;
} EwPlaces;

/// `type` is `cpu`, `cuda`, or `auto` for CUDA if there is any. A `count` of 0
/// means every GPU, or every core that this process may use. Fails with
/// `EW_NO_DEVICE`, and says why, if there is no GPU or there are too few.
EW_API EwStatus ewGetPlaces(const char *type, int64_t count, EwPlaces *places);

typedef struct EwDeviceProperties {
  /// The compute capability; 0.0 for the CPU.
  int64_t major;
  int64_t minor;
  /// In bytes.
  int64_t totalMemory;
  /// For the CPU, the cores that this process may use.
  int64_t multiProcessorCount;
  /// The CPU has 1, 1 and 0.
  int64_t warpSize;
  int64_t maxThreadsPerBlock;
  int64_t sharedMemoryPerBlock;
  int64_t nameLength;
  /// Ends in a null.
  char name[256];
} EwDeviceProperties;

/// Properties are read once for each device.
EW_API EwStatus ewGetDeviceProperties(EwPlace place,
                                      EwDeviceProperties *properties);

typedef enum EwDriverState {
  /// There is no driver, or it has found no GPU.
  EW_DRIVER_ABSENT = 0,
  /// There is one, which nothing in this process has started.
  EW_DRIVER_IDLE = 1,
  /// It has been started, with or without success.
  EW_DRIVER_STARTED = 2,
} EwDriverState;

/// Unlike any other question about GPUs, this does not start CUDA, which a
/// forked child could then not use.
EW_API EwDriverState ewGetDriverState(void);

/// Does what the first call at `place` would, and with `multiplies` what the
/// first matmul would. So it fails, and says why, if the place cannot be used.
EW_API EwStatus ewStartDevice(EwPlace place, bool multiplies);

//===----------------------------------------------------------------------===//
// Sharing a GPU with a framework
//
// Each setting holds for one thread and one GPU.
//===----------------------------------------------------------------------===//

/// Makes this thread queue its work for a GPU on `*stream`, a `CUstream` of the
/// device's primary context. Calls then return without waiting for results on
/// that GPU, and freed memory is reused in that stream's order. If `stream`
/// itself is null, the thread goes back to the runtime's own stream, and its
/// calls wait.
///
/// What the runtime has allocated may be passed to calls on any stream: they
/// follow the call that made it, and its release follows them.
EW_API EwStatus ewSetStream(EwPlace place, void *const *stream);

/// Waits for what this thread's stream at `place` has been given.
EW_API EwStatus ewSynchronize(EwPlace place);

typedef struct EwAllocator {
  /// Returns memory for use on `stream`, aligned to 256 bytes, or null if there
  /// is no room. `bytes` is never 0.
  void *(*allocate)(void *context, size_t bytes, void *stream);
  /// Called on any thread. Work on the memory's stream may still be using it,
  /// and that stream must last until then.
  void (*deallocate)(void *context, void *data);
  void *context;
} EwAllocator;

/// Makes this thread take all its memory on a GPU from a copy of `*allocator`:
/// results, temporaries and what bindings keep. Null goes back to the pool.
EW_API EwStatus ewSetAllocator(EwPlace place, const EwAllocator *allocator);

/// Lets cuBLAS round the factors of an f32 matmul to TF32. It is off at first.
EW_API EwStatus ewAllowTF32(EwPlace place, bool isAllowed);

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

typedef enum EwDType {
  EW_F16 = 0,
  EW_BF16 = 1,
  EW_F32 = 2,
  EW_F64 = 3,
  EW_I32 = 4,
  /// Also stands for MLIR's `index`.
  EW_I64 = 5,
  /// One byte, 0 or 1.
  EW_BOOL = 6,
  EW_I8 = 7,
  EW_UI8 = 8,
  EW_I16 = 9,
} EwDType;

/// Returns the type's name as IR spells it, or null if there is no such type.
EW_API const char *ewDTypeGetName(EwDType dtype);

/// Returns the bytes of one element, or 0 if there is no such type.
EW_API size_t ewDTypeGetSize(EwDType dtype);

enum {
  EW_MAX_RANK = 16,
  /// In an `EwParameter`, an extent that is known only at run time.
  EW_DYNAMIC = -1,
};

/// A dense, row-major array. A scalar has rank 0.
typedef struct EwTensor {
  void *data;
  EwDType dtype;
  int32_t rank;
  int64_t shape[EW_MAX_RANK];
  EwPlace place;
} EwTensor;

/// Points `tensor->data` at new, uninitialised, cache-line-aligned memory for
/// the tensor's type, shape and place.
EW_API EwStatus ewTensorAllocate(EwTensor *tensor);

/// Frees the data of a result or of an allocated tensor, and nulls it.
EW_API void ewTensorFree(EwTensor *tensor);

/// Copies the elements of `source` to `target`, which has the same type and
/// shape, at any place. Returns when they have arrived.
EW_API EwStatus ewTensorCopy(const EwTensor *source, const EwTensor *target);

/// Makes `clone` a new copy of `source` at `place`, and waits as a call does.
/// Unless `strides` is null, it says how many elements apart the neighbours
/// along each axis of `source` lie.
EW_API EwStatus ewTensorClone(const EwTensor *source, const int64_t *strides,
                              EwPlace place, EwTensor *clone);

//===----------------------------------------------------------------------===//
// Edges on a GPU
//
// `ends` are the sources and the destinations: vectors of one length, of i32 or
// i64. The caller frees the results, which are on the same GPU.
//===----------------------------------------------------------------------===//

typedef struct EwIndexFacts {
  /// No index lies outside these. Without any, they are 0 and -1.
  int64_t lowest;
  int64_t highest;
  /// If set, no index is less than the one before.
  bool isAscending;
} EwIndexFacts;

typedef struct EwEdgeSurvey {
  EwIndexFacts facts[2];
  /// For each end, a hash of its indices and their order, whatever their type.
  uint64_t fingerprints[2][2];
  int64_t numLoops;
} EwEdgeSurvey;

/// Waits, once, for a survey of the edges. Unless `copies` is null, it gets the
/// low 32 bits of both ends, as i32.
EW_API EwStatus ewEdgesSurvey(const EwTensor *ends, EwEdgeSurvey *survey,
                              EwTensor *copies);

/// Gives `results` both ends of the edges that are no loops, and then of a loop
/// for each of the first `numNewLoops` nodes. Ends and results are of i32, and
/// `numLoops` is their survey's. It waits as a call does.
///
/// Unless `origins` is null, it gets each result's position among the given
/// edges, as i64. For a new loop, that is its node's last loop's, or -1.
EW_API EwStatus ewEdgesReplaceLoops(const EwTensor *ends, int64_t numLoops,
                                    int64_t numNewLoops, EwTensor *results,
                                    EwTensor *origins);

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

/// How the rows of a sharded function's tensor are split between the ranks.
enum {
  /// Every rank has all of it.
  EW_WHOLE = 0,
  /// A rank has those of its nodes: a range, unless `ewSetPartition` lists
  /// them.
  EW_BY_NODE = 1,
  /// A rank has its edges, in their order. Plus the number of a set of edges.
  EW_BY_EDGE = 2,
};

/// What an argument is. Most roles are those of a sharded function, where the
/// arguments that sharding has added come after the program's own.
typedef enum EwRole {
  EW_VALUE = 0,
  /// Destinations. A rank must have just the edges that end in its range.
  EW_OWNER = 1,
  /// The rank's range of nodes. The last rank's may end at `INT64_MAX`.
  EW_FIRST_NODE = 2,
  EW_END_NODE = 3,
  /// For each of the rank's edges, its position in the whole set.
  EW_EDGE_NUMBERS = 4,
  /// The rows of all ranks, for each argument that is split, in order.
  EW_WHOLE_ROWS = 5,
  /// A tensor whose elements are not read, so that its data may be null. Only
  /// a gradient of `ewProgramDifferentiateResults` has such arguments.
  EW_SHAPE_ONLY = 6,
} EwRole;

/// The type of an argument or result.
typedef struct EwParameter {
  EwDType dtype;
  int32_t rank;
  int64_t shape[EW_MAX_RANK];
  /// Whether this is an `{ew.static}` argument.
  bool isStatic;
  EwPlace place;
  int32_t split;
  EwRole role;
} EwParameter;

typedef struct EwSignature {
  const char *name;
  size_t numArguments;
  const EwParameter *arguments;
  size_t numResults;
  const EwParameter *results;
} EwSignature;

struct EwrtCall;

/// A compiled function.
typedef struct EwFunction {
  EwSignature signature;
  void (*entry)(struct EwrtCall *);
} EwFunction;

typedef struct EwCallStats {
  /// Time spent on work that a binding keeps for later calls.
  int64_t prepareNanoseconds;
  /// The most memory held at once, without arguments, results and grouped
  /// graphs.
  int64_t peakTempBytes;
  /// The tensors that went from one place to another.
  int64_t numTransfers;
  int64_t transferredBytes;
  /// The first GPU that the call used, or else the host.
  EwPlace gpu;
  /// What collectives brought from other ranks.
  int64_t receivedBytes;
} EwCallStats;

/// Calls `function`. Arguments are never written. On success the caller owns
/// the results, which alias nothing; on failure there is nothing to free.
/// `stats` may be null.
EW_API EwStatus ewCall(const EwFunction *function, const EwTensor *arguments,
                       size_t numArguments, EwTensor *results,
                       size_t numResults, EwCallStats *stats);

/// Like `ewCall`, but writes into the caller's `results`, which must have the
/// right types, shapes and places, and overlap nothing else of the call. On
/// failure their elements are undefined.
EW_API EwStatus ewCallInto(const EwFunction *function,
                           const EwTensor *arguments, size_t numArguments,
                           const EwTensor *results, size_t numResults,
                           EwCallStats *stats);

/// A function with its static arguments. It keeps the work that depends only
/// on them from call to call.
typedef struct EwBinding EwBinding;

/// Binds the `{ew.static}` arguments of `function`, given in order. They are
/// not copied: their data and the function must stay alive and unchanged until
/// the binding is destroyed.
EW_API EwStatus ewBindingCreate(const EwFunction *function,
                                const EwTensor *staticArguments,
                                size_t numStaticArguments, EwBinding **binding);

/// Makes `binding` share its checked and grouped graphs with the other bindings
/// that ask for this, wherever they are bound to the same arrays. It must come
/// before the binding's first call.
EW_API void ewBindingShareGraphs(EwBinding *binding);

/// Promises facts about the indices that are static argument `number`, counted
/// among those, so that no call waits to check them. False ones lead to wild
/// accesses. It must come before the binding's first call.
EW_API EwStatus ewBindingAssume(EwBinding *binding, size_t number,
                                const EwIndexFacts *facts);

/// Like `ewCall`, given only the arguments that are not static.
EW_API EwStatus ewBindingCall(EwBinding *binding, const EwTensor *arguments,
                              size_t numArguments, EwTensor *results,
                              size_t numResults, EwCallStats *stats);

/// Like `ewCallInto`, given only the arguments that are not static.
EW_API EwStatus ewBindingCallInto(EwBinding *binding, const EwTensor *arguments,
                                  size_t numArguments, const EwTensor *results,
                                  size_t numResults, EwCallStats *stats);

EW_API void ewBindingDestroy(EwBinding *binding);

//===----------------------------------------------------------------------===//
// Modules
//===----------------------------------------------------------------------===//

/// A file of `edgewise-compile`, loaded.
typedef struct EwModule EwModule;

/// A module is a shared library, so load only those that you trust. Fails if
/// its format is newer than this runtime, or if it needs more than this CPU
/// has.
EW_API EwStatus ewModuleLoad(const char *path, EwModule **module);

/// Finds the function `name` or, if that is null, `main` or the only one. It
/// lives as long as the module.
EW_API EwStatus ewModuleGetFunction(const EwModule *module, const char *name,
                                    const EwFunction **function);

/// Returns the module's functions, and stores their number in `count`. They
/// live as long as the module.
EW_API const EwFunction *ewModuleListFunctions(const EwModule *module,
                                               size_t *count);

EW_API int64_t ewModuleGetFormatVersion(const EwModule *module);

EW_API void ewModuleDestroy(EwModule *module);

//===----------------------------------------------------------------------===//
// Ranks
//===----------------------------------------------------------------------===//

typedef struct EwWorld {
  int32_t rank;
  int32_t size;
} EwWorld;

/// If a launcher such as `mpirun` has started this process, loads MPI, and
/// starts it unless the host program has. Otherwise the world is one rank.
/// Fails, as collectives do, if the launcher has started other ranks than
/// these, as `torchrun` does. With `ewSetTransport`, it gives that one's world.
EW_API EwStatus ewGetWorld(EwWorld *world);

/// Like that, but gives the ranks that this process can reach, whatever the
/// launcher has started.
EW_API EwStatus ewGetReachableWorld(EwWorld *world);

/// Gives the GPU of this process's local rank, counted round the visible ones.
/// `isRank` says whether a launcher has started it, even if there is no GPU.
EW_API EwStatus ewGetLocalGPU(EwPlace *place, bool *isRank);

/// Sets how long a collective waits for a member. The default is
/// `EDGEWISE_TIMEOUT`, or 600. After a timeout all collectives fail.
EW_API EwStatus ewSetTimeout(double seconds);

EW_API EwStatus ewGetTimeout(double *seconds);

/// Memory on the host.
typedef struct EwBytes {
  void *data;
  size_t size;
} EwBytes;

/// A host program's way to reach its other ranks.
typedef struct EwTransport {
  EwWorld world;
  /// Sends each of `count` ranks a block, and receives one from each. The
  /// caller is one of them, and both its own blocks are empty. It returns a
  /// null message, or one that stays valid until its next call.
  const char *(*exchange)(void *context, const int32_t *ranks, size_t count,
                          const EwBytes *sent, const EwBytes *received);
  void *context;
} EwTransport;

/// Makes all later collectives use a copy of `*transport`, in place of MPI.
/// Null goes back to that. No collective may be running.
EW_API EwStatus ewSetTransport(const EwTransport *transport);

/// Blocks that are on their way between the members of a group.
typedef struct EwTransfer EwTransfer;

/// Starts to send each member a block, and to receive one from each, of the
/// size that it sends. An empty group is the world. The blocks must last until
/// `ewTransferEnd` has succeeded, and for good if that fails.
EW_API EwStatus ewTransferBegin(const int32_t *group, size_t groupSize,
                                const EwBytes *sent, const EwBytes *received,
                                EwTransfer **transfer);

/// Waits for a transfer, and destroys it.
EW_API EwStatus ewTransferEnd(EwTransfer *transfer);

/// An argument on the host whose rows are not all there yet: `numOwn` of them,
/// from `firstOwn` on, are this rank's, and the others are on their way.
typedef struct EwArrival {
  void *data;
  int64_t numRows;
  int64_t rowBytes;
  int64_t firstOwn;
  int64_t numOwn;
  /// Where the rank's rows are, or null if they are in `data` already. A call
  /// copies those of them that it cannot read in place.
  const void *own;
  /// Waits for the other rows, and returns whether they have come.
  bool (*wait)(void *context);
  void *context;
} EwArrival;

/// Tells this thread's next call that some of its `{ew.arriving}` arguments are
/// `arrivals`, which are copied. It waits for them as late as it can, if at
/// all. A `count` of 0 takes that back, as after a call that was refused.
EW_API EwStatus ewExpectArrivals(const EwArrival *arrivals, size_t count);

/// Gives the nodes of sharded functions to `owners`, one rank for each, in
/// place of ranges. Any later node is the last rank's, and a rank has its nodes
/// in their order. All ranks must give the same, before any binding's first
/// call. Null goes back to ranges, which a module before format version 3 must
/// have.
EW_API EwStatus ewSetPartition(const int32_t *owners, int64_t numNodes);

/// Joins the rows of the members' blocks, on the host, in the group's order. An
/// empty group is the world. The caller frees `result`.
EW_API EwStatus ewAllgather(const EwTensor *block, const int32_t *group,
                            size_t groupSize, EwTensor *result);

/// Like that for the world, but only rank 0 gets any rows.
EW_API EwStatus ewGather(const EwTensor *block, EwTensor *result);

/// Tells the other ranks that this one gives up, so that their collectives
/// fail. Of the ranks that call it, it returns true on one, which should say
/// why.
EW_API bool ewAnnounceFailure(void);

/// One collective of a compiled function, as this rank sees it.
typedef struct EwExchange {
  const char *where;
  const char *what;
  int64_t rowBytes;
  /// The rows that cross to or from other ranks if all are exchanged, and if
  /// only the needed ones are. The latter is -1 if there is no plan.
  int64_t allRows;
  int64_t neededRows;
  /// Whether only the needed ones were.
  bool isPlanned;
} EwExchange;

typedef void (*EwExchangeObserver)(const EwExchange *exchange, void *context);

/// Makes this thread's calls report each collective, unless `observer` is null.
EW_API void ewObserveExchanges(EwExchangeObserver observer, void *context);

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

enum { EW_MAX_THREADS = 1024 };

/// Sets how many threads a call uses, the caller's included. 0 restores the
/// default: the cores that this process may use. Results do not depend on it.
EW_API EwStatus ewSetNumThreads(int32_t count);

EW_API int32_t ewGetNumThreads(void);

/// Calls `work(context)` on up to `count` threads, and waits for them. OpenMP's
/// `GOMP_parallel` is such a function; `flags` is 0.
typedef void (*EwTeam)(void (*work)(void *), void *context, unsigned count,
                       unsigned flags);

/// Makes this thread's calls run on the host's threads, which would otherwise
/// spin on the cores that the runtime's own need. Null goes back to those.
EW_API void ewBorrowThreads(EwTeam team);

/// Returns whether the call that is running should end.
typedef bool (*EwInterruptCheck)(void *context);

/// Makes this thread's calls ask `check`, on this thread and about ten times a
/// second, whether to end with `EW_INTERRUPTED`. Null turns that off.
EW_API void ewSetInterruptCheck(EwInterruptCheck check, void *context);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // EDGEWISE_RUNTIME_RUNTIME_H
