// Loads the module of spmm.mlir, binds a graph, and calls it twice.

#include <edgewise/Runtime/Runtime.h>

#include <stdio.h>
#include <stdlib.h>

static void check(EwStatus status) {
  if (status != EW_OK) {
    fprintf(stderr, "error: %s\n", ewGetLastError());
    exit(EXIT_FAILURE);
  }
}

int main(int argc, char **argv) {
  EwModule *module = NULL;
  const EwFunction *function = NULL;
  check(ewModuleLoad(argc > 1 ? argv[1] : "spmm.so", &module));
  check(ewModuleGetFunction(module, "main", &function));

  // The edges are static, so they are checked and grouped once.
  int64_t src[] = {0, 1, 2}, dst[] = {2, 2, 0};
  EwTensor edges[] = {{src, EW_I64, 1, {3}}, {dst, EW_I64, 1, {3}}};
  EwBinding *binding = NULL;
  check(ewBindingCreate(function, edges, 2, &binding));

  float x[3][2] = {{1, 2}, {3, 4}, {5, 6}};
  float weights[2][3] = {{1, 0.5, 2}, {1, 1, 1}};
  for (int call = 0; call < 2; ++call) {
    EwTensor arguments[] = {{x, EW_F32, 2, {3, 2}},
                            {weights[call], EW_F32, 1, {3}}};
    EwTensor result;
    check(ewBindingCall(binding, arguments, 2, &result, 1, NULL));
    for (int64_t index = 0; index < result.shape[0] * result.shape[1]; ++index)
      printf("%g ", ((const float *)result.data)[index]);
    printf("\n");
    ewTensorFree(&result);
  }

  ewBindingDestroy(binding);
  ewModuleDestroy(module);
  return EXIT_SUCCESS;
}
