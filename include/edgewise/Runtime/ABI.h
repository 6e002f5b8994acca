//===- ABI.h - What generated code and the runtime agree on -----*- C++ -*-===//
//
// The runtime owns the traversal of a graph: it checks the edges, groups them,
// cuts the work into tasks and runs those on its threads. Generated kernels own
// the arithmetic of one task. The `ewrt` dialect mirrors this file.
//
// A function that fails sets `EwrtCall::status`. Generated code then returns at
// once, and the runtime frees whatever the call still holds.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_RUNTIME_ABI_H
#define EDGEWISE_RUNTIME_ABI_H

#include "edgewise/Runtime/Runtime.h"

#include <cstdint>

/// The part of a call in progress that generated code reads and writes.
struct EwrtCall {
  EwStatus status;
  const EwTensor *arguments;
  EwTensor *results;
};

struct EwrtGraph;
struct EwrtHalo;

/// How many entries past the end of a task's lists of sources, destinations and
/// edges may be read, so that a kernel can prefetch without a bounds check.
constexpr int64_t kEwrtLookahead = 64;

/// Every array on an accelerator starts at a multiple of this many bytes.
constexpr int64_t kEwrtDeviceAlignment = 16;

/// Stands for the slot of work that no binding keeps.
constexpr int64_t kEwrtNoSlot = -1;

//===----------------------------------------------------------------------===//
// Tasks
//
// A task is a sequence of 8-byte words, as `ewrt.unpack` reads them.
//===----------------------------------------------------------------------===//

template <typename T>
struct EwrtSpan {
  T *data;
  int64_t size;
};

/// Edges in the order of a sweep.
struct EwrtEdgeList {
  EwrtSpan<const uint32_t> sources;
  /// The caller's number for each edge. Empty if that is its position here.
  EwrtSpan<const uint32_t> ids;
};

/// Visits the consecutive edges from `firstId` on.
struct EwrtEdgesTask {
  int64_t firstId;
  EwrtSpan<const int64_t> sources;
  EwrtSpan<const int64_t> destinations;
};

/// Reduces consecutive edges into state `part` of `states`, which holds nothing
/// yet if `isFirst`.
struct EwrtBlockTask {
  EwrtEdgesTask edges;
  int64_t part;
  int64_t isFirst;
  EwrtSpan<char> states;
};

/// Computes the points `[begin, end)` of a dense loop.
struct EwrtDenseTask {
  int64_t begin;
  int64_t end;
};

/// Computes the rows `[begin, end)`. Row `v` has the edges at positions
/// `[offsets[v], offsets[v + 1])`.
struct EwrtRowsTask {
  int64_t begin;
  int64_t end;
  EwrtSpan<const uint32_t> offsets;
  EwrtEdgeList edges;
  /// Each row's destination. Empty if that is its number here.
  EwrtSpan<const uint32_t> destinations;
  /// Where each row's edges begin when all are sorted by destination.
  EwrtSpan<const uint32_t> firstSlots;
};

/// A row that is reduced in parts. Each part has a state: the values of all the
/// kernel's reducers.
struct EwrtLongRow {
  int64_t row;
  int64_t degree;
  int64_t numParts;
  EwrtSpan<char> states;
};

/// Reduces the edges at positions `[begin, end)` into state `part`.
struct EwrtPartTask {
  EwrtLongRow row;
  int64_t part;
  int64_t begin;
  int64_t end;
  EwrtEdgeList edges;
};

/// Reduces ungrouped edges into the accumulators of their destinations.
struct EwrtBatchTask {
  EwrtSpan<const uint32_t> destinations;
  EwrtEdgeList edges;
};

/// Starts or finishes the accumulators of the rows `[begin, end)`.
struct EwrtRangeTask {
  int64_t begin;
  int64_t end;
  EwrtSpan<const uint32_t> degrees;
};

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

template <typename Task>
using EwrtKernel = void (*)(EwrtCall *, const void *captures, const Task *);

/// One sweep over a long row. `combine` reduces all states, in order, into the
/// first, where later sweeps read them. The last sweep's also ends the row.
struct EwrtLongRowKernels {
  EwrtKernel<EwrtPartTask> part;
  EwrtKernel<EwrtLongRow> combine;
};

/// A reduction that needs no grouping, because its result holds its
/// accumulators, one state to a row.
struct EwrtDirectKernels {
  EwrtKernel<EwrtRangeTask> start;
  EwrtKernel<EwrtBatchTask> accumulate;
  EwrtKernel<EwrtRangeTask> finish;
  char *accumulators;
};

/// A computation for each destination.
struct EwrtRowSweep {
  const void *captures;
  /// The elements computed for each edge, as a measure of its cost.
  int64_t width;
  int64_t stateBytes;
  EwrtKernel<EwrtRowsTask> rows;
  EwrtSpan<const EwrtLongRowKernels> sweeps;
  /// Null if the edges must be grouped.
  const EwrtDirectKernels *direct;
};

//===----------------------------------------------------------------------===//
// Tiles of edges
//===----------------------------------------------------------------------===//

/// A tile's capacity is a multiple of this many edges, and the room for each of
/// its states of this many bytes. So all begin on a cache line.
constexpr int64_t kEwrtTileAlignment = 64;

/// Launches each stage on `tile`, which has `count` edges. `scratch` has room
/// for the locals of `capacity` edges.
struct EwrtTileTask {
  EwrtGraph *tile;
  int64_t count;
  int64_t capacity;
  EwrtSpan<char> scratch;
};

/// Visits the edges of a tile in its slots `[begin, end)`. `edges` has its ids.
struct EwrtStageTask {
  int64_t begin;
  int64_t end;
  EwrtSpan<const uint32_t> destinations;
  EwrtEdgeList edges;
};

/// Like `EwrtBlockTask`, for the edges of a tile.
struct EwrtStageBlockTask {
  EwrtStageTask edges;
  int64_t part;
  int64_t isFirst;
  EwrtSpan<char> states;
};

/// Says which edges make a tile.
enum class EwrtTileCut : int64_t {
  /// Consecutive ones, in the caller's order.
  Edges,
  /// All those of some destinations.
  Rows,
  /// Some of those of one destination.
  Pieces,
};

struct EwrtTiledSweep {
  const void *captures;
  EwrtKernel<EwrtTileTask> body;
  /// The most edges of a tile, unless they are one whole row.
  int64_t size;
  EwrtTileCut cut;
  /// The bytes of the locals of one edge.
  int64_t scratchBytes;
  /// The room for one state of each stage that reduces all edges.
  int64_t stateBytes;
};

//===----------------------------------------------------------------------===//
// Graphs
//===----------------------------------------------------------------------===//

/// One end of every edge, as the caller gave it.
struct EwrtIndices {
  const void *data;
  int64_t size;
  /// 4 or 8, or 0 if the edges have no ends.
  int64_t elementBytes;
  /// Valid indices are in `[0, bound)`.
  int64_t bound;
  /// What errors call this array.
  const char *name;
  EwPlace place;
};

//===----------------------------------------------------------------------===//
// Accelerators
//===----------------------------------------------------------------------===//

/// Kernels are compiled for this compute capability, in tenths, and run on
/// later ones.
constexpr int64_t kEwrtMinCapability = 75;

/// All the kernels of a compiled function.
struct EwrtGpuCode {
  const char *ptx;
  /// Tells it from all other code.
  const char *hash;
};

/// Kernels lay their threads out for warps of this size.
constexpr int64_t kEwrtWarpSize = 32;

/// A block has whole warps, and at most this many threads.
constexpr int64_t kEwrtMaxBlockSize = 256;

/// A row of more edges than this is long, and is reduced in parts of this
/// length. Changing it changes the bits of such rows' sums.
constexpr int64_t kEwrtGpuPartLength = 256;

struct EwrtGpuKernel {
  const EwrtGpuCode *code;
  const char *name;
};

/// One end of every edge, as words of 32 bits. A kernel reads every `stride`th.
struct EwrtGpuIndices {
  EwrtSpan<const void> words;
  int64_t stride;
};

struct EwrtGpuEdges {
  int64_t size;
  EwrtGpuIndices sources;
  EwrtGpuIndices destinations;
};

struct EwrtGpuRows {
  /// As in `EwrtRowsTask`.
  EwrtSpan<uint32_t> offsets;
  EwrtSpan<uint32_t> sources;
  EwrtSpan<uint32_t> ids;
  /// For each long row, its number and its first part.
  EwrtSpan<uint32_t> longRows;
  EwrtSpan<uint32_t> firstParts;
  /// For each part, its place in `longRows`.
  EwrtSpan<uint32_t> partOwners;
  /// A state for each part, and one for each long row.
  EwrtSpan<char> states;
  EwrtSpan<char> totals;
};

/// Rows in an order in which those that share a warp take equally long.
struct EwrtGpuBalancedRows {
  /// Its lists of long rows and parts may have room to spare.
  EwrtGpuRows rows;
  /// How many long rows there are, and how many parts.
  EwrtSpan<uint32_t> counts;
  /// For each row, by falling degree: its number and the two offsets of its
  /// edges.
  EwrtSpan<uint32_t> segments;
};

/// Says which kernels a sweep has, and their tasks.
enum class EwrtTraversal : int64_t {
  /// One, with no task.
  Dense,
  /// One, with `EwrtGpuEdges`.
  Edges,
  /// One with `EwrtGpuEdges`, a number of parts and their states. One with that
  /// number, those states and room for them merged by `kEwrtGpuPartLength`.
  Total,
  /// One for the short rows, and for each pass one for the parts of long rows
  /// and one that combines them. All with `EwrtGpuRows`. Only modules before
  /// version 3 have it.
  Grouped,
  /// Like that with `EwrtGpuBalancedRows`, but the first kernel also takes the
  /// parts of the first pass.
  Balanced,
};

struct EwrtGuard {
  const char *where;
  const char *message;
};

/// A kernel's parameters are the captures, a span with a word for each guard,
/// and its task. It lowers a guard's word to 1 plus the edge at which that
/// fails.
struct EwrtGpuSweep {
  EwrtTraversal traversal;
  EwPlace place;
  const EwrtGpuCode *code;
  EwrtSpan<const char *const> kernels;
  EwrtSpan<const int64_t> captures;
  EwrtSpan<const EwrtGuard> guards;
  /// For each row, edge or part, or for all of a dense sweep.
  int64_t numThreads;
  int64_t stateBytes;
};

/// A product of row-major matrices. That of f16 or bf16 is formed in f32.
struct EwrtMatmul {
  /// The operands' `EwDType`.
  int64_t dtype;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  const void *left;
  int64_t isLeftTransposed;
  const void *right;
  int64_t isRightTransposed;
  void *result;
};

//===----------------------------------------------------------------------===//
// Parallel work
//===----------------------------------------------------------------------===//

/// A contiguous array on the host.
struct EwrtArray {
  char *data;
  int64_t elementBytes;
  int64_t rank;
  int64_t *shape;
};

/// A function to call once for each place.
struct EwrtParallelDo {
  const char *where;
  /// An `EwPlaceKind`. For a part on a GPU, the body's `cuda:0` is that GPU.
  int64_t kind;
  int64_t numPlaces;
  void (*body)(EwrtCall *);
  /// The body gets its share of the rows of the first `numSplit`, and all of
  /// the others.
  EwrtSpan<const EwrtArray> arguments;
  int64_t numSplit;
  /// Get their shapes, and data that the call owns.
  EwrtSpan<EwrtArray> results;
};

//===----------------------------------------------------------------------===//
// Ranks
//===----------------------------------------------------------------------===//

/// An allgather or a reduce_scatter.
struct EwrtCollective {
  int64_t isReduction;
  /// Empty for the world.
  EwrtSpan<const int64_t> group;
  int64_t dtype;
  const EwrtArray *block;
};

/// One end of a rank's edges, as `ewrt.halo` describes it.
struct EwrtHaloEnd {
  /// Their bound is not used.
  EwrtIndices indices;
  int64_t firstRow;
  int64_t endRow;
  /// Null if the indices are split by node.
  const int64_t *edgeNumbers;
  int64_t isOwned;
  int64_t copy;
};

//===----------------------------------------------------------------------===//
// Entry points
//
// `where` is a source location for error messages.
//===----------------------------------------------------------------------===//

extern "C" {

/// Makes `message` this thread's last error, and returns `status`.
EW_API EwStatus ewrtSetError(EwStatus status, const char *message);

/// Fails the call. `{0}` to `{9}` in `format` stand for `values`.
EW_API void ewrtFail(EwrtCall *call, const char *where, const char *format,
                     const int64_t *values);

/// Notes, from any thread of a sweep, that `edge` cannot be computed. The sweep
/// goes on, and then fails with the lowest such edge. -1 stands for no edge.
EW_API void ewrtReportEdge(EwrtCall *call, const char *where,
                           const char *message, int64_t edge);

EW_API void *ewrtAllocate(EwrtCall *call, const char *where, EwPlace place,
                          int64_t elementBytes, int64_t rank,
                          const int64_t *shape);

/// Like that, for the buffer that the function returns at `position`.
EW_API void *ewrtAllocateResult(EwrtCall *call, const char *where,
                                EwPlace place, int64_t elementBytes,
                                int64_t rank, const int64_t *shape,
                                int64_t position);

EW_API void ewrtFree(EwrtCall *call, void *data);

/// Copies an array between two layouts, or a contiguous one between two places.
/// Strides count elements.
EW_API void ewrtCopy(EwrtCall *call, int64_t elementBytes, int64_t rank,
                     const int64_t *shape, EwPlace from, const char *source,
                     const int64_t *sourceStrides, EwPlace to, char *target,
                     const int64_t *targetStrides);

/// Returns 1 if the binding has no array in `slot` for `key`; `ewrtCacheStore`
/// must then give it one. The call holds that array until it ends.
EW_API int64_t ewrtCacheMiss(EwrtCall *call, int64_t slot, const int64_t *key,
                             int64_t keySize);

EW_API void ewrtCacheStore(EwrtCall *call, int64_t slot, EwPlace place,
                           const char *data, int64_t bytes);

EW_API const void *ewrtCacheLoad(EwrtCall *call, int64_t slot);

/// Returns the number of places that `ewGetPlaces` gives.
EW_API int64_t ewrtCountPlaces(EwrtCall *call, const char *where,
                               const char *type, int64_t count);

EW_API const EwDeviceProperties *
ewrtGetProperties(EwrtCall *call, const char *where, EwPlace place);

/// Runs all parts at once, and joins the rows of their results in order.
EW_API void ewrtParallelDo(EwrtCall *call, const EwrtParallelDo *work);

/// Returns the largest index plus one, or 0 if there is none. A binding keeps
/// the answer under `slot`.
EW_API int64_t ewrtIndexBound(EwrtCall *call, const char *where, int64_t slot,
                              const EwrtIndices *indices);

/// Returns a graph, which is checked and grouped when a sweep first needs it.
/// A binding keeps it under `slot` for as long as the bounds stay the same.
/// With `copy` the indices need not outlive this function.
EW_API EwrtGraph *ewrtGraphCreate(EwrtCall *call, const char *where,
                                  int64_t slot, int64_t copy,
                                  const EwrtIndices *sources,
                                  const EwrtIndices *destinations);

EW_API void ewrtGraphRelease(EwrtCall *call, EwrtGraph *graph);

EW_API void ewrtGraphCheck(EwrtCall *call, EwrtGraph *graph);

/// Runs `kernel` on ranges that make up `[0, size)`. Each point computes
/// `width` elements.
EW_API void ewrtForRange(EwrtCall *call, int64_t size, const void *captures,
                         int64_t width, EwrtKernel<EwrtDenseTask> kernel);

/// Reduces all edges as one long row, whose parts depend only on their number.
EW_API void ewrtSweepTotal(EwrtCall *call, EwrtGraph *graph,
                           const void *captures, int64_t width,
                           int64_t stateBytes, EwrtKernel<EwrtBlockTask> block,
                           EwrtKernel<EwrtLongRow> combine);

/// Runs `kernel` on every edge, in no particular order.
EW_API void ewrtSweepEdges(EwrtCall *call, EwrtGraph *graph,
                           const void *captures, int64_t width,
                           EwrtKernel<EwrtEdgesTask> kernel);

/// Runs `sweep` on every destination.
EW_API void ewrtSweepRows(EwrtCall *call, EwrtGraph *graph,
                          const EwrtRowSweep *sweep);

/// Like that, for a sweep that reads arrays at its sources which may still be
/// arriving. Of the `numWords` words of its captures, those at `arriving` are
/// their addresses, each followed by its number of rows.
EW_API void ewrtSweepRowsEarly(EwrtCall *call, EwrtGraph *graph,
                               const EwrtRowSweep *sweep, int64_t numWords,
                               const int64_t *arriving, int64_t numArriving);

/// Returns once all the rows of the array at `data` are there.
EW_API void ewrtAwait(EwrtCall *call, const void *data);

/// Runs the body of `sweep` on each tile of `graph`, on any thread. It is also
/// run on empty tiles, in which the reductions over all edges begin and end.
EW_API void ewrtSweepTiles(EwrtCall *call, EwrtGraph *graph,
                           const EwrtTiledSweep *sweep);

// The launches in that body. Each is like its `ewrtSweep` namesake.
EW_API void ewrtTileEdges(EwrtCall *call, EwrtGraph *tile, const void *captures,
                          int64_t width, EwrtKernel<EwrtStageTask> kernel);
EW_API void ewrtTileRows(EwrtCall *call, EwrtGraph *tile,
                         const EwrtRowSweep *sweep);
EW_API void ewrtTileTotal(EwrtCall *call, EwrtGraph *tile, const void *captures,
                          int64_t width, int64_t stateBytes,
                          EwrtKernel<EwrtStageBlockTask> block,
                          EwrtKernel<EwrtLongRow> combine);

/// Queues `sweep` on its GPU. `graph` is null if it is dense.
EW_API void ewrtGpuSweep(EwrtCall *call, EwrtGraph *graph,
                         const EwrtGpuSweep *sweep);

EW_API void ewrtMatmul(EwrtCall *call, EwPlace place, const EwrtMatmul *matmul);

EW_API int64_t ewrtGetWorld(EwrtCall *call, const char *where,
                            int64_t wantsSize);

/// Returns data that the call owns. A reduction reads `numRows`; both set it.
EW_API void *ewrtCollective(EwrtCall *call, const char *where,
                            const EwrtCollective *collective, int64_t *numRows);

// These implement the ops of the same names. A halo lasts until its site makes
// another.
EW_API EwrtHalo *ewrtHaloCreate(EwrtCall *call, const char *where, int64_t site,
                                int64_t isStatic, const EwrtHaloEnd *end);
EW_API void ewrtHaloCheck(EwrtCall *call, const char *where, EwrtHalo *halo,
                          int64_t bound);
EW_API int64_t ewrtHaloCount(EwrtCall *call, const char *where, EwrtHalo *halo,
                             int64_t isShared);
EW_API void ewrtHaloList(EwrtCall *call, const char *where, EwrtHalo *halo,
                         int64_t isShared, int32_t *list);
EW_API void ewrtHaloMove(EwrtCall *call, const char *where, EwrtHalo *halo,
                         int64_t isShared, int64_t dtype,
                         const EwrtArray *source, char *target);
/// Starts what that does without `isShared`, and makes `target` an arrival.
EW_API void ewrtHaloStart(EwrtCall *call, const char *where, EwrtHalo *halo,
                          int64_t dtype, const EwrtArray *source, char *target);
EW_API int64_t ewrtNodeCount(EwrtCall *call, int64_t first, int64_t end,
                             int64_t whole);
EW_API void ewrtNodeList(EwrtCall *call, int64_t first, int64_t *list,
                         int64_t size);

} // extern "C"

#endif // EDGEWISE_RUNTIME_ABI_H
